"""Threads on this machine.

Every piece of work runs on one thread, with the libraries' own thread pools switched off. That
keeps all cores busy, and makes each sum run in the same order whatever the number of workers.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import Protocol, TypeVar

from joblib import cpu_count

from pictopics.base.execution.interrupts import start
from pictopics.base.execution.library_threads import libraries_on_one_thread, limit_this_thread
from pictopics.base.progress import Advance

T = TypeVar("T")
R = TypeVar("R")

# Results come back in order. A long queue keeps the other workers busy during a slow piece.
QUEUED_PER_WORKER = 8


class Executor(Protocol):
    def map(self, work: Callable[[T], R], pieces: Iterable[T]) -> Iterator[R]:
        """The result of each piece, in order."""


class Inline:
    """Runs on the calling thread, for work that is itself one piece of a larger job."""

    def map(self, work: Callable[[T], R], pieces: Iterable[T]) -> Iterator[R]:
        return map(work, pieces)


@dataclass(frozen=True)
class Threads:
    """`workers` threads; None or -1 means one for each core that this process may use."""

    workers: int | None = None

    @property
    def count(self) -> int:
        return int(cpu_count() if self.workers in (None, -1) else self.workers)

    @contextmanager
    def open(self) -> Iterator[ThreadPoolExecutor]:
        with libraries_on_one_thread():
            pool = ThreadPoolExecutor(self.count, "pictopics", limit_this_thread)
            try:
                yield pool
            finally:
                pool.shutdown(cancel_futures=True)

    def map(
        self, work: Callable[[T], R], pieces: Iterable[T], stopped: Event | None = None
    ) -> Generator[R, None, None]:
        """Each piece's result, in order. `stopped` is set once the results are no longer wanted."""
        most_waiting = QUEUED_PER_WORKER * self.count
        waiting: deque[Callable[[], R]] = deque()
        with self.open() as pool:
            try:
                for piece in pieces:
                    waiting.append(start(pool, partial(work, piece)))
                    if len(waiting) >= most_waiting:
                        yield waiting.popleft()()
                while waiting:
                    yield waiting.popleft()()
            finally:
                if stopped:
                    stopped.set()

    def map_steps(
        self, work: Callable[[T, Advance], R], pieces: Iterable[T], advance: Advance
    ) -> list[R]:
        """For long pieces that report each step. Ctrl-C or an error stops them within a step."""
        stopped = Event()

        def step() -> None:
            if stopped.is_set():
                raise InterruptedError
            advance()

        return list(self.map(lambda piece: work(piece, step), pieces, stopped))
