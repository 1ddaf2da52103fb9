"""Reading an image's sidecar files, and the keywords embedded in it."""

import io
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from PIL import Image, IptcImagePlugin

from pictopics.base.limits import MAX_CAPTION_CHARACTERS
from pictopics.descriptions.xmp import is_untouched, read_keywords
from pictopics.sources.decode import readable_formats
from pictopics.sources.items import Collection, FileItem, NamedItem
from pictopics.sources.members import MemberItem
from pictopics.sources.text_files import decode_text, read_bytes, read_text

SIDECARS = (".txt", ".caption", ".xmp")
IPTC_KEYWORDS = (2, 25)
LARGEST_XMP = 2**24


@dataclass
class Sidecars:
    """`broken` lists damaged XMP files. `predicted` marks our own, unedited predictions."""

    text: str = ""
    keywords: list[str] = field(default_factory=list)
    broken: list[Path] = field(default_factory=list)
    predicted: bool = False


class SidecarReader:
    """Lists each folder once, and finds sidecars in any letter case."""

    def __init__(self, collection: Collection) -> None:
        self._listing = lru_cache(maxsize=64)(partial(_sidecar_files, collection))

    def __call__(self, item: Any) -> Sidecars | None:
        if not hasattr(item, "path"):
            return None
        found, image = Sidecars(keywords=embedded_keywords(item)), item.path
        files = self._listing(image.parent)
        names = [image.stem, image.name] + ([item.key] if isinstance(item, MemberItem) else [])
        for suffix in SIDECARS:
            for name in dict.fromkeys(names):
                file = files.get(name + suffix) or files.get((name + suffix).casefold())
                if file and suffix == ".xmp":
                    packet = read_bytes(file, LARGEST_XMP)
                    keywords = read_keywords(packet)
                    found.predicted |= is_untouched(packet)
                    found.keywords += keywords or []
                    found.broken += [file.path] * (keywords is None)
                elif file:
                    text = read_text(file, 4 * MAX_CAPTION_CHARACTERS).strip()
                    # Skip the label files of object detectors, which hold only numbers.
                    if any(letter.isalpha() for letter in text.replace("e-", "")):
                        found.text = f"{found.text}\n{text}".strip()
        return found


def embedded_keywords(item: NamedItem) -> list[str]:
    """The XMP and IPTC keywords. An unreadable image is reported when it is decoded.

    Remote images are not searched, since each would have to be downloaded twice.
    """
    keywords: list[str] = []
    if not isinstance(item.archive if isinstance(item, MemberItem) else item, FileItem):
        return keywords
    with (
        suppress(Exception),
        item.open() if isinstance(item, FileItem) else io.BytesIO(item.read()) as file,
        Image.open(file, formats=readable_formats()) as image,
    ):
        packet = image.info.get("xmp") or image.info.get("XML:com.adobe.xmp")
        keywords += (read_keywords(packet) or []) if packet else []
        iptc = (IptcImagePlugin.getiptcinfo(image) or {}).get(IPTC_KEYWORDS) or []
        keywords += [decode_text(word) for word in ([iptc] if isinstance(iptc, bytes) else iptc)]
    return keywords


def _sidecar_files(collection: Collection, folder: Path) -> dict[str, NamedItem]:
    files = collection.files_in(folder, SIDECARS).values()
    by_name = {file.path.stem + file.path.suffix.lower(): file for file in files}
    return {name.casefold(): file for name, file in by_name.items()} | by_name
