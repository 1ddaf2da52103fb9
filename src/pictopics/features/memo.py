"""A disk cache for other slow results, such as captions, beside the features."""

import json
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, TypeVar

from pictopics.base.execution.runtime import Runtime
from pictopics.base.files.atomic import write_file
from pictopics.base.files.cache_root import cache_root
from pictopics.base.files.digest import content_digest
from pictopics.encoders.devices import choose_device
from pictopics.features.cache import section_name

T = TypeVar("T")


class Memo:
    """Caches JSON results by the digest of their input. `recipe` is all else they depend on."""

    def __init__(self, recipe: Sequence[str], runtime: Runtime) -> None:
        self._runtime, self.device = runtime, choose_device(runtime.device)
        name = section_name("results", [*recipe, self.device.split(":")[0]])
        self._folder = cache_root(runtime.cache) / name

    def results(
        self,
        title: str,
        inputs: dict[str, T],
        open_worker: Callable[[], AbstractContextManager[Callable[[T], Any]]],
    ) -> dict[str, Any]:
        """The worker, which may load a model, is opened only if some result is not yet cached."""
        found = {digest: self._get(digest) for digest in inputs}
        missing = [digest for digest, result in found.items() if result is None]
        if missing:
            with open_worker() as work:
                jobs = self._runtime.executor.map(lambda d: self._put(d, work(inputs[d])), missing)
                done = self._runtime.progress.track(title, jobs, len(missing))
                found |= zip(missing, done, strict=True)
        return found

    def _path(self, digest: str) -> Path:
        return self._folder / digest[:2] / f"{digest}.json"

    def _get(self, digest: str) -> Any:
        with suppress(OSError, ValueError):
            checksum, text = self._path(digest).read_bytes().split(b"\n", 1)
            if checksum.decode() == content_digest(text):
                return json.loads(text)
        return None

    def _put(self, digest: str, result: Any) -> Any:
        """Failures are ignored: a cache that cannot be written only slows a later run."""
        text = json.dumps(result)
        with suppress(OSError):
            checksum = content_digest(text.encode())
            write_file(self._path(digest), f"{checksum}\n{text}", durable=False)
        return result
