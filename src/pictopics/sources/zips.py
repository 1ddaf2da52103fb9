"""Zip files. A member is read by its offset, so that no worker needs the whole index."""

import stat
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from pictopics.base.limits import MAX_MEMBERS
from pictopics.sources.items import Seekable
from pictopics.sources.members import BoundedReads, Entry, check_member_count

ENCRYPTED, UTF8_NAME = 0x1, 0x800
# The fixed part of a member's header ends with the lengths of its two other parts.
HEADER = struct.Struct("<26xHH")
SMALLEST_INDEX_ENTRY = 46


class Zipped(NamedTuple):
    offset: int
    packed_size: int
    deflated: bool
    checksum: int

    def read(self, archive: Seekable, size: int) -> bytes:
        lengths = HEADER.unpack(archive.read_range(self.offset, HEADER.size))
        # Deflate adds little to incompressible data, so a larger stated size is not trusted.
        packed_size = min(self.packed_size, 2 * size + 64)
        data = archive.read_range(self.offset + HEADER.size + sum(lengths), packed_size)
        if self.deflated:
            data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(data, size + 1)
        if zlib.crc32(data) != self.checksum:
            raise ValueError("its checksum in the archive is wrong")
        return data


def zip_entries(archive: Seekable) -> Iterator[Entry]:
    with archive.open() as file:
        bounded: Any = BoundedReads(file, SMALLEST_INDEX_ENTRY * MAX_MEMBERS)
        members = zipfile.ZipFile(bounded).infolist()
    check_member_count(archive, len(members))
    for member in members:
        if not member.filename.endswith(("/", "\\")):
            yield Entry(_name(member), member.file_size, _contents(member))


def _name(member: zipfile.ZipInfo) -> str:
    if not member.flag_bits & UTF8_NAME:
        with suppress(UnicodeError):  # macOS and Linux write UTF-8 without saying so.
            return member.filename.encode("cp437").decode()
    return member.filename


def _contents(member: zipfile.ZipInfo) -> Zipped | str:
    if member.flag_bits & ENCRYPTED:
        return "it is encrypted; unpack the archive"
    if stat.S_ISLNK(member.external_attr >> 16):
        return "a link in an archive is not followed"
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "it is compressed with a method other than Deflate; unpack the archive"
    deflated = member.compress_type == zipfile.ZIP_DEFLATED
    return Zipped(member.header_offset, member.compress_size, deflated, member.CRC)
