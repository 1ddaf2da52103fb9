"""Errors that the user can fix. Each message is one line that gives the cause and what to do."""

from collections.abc import Iterator
from contextlib import contextmanager


class PictopicsError(ValueError):
    """A wrong call or unusable input. The command prints the message and exits with 2."""


class UnreadableImageError(PictopicsError):
    """One image cannot be used. The message is the reason that `skipped.csv` gives."""


def first_line(error: BaseException) -> str:
    """The first line of a library's error, to quote inside one of ours."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    lines = str(error).strip().splitlines()
    return lines[0].rstrip(".")[:200] if lines else type(error).__name__


@contextmanager
def explaining(failure: str, advice: str, *kinds: type[Exception]) -> Iterator[None]:
    """Turn a library's error into ours, worded as "failure (cause); advice."

    Without `kinds`, every error is caught: parsers, model loaders and HTTP clients each raise
    classes of their own. A `PictopicsError` passes through unchanged.
    """
    try:
        yield
    except PictopicsError:
        raise
    except kinds or Exception as error:  # noqa: B030 (a tuple of classes, or one class)
        raise PictopicsError(f"{failure} ({first_line(error)}); {advice}.") from error
