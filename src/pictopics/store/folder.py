"""Saving and opening a model folder.

A save writes everything into a staging folder first. The arrays then move in under a name made
from their digest, so they never replace the old ones, and the save takes effect in one step,
when the manifest that names them is renamed into place.
"""

import json
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from pictopics.base.arrays import Array
from pictopics.base.errors import PictopicsError, first_line
from pictopics.base.files.atomic import flush_to_disk
from pictopics.base.files.digest import file_digest
from pictopics.base.files.ownership import FORMAT_NAME, MANIFEST, claim_folder
from pictopics.core.state import ModelState
from pictopics.store.layout import FORMAT_VERSION, pack, unpack

STAGING = ".pictopics-staging"
LOCK = ".pictopics-lock"
ARRAYS_NAME = re.compile(r"model-[0-9a-f]{16}\.npz")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Allow one writer at a time. The lock is released even if its process is killed."""
    with FileLock(folder.resolve() / LOCK, is_singleton=True):
        yield


def save_state(state: ModelState, folder: Path, write_outputs: Callable[[Path], None]) -> list[str]:
    """Save atomically. `write_outputs` adds the tables and the report to the staging folder.

    Return the names of any of those that could not be replaced because they are in use.
    """
    claim_folder(folder)
    staging = folder / STAGING
    with locked(folder):
        _finish_save(folder, discard_busy=True)
        staging.mkdir()
        try:
            manifest, arrays = pack(state)
            np.savez(staging / "model.npz", allow_pickle=False, **arrays)
            name = _arrays_name(staging / "model.npz")
            text = json.dumps(manifest | {"arrays": name}, indent=2) + "\n"
            (staging / MANIFEST).write_text(text, encoding="utf-8")
            write_outputs(staging)
            for path in staging.iterdir():
                flush_to_disk(path)
            (staging / "model.npz").replace(folder / name)
            (staging / "ready").touch()
            (staging / MANIFEST).replace(folder / MANIFEST)
        finally:
            busy = _finish_save(folder)
    return busy


def _finish_save(folder: Path, *, discard_busy: bool = False) -> list[str]:
    """Complete a save that took effect, or clear away one that did not.

    Windows cannot replace a file that a spreadsheet has open. Return the names of such files. Their
    new versions wait in the staging folder for the next load, unless `discard_busy` is set.
    """
    staging, busy = folder / STAGING, []
    if _took_effect(staging):
        for path in staging.iterdir():
            if path.name != "ready":
                try:
                    path.replace(folder / path.name)
                except PermissionError:
                    if path.suffix == ".json":  # The edits are part of the model itself.
                        raise
                    busy.append(path.name)
        current = read_manifest(folder)["arrays"]
        for path in folder.iterdir():
            if ARRAYS_NAME.fullmatch(path.name) and path.name != current:
                path.unlink()
    if staging.exists() and (discard_busy or not busy):
        (staging / "ready").unlink(missing_ok=True)
        shutil.rmtree(staging)
    return busy


def _took_effect(staging: Path) -> bool:
    return (staging / "ready").exists() and not (staging / MANIFEST).exists()


def read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        problem = f"has no {MANIFEST}" if folder.exists() else "does not exist"
        raise PictopicsError(f"{folder} {problem}; name a folder that `pictopics fit` wrote.")
    with _reporting_damage(folder):
        manifest = dict(json.loads((folder / MANIFEST).read_bytes()))
        version = manifest["format_version"]
        if type(version) is not int or version < 1:
            raise ValueError(f"its format_version is {version!r}")
        if version <= FORMAT_VERSION and manifest["format"] != FORMAT_NAME:
            raise ValueError("its manifest was written by another program")
    if version > FORMAT_VERSION:
        raise PictopicsError(
            f"{folder} is in format {version}, newer than this pictopics reads "
            f"({FORMAT_VERSION}); upgrade pictopics."
        )
    return manifest


def load_state(folder: Path) -> ModelState:
    if _took_effect(folder / STAGING):
        with locked(folder):
            _finish_save(folder)
    manifest = read_manifest(folder)
    with _reporting_damage(folder):
        name = manifest["arrays"]
        if not ARRAYS_NAME.fullmatch(name) or _arrays_name(folder / name) != name:
            raise ValueError("its arrays do not match their checksum")
        return unpack(manifest, _read_arrays(folder / name))


def _arrays_name(path: Path) -> str:
    return f"model-{file_digest(path)[:16]}.npz"


def _read_arrays(path: Path) -> dict[str, Array]:
    with np.load(path, allow_pickle=False) as archive:
        # Saved arrays are never compressed. Refusing any that are stops decompression bombs.
        if sum(member.file_size for member in archive.zip.infolist()) > path.stat().st_size:
            raise ValueError("its arrays are compressed")
        return dict(archive)


@contextmanager
def _reporting_damage(folder: Path) -> Iterator[None]:
    """Turn any error from reading a model's files into one message that names the folder."""
    try:
        yield
    except (
        OSError, ValueError, KeyError, TypeError, AttributeError, EOFError, MemoryError,
        RecursionError, zipfile.BadZipFile, zlib.error,
    ) as error:  # fmt: skip
        cause = f"{error} is missing" if isinstance(error, KeyError) else first_line(error)
        raise PictopicsError(
            f"The model in {folder} is damaged ({cause}); restore it from a copy or fit again."
        ) from error
