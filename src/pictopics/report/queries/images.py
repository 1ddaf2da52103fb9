"""Images as the page gets them, and as many of them as a report has room for."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from pictopics.base.arrays import Array
from pictopics.lda.metrics import HELD_SHARE
from pictopics.report.columns import Columns
from pictopics.report.page import as_base64
from pictopics.report.texts import shown
from pictopics.tagging.verdicts import Reviews
from pictopics.topics.sides import sides_of
from pictopics.topics.state import Thumbnail
from pictopics.topics.view import TopicView

TAGS_LISTED = 200
# The least share by which the page lists a topic's or motif's images.
SMALLEST_SHARE = 0.01
LONGEST_FIELD, SHORTEST_FIELD = 4000, 24


def image_entry(view: TopicView, columns: Columns, row: int) -> dict[str, Any]:
    """What a tile needs: the image's id and title, and its shares of topics and motifs."""
    entry: dict[str, Any] = {"row": row, "id": view.state.ids[row], "motifs": []}
    entry["topics"] = _shares(np.arange(len(view)), view.coverage_of([row])[0])
    if view.motifs:
        held = view.motifs.stored_shares
        cells = slice(*held.indptr[row : row + 2])
        entry["motifs"] = _shares(held.indices[cells], held.data[cells])
    if columns.title and columns.cells[columns.title][row]:
        entry["title"] = shown(columns.cells[columns.title][row])
    if row in (sides := sides_of(view.state)).together:
        entry |= {"sides": sides.together[row], "isBack": sides.is_back[row].item()}
    return entry


def image_facts(reviews: Reviews, columns: Columns, row: int, room: float) -> dict[str, Any]:
    """The image's metadata, in about `room` characters, its tags, and open suggestions."""
    fields = []
    for name in columns.names:
        longest = int(max(SHORTEST_FIELD, min(LONGEST_FIELD, room / 2)))
        fields.append(shown(columns.cell(name, row), longest) if room > 0 else "…")
        room -= len(fields[-1])
    return {
        "fields": fields,
        "tags": list(map(shown, reviews.tags_of(row)[:TAGS_LISTED])),
        "suggested": [(shown(tag), round(p, 2)) for tag, p in reviews.suggested_for(row)],
    }


def picture_data(thumbnail: Thumbnail) -> dict[str, Any]:
    """`topics` are the fitted ones, so that a picture stays valid after a merge."""
    return {
        "webp": as_base64(thumbnail.webp),
        "maps": as_base64(thumbnail.packed_segments),
        "shape": thumbnail.shape,
        "words": thumbnail.words,
        "topics": thumbnail.topics,
    }


def list_images(
    view: TopicView,
    reviews: Reviews,
    columns: Columns,
    filters: list[str],
    needed: Iterable[int],
    budget: int,
) -> list[dict[str, Any]]:
    """The images in `needed`, and as many random others as fit in `budget` bytes, by row.

    An entry's `groups` has its values of each of the columns `filters`, by number.
    """
    state, rows = view.state, sorted(set(map(int, needed)))
    room = budget / 2 / max(len(rows), 1)

    def entry(row: int) -> dict[str, Any]:
        result = image_entry(view, columns, row) | image_facts(reviews, columns, row, room)
        result["groups"] = [columns.choices(name).of_row(row) for name in filters]
        return result

    listed = {row: entry(row) for row in rows}
    used = sum(map(_size, listed.values()))
    for row in np.random.default_rng(0).permutation(len(state.ids)).tolist():
        if used >= budget:
            break
        if row not in listed:
            listed[row] = entry(row)
            used += _size(listed[row])
    return [listed[row] for row in sorted(listed)]


def _size(entry: dict[str, Any]) -> int:
    text = json.dumps(entry, separators=(",", ":"), ensure_ascii=False)
    return len(text.encode(errors="replace"))


def _shares(columns: Array, shares: Array) -> list[tuple[int, float]]:
    """The largest share, and any others of at least `SMALLEST_SHARE`, as (column, share).

    None is rounded up to the share by which images are counted, so lists agree with counts.
    """
    order = np.argsort(-shares, kind="stable")[: max(1, int((shares >= SMALLEST_SHARE).sum()))]
    return [
        (column, round(share if share >= HELD_SHARE else min(share, HELD_SHARE - 0.001), 3))
        for column, share in zip(columns[order].tolist(), shares[order].tolist(), strict=True)
    ]
