"""A file of JSON lines that is only ever appended to, so that two writers lose nothing."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from pictopics.base.errors import PictopicsError, first_line

T = TypeVar("T")

# The logs have a lock of their own, so that work goes on while a command holds the model's.
LOCK = ".pictopics-reviews-lock"


def read_log(path: Path, parse: Callable[[Any], T], start: int = 0) -> tuple[list[T], int]:
    """The records from the byte `start` on, and where they end."""
    try:
        with path.open("rb") as file:
            file.seek(start)
            data = _complete_lines(file.read())
    except FileNotFoundError:
        return [], 0
    try:
        records = [parse(json.loads(line)) for line in data.splitlines() if line.strip()]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise PictopicsError(
            f"{path} is damaged ({first_line(error)}); fix or remove it."
        ) from error
    return records, start + len(data)


def append_to_log(path: Path, records: Sequence[object]) -> None:
    if not records:
        return
    with FileLock(path.parent / LOCK), path.open("ab+") as file:
        file.seek(max(file.tell() - 1, 0))
        if file.read(1) not in (b"", b"\n"):
            file.seek(0)
            kept = _complete_lines(file.read())
            file.truncate(len(kept))
            file.write(b"\n" if kept and not kept.endswith(b"\n") else b"")
        file.write("".join(json.dumps(record) + "\n" for record in records).encode())
        file.flush()
        os.fsync(file.fileno())


def _complete_lines(data: bytes) -> bytes:
    """The log without a last line that is being written, or was cut off. It needs no newline."""
    last = data.rfind(b"\n") + 1
    try:
        json.loads(data[last:])
    except (ValueError, RecursionError):
        return data[:last]
    return data
