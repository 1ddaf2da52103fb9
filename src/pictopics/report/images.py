"""The images that the page lists, within a bound on the page's size."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from pictopics.base.arrays import top_indices
from pictopics.core.thumbnail import Thumbnail
from pictopics.core.view import TopicView
from pictopics.display.showcase import shown_motif_shares
from pictopics.report.page import as_base64
from pictopics.topics.metrics import HELD_SHARE

LISTING_BYTES = 3_500_000
TAGS_LISTED = 200
SMALLEST_SHARE = 0.02
LONGEST_TEXT = 300
# The folders of an absolute path. Text like /r/aww, with one folder and no extension, is a label.
ABSOLUTE_FOLDER = re.compile(
    r"""(?<![^\s"'(=])(?:
        (?:[A-Za-z]:[\\/]|\\\\|file:|~/) [^;\n]* [\\/]
        | / [^\s/]+ / (?: (?:[^/;\n]+ /)+ | (?=[^\s/]+\.\w{2,4}\b) )
    )""",
    re.VERBOSE,
)


def shown(text: str) -> str:
    """Shorten a user's text for the page, and remove the folders of any absolute path in it."""
    text = ABSOLUTE_FOLDER.sub("", text)
    return text if len(text) <= LONGEST_TEXT else text[: LONGEST_TEXT - 1] + "…"


def list_images(
    view: TopicView, needed: Iterable[int], groupings: list[dict[str, Any]], pictures: bool
) -> dict[int, dict[str, Any]]:
    """The page's entry for each listed image, keyed by its row.

    The page lists the images in `needed`, those with thumbnails, and as many random others as fit.
    Only the first two kinds have their motifs.
    """
    state = view.state
    table, tags = state.metadata.table, state.tags
    columns = [
        (table[each["column"]].to_numpy(), {value: i for i, value in enumerate(each.pop("raw"))})
        for each in groupings
    ]

    def entry(row: int) -> dict[str, Any]:
        shares = view.coverage[row]
        smallest = SMALLEST_SHARE if row in state.gallery else HELD_SHARE
        best = top_indices(shares[None], max(1, int((shares >= smallest).sum())))[0]
        return {
            "id": state.ids[row],
            "topics": [[int(k), round(float(shares[k]), 3)] for k in best],
            "tags": tags.corpus[row][:TAGS_LISTED].tolist() if tags else [],
            "groups": [codes.get(cells[row], -1) for cells, codes in columns],
        }

    listed = {int(row): entry(row) for row in [*needed, *state.gallery]}
    if view.motifs:
        held = shown_motif_shares(view.motifs)
        for row, each in listed.items():
            cells = slice(*held.indptr[row : row + 2])
            motifs, shares = held.indices[cells].tolist(), held.data[cells].tolist()
            each["motifs"] = [[m, round(p, 3)] for m, p in zip(motifs, shares, strict=True)]
    used = sum(len(str(each).encode()) for each in listed.values())
    for row in np.random.default_rng(0).permutation(len(state.ids)).tolist():
        if used >= LISTING_BYTES:
            break
        if row not in listed:
            listed[row] = entry(row)
            used += len(str(listed[row]).encode())
    for row, thumbnail in state.gallery.items() if pictures else ():
        listed[row]["picture"] = _picture(thumbnail, view)
        if tags and tags.sentences and tags.column in table:
            listed[row]["caption"] = shown(table[tags.column][row])
    return listed


def _picture(thumbnail: Thumbnail, view: TopicView) -> dict[str, Any]:
    return {
        "webp": as_base64(thumbnail.webp),
        "maps": as_base64(thumbnail.packed_segments),
        "shape": thumbnail.shape,
        "words": thumbnail.words,
        "topics": view.column_of[thumbnail.topics],
    }
