"""A table of every image with its metadata and its corrected tags, in a form that `fit` reads."""

import json
import re

import pandas as pd

from pictopics.base.files.csv_files import FORMULA_START
from pictopics.core.reviews import Reviews
from pictopics.core.state import ModelState
from pictopics.core.view import TopicView
from pictopics.descriptions.cells import values_of
from pictopics.descriptions.tags import TAG_COLUMNS, TermReader
from pictopics.descriptions.words import fold
from pictopics.sources.columns import column_key, find_column

OURS = ("file_name", "tags")
NUMBER = r"[+-]\d*\.?\d+$"


def catalogue_csv(view: TopicView, reviews: Reviews) -> bytes:
    """The catalogue, with no cell that a spreadsheet would run as a formula."""
    table = catalogue(view.state, reviews)
    # `fit` ignores this prefix, and would not ignore an apostrophe.
    table["file_name"] = table["file_name"].str.replace(FORMULA_START, "./", regex=True)
    table = table.replace(f"^(?!{NUMBER}){FORMULA_START}", "'", regex=True)
    table.columns = table.columns.str.replace(FORMULA_START, "'", regex=True)
    # With this line ending, a cell that holds either character is quoted.
    return str(table.to_csv(index=False, lineterminator="\r\n")).encode("utf-8-sig", "replace")


def catalogue(state: ModelState, reviews: Reviews) -> pd.DataFrame:
    """A column of the user's that is named like one of ours is kept with the prefix "original_"."""
    corrected = []
    for row, given in enumerate(_given_tags(state)):
        tags = {fold(tag): tag for tag in given}
        for key, (tag, verdict) in reviews.by_row.get(row, {}).items():
            if verdict == "rejected":
                tags.pop(key, None)
            else:
                tags.setdefault(key, tag)
        corrected.append(list(tags.values()))
    columns = {"file_name": state.ids, "tags": _as_cells(corrected)}
    for name, cells in state.metadata.table.items():
        if column_key(name) in map(column_key, OURS):
            name = f"original_{name}"
        while name in columns:
            name += "_2"
        columns[name] = list(cells)
    return pd.DataFrame(columns, dtype=object)


def _given_tags(state: ModelState) -> list[list[str]]:
    """Each image's tags, spelled as its table spells them."""
    cells, tags = state.metadata.cells, state.tags
    column = tags.column if tags else find_column(cells, TAG_COLUMNS)
    texts = list(map(values_of, cells[column])) if column in cells else []
    if tags:
        documents = [[tags.names[tag] for tag in own] for own in tags.corpus]
    else:
        documents = [[] for _ in state.ids]
    # Tags that the model does not know, as those of images that were added, are only in the table.
    if texts and not (tags and tags.sentences):
        first = state.n_fitted if tags else 0
        listed = [[list(each) if len(each) > 1 else "".join(each)] for each in texts[first:]]
        for row, more in enumerate(TermReader("tags", tags).terms_of(listed, "").documents, first):
            documents[row] = list(dict.fromkeys([*documents[row], *more]))
    distinct = dict.fromkeys(text for each in texts for text in each)
    pieces = (piece.strip() for text in distinct for piece in [text, *re.split(r"[;|]", text)])
    spelled = {fold(each): each for piece in pieces for each in [piece, *re.split(r",\s*", piece)]}
    return [[spelled.get(tag, tag) for tag in own] for own in documents]


def _as_cells(tags: list[list[str]]) -> list[str]:
    """Tags are joined with semicolons. Those that would then be misread are written as a list."""
    special = r"[;|\uff1b]|^[=+\-@\[(#]"
    has_semicolons = any(
        len(own) > 1 and not re.search(special, "\n".join(own), re.M) for own in tags
    )
    misread = re.compile(special if has_semicolons else rf"{special}|[\s,]")
    return [
        json.dumps(own, ensure_ascii=False) if any(map(misread.search, own)) else "; ".join(own)
        for own in tags
    ]
