"""Keeping in the cache what a model's folder must not hold of the user's tables."""

from contextlib import suppress
from pathlib import Path

from pictopics.base.execution.runtime import Runtime
from pictopics.base.files.atomic import write_file
from pictopics.base.files.cache_root import cache_root, section_name
from pictopics.base.files.digest import content_digest
from pictopics.core.state import ModelState
from pictopics.descriptions.given_table import GivenTable


def keep_private_copies(state: ModelState, runtime: Runtime) -> None:
    """If the cache is read-only, nothing is kept."""
    for table in state.metadata.given:
        for digest, data in table.private.items():
            with suppress(OSError):
                if not _path(digest, runtime).exists():
                    write_file(_path(digest, runtime), data)


def private_copy(table: GivenTable, digest: str, runtime: Runtime) -> bytes:
    """The contents with this digest, or none if the cache has lost them."""
    if not digest or digest in table.private:
        return table.private.get(digest, b"")
    with suppress(OSError):
        if content_digest(data := _path(digest, runtime).read_bytes()) == digest:
            return data
    return b""


def _path(digest: str, runtime: Runtime) -> Path:
    return cache_root(runtime.cache) / section_name("results", "tables") / digest
