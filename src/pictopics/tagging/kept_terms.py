"""The user's own terms that `annotate` has found in a model's images, kept as suggestions."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from pictopics.base.arrays import Array
from pictopics.base.packing import Packer, Unpacker
from pictopics.topics.state import ModelState, Part


@dataclass(frozen=True)
class KeptTerms(Part):
    """`table` has the columns row, tag and probability."""

    SAVED_AS = ("kept_terms",)

    table: pd.DataFrame

    def pack(self, out: Packer) -> None:
        out.array("kept_terms.rows", self.table["row"].to_numpy(np.int64))
        out.json("kept_terms.tags", self.table["tag"].tolist())
        out.array("kept_terms.probabilities", self.table["probability"].to_numpy(np.float64))

    @classmethod
    def unpack(cls, source: Unpacker, state: ModelState) -> Self | None:
        if not source.has("kept_terms"):
            return None
        source = source.part("kept_terms")
        rows = source.array("rows", np.int64, None)
        source.require("rows", ((rows >= 0) & (rows < len(state.ids))).all(), "is out of range")
        tags = np.array(source.texts("tags", len(rows)), object)
        probabilities = source.array("probabilities", np.float64, len(rows))
        return cls(pd.DataFrame({"row": rows, "tag": tags, "probability": probabilities}))


def with_kept_terms(state: ModelState, found: pd.DataFrame, rows: Collection[int]) -> ModelState:
    """`found` replaces what was kept for the images `rows`."""
    if earlier := state.part(KeptTerms):
        found = pd.concat([earlier.table[~earlier.table["row"].isin(rows)], found])
    return state.with_part(KeptTerms(found[["row", "tag", "probability"]].reset_index(drop=True)))


def with_terms_kept_in(old: ModelState, new: ModelState, rows: Array) -> ModelState:
    """For a new fit. `rows` has the row in `old` of each of its images, or -1."""
    earlier = old.part(KeptTerms)
    if earlier is None or new.part(KeptTerms):
        return new
    now = earlier.table["row"].map({int(was): row for row, was in enumerate(rows)})
    return new.with_part(KeptTerms(earlier.table.assign(row=now).dropna().astype({"row": int})))
