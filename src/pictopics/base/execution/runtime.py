"""The runtime options of one job, with its threads and its progress display."""

from dataclasses import dataclass, field

from pictopics.base.execution.local import Threads
from pictopics.base.progress import Progress, silent
from pictopics.base.settings import RuntimeOptions, check_settings


@dataclass(kw_only=True)
class Runtime(RuntimeOptions):
    progress: Progress = field(default_factory=silent)

    def __post_init__(self) -> None:
        self.n_jobs = None if self.n_jobs == -1 else self.n_jobs  # scikit-learn's "all cores".
        check_settings(vars(self))

    @property
    def executor(self) -> Threads:
        return Threads(self.n_jobs)
