"""Finding the scenes of a collection, and starting its topics from them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from pictopics.base.arrays import Array
from pictopics.base.corpus import Corpus
from pictopics.core.scenes import Scenes, joined, scene_weights, summaries
from pictopics.core.vocabulary import Projection
from pictopics.features.feature_set import FeatureSet
from pictopics.training.consensus import consensus_groups
from pictopics.training.word_space import DIMENSIONS

MAX_IMAGES = 10_000
RUNS = 32


def place_images(features: FeatureSet, layer: int, rng: np.random.Generator) -> Scenes:
    """Give every image a point, on axes that are fitted to a sample. There are no centroids yet."""
    sample = features.select(np.sort(rng.permutation(len(features))[:MAX_IMAGES]))
    vectors = np.stack(list(sample.map("Sampling scenes", lambda image: summaries(image, layer))))
    means = vectors.mean(axis=0)
    projection = Projection.fit(joined(vectors, means), DIMENSIONS)
    scenes = Scenes(means, projection, np.empty(0), np.empty(0))
    points = features.map("Describing scenes", lambda image: scenes.point_of(image, layer))
    return replace(scenes, points=np.fromiter(points, (np.float32, (projection.width,))))


@dataclass(frozen=True)
class SceneStart:
    """Starts each word in the scenes of its images. `points` and `documents` are those images."""

    points: Array
    documents: Corpus

    def centroids(self, n_scenes: int, seed: int, fraction: float = 1.0) -> Array:
        """Group a random `fraction` of the images by consensus, and give each group's mean."""
        rng = np.random.default_rng([seed, 12])
        size = min(max(1, round(fraction * len(self.points))), 2 * MAX_IMAGES)
        points = self.points[np.sort(rng.permutation(len(self.points))[:size])]
        groups = consensus_groups(points, np.ones(len(points)), n_scenes, RUNS, rng)
        return (groups.T @ points / (groups.sum(axis=0)[:, None] + 1e-9)).astype(np.float32)

    def shares(self, centroids: Array, rows: Array | slice) -> Array:
        weights = scene_weights(self.points[rows], centroids)
        return weights / weights.sum(axis=1, keepdims=True)

    def word_topics(self, centroids: Array) -> sparse.csr_array:
        counts = self.documents.to_counts()
        sums = np.full((self.documents.n_words, len(centroids)), 1e-9)
        for first in range(0, len(self.points), MAX_IMAGES):
            rows = slice(first, first + MAX_IMAGES)
            sums += counts[rows].T @ self.shares(centroids, rows)
        return sparse.csr_array(sums / sums.sum(axis=1, keepdims=True))

    def groups(
        self, corpus: Corpus, n_topics: int, seed: int, fraction: float = 1.0
    ) -> sparse.csr_array:
        """As `Start` asks. A part of the corpus has no points of its own, so this uses them all."""
        return self.word_topics(self.centroids(n_topics, seed, fraction))
