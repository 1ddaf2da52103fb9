"""Errors that the user can mend. Each message is one line with the cause and the cure."""


class PictopicsError(ValueError):
    """A wrong call or unusable input. The command prints the message and exits with 2."""


class UnreadableImageError(PictopicsError):
    """One image cannot be used. The message is the reason that `skipped.csv` gives."""


def first_line(error: BaseException) -> str:
    """The gist of a library's error, to quote inside one of ours."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    lines = str(error).strip().splitlines()
    return lines[0].rstrip(".")[:200] if lines else type(error).__name__
