"""Notices and progress bars, on standard error. Notices also go to the logger "pictopics"."""

import logging
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from threading import Lock
from typing import TypeVar

from rich import progress as bars
from rich.console import Console

T = TypeVar("T")
Advance = Callable[[], None]

SECONDS_BETWEEN_LOG_LINES = 10.0
SHORTEST_LOGGED_SECONDS = 1.0

LOGGER = logging.getLogger("pictopics")
_rewordings: list[Callable[[str], str]] = []


@contextmanager
def rewording_notices(reword: Callable[[str], str]) -> Iterator[None]:
    """Lets the command show its flags in place of the Python names that notices use."""
    _rewordings.append(reword)
    try:
        yield
    finally:
        _rewordings.pop()


def reworded(message: str) -> str:
    """The message with flags if a command is running, and otherwise as it is."""
    return _rewordings[-1](message) if _rewordings else message


def printable(text: str) -> str:
    """Escape control characters, so that a file name cannot send commands to the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda m: ascii(m[0])[1:-1], text)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Nobody reads the notices any more, as after `| head`. Rich would end the program."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


class Progress:
    """Draws bars in a terminal or notebook. Elsewhere it prints a line of progress at intervals."""

    def __init__(self, verbose: bool = True, *, logged: bool = True) -> None:
        self._logged = logged
        self._console = _Console(
            stderr=True, quiet=not verbose, markup=False, highlight=False, emoji=False
        )

    def notice(self, message: str) -> None:
        if self._logged:
            LOGGER.info("%s", printable(message))
        self._print(reworded(message))

    def _print(self, message: str) -> None:
        self._console.print(printable(message), soft_wrap=True)

    @contextmanager
    def stage(self, title: str, total: int) -> Iterator[Advance]:
        """Yield a function to call after each of `total` steps, from any thread."""
        console = self._console
        if console.quiet or not (console.is_terminal or console.is_jupyter):
            log = _StageLog(self._print, title, total)
            yield log.advance
            log.finish()
            return
        with bars.Progress(
            bars.TextColumn("{task.description:<20}"),
            bars.BarColumn(),
            bars.MofNCompleteColumn(),
            bars.TimeRemainingColumn(elapsed_when_finished=True),
            console=console,
            refresh_per_second=4,
        ) as bar:
            task = bar.add_task(title, total=total)
            yield lambda: bar.advance(task)

    def track(self, title: str, steps: Iterable[T], total: int) -> Iterator[T]:
        with self.stage(title, total) as advance:
            for step in steps:
                yield step
                advance()


class ProgressWithoutRepeats(Progress):
    """Gives each notice once, for work that is done several times."""

    def __init__(self, verbose: bool = True) -> None:
        super().__init__(verbose)
        self._given: set[str] = set()

    def notice(self, message: str) -> None:
        if message not in self._given:
            self._given.add(message)
            super().notice(message)


class KeptNotices(Progress):
    """Shows nothing, and keeps the notices for a page."""

    def __init__(self) -> None:
        super().__init__(verbose=False, logged=False)
        self.notices: list[str] = []

    def notice(self, message: str) -> None:
        self.notices.append(message)


class _StageLog:
    def __init__(self, write: Callable[[str], None], title: str, total: int) -> None:
        self._write, self._title, self._total = write, title, total
        self._start = self._last_line = time.monotonic()
        self._done = 0
        self._lock = Lock()

    def advance(self) -> None:
        with self._lock:
            self._done += 1
            now = time.monotonic()
            if now - self._last_line >= SECONDS_BETWEEN_LOG_LINES:
                self._last_line = now
                left = (now - self._start) / self._done * max(self._total - self._done, 0)
                self._say(f"{timedelta(seconds=round(left))} left")

    def finish(self) -> None:
        seconds = time.monotonic() - self._start
        if seconds >= SHORTEST_LOGGED_SECONDS:
            self._say(f"{seconds:.1f} s")

    def _say(self, timing: str) -> None:
        self._write(f"{self._title}: {self._done:,}/{self._total:,}, {timing}")


def silent() -> Progress:
    return Progress(verbose=False, logged=False)


def no_advance() -> None:
    """An `Advance` that does nothing, for work without a progress display."""
