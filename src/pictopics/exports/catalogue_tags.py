"""Tags as the user has corrected them, in a form that `fit` reads."""

import json
import re
from collections.abc import Sequence

from pictopics.core.reviews import Reviews
from pictopics.core.state import ModelState
from pictopics.descriptions.cells import text_of, values_of
from pictopics.descriptions.grids import Grid
from pictopics.descriptions.tags import TAG_COLUMNS, TermReader, terms_of
from pictopics.descriptions.words import fold
from pictopics.sources.columns import column_key, find_column


def reviewed_tags(reviews: Reviews, grid: Grid, images: Sequence[Sequence[int]]) -> list[str]:
    """A cell for each row of the grid's body, whose images are `images`.

    A row that has no image keeps its own tags, since a later fit may have that image.
    """
    state, corrected = reviews.state, []
    for row, given in enumerate(_given_tags(state)):
        tags = {fold(tag): tag for tag in given}
        for key, (tag, verdict) in reviews.by_row.get(row, {}).items():
            if verdict == "rejected":
                tags.pop(key, None)
            else:
                tags.setdefault(key, tag)
        corrected.append(list(tags.values()))
    own = _tags_in(grid, state) if not all(images) else [[] for _ in images]
    return as_cells(
        [
            list(dict.fromkeys(tag for row in rows for tag in corrected[row])) if rows else tags
            for rows, tags in zip(images, own, strict=True)
        ]
    )


def _tags_in(grid: Grid, state: ModelState) -> list[list[str]]:
    tags, headings = state.tags, grid.headings
    heading = find_column(headings, [column_key(tags.column)] if tags else TAG_COLUMNS)
    column = headings.index(heading) if heading else -1
    cells = [[text_of(grid.cell(row, column))] for row in grid.body]
    return terms_of(cells, bool(tags and tags.sentences), "").documents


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


def as_cells(tags: list[list[str]]) -> list[str]:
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
