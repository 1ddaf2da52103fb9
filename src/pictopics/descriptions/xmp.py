"""Keywords in XMP's `dc:subject`, read and written."""

import zlib
from collections.abc import Sequence
from xml.sax.saxutils import escape

import regex
from defusedxml import DefusedXmlException, ElementTree

DC = "http://purl.org/dc/elements/1.1/"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
NOT_IN_XML = regex.compile(r"[\x00-\x1f\ufffe\uffff]")


def read_keywords(packet: bytes | str) -> list[str] | None:
    """None if the packet is not well-formed XML."""
    try:
        root = ElementTree.fromstring(packet.rstrip(b"\0") if isinstance(packet, bytes) else packet)
    except (ElementTree.ParseError, DefusedXmlException, ValueError, LookupError):
        return None
    items = (item for subject in root.iter(f"{{{DC}}}subject") for item in subject.iter())
    return [item.text.strip() for item in items if item.text and item.text.strip()]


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
