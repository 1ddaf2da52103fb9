"""The XMP and IPTC keywords inside an image file."""

import io
from functools import partial
from typing import IO

from PIL import Image, IptcImagePlugin, PngImagePlugin

from pictopics.base.errors import ignoring
from pictopics.descriptions.xmp import read_keywords
from pictopics.sources.decode import readable_formats
from pictopics.sources.items import FileItem, Item
from pictopics.sources.members import MemberItem
from pictopics.sources.names import PDF, VIDEO, media_kind
from pictopics.sources.outages import patiently

IPTC_KEYWORDS = (2, 25)
PNG_XMP = "XML:com.adobe.xmp"


def embedded_keywords(item: Item) -> list[bytes]:
    """The keywords, not yet decoded. An unreadable image is reported when it is decoded.

    Remote images are not searched, since each would have to be downloaded twice.
    """
    keywords: list[bytes] = []
    if not isinstance(item.archive if isinstance(item, MemberItem) else item, FileItem):
        return keywords
    if isinstance(item, MemberItem) and media_kind(item.id) in (VIDEO, PDF):
        return keywords
    with ignoring(Exception):
        patiently(partial(_add_keywords, item, keywords), item.id)
    return keywords


def _add_keywords(item: Item, keywords: list[bytes]) -> None:
    """Adds as it goes, so that damaged IPTC does not cost the XMP keywords."""
    keywords.clear()
    with (
        item.open() if isinstance(item, FileItem) else io.BytesIO(item.read()) as file,
        Image.open(file, formats=readable_formats()) as image,
    ):
        packet = image.info.get("xmp") or image.info.get(PNG_XMP)
        if not packet and image.format == "PNG":
            packet = _xmp_after_pixels(file)
        keywords += [word.encode() for word in (packet and read_keywords(packet)) or ()]
        iptc = (IptcImagePlugin.getiptcinfo(image) or {}).get(IPTC_KEYWORDS) or []
        keywords += [iptc] if isinstance(iptc, bytes) else iptc


def _xmp_after_pixels(file: IO[bytes]) -> str | None:
    """Pillow reaches a PNG's later chunks only by decoding its pixels, so step over those."""
    file.seek(8)
    chunks = PngImagePlugin.PngStream(file)
    while (chunk := chunks.read())[0] != b"IEND":
        kind, start, length = chunk
        if kind in (b"iTXt", b"tEXt", b"zTXt"):
            chunks.call(kind, start, length)
        file.seek(start + length + 4)  # A checksum follows each chunk.
    return chunks.im_text.get(PNG_XMP)
