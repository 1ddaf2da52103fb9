"""The pairs of different files that were found to hold the same picture."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pictopics.base.arrays import Array


@dataclass(frozen=True)
class Copies:
    """`pairs` has rows of (later image, earlier image), and each other array an entry for each.

    `agreement` is how well the two images' fine detail correlates where they overlap. `overlap` is
    the part of the wider view that the other shows. A pair stands for identical files of both too.
    """

    pairs: Array
    agreement: Array
    overlap: Array
    mirrored: Array

    @classmethod
    def of(cls, records: Array) -> Self:
        """From rows of (image, other, agreement, overlap, mirrored). A pair's first row counts."""
        pairs = np.sort(records[:, :2].astype(np.int64))[:, ::-1]
        pairs, first = np.unique(pairs, axis=0, return_index=True)
        agreement, overlap, mirrored = records[first, 2:].T
        return cls(pairs, agreement, overlap, mirrored.astype(bool))

    @property
    def records(self) -> Array:
        return np.column_stack([self.pairs, self.agreement, self.overlap, self.mirrored])
