"""Saying early how long a long job will take."""

from time import monotonic

from pictopics.base.plurals import count_of
from pictopics.base.progress import Progress

SECONDS_MEASURED = 10.0
LONG_SECONDS = 300.0


class Forecast:
    """Times the images after the first that is encoded, which waited for the model to load."""

    def __init__(self, n_images: int, advice: str, progress: Progress) -> None:
        self._left, self._advice, self._progress = n_images, advice, progress
        self._first: tuple[float, int] | None = None
        self._is_made = False

    def count(self, *, was_encoded: bool) -> None:
        self._left -= 1
        if self._is_made or not was_encoded:
            return
        self._first = start, left_then = self._first or (monotonic(), self._left)
        if (seconds := monotonic() - start) < SECONDS_MEASURED or left_then == self._left:
            return
        self._is_made = True
        if (rest := seconds / (left_then - self._left) * self._left) >= LONG_SECONDS:
            self._progress.notice(
                f"At this rate, the other {count_of(self._left, 'image')} will take about "
                f"{_in_words(rest)} to encode. Ctrl-C stops it, and the same command resumes. "
                f"{self._advice}".strip()
            )


def _in_words(seconds: float) -> str:
    minutes = round(seconds / 60)
    return count_of(minutes, "minute") if minutes < 100 else f"{seconds / 3600:,.1f} hours"
