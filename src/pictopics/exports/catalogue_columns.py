"""The columns that a catalogue gains: topics, their names, and suggested and reviewed tags."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from pictopics.core.members import MEMBER_SHARE
from pictopics.core.reviews import Reviews
from pictopics.core.view import TopicView
from pictopics.exports.catalogue_tags import as_cells
from pictopics.sources.columns import column_key

FIRST = ("main_topic", "main_topic_name", "main_topic_share", "topic_names")
REVIEWED, IDS = "reviewed_tags", "fitted_images"
OTHERS = re.compile(rf"suggested_tags|{IDS}|topic_\d+")
PREFIX = "pictopics_"
DIGITS = 6


def result_columns(
    view: TopicView, reviews: Reviews, images: Sequence[Sequence[int]], *, with_ids: bool
) -> dict[str, list[Any]]:
    """`images` has the model's rows for each row of the table. Several give their mean shares."""
    names = [name for name, _ in view.names]
    columns: dict[str, list[Any]] = {name: [] for name in FIRST}
    shares = []
    for rows in images:
        cells: Sequence[Any] = [None] * (len(FIRST) + len(view))
        if rows:
            own, held = (each[list(rows)].mean(0) for each in (view.image_topics, view.coverage))
            main, *others = np.argsort(-own, kind="stable")
            listed = [names[k] for k in (main, *others) if held[k] >= MEMBER_SHARE]
            rounded = own.round(DIGITS).tolist()
            cells = [view.numbers[main], names[main], rounded[main], "; ".join(listed), *rounded]
        for name, cell in zip(FIRST, cells, strict=False):
            columns[name].append(cell)
        shares.append(cells[len(FIRST) :])
    if view.state.tags:
        by_row = reviews.open_suggestions().groupby("row")["tag"].agg(list).to_dict()
        suggested = ([tag for row in rows for tag in by_row.get(row, ())] for rows in images)
        columns["suggested_tags"] = as_cells([list(dict.fromkeys(each)) for each in suggested])
    if with_ids:
        columns[IDS] = ["; ".join(view.state.ids[row] for row in rows) for rows in images]
    by_topic = map(list, zip(*shares, strict=True))
    return columns | {f"topic_{n}": each for n, each in zip(view.numbers, by_topic, strict=True)}


def earlier_results(headings: Sequence[str]) -> list[int]:
    """The columns that an earlier export added to a table, which a new one replaces."""
    names = [re.sub(f"^({PREFIX})+", "", heading) for heading in headings]
    for start in range(len(names)):
        end = start + len(FIRST)
        if tuple(names[start:end]) == FIRST:
            while end < len(names) and OTHERS.fullmatch(names[end]):
                end += 1
            return list(range(start, end + (names[end : end + 1] == [REVIEWED])))
    return []


def kept_apart(columns: dict[str, list[Any]], headings: Sequence[str]) -> dict[str, list[Any]]:
    """If the user has a column named like one of ours, all ours take a prefix."""
    taken = set(map(column_key, headings))
    while taken & set(map(column_key, columns)):
        columns = {PREFIX + name: cells for name, cells in columns.items()}
    return columns
