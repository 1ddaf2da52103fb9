"""Members of archives that are too large to be read in one piece."""

import zlib
from collections.abc import Iterator
from functools import lru_cache, partial

from pictopics.sources.items import reading
from pictopics.sources.members import MemberItem
from pictopics.sources.outages import from_archive
from pictopics.sources.tars import Compressed, Plain
from pictopics.sources.zips import Zipped

BLOCK_BYTES = 2**20


def offset_of(member: MemberItem) -> int | None:
    """Where the member's bytes start in its archive, or None if they are compressed."""
    if isinstance(member.contents, Plain):
        return member.contents.offset
    is_stored = isinstance(member.contents, Zipped) and not member.contents.deflated
    return _start_in_zip(member) if is_stored else None


def unpacked_blocks(member: MemberItem) -> Iterator[bytes]:
    """The contents of a compressed member, and never more than the size that it states."""
    contents, left = member.contents, member.size
    with reading():
        if isinstance(contents, Zipped):
            blocks = _inflated(member, contents)
        else:
            assert isinstance(contents, Compressed)
            blocks = _from_tar(member, contents)
        for block in blocks:
            if (left := left - len(block)) < 0:
                raise ValueError("it unpacks to more than the archive says")
            yield block
        if left:
            raise EOFError("the archive is cut short")


@lru_cache(maxsize=256)
def _start_in_zip(member: MemberItem) -> int:
    assert isinstance(member.contents, Zipped)
    return from_archive(partial(member.contents.start, member.archive), member.archive.path)


def _inflated(member: MemberItem, zipped: Zipped) -> Iterator[bytes]:
    archive, first = member.archive, _start_in_zip(member)
    inflater, checksum = zlib.decompressobj(-zlib.MAX_WBITS), 0
    for done in range(0, zipped.packed_size, BLOCK_BYTES):
        size = min(BLOCK_BYTES, zipped.packed_size - done)
        data = from_archive(partial(archive.read_range, first + done, size), archive.path)
        if not data or inflater.eof:
            break
        while block := inflater.decompress(data, BLOCK_BYTES):
            checksum, data = zlib.crc32(block, checksum), inflater.unconsumed_tail
            yield block
    if checksum != zipped.checksum:
        raise ValueError("its checksum in the archive is wrong")


def _from_tar(member: MemberItem, whole: Compressed) -> Iterator[bytes]:
    for done in range(0, member.size, BLOCK_BYTES):
        block, size = whole._replace(offset=whole.offset + done), member.size - done
        read = partial(block.read, member.archive, min(size, BLOCK_BYTES))
        yield from_archive(read, member.archive.path)
