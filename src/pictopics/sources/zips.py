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
# Each of a member's extra fields starts with its kind and its length.
FIELD, UNICODE_PATH = struct.Struct("<HH"), 0x7075


class Zipped(NamedTuple):
    offset: int
    packed_size: int
    deflated: bool
    checksum: int

    def start(self, archive: Seekable) -> int:
        """Where the member's data begins, after its header."""
        lengths = HEADER.unpack(archive.read_range(self.offset, HEADER.size))
        return self.offset + HEADER.size + int(sum(lengths))

    def read(self, archive: Seekable, size: int) -> bytes:
        # Deflate adds little to incompressible data, so a larger stated size is not trusted.
        packed_size = min(self.packed_size, 2 * size + 64)
        data = archive.read_range(self.start(archive), packed_size)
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
        if not (name := _name(member)).endswith(("/", "\\")):
            yield Entry(name, member.file_size, _contents(member))


def _name(member: zipfile.ZipInfo) -> str:
    if not member.flag_bits & UTF8_NAME:
        if name := _unicode_path(member):
            return name
        with suppress(UnicodeError):  # macOS and Linux write UTF-8 without saying so.
            return member.filename.encode("cp437").decode()
    return member.filename


def _unicode_path(member: zipfile.ZipInfo) -> str:
    """The UTF-8 name that WinZip and WinRAR add to one in the system's code page, or else "".

    The field starts with its version and a checksum of that other name, which shows whether a
    later program renamed the member. zipfile reads it only from Python 3.12.
    """
    start = struct.pack("<BL", 1, zlib.crc32(member.orig_filename.encode("cp437")))
    extra = member.extra
    while len(extra) >= FIELD.size:
        kind, length = FIELD.unpack_from(extra)
        field, extra = extra[FIELD.size : FIELD.size + length], extra[FIELD.size + length :]
        if kind == UNICODE_PATH and field.startswith(start):
            with suppress(UnicodeError):
                return field.removeprefix(start).decode()
    return ""


def _contents(member: zipfile.ZipInfo) -> Zipped | str:
    if member.flag_bits & ENCRYPTED:
        return "it is encrypted; unpack the archive"
    if stat.S_ISLNK(member.external_attr >> 16):
        return "a link in an archive is not followed"
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "it is compressed with a method other than Deflate; unpack the archive"
    deflated = member.compress_type == zipfile.ZIP_DEFLATED
    return Zipped(member.header_offset, member.compress_size, deflated, member.CRC)
