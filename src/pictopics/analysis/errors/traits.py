"""The things that an image can have or lack: marks, motifs and topics."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from pictopics.base.arrays import Array
from pictopics.base.corpus import Corpus
from pictopics.core.members import MEMBER_SHARE
from pictopics.core.view import TopicView


@dataclass(frozen=True)
class Traits:
    """`table` has each trait's kind, number and name. `held` is 1 where an image has a trait."""

    table: pd.DataFrame
    held: sparse.csr_array

    def columns(self, named: pd.DataFrame) -> Array:
        """The column of the trait that each row names by its kind and number."""
        ours, theirs = (
            pd.MultiIndex.from_frame(t[["kind", "number"]]) for t in (self.table, named)
        )
        return np.asarray(ours.get_indexer(theirs))


def traits_of(view: TopicView) -> Traits:
    """An image has a motif if a segment shows it, and a topic if that covers a tenth of it."""
    state, marks = view.state, view.state.marks or ()
    names = [("mark", n, f"{mark.kind}, {mark.place}") for n, mark in enumerate(marks)]
    carriers = Corpus.from_documents([mark.rows for mark in marks], len(state.ids))
    blocks = [carriers.to_counts().T] if marks else []
    if motifs := view.motifs:
        blocks.append(state.corpus.to_counts() @ one_hot(motifs.of_word, len(motifs)))
    blocks.append(sparse.csr_array(view.coverage >= MEMBER_SHARE))
    for level in filter(None, [motifs, view]):
        numbered = zip(level.numbers, level.names, strict=True)
        names += [(level.noun, number, name) for number, (name, _) in numbered]
    held = sparse.hstack([block > 0 for block in blocks], "csr", np.int32)
    return Traits(pd.DataFrame(names, columns=["kind", "number", "name"]), sparse.csr_array(held))


def one_hot(codes: Array, n: int) -> sparse.csr_array:
    """A row for each of `codes`, with a 1 in the column that it names."""
    ones = np.ones(len(codes), np.int32)
    return sparse.csr_array((ones, codes, np.arange(len(codes) + 1)), (len(codes), n))
