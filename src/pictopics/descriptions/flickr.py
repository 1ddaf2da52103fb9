"""Flickr8k's captions: on each line `name.jpg#0`, a tab and the text, with no header."""

import re

import pandas as pd

from pictopics.base.errors import PictopicsError
from pictopics.sources.columns import IMAGE_COLUMNS, column_key
from pictopics.sources.text_files import lines_of

# A spreadsheet may have saved the file with its own separator, or with the columns swapped.
NAME_FIRST = (
    re.compile(r'"?(?P<name>[^\t]+?)#\d+"? *(?P<separator>\t)(?P<text>.*)'),
    re.compile(r'"?(?P<name>[^\t,;|]+?\.\w{3,4})#\d+"?(?: *(?P<separator>[,;|])| +)(?P<text>.*)'),
)
NAME_LAST = re.compile(r'(?P<text>[^\t]*)(?P<separator>\t)"?(?P<name>[^\t]+\.\w{3,4})#\d+"?\s*')
LINES_TO_INSPECT = 200


def read_flickr(text: str, name: str) -> pd.DataFrame | None:
    """None if `text` is not in this form. A CSV reader would merge lines after a lone quote."""
    lines = [(n, line) for n, line in enumerate(lines_of(text), 1) if line.strip(" \t,;|")]
    start = [line for _, line in lines[:LINES_TO_INSPECT]]
    for form in (*NAME_FIRST, NAME_LAST):
        if 2 * sum(bool(form.fullmatch(line)) for line in start) >= max(len(start), 1):
            break
    else:
        return None
    rows: list[tuple[str, str]] = []
    for number, line in lines:
        if found := form.fullmatch(line):
            separator = found["separator"] or "\t"
            rows.append((found["name"], _unquoted(found["text"].strip(separator + " "))))
        elif not rows and _is_wide_header(line):
            return None
        elif rows and not line.startswith(("#", "```")):
            raise PictopicsError(
                f"{name}, line {number}: expected a file name, #0, a tab and the caption."
            )
    if 2 * sum("\t" in caption for _, caption in rows) > len(rows):
        raise PictopicsError(
            f"{name} has more than two columns and no header; add one, such as file_name, caption."
        )
    return pd.DataFrame(rows, columns=["file_name", "caption"])


def _is_wide_header(line: str) -> bool:
    keys = [key for cell in re.split(r"[\t,;|]", line) if (key := column_key(cell))]
    return len(keys) > 2 and any(key in IMAGE_COLUMNS for key in keys)


def _unquoted(text: str) -> str:
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"', text)
    return quoted[1].replace('""', '"') if quoted else text
