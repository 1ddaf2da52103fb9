"""The metadata of frames and pages: their file, and their time or page in it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count

import pandas as pd

from pictopics.base.progress import Progress
from pictopics.descriptions.metadata import OUR_PREFIX, Metadata
from pictopics.sources.columns import find_column, spelled_as
from pictopics.sources.names import split_id

COLUMN_OF_FRAGMENT = {"t": "time", "page": "page"}
PAGE_COLUMNS = ("page", "pagenumber", "pageno", "pagenum")
PAGE_NUMBER = re.compile(r"0*(\d+)(?:\.0+)?")


def part_columns(ids: Sequence[str]) -> dict[str, list[str]]:
    """`file`, `time` in seconds and `page`, if any image has them. Other cells are empty."""
    columns: dict[str, list[str]] = defaultdict(lambda: [""] * len(ids))
    for row, (file, fragment) in enumerate(map(split_id, ids)):
        if fragment:
            key, _, value = fragment.partition("=")
            columns["file"][row] = file
            columns[COLUMN_OF_FRAGMENT[key]][row] = value
    return dict(columns)


def with_part_columns(
    metadata: Metadata, ids: Sequence[str], progress: Progress, *, cluster: bool
) -> Metadata:
    """Fill in those columns, apart from any that the user has under their names.

    With `cluster`, the intervals cluster on the file, unless they do on something else.
    """
    for usual, cells in part_columns(ids).items():
        name = _name_for(usual, cells, metadata.table)
        if name != usual and name not in metadata.table:
            progress.notice(
                f"The table has a column {usual!r}, so the one made from the files is named "
                f"{name!r}."
            )
        metadata = metadata.adding(pd.DataFrame({name: cells}, dtype=object))
        if usual == "file" and cluster and not metadata.cluster:
            metadata = replace(metadata, cluster=name)
    return metadata


def without_part_columns(metadata: Metadata, ids: Sequence[str]) -> Metadata:
    return metadata.with_cells(metadata.cells.drop(columns=own_part_columns(metadata, ids)))


def own_part_columns(metadata: Metadata, ids: Sequence[str]) -> list[str]:
    """The names that `with_part_columns` gave."""
    names = (_name_for(name, cells, metadata.table) for name, cells in part_columns(ids).items())
    return [name for name in names if name in metadata.table]


def narrowed_to_pages(
    by_row: dict[int, set[int]], table: pd.DataFrame, ids: Sequence[str]
) -> dict[int, set[int]]:
    """If a document's rows give different pages of it, each row reaches only its own page."""
    if (column := find_column(table, PAGE_COLUMNS)) is None:
        return by_row
    cells, own = list(table[column]), defaultdict[str, dict[int, int]](dict)
    for row, images in by_row.items():
        if len(images) > 1 and (number := PAGE_NUMBER.fullmatch(str(cells[row]))):
            for image in images:
                file, fragment = split_id(ids[image])
                if fragment == f"page={number[1]}":
                    own[file][row] = image
    paged = (rows for rows in own.values() if len(set(rows.values())) > 1)
    return by_row | {row: {image} for rows in paged for row, image in rows.items()}


def _name_for(usual: str, cells: list[str], table: pd.DataFrame) -> str:
    """The first name that is free, or whose column holds nothing but these values."""
    for wanted in chain([usual], (OUR_PREFIX + usual + "_2" * n for n in count())):
        (name,) = spelled_as([wanted], table)
        if name not in table or all(a in ("", b) for a, b in zip(table[name], cells, strict=True)):
            break
    return name
