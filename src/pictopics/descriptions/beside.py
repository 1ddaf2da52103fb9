"""Text beside an image, and keywords inside it."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from PIL import Image, IptcImagePlugin

from pictopics.descriptions.text_files import decode_text, read_bytes, read_text
from pictopics.descriptions.xmp import is_untouched, read_keywords
from pictopics.limits import MAX_CAPTION_CHARACTERS
from pictopics.sources.decode import readable_formats

IPTC_KEYWORDS = (2, 25)
LARGEST_XMP = 2**24


@dataclass
class Beside:
    text: str = ""
    keywords: list[str] = field(default_factory=list)
    broken: list[Path] = field(default_factory=list)
    predicted: bool = False


class BesideReader:
    """Lists each folder once, and finds sidecars in any letter case."""

    def __init__(self) -> None:
        self._listing = lru_cache(maxsize=64)(_sidecar_files)

    def __call__(self, image: Path) -> Beside:
        found = Beside(keywords=embedded_keywords(image))
        files = self._listing(image.parent)
        for suffix in (".txt", ".caption", ".xmp"):
            for name in dict.fromkeys([image.stem, image.name]):
                path = files.get(name + suffix) or files.get((name + suffix).casefold())
                if path and suffix == ".xmp":
                    packet = read_bytes(path, LARGEST_XMP)
                    keywords = read_keywords(packet)
                    found.predicted |= is_untouched(packet)
                    found.keywords += keywords or []
                    found.broken += [path] * (keywords is None)
                elif path:
                    text = read_text(path, 4 * MAX_CAPTION_CHARACTERS).strip()
                    # A detector's label files hold only numbers.
                    if any(letter.isalpha() for letter in text.replace("e-", "")):
                        found.text = f"{found.text}\n{text}".strip()
        return found


def embedded_keywords(path: Path) -> list[str]:
    """XMP's and IPTC's, from the header alone. An unreadable image is reported when decoded."""
    keywords: list[str] = []
    if not path.is_file():
        return keywords
    with suppress(Exception), Image.open(path, formats=readable_formats()) as image:
        packet = image.info.get("xmp") or image.info.get("XML:com.adobe.xmp")
        keywords += (read_keywords(packet) or []) if packet else []
        iptc = (IptcImagePlugin.getiptcinfo(image) or {}).get(IPTC_KEYWORDS) or []
        keywords += [decode_text(word) for word in ([iptc] if isinstance(iptc, bytes) else iptc)]
    return keywords


def _sidecar_files(folder: Path) -> dict[str, Path]:
    try:
        names = sorted(os.listdir(folder))  # noqa: PTH208 (a Path for every image is slow)
    except OSError:
        return {}
    paths = [folder / name for name in names if name.lower().endswith((".txt", ".caption", ".xmp"))]
    paths = [path for path in paths if path.is_file()]
    by_name = {path.stem + path.suffix.lower(): path for path in paths}
    return {name.casefold(): path for name, path in by_name.items()} | by_name
