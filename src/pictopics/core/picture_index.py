"""An image-text vector for each of a model's images, which search compares with a query."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from pictopics.base.arrays import Array
from pictopics.encoders.image_text import TextModel

ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class PictureIndex:
    """`vectors` is (images, d) in float16. A row is a unit vector, or zero for a missing image."""

    model: TextModel
    vectors: Array

    @cached_property
    def covered(self) -> Array:
        """Whether each image has a vector."""
        return np.asarray(self.vectors.view(np.uint16).any(axis=1))

    def extended(self, vectors: Array) -> Self:
        """The index with rows for images that join the model."""
        return replace(self, vectors=np.concatenate([self.vectors, vectors.astype(np.float16)]))

    def scores(self, query: Array) -> Array:
        """Each image's cosine with `query`, (d,)."""
        starts = range(0, len(self.vectors), ROWS_AT_ONCE)
        blocks = (self.vectors[i : i + ROWS_AT_ONCE].astype(np.float32) for i in starts)
        return np.concatenate([block @ query.astype(np.float32) for block in blocks])
