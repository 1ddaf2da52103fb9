"""Finding a collection's tables, and joining their rows to its images."""

import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from pictopics.base.errors import PictopicsError
from pictopics.base.progress import Progress
from pictopics.descriptions.matching import ImageIndex, Matches
from pictopics.descriptions.tables import SUFFIXES, as_text, read_table
from pictopics.sources.columns import IMAGE_COLUMNS, column_key
from pictopics.sources.items import Collection, NamedItem
from pictopics.sources.names import is_url
from pictopics.sources.remote import RemoteItem

CAPTION_FILE = re.compile(r"captions.*\.json|captions\.(txt|csv|tsv)|.*\.token(\.txt)?")
TABLE_SUFFIXES = (*SUFFIXES, ".token")
CAPTION_NUMBER = re.compile(r"(?:(?<=\.\w{3})|(?<=\.\w{4}))#\d+$")
ROWS_TO_TRY = 500


def paths_of(collection: Collection) -> list[Path | None]:
    return [getattr(item, "path", None) for item in collection.items]


def find_tables(collection: Collection) -> list[NamedItem]:
    """Find `metadata.*` in any folder of a source, or else COCO or Flickr captions at its top."""
    parents = {path.parent for path in paths_of(collection) if path}
    below: dict[Path, set[Path]] = {root: {root} for root in collection.roots.values()}
    for parent in parents:
        chain = [parent, *parent.parents]
        for depth, folder in enumerate(chain):
            below.get(folder, set()).update(chain[:depth])
    tables = []
    for root, folders in below.items():
        found = [file for folder in sorted(folders) for file in _metadata_file(collection, folder)]
        tops = [folder for folder in folders if folder.parent == root]
        # An archive of a folder has that one folder at its top.
        tops = [root, *tops] if len(tops) == 1 and tops[0] in collection.companions else [root]
        files = (each for top in tops for each in collection.files_in(top, TABLE_SUFFIXES).items())
        tables += found or [file for name, file in files if CAPTION_FILE.fullmatch(name.lower())]
    return tables


def join_tables(
    tables: Sequence[Any], index: ImageIndex, progress: Progress, local: bool = False
) -> pd.DataFrame:
    """The matched rows of all `tables`, files or DataFrames, indexed by their images' positions.

    An image may have several rows, or none. `local` tables match only below their own folders.
    """
    return stacked(match_tables(tables, index, progress, local))


def stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables).fillna("") if tables else pd.DataFrame()


def match_tables(
    tables: Sequence[Any], index: ImageIndex, progress: Progress, local: bool = False
) -> list[pd.DataFrame]:
    """As `join_tables`, but returns the tables separately, with only its own columns."""
    joined = []
    spellings: dict[str, str] = {}
    for given in tables:
        given = RemoteItem("", given) if is_url(given) else given
        if isinstance(given, NamedItem) and not isinstance(given, pd.DataFrame):
            name, folder, table = str(given.path), given.path.parent, read_table(given)
        elif isinstance(given, pd.DataFrame):
            name, folder, table = "The table", None, as_text(given)
        elif isinstance(given, str | os.PathLike):
            path = Path(given).expanduser()
            name, folder, table = str(path), path.parent, read_table(path)
        else:
            raise PictopicsError("`metadata` must be a file's path or a DataFrame.")
        column, matches = _match(table, partial(index.match, folder=folder, local=local))
        if not matches.n_matched:
            raise PictopicsError(
                f"{name}: {matches.summary()}. It needs a column such as file_name with the "
                "images' paths."
            )
        progress.notice(f"{name}: {matches.summary()}.")
        table = table.drop(columns=column).set_axis(matches.images)
        table.columns = [spellings.setdefault(each.casefold(), each) for each in table.columns]
        joined.append(table.loc[table.index >= 0, ~table.columns.duplicated()])
    return joined


def _match(table: pd.DataFrame, find: Callable[[list[str]], Matches]) -> tuple[str, Matches]:
    """Choose the column that matches most images. Names like file_name are preferred."""

    def match(column: str, n_rows: int | None = None) -> Matches:
        cells = table[column][:n_rows]
        names = [CAPTION_NUMBER.sub("", cell) if isinstance(cell, str) else "" for cell in cells]
        return find(names)

    def n_found(column: str) -> int:
        return len({image for image in match(column, ROWS_TO_TRY).images if image >= 0})

    named = [column for key in IMAGE_COLUMNS for column in table if column_key(column) == key]
    column = max(named or table.columns, key=n_found)
    if not named and find([column]).n_matched:
        raise PictopicsError(
            f"The table starts with {column!r} and has no header; add one, such as file_name,tags."
        )
    return column, match(column)


def _metadata_file(collection: Collection, folder: Path) -> list[NamedItem]:
    names = [f"metadata{suffix}" for suffix in SUFFIXES]
    files = collection.files_in(folder, SUFFIXES)
    found = [name for name in files if name.lower() in names]
    if len(found) > 1:
        raise PictopicsError(
            f"{folder} has both {found[0]} and {found[1]}; choose one with `metadata`."
        )
    return [files[name] for name in found]
