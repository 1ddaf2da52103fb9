"""Predicting an image's tags from those of similar training images."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import linalg, sparse
from scipy.special import softmax

from pictopics.base.arrays import Array, unit_rows
from pictopics.base.corpus import Corpus
from pictopics.core.documents import Observation
from pictopics.core.segment_model import SegmentModel
from pictopics.encoders.image_features import ImageFeatures

VOTE_SHARPNESS = 20.0
RIDGE_NEIGHBOURS = 100
RIDGE_SHARPNESS = 3.0
RIDGE_PENALTY = 0.25


def describe_image(image: Observation, reader: SegmentModel, layer: int) -> Array:
    """The vectors by which images are compared, (parts, d).

    They are the image's class token and the mean of its segments. With no encoder (`layer` is 0),
    the only vector is its bag of words.
    """
    if layer and isinstance(image, ImageFeatures):
        parts = [image.whole[layer], image.vectors[layer].mean(axis=0, dtype=np.float32)]
        return np.stack(parts).astype(np.float16)
    counts = np.bincount(reader.words(image), minlength=reader.topics.word_counts.shape[1])
    return unit_rows(np.sqrt(counts))[None].astype(np.float16)


@dataclass(frozen=True)
class Neighbours:
    """The tagged training images.

    Their `signatures`, (n, parts * d), are their descriptions minus the mean `centre`, (parts, d),
    scaled to unit length.
    """

    centre: Array
    signatures: Array
    tags: Corpus

    @classmethod
    def fit(cls, descriptions: Array, tags: Corpus) -> Self:
        centre = descriptions.mean(axis=0, dtype=np.float64).astype(np.float32)
        signatures = [_signature(each, centre).astype(np.float16) for each in descriptions]
        return cls(centre, np.stack(signatures), tags)

    @cached_property
    def _table(self) -> tuple[Array, sparse.csr_array]:
        return self.signatures.astype(np.float32), self.tags.to_counts()

    def evidence(self, description: Array) -> tuple[Array, Array]:
        """Two distributions over tags: a similarity-weighted vote, and a local ridge regression.

        The regression gives less weight to neighbours that resemble each other, whereas the vote
        counts each in full.
        """
        return self._evidence(self._table[0] @ _signature(description, self.centre))

    def evidence_for_each(self, descriptions: Sequence[Array]) -> Iterator[tuple[Array, Array]]:
        """`evidence` for a batch, the same but for rounding.

        Reading the table from memory costs far more than the arithmetic, so a batch reads it once.
        """
        queries = np.stack([_signature(each, self.centre) for each in descriptions])
        return map(self._evidence, queries @ self._table[0].T)

    def _evidence(self, cosines: Array) -> tuple[Array, Array]:
        signatures, tags = self._table
        cosines = cosines.astype(np.float64)
        vote = softmax(VOTE_SHARPNESS * cosines) @ tags
        vote /= vote.sum()
        near = _highest(cosines, RIDGE_NEIGHBOURS)
        nearest = signatures[near]
        gram = np.exp(RIDGE_SHARPNESS * (nearest @ nearest.T - 1.0), dtype=float)
        gram[np.diag_indices(len(near))] += RIDGE_PENALTY
        factor = linalg.cho_factor(gram, check_finite=False)
        weights = linalg.cho_solve(factor, np.exp(RIDGE_SHARPNESS * (cosines[near] - 1)))
        ridge = (weights @ tags[near]).clip(min=0)
        return vote, ridge / ridge.sum() if ridge.any() else vote


def _highest(scores: Array, n: int) -> Array:
    """The places of the `n` highest scores, without sorting the rest. Ties go to the first."""
    cut = max(len(scores) - n, 0)
    places = np.flatnonzero(scores >= np.partition(scores, cut)[cut])
    return places[np.argsort(-scores[places], kind="stable")[:n]]


def _signature(description: Array, centre: Array) -> Array:
    return unit_rows(unit_rows(description - centre).ravel())
