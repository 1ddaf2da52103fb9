"""How a job runs, as opposed to what it computes. None of this is saved with a model."""

import os
from dataclasses import dataclass, field

from pictopics.base.checks import check_whole
from pictopics.base.execution.local import Threads
from pictopics.base.limits import MAX_PIXELS
from pictopics.base.progress import Progress, silent


@dataclass(frozen=True, kw_only=True)
class Runtime:
    workers: int | None = None
    device: str = "auto"
    cache: str | os.PathLike[str] | None = None
    strict: bool = False
    max_pixels: int = MAX_PIXELS
    ray: str | None = None
    progress: Progress = field(default_factory=silent)

    def __post_init__(self) -> None:
        if self.workers not in (None, -1):
            check_whole("workers", self.workers, 1, 1024)
        check_whole("max_pixels", self.max_pixels, 1, 2**40)

    @property
    def executor(self) -> Threads:
        return Threads(self.workers)
