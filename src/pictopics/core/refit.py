"""Another fit of the same images, with its topics or motifs in the order of the model's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from pictopics.base.arrays import Array, unit_rows
from pictopics.topics.matching import RECURS, match_topics


@dataclass(frozen=True)
class Refit:
    """`shares` is (images, columns), and `change` is how far they are from the model's own.

    `recurs` marks the columns that came back: those whose two shares correlate well.
    """

    shares: Array
    change: Array
    recurs: Array

    @classmethod
    def aligned(
        cls, own: Array, other: Array, edited: Callable[[Array], Array] = lambda shares: shares
    ) -> Self:
        """Match the columns of `other` to those of `own`, and then make the user's edits to both.

        A column that is left without a match has a share of 0.
        """
        partners, _ = match_topics(own, other)
        own, other = edited(own), edited(np.where(partners >= 0, other[:, partners], 0))
        first, second = (unit_rows((each - each.mean(axis=0)).T) for each in (own, other))
        return cls(other, other - own, (first * second).sum(axis=1) >= RECURS)
