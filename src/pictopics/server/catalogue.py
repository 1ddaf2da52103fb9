"""Finding words in the images' ids, metadata and tags."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np
import regex

from pictopics.base.arrays import Array
from pictopics.core.state import ModelState
from pictopics.report.columns import Columns

ACCENT = regex.compile(r"\p{Mn}")


def folded(text: str) -> str:
    """Text without letter case and accents, as `folded` in the page's wording.js makes it."""
    plain = text if text.isascii() else ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return plain.casefold()


def starts_a_word(text: str, words: Sequence[str]) -> bool:
    return any(re.search(rf"(?<!\w){re.escape(word)}", folded(text)) for word in words)


class Catalogue:
    def __init__(self, state: ModelState, columns: Columns) -> None:
        fields = [state.ids, *columns.cells.values()]
        if (tags := state.tags) and tags.column not in columns.cells:
            fields.append(["\n".join(tags.names[tag] for tag in own) for own in tags.corpus])
        self._texts = [folded("\n".join(row)) for row in zip(*fields, strict=True)]

    def find(self, words: Sequence[str], extra: Mapping[int, str]) -> Array:
        """The rows that have all the folded `words`. Those that have them whole come first.

        `extra` is further text for some of the rows.
        """
        texts = self._texts.copy()
        for row, text in extra.items():
            texts[row] += "\n" + folded(text)
        rows = list(range(len(texts)))
        for word in words:
            # "war" is found in "warship" but not in "Edward". Numbers are found anywhere.
            start = f"(?<![a-z]{re.escape(word)})" * ("a" <= word[0] <= "z")
            rows = _having(re.escape(word) + start, texts, rows)
        whole = rows
        for word in map(re.escape, words):
            whole = _having(rf"{word}(?![^\W_])(?<![^\W_]{word})", texts, whole)
        return np.array(list(dict.fromkeys(whole + rows)), int)


def _having(pattern: str, texts: list[str], rows: list[int]) -> list[int]:
    """A pattern is many times faster if it begins with plain text, and looks behind afterwards."""
    search = re.compile(pattern).search
    return [row for row in rows if search(texts[row])]
