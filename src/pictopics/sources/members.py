"""What zip and tar files share: a member read in place, and limits on their indexes."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol

from pictopics.base.errors import PictopicsError
from pictopics.base.limits import MAX_MEMBER_BYTES, MAX_MEMBERS
from pictopics.sources.items import Seekable, check_size, reading
from pictopics.sources.names import can_be_webdataset, sample_key
from pictopics.sources.outages import from_archive


class Contents(Protocol):
    def read(self, archive: Seekable, size: int) -> bytes:
        """Read at most `size` bytes, even if the member unpacks to more."""


class Entry(NamedTuple):
    """One name in an archive. If it cannot be read, `contents` is the reason, as text."""

    name: str
    size: int
    contents: Contents | str


@dataclass(frozen=True, slots=True)
class MemberItem:
    id: str
    archive: Seekable
    name: str
    size: int
    contents: Contents

    @property
    def path(self) -> Path:
        return self.archive.path / self.name

    @property
    def key(self) -> str:
        """The name of this member's sidecar files, without their suffix."""
        in_shard = can_be_webdataset(self.archive.path)
        return sample_key(self.path.name) if in_shard else self.path.stem

    def read(self, limit: int = MAX_MEMBER_BYTES) -> bytes:
        check_size(self.size, min(limit, MAX_MEMBER_BYTES))
        with reading():
            read = partial(self.contents.read, self.archive, self.size)
            data = from_archive(read, self.archive.path)
            if len(data) != self.size:
                raise EOFError("the archive is cut short")
        return data


def check_member_count(archive: Seekable, count: int) -> None:
    if count > MAX_MEMBERS:
        raise PictopicsError(
            f"{archive.path} has more than the limit of {MAX_MEMBERS:,} members; split it up."
        )


class BoundedReads:
    """A file that refuses large reads, since zipfile and tarfile trust the sizes in an index."""

    def __init__(self, file: IO[bytes], limit: int) -> None:
        self._file, self._limit = file, limit

    def read(self, size: int = -1) -> bytes:
        if size > self._limit:
            raise ValueError(f"its index is larger than the limit of {self._limit:,} bytes")
        return self._file.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)
