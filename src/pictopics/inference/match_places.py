"""Saying where in each image a query's match lies."""

from collections.abc import Sequence

import pandas as pd
from PIL import Image

from pictopics.core.view import TopicView
from pictopics.display.thumbnails import mask_of
from pictopics.inference.text_search import TextMatch

COLUMNS = ["motif", "motif_name", "left", "top", "right", "bottom"]


def match_places(view: TopicView, match: TextMatch, rows: Sequence[int]) -> pd.DataFrame:
    """For each of `rows`, the motif that matches and the box around it, as parts of the sides.

    A row is empty if none of the image's motifs matches. It has no box if there is no thumbnail.
    """
    records = [dict(zip(COLUMNS, _place(view, match, row), strict=False)) for row in rows]
    kinds = {"motif": "Int64", "motif_name": object} | dict.fromkeys(COLUMNS[2:], float)
    return pd.DataFrame(records, columns=COLUMNS).astype(kinds)


def _place(view: TopicView, match: TextMatch, row: int) -> list[object]:
    thumbnail = view.state.gallery.get(row)
    motif = match.best_motif(thumbnail.words if thumbnail else view.state.corpus[row])
    if motif is None:
        return []
    place: list[object] = [motif, view.require_motifs().names[motif][0]]
    if thumbnail is None:
        return place
    mask = Image.fromarray(mask_of(thumbnail.segments, match.segments(thumbnail.words)))
    edges = zip(mask.getbbox() or (), mask.size * 2, strict=False)
    return place + [round(edge / side, 3) for edge, side in edges]
