"""Finding a collection's tables, and joining their rows to its images."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from pictopics.descriptions.matching import ImageIndex, Matches
from pictopics.descriptions.tables import SUFFIXES, as_text, read_table
from pictopics.errors import PictopicsError
from pictopics.progress import Progress
from pictopics.sources.collect import IMAGE_COLUMNS, column_key
from pictopics.sources.items import Collection, FileItem

CAPTION_FILE = re.compile(r"captions.*\.json|captions\.(txt|csv|tsv)|.*\.token(\.txt)?")
ROWS_TO_TRY = 500


def paths_of(collection: Collection) -> list[Path | None]:
    return [item.path if isinstance(item, FileItem) else None for item in collection.items]


def find_tables(collection: Collection) -> list[Path]:
    """`metadata.*` in any folder of a source, or else COCO or Flickr captions at its top."""
    tables = []
    for prefix, root in collection.roots.items():
        inside = (
            i for i in collection.items if isinstance(i, FileItem) and i.id.startswith(prefix)
        )
        parents = {item.path.parent for item in inside}
        folders = {root} | {
            folder for p in parents for folder in (p, *p.parents) if folder.is_relative_to(root)
        }
        found = [path for folder in sorted(folders) for path in _metadata_file(folder)]
        tables += found or [p for p in _files(root) if CAPTION_FILE.fullmatch(p.name.lower())]
    return tables


def join_tables(
    tables: Sequence[Any], index: ImageIndex, progress: Progress, local: bool = False
) -> pd.DataFrame:
    """The matched rows of all `tables`, files or DataFrames, indexed by their images' positions.

    An image may have several rows, or none. `local` tables speak only of their own folders.
    """
    joined = []
    spellings: dict[str, str] = {}
    for given in tables:
        if isinstance(given, pd.DataFrame):
            name, folder, table = "The table", None, as_text(given)
        elif isinstance(given, str | os.PathLike):
            path = Path(given).expanduser()
            name, folder, table = str(path), path.parent, read_table(path)
        else:
            raise PictopicsError("metadata must be a file's path or a DataFrame.")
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
    return pd.concat(joined).fillna("") if joined else pd.DataFrame()


def _match(table: pd.DataFrame, find: Callable[[list[str]], Matches]) -> tuple[str, Matches]:
    """Of the columns named like an image's, or else of all, the one that finds most images."""

    def match(column: str, n_rows: int | None = None) -> Matches:
        return find([cell if isinstance(cell, str) else "" for cell in table[column][:n_rows]])

    def n_found(column: str) -> int:
        return len({image for image in match(column, ROWS_TO_TRY).images if image >= 0})

    named = [column for key in IMAGE_COLUMNS for column in table if column_key(column) == key]
    column = max(named or table.columns, key=n_found)
    if not named and find([column]).n_matched:
        raise PictopicsError(
            f"The table starts with {column!r} and has no header; add one, such as file_name,tags."
        )
    return column, match(column)


def _metadata_file(folder: Path) -> list[Path]:
    names = [f"metadata{suffix}" for suffix in SUFFIXES]
    found = [path for path in _files(folder) if path.name.lower() in names]
    if len(found) > 1:
        raise PictopicsError(
            f"{folder} has both {found[0].name} and {found[1].name}; choose one with --metadata."
        )
    return found


def _files(folder: Path) -> Iterator[Path]:
    names = sorted(os.listdir(folder))  # noqa: PTH208 (a Path for every image is slow)
    return (folder / n for n in names if n.lower().endswith((*SUFFIXES, ".token")) and n[0] != ".")
