"""The figures and examples on the cards of topics and motifs, under a filter."""

from typing import Any

import numpy as np
from scipy import sparse

from pictopics.base.arrays import Array
from pictopics.core.view import TopicView
from pictopics.display.showcase import MAX_PER_TOPIC
from pictopics.topics.metrics import HELD_SHARE

ROWS_AT_ONCE = 8192


def cards(view: TopicView, rows: Array, has_picture: Array) -> dict[str, Any]:
    luck = view.state.recipe.rng(16).exponential(size=len(has_picture))
    can_show = has_picture if has_picture.any() else ~has_picture

    def card(total: float, members: Array, shares: Array) -> dict[str, Any]:
        shown, shares = members[can_show[members]], shares[can_show[members]]
        return {
            "share": round(float(total) / max(len(rows), 1), 5),
            "nImages": len(members),
            "fair": len(shown) == len(members),
            "exemplars": shown[_least(-shares)],
            "members": shown[_least(luck[shown] / shares)],
        }

    def of_level(totals: Array, shares: sparse.csr_array) -> list[dict[str, Any]]:
        places, columns = (shares >= HELD_SHARE).nonzero()
        values = shares[places, columns] if len(places) else np.empty(0)
        held = sparse.csc_array((values, (places, columns)), shares.shape)
        parts = (np.split(each, held.indptr[1:-1]) for each in (rows[held.indices], held.data))
        return list(map(card, totals, *parts))

    motifs = view.motifs.stored_shares[rows] if view.motifs else None
    totals, held = np.zeros(len(view)), []
    for block in np.array_split(rows, len(rows) // ROWS_AT_ONCE + 1):
        totals += view.shares(view.state.image_topics[block]).sum(axis=0)
        coverage = view.coverage_of(block)
        held.append(sparse.csr_array(coverage * (coverage >= HELD_SHARE)))
    return {
        "nImages": len(rows),
        "topics": of_level(totals, sparse.vstack(held, "csr")),
        "motifs": [] if motifs is None else of_level(motifs.sum(axis=0), motifs),
    }


def _least(keys: Array) -> Array:
    """The places of the few least keys, in order, without sorting the rest."""
    some = np.argpartition(keys, min(MAX_PER_TOPIC, len(keys)) - 1)[:MAX_PER_TOPIC]
    return some[np.lexsort([some, keys[some]])]
