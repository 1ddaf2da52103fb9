"""XMP: reading its keywords and dates, and writing keywords."""

import zlib
from collections.abc import Sequence
from typing import Any
from xml.sax.saxutils import escape

import regex
from defusedxml import DefusedXmlException, ElementTree

from pictopics.sources.names import IMAGE_SUFFIXES, UNSUPPORTED

DC = "http://purl.org/dc/elements/1.1/"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
HIERARCHY = "{http://ns.adobe.com/lightroom/1.0/}hierarchicalSubject"
DATES = (
    "{http://ns.adobe.com/exif/1.0/}DateTimeOriginal",
    "{http://ns.adobe.com/photoshop/1.0/}DateCreated",
)
DARKTABLE = frozenset(["darktable", "format", "changed", "exported", "printed"])
NOT_IN_XML = regex.compile(r"[\x00-\x1f\ufffe\uffff]")


def read_keywords(packet: bytes | str) -> list[str] | None:
    """The keywords, without darktable's own. None if the packet is not well-formed XML."""
    root = _parsed(packet)
    if root is None:
        return None
    keywords = _texts(root, f"{{{DC}}}subject")
    # darktable writes its tag darktable|format|jpg as three keywords.
    paths = [path.split("|") for path in _texts(root, HIERARCHY)]
    internal = {part for path in paths if path[0] == "darktable" for part in path}
    if "darktable" in keywords and not internal:
        internal = {word for word in keywords if _is_darktables(word)}
    internal -= {part for path in paths if path[0] != "darktable" for part in path}
    return [word for word in keywords if word not in internal and not word.startswith("darktable|")]


def read_dates(packet: bytes) -> list[str]:
    """When the picture was taken, by each property that says so."""
    root = _parsed(packet)
    return [] if root is None else [text for name in DATES for text in _texts(root, name)]


def _parsed(packet: bytes | str) -> Any:
    try:
        return ElementTree.fromstring(packet.rstrip(b"\0") if isinstance(packet, bytes) else packet)
    except (ElementTree.ParseError, DefusedXmlException, ValueError, LookupError):
        return None


def _texts(root: Any, name: str) -> list[str]:
    """The values of a property, which XMP writes as an attribute, an element or a list."""
    texts = [each.get(name) for each in root.iter()]
    texts += [item.text for each in root.iter(name) for item in each.iter()]
    return [text.strip() for text in texts if text and text.strip()]


def _is_darktables(word: str) -> bool:
    suffix = f".{word.lower()}"
    return word in DARKTABLE or suffix in IMAGE_SUFFIXES or suffix in UNSUPPORTED


def is_untouched(packet: bytes) -> bool:
    """Whether a sidecar is still byte for byte as we wrote it."""
    return packet == sidecar(read_keywords(packet) or [])


def sidecar(keywords: Sequence[str]) -> bytes:
    """An XMP sidecar. It holds a checksum of its keywords, so that edits can be detected."""
    items = [
        f"     <rdf:li>{escape(NOT_IN_XML.sub(' ', word).strip())}</rdf:li>" for word in keywords
    ]
    checksum = zlib.crc32("".join(items).encode())
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="pictopics {checksum:08x}">',
        f' <rdf:RDF xmlns:rdf="{RDF}">',
        f'  <rdf:Description rdf:about="" xmlns:dc="{DC}">',
        "   <dc:subject>",
        "    <rdf:Bag>",
        *items,
        "    </rdf:Bag>",
        "   </dc:subject>",
        "  </rdf:Description>",
        " </rdf:RDF>",
        "</x:xmpmeta>",
    ]
    return "\n".join([*lines, ""]).encode()
