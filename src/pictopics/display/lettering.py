"""Users' text in a figure: fonts that have its letters, and lines that fit their room."""

import textwrap
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path

FAMILY = "DejaVu Sans"
STAND_IN = "\N{WHITE SQUARE}"
POINTS_PER_INCH = 72
REGULAR = 400


class Lettering:
    """The font families for some texts. `missing` has the letters that no installed font has."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.families = [FAMILY]
        self.missing = set(_one_line("".join(texts))) - _letters_of(FAMILY)
        regular = {font.name for font in fontManager.ttflist if font.weight == REGULAR}
        # Matplotlib's font of last resort has every letter, as a box.
        others = sorted(name for name in regular if self.missing and "Last Resort" not in name)
        offers = {name: self.missing & _letters_of(name) for name in others}
        for name in sorted(others, key=lambda name: (-len(offers[name]), "Sans" not in name)):
            if self.missing & offers[name]:
                self.families.append(name)
                self.missing -= offers[name]

    def width(self, text: str, size: float) -> float:
        """In inches, for a `size` in points."""
        font = FontProperties(family=self.families, size=size)
        points = text_to_path.get_text_width_height_descent(self._drawable(text), font, False)[0]
        return float(points / POINTS_PER_INCH)

    def fitted(self, text: str, size: float, room: float, lines: int = 1) -> str:
        """`text` in at most that many lines of `room` inches, cut short if it must be."""
        text = self._drawable(text)
        letters = min(len(text), int(1.15 * len(text) * room / max(self.width(text, size), 1e-9)))
        while True:
            wrapped = textwrap.wrap(text, max(letters, 2))
            if len(wrapped) > lines:
                rest = " ".join(wrapped[lines - 1 :])
                wrapped[lines - 1 :] = [rest[: max(letters - 1, 1)].rstrip() + "…"]
            if letters <= 2 or all(self.width(line, size) <= room for line in wrapped):
                return "\n".join(wrapped)
            letters -= 1 + letters // 30

    def shortened(self, text: str, size: float, room: float) -> str:
        """One line, cut in the middle if it must be, as labels may differ only at their end."""
        whole = short = self._drawable(text)
        kept = int(len(whole) * room / max(self.width(whole, size), 1e-9))
        while kept > 1 and self.width(short, size) > room:
            short = f"{whole[: kept // 2].rstrip()}…{whole[-(kept - kept // 2) :].lstrip()}"
            kept -= 1
        return short

    def _drawable(self, text: str) -> str:
        return "".join(STAND_IN if each in self.missing else each for each in _one_line(text))


def _one_line(text: str) -> str:
    visible = (" " if unicodedata.category(each) in ("Cc", "Cs") else each for each in text)
    return " ".join(unicodedata.normalize("NFC", "".join(visible)).split())


def _letters_of(family: str) -> frozenset[str]:
    with suppress(OSError, RuntimeError, ValueError):  # Such as a font of coloured bitmaps.
        font = get_font(findfont(FontProperties(family=[family]), fallback_to_default=False))
        return frozenset(map(chr, font.get_charmap()))
    return frozenset()
