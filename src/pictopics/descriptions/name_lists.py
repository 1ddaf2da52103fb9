"""A user's own candidates for names: a list of words, or a table of labels with prompts."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from pictopics.base.errors import PictopicsError
from pictopics.base.limits import MAX_TAGS
from pictopics.descriptions.cells import as_text
from pictopics.descriptions.tables import OLD_OFFICE, PARQUET, ZIP, read_table
from pictopics.descriptions.term_lists import ROWS_ABOVE_HEADER
from pictopics.sources.columns import column_key, find_column
from pictopics.sources.delimited import DELIMITERS
from pictopics.sources.text_files import decode_text, lines_of, read_bytes

NameSource: TypeAlias = str | os.PathLike[str] | Sequence[str] | Mapping[str, str] | pd.DataFrame

LABEL_HEADINGS = ("label", "labels", "name", "term", "heading")
PROMPT_HEADINGS = ("prompt", "prompts", "englishprompt", "english")
DELIMITER = re.compile("|".join(map(re.escape, DELIMITERS)))
MAX_NAMES, MAX_BYTES = 4 * MAX_TAGS, 2**22


def read_names(given: NameSource) -> dict[str, str]:
    """Each distinct label, with the words that the image-text model reads for it."""
    if isinstance(given, str | os.PathLike):
        pairs = _from_file(Path(given).expanduser())
    elif isinstance(given, pd.DataFrame):
        pairs = _from_table(as_text(given), "`words`")
    elif isinstance(given, Mapping):
        pairs = [(str(label), str(prompt or "")) for label, prompt in given.items()]
    else:
        pairs = [(str(word), "") for word in given]
    names: dict[str, str] = {}
    for label, prompt in ((" ".join(a.split()), " ".join(b.split())) for a, b in pairs):
        if prompt and not label:
            raise PictopicsError(f"The prompt {prompt!r} has no label; give it one or remove it.")
        if label and names.setdefault(label, prompt or label) != (prompt or label):
            raise PictopicsError(f"The label {label!r} has two prompts; keep one of them.")
    if not 0 < len(names) <= MAX_NAMES:
        raise PictopicsError(f"Give from 1 to {MAX_NAMES:,} words to name the topics with.")
    return names


def words_in(text: str) -> list[str]:
    """Words are separated by commas or line breaks, and `#` starts a comment line."""
    lines = [line for line in lines_of(text) if not line.startswith("#")]
    return list(filter(None, (word.strip('" \t') for line in lines for word in line.split(","))))


def _from_file(path: Path) -> list[tuple[str, str]]:
    data = read_bytes(path, MAX_BYTES)
    if data.startswith((PARQUET, ZIP, OLD_OFFICE)):
        return _from_table(read_table(path), str(path))
    text = decode_text(data, str(path))
    lines = [line for line in lines_of(text) if line.strip() and not line.startswith("#")]
    rows = [[cell for cell in DELIMITER.split(line) if cell.strip()] for line in lines]
    headings = (set(map(column_key, row)) for row in rows[:ROWS_ABOVE_HEADER] if row[1:])
    if any(row.intersection(PROMPT_HEADINGS) for row in headings):
        return _from_table(read_table(path), str(path))
    if path.suffix.lower() in (".csv", ".tsv") and rows[1:] and all(len(row) == 2 for row in rows):
        raise PictopicsError(
            f"{path} has two columns, but none is called 'prompt'; add the header label,prompt, "
            "or put each word on a line of its own."
        )
    return [(word, "") for word in words_in(text)]


def _from_table(table: pd.DataFrame, name: str) -> list[tuple[str, str]]:
    prompts = find_column(table, PROMPT_HEADINGS)
    others = [column for column in table if column != prompts]
    labels = others[0] if len(others) == 1 else find_column(others, LABEL_HEADINGS)
    if labels is None:
        raise PictopicsError(f"{name} needs the columns 'label' and 'prompt'; rename its columns.")
    texts = [""] * len(table) if prompts is None else list(map(str, table[prompts]))
    return list(zip(map(str, table[labels]), texts, strict=True))
