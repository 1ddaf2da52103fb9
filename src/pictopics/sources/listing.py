"""Listing the members of zip and tar files. Remote ones are listed side by side."""

from collections.abc import Callable, Generator, Sequence
from threading import Event
from typing import NamedTuple, TypeVar

from pictopics.base.execution.local import Threads
from pictopics.sources.items import Seekable
from pictopics.sources.members import Entry
from pictopics.sources.names import suffix_of
from pictopics.sources.outages import patiently
from pictopics.sources.tars import tar_entries
from pictopics.sources.zips import zip_entries

T = TypeVar("T")
R = TypeVar("R")

# These threads wait for the network, so their number does not follow that of the cores.
CONNECTIONS = 8


class Listing(NamedTuple):
    """An archive's members, up to the `error` that ended the listing, if any did."""

    entries: list[Entry]
    error: Exception | None = None


def list_archive(archive: Seekable, stopped: Event | None = None) -> Listing:
    """A Parquet file has rows instead of members, and gives none."""
    suffix, entries = suffix_of(archive.path.name), list[Entry]()

    def list_members() -> None:
        entries.clear()
        for entry in zip_entries(archive) if suffix == ".zip" else tar_entries(archive):
            if stopped and stopped.is_set():
                raise InterruptedError
            entries.append(entry)

    try:
        if suffix != ".parquet":
            patiently(list_members, archive.path)
    except Exception as error:  # Each format and store has errors of its own.
        return Listing(entries, error)
    return Listing(entries)


def side_by_side(
    look: Callable[[T, Event], R], places: Sequence[T], *, remote: bool = True
) -> Generator[R, None, None]:
    """Each place's result, in order. The event is set once the results are no longer wanted."""
    stopped = Event()
    if remote and len(places) > 1:
        return Threads(CONNECTIONS).map(lambda place: look(place, stopped), places, stopped)
    return (look(place, stopped) for place in places)
