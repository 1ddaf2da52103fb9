"""Small results that are slow to make, kept in the cache as JSON."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from pictopics.base.files.atomic import write_file
from pictopics.base.files.digest import content_digest


class KeptResults:
    """Each result lies under the digest of its input. A missing or damaged one is None."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _path(self, digest: str) -> Path:
        return self._folder / digest[:2] / f"{digest}.json"

    def get(self, digest: str) -> Any:
        with suppress(OSError, ValueError):
            checksum, text = self._path(digest).read_bytes().split(b"\n", 1)
            if checksum.decode() == content_digest(text):
                return json.loads(text)
        return None

    def put(self, digest: str, result: Any) -> Any:
        """Failures are ignored: a cache that cannot be written only slows a later run."""
        text = json.dumps(result)
        with suppress(OSError):
            checksum = content_digest(text.encode())
            write_file(self._path(digest), f"{checksum}\n{text}", durable=False)
        return result
