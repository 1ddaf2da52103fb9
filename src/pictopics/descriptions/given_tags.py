"""Tags that a Python caller gives directly, in the images' order or by their names."""

import os
from collections.abc import ItemsView, Iterable, Mapping, Set
from typing import Any

import numpy as np
import pandas as pd

from pictopics.base.errors import PictopicsError
from pictopics.base.progress import Progress
from pictopics.descriptions.cells import text_of
from pictopics.descriptions.matching import ImageIndex
from pictopics.sources.columns import looks_like_file
from pictopics.sources.items import Collection


def cells_by_image(
    tags: Any, index: ImageIndex, collection: Collection, progress: Progress
) -> list[list[str | list[str]]]:
    """Each image's cells. An entry for a video or document is that of all its pictures."""
    listing, origins = collection.table, collection.origins
    if listing is not None and origins:
        listing = listing.iloc[np.unique(origins, return_index=True)[1]]
    if isinstance(tags, pd.DataFrame):
        if tags.shape[1] != 1:
            raise PictopicsError(
                f"`tags` has {tags.shape[1]} columns, but takes one; give a whole table as "
                "`metadata`, and name its columns of tags in `tags_column`."
            )
        tags = tags.iloc[:, 0]
    if isinstance(tags, ItemsView):
        tags = list(tags)
    if isinstance(tags, str | bytes | os.PathLike | Set) or not isinstance(tags, Iterable):
        raise PictopicsError(
            "`tags` takes a list with an entry for each image, or a mapping from their names; "
            "give a file as `metadata`, or a column as `tags_column`."
        )
    if isinstance(tags, pd.Series):
        rows = None if listing is None else listing.index
        if rows is not None and rows.is_unique and _same_labels(rows, tags.index):
            tags = list(tags.loc[rows])
        elif pd.api.types.is_integer_dtype(tags.index) and not _has_ids(tags, index):
            tags = list(tags)
    if isinstance(tags, Mapping | pd.Series):
        return _by_name(list(tags.items()), index, progress)
    entries = list(tags)
    if entries and all(map(_is_named, entries)):
        return _by_name(entries, index, progress)
    cells = [[_cell(entry)] for entry in entries]
    if origins and len(cells) == origins[-1] + 1:
        return [cells[position] for position in origins]
    if len(cells) != len(index):
        by_file = f", or {origins[-1] + 1:,} with one for each file" if origins else ""
        raise PictopicsError(f"`tags` needs {len(index):,} entries{by_file}, not {len(cells):,}.")
    return cells


def _is_named(entry: object) -> bool:
    """Whether this is a pair of a file's name and its tags, as `zip` and `dict.items` give."""
    return isinstance(entry, tuple) and len(entry) == 2 and looks_like_file(str(entry[0]))


def _same_labels(one: pd.Index, other: pd.Index) -> bool:
    return len(one) == len(other) and set(one) == set(other)


def _has_ids(tags: pd.Series, index: ImageIndex) -> bool:
    """Whether an index of whole numbers names the images. An unnamed one only numbers rows."""
    return tags.index.name is not None and bool(
        index.match(list(map(str, tags.index)), None).n_matched
    )


def _by_name(
    pairs: list[tuple[Any, Any]], index: ImageIndex, progress: Progress
) -> list[list[str | list[str]]]:
    matches = index.match([str(name) for name, _ in pairs], None)
    if not matches.n_matched:
        raise PictopicsError(
            f"The names in `tags`: {matches.summary()}. Use the images' file names, or give a "
            "list in their order."
        )
    progress.notice(f"The names in `tags`: {matches.summary()}.")
    cells: list[list[str | list[str]]] = [[] for _ in range(len(index))]
    for row, images in matches.by_row().items():
        cell = _cell(pairs[row][1])
        for image in images:
            cells[image].append(cell)
    return cells


def _cell(entry: Any) -> str | list[str]:
    if isinstance(entry, Mapping):  # Such as a Counter, or {"sea": True, "sky": False}.
        entry = [tag for tag, present in entry.items() if present]
    return text_of(entry)
