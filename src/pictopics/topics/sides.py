"""Objects with several sides, such as postcards, and which of those sides show no picture."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pictopics.base.arrays import Array
from pictopics.sources.names import split_id
from pictopics.topics.state import ByIdentity, ModelState
from pictopics.topics.view import TopicView

# A longer document is a book or an album, whose pages stand for themselves.
MOST_SIDES = 4
# A back is mostly lettering, margins and blank paper, and by this much more so than its front.
PLAIN_SHARE, PLAINER_BY = 0.5, 0.1


@dataclass(frozen=True)
class Sides:
    """`together` has all the sides of each row that is one of several, with the front first."""

    together: dict[int, list[int]]
    is_back: Array

    def without_backs(self, rows: Array) -> Array:
        return rows[~self.is_back[rows]]

    def pictorial(self, rows: Iterable[int]) -> list[int]:
        """Those of `rows` that show a picture or, if none does, all of them."""
        rows = list(rows)
        return [row for row in rows if not self.is_back[row]] or rows

    def as_fronts(self, rows: Array) -> tuple[Array, Array]:
        """`rows` with each back replaced by its front, and no repeats; and where each one was."""
        rows, backs = rows.copy(), np.flatnonzero(self.is_back[rows])
        rows[backs] = [self.together[row][0] for row in rows[backs].tolist()]
        places = np.sort(np.unique(rows, return_index=True)[1])
        return rows[places], places

    def with_other_sides(self, rows: Iterable[int]) -> list[int]:
        """What is said of a front holds for its backs, and what is said of a back for all sides."""
        return [
            side
            for row in rows
            for side in self.together.get(row, [row])
            if side == row or self.is_back[side] or self.is_back[row]
        ]


def sides_of(state: ModelState) -> Sides:
    inputs = ByIdentity(state.metadata.given), ByIdentity(state.names.background)
    return state.cached(lambda: _find_sides(state), *inputs)


def _find_sides(state: ModelState) -> Sides:
    objects, motifs = _objects(state), TopicView(state).motifs
    plain, is_back = np.zeros(len(state.ids)), np.zeros(len(state.ids), bool)
    together: dict[int, list[int]] = {}
    if objects and motifs and state.names.background is not None:
        plain = motifs.stored_shares @ state.names.background.astype(float)
    for rows in objects:
        is_back[rows] = plain[rows] > max(PLAIN_SHARE, plain[rows].min() + PLAINER_BY)
        together |= dict.fromkeys(rows, sorted(rows, key=is_back.__getitem__))
    return Sides(together, is_back)


def _objects(state: ModelState) -> list[list[int]]:
    """The images that share a row of the user's table and, of the others, the pages of a file."""
    by_object = defaultdict[object, list[int]](list)
    described = {id_: ids for t in state.metadata.given for ids in t.images.values() for id_ in ids}
    for row, id_ in enumerate(state.ids):
        file, fragment = split_id(id_) if "#" in id_ else (id_, "")
        if (fragment or len(described.get(id_, ())) > 1) and not fragment.startswith("t="):
            by_object[described.get(id_, file)].append(row)
    return [rows for rows in by_object.values() if 1 < len(rows) <= MOST_SIDES]
