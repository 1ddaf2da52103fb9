"""Finding a table's columns by name, whatever their case and spacing."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from pictopics.base.errors import PictopicsError

# In order of preference, and compared without regard to case, spaces or underscores.
IMAGE_COLUMNS = (
    "filename", "image", "path", "file", "filepath", "imagepath", "imagename", "imagefile",
    "imageid", "img", "photo",
)  # fmt: skip


def column_key(name: object) -> str:
    return "".join(letter for letter in str(name).casefold() if letter.isalnum())


def find_column(columns: Iterable[Any], keys: Iterable[str]) -> Any | None:
    by_key = {column_key(column): column for column in reversed(list(columns))}
    return next((by_key[key] for key in keys if key in by_key), None)


def require_column(table: pd.DataFrame, name: str) -> str:
    column = name if name in table else find_column(table.columns, [column_key(name)])
    if column is None:
        known = ", ".join(map(str, table.columns[:20]))
        advice = f"choose one of {known}" if known else "give a table with `metadata`"
        raise PictopicsError(f"There is no column {name!r}; {advice}.")
    return str(column)
