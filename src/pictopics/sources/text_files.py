"""Reading text in whatever encoding it was saved in."""

import codecs
import re
from pathlib import Path

from pictopics.base.errors import PictopicsError, UnreadableImageError
from pictopics.base.limits import MAX_TABLE_BYTES
from pictopics.sources.items import FileItem, NamedItem

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_bytes(file: Path | NamedItem, limit: int = MAX_TABLE_BYTES) -> bytes:
    item = FileItem(file.name, file) if isinstance(file, Path) else file
    try:
        return item.read(limit)
    except UnreadableImageError as error:
        cause = str(error).removeprefix("cannot be read: ")
        raise PictopicsError(
            f"Cannot read {item.path} ({cause}); check the path and the file."
        ) from error


def decode_text(data: bytes) -> str:
    """Follow a byte-order mark. Otherwise try UTF-16 if many bytes are zero, or else UTF-8.

    Lines that are not valid UTF-8 are read as Windows-1252.
    """
    encoding = next((name for mark, name in BYTE_ORDER_MARKS if data.startswith(mark)), "utf-8")
    start = data[:2000]
    if encoding == "utf-8" and start.count(0) > len(start) // 4:
        encoding = "utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        if encoding != "utf-8":
            text = data.decode(encoding, "replace")
        else:  # Line by line, since files get stitched together from several programs.
            lines = data.removeprefix(codecs.BOM_UTF8).split(b"\n")
            text = "\n".join(_decode_line(line) for line in lines)
    return text.replace("\ufeff", "").rstrip("\x1a\0")


def read_text(file: Path | NamedItem, limit: int = MAX_TABLE_BYTES) -> str:
    return decode_text(read_bytes(file, limit))


def lines_of(text: str) -> list[str]:
    """Unlike `str.splitlines`, this does not split at the Unicode separators in a caption."""
    return re.split(r"\r*\n|\r", text)


def _decode_line(line: bytes) -> str:
    try:
        return line.decode("utf-8")
    except UnicodeDecodeError:
        return line.decode("cp1252", "replace")
