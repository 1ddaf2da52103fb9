"""The training images' predicted tags, kept so that `search` needs neither files nor encoder."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from pictopics.base.arrays import Array

MAX_CELLS = 4_000_000
MIN_TAGS_KEPT = 40
# From this probability, a tag is suggested, and is written to a sidecar.
LIKELY = 0.5


@dataclass(frozen=True)
class TagIndex:
    """Each image's likeliest `tags` and their `probabilities`, both (n, kept).

    The remaining probability is divided equally among its other tags.
    """

    tags: Array
    probabilities: Array

    @classmethod
    def build(cls, predictions: Iterable[Array], n_images: int, n_tags: int) -> Self:
        kept = min(n_tags, max(MIN_TAGS_KEPT, MAX_CELLS // n_images))
        return cls._keeping(kept, predictions, n_images)

    @classmethod
    def _keeping(cls, kept: int, predictions: Iterable[Array], n_images: int) -> Self:
        index = cls(np.empty((n_images, kept), np.int32), np.empty((n_images, kept), np.float32))
        for row, probabilities in enumerate(predictions):
            index.tags[row] = np.argsort(-probabilities, kind="stable")[:kept]
            index.probabilities[row] = probabilities[index.tags[row]].clip(min=1e-30)
        return index

    def select(self, rows: Array) -> Self:
        return type(self)(self.tags[rows], self.probabilities[rows])

    def extended(self, predictions: Iterable[Array], n_images: int) -> Self:
        """The index with rows for `n_images` more."""
        more = self._keeping(self.tags.shape[1], predictions, n_images)
        return type(self)(
            np.concatenate([self.tags, more.tags]),
            np.concatenate([self.probabilities, more.probabilities]),
        )

    def column(self, tag: int, n_tags: int) -> Array:
        """p(tag | image) for every image."""
        left = (1 - self.probabilities.sum(axis=1, dtype=np.float64)).clip(min=1e-12)
        rest = np.minimum(left / max(n_tags - self.tags.shape[1], 1), self.probabilities[:, -1])
        rows, places = np.nonzero(self.tags == tag)
        rest[rows] = self.probabilities[rows, places]
        return rest
