"""Tar files, plain or compressed, which WebDataset shards also are."""

import bz2
import gzip
import lzma
import secrets
import tarfile
import threading
import weakref
from collections.abc import Callable, Iterator
from itertools import count
from typing import IO, Any, NamedTuple

from pictopics.base.errors import PictopicsError
from pictopics.base.limits import MAX_MEMBER_BYTES, MAX_TABLE_BYTES
from pictopics.sources.items import FileItem, Seekable
from pictopics.sources.members import BoundedReads, Contents, Entry, check_member_count
from pictopics.sources.names import COMPANION_SUFFIXES, UNSUPPORTED, suffix_of

DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
LARGEST_HEADER = 2**20
# Sidecars up to this size are read during listing, if seeking back to them would be slow.
LARGEST_PRELOADED = 2**16

_per_thread = threading.local()


class Plain(NamedTuple):
    offset: int

    def read(self, archive: Seekable, size: int) -> bytes:
        return archive.read_range(self.offset, size)


class Preloaded(NamedTuple):
    data: bytes

    def read(self, archive: Seekable, size: int) -> bytes:
        return self.data


class Compressed(NamedTuple):
    """Each thread keeps its position in the stream, since seeking back restarts decompression.

    `listing` is new each time the archive is listed, so that a changed file is opened again.
    """

    offset: int
    listing: str

    def read(self, archive: Seekable, size: int) -> bytes:
        cursor, _per_thread.cursor = getattr(_per_thread, "cursor", None), None
        if cursor is None or cursor.listing != self.listing:
            cursor = _Cursor(archive, self.listing)
        cursor.stream.seek(self.offset)
        data = cursor.stream.read(size)
        _per_thread.cursor = cursor  # Keep the cursor only after a successful read.
        return bytes(data)


class _Cursor:
    def __init__(self, archive: Seekable, listing: str) -> None:
        file = archive.open()
        weakref.finalize(self, file.close)
        self.stream, self.listing = _decompressed(file), listing


def tar_entries(archive: Seekable) -> Iterator[Entry]:
    listing, room = secrets.token_hex(8), MAX_TABLE_BYTES
    with archive.open() as file:
        stream = _decompressed(file)
        if stream is file and isinstance(archive, FileItem):
            room = -1
        bounded: Any = BoundedReads(stream, LARGEST_HEADER)
        tar: Any = tarfile.TarFile(fileobj=bounded, encoding="utf-8")
        for number in count(1):
            if (member := tar.next()) is None:
                break
            tar.members.clear()  # tarfile would keep every member in memory.
            check_member_count(archive, number)
            if member.isdir():
                continue
            suffix = suffix_of(member.name)
            contents: Contents | str
            if not member.isfile() or member.issparse():
                contents = "a link or special file in an archive is not followed"
            elif suffix in COMPANION_SUFFIXES and member.size <= min(room, LARGEST_PRELOADED):
                contents, room = Preloaded(stream.read(member.size)), room - member.size
            elif stream is file:
                contents = Plain(member.offset_data)
            elif member.size <= MAX_MEMBER_BYTES or suffix in UNSUPPORTED:
                contents = Compressed(member.offset_data, listing)
            else:  # Even to skip it, we would have to unpack it.
                raise PictopicsError(
                    f"In {archive.path}, {member.name} is over the limit of "
                    f"{MAX_MEMBER_BYTES:,} bytes; unpack the archive, or leave that file out."
                )
            yield Entry(member.name, member.size, contents)
        # tarfile treats a truncated file or a damaged header as the end of the archive.
        if stream is file:
            file.seek(tar.offset)
            if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise EOFError("it is cut short or damaged")
        elif stream.read(LARGEST_HEADER).strip(b"\0") or stream.tell() == tar.offset:
            raise EOFError("it is cut short or damaged")


def _decompressed(file: IO[bytes]) -> Any:
    start = file.read(6)
    file.seek(0)
    streams = (each(file) for mark, each in DECOMPRESSORS.items() if start.startswith(mark))
    return next(streams, file)
