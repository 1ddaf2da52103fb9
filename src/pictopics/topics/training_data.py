"""The documents that a topic model is fitted to."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pictopics.base.arrays import Array
from pictopics.base.corpus import Corpus
from pictopics.topics.gaussian import VectorCorpus

if TYPE_CHECKING:  # To open a model needs no sampler.
    from pictopics.topics.seeding import Seeds


@dataclass(frozen=True)
class TrainingData:
    """What a chain is fitted to.

    Gaussian topics need `points`: a feature vector for each token of `words`.
    """

    words: Corpus
    tags: Corpus | None = None
    points: VectorCorpus | None = None
    seeds: "Seeds | None" = None

    @property
    def regions(self) -> Corpus | VectorCorpus:
        return self.words if self.points is None else self.points

    def select(self, rows: Array) -> "TrainingData":
        tags = None if self.tags is None else self.tags.select(rows)
        points = self.points and VectorCorpus.from_documents([self.points[row] for row in rows])
        return TrainingData(self.words.select(rows), tags, points, self.seeds)

    def sample(self, size: int, rng: np.random.Generator) -> "TrainingData":
        """A uniform sample of the documents, in their order."""
        if size >= len(self.words):
            return self
        return self.select(np.sort(rng.choice(len(self.words), size, replace=False)))
