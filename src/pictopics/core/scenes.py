"""How a model of format 2 with the focus "scenes" reads an image: its look gives it a prior."""

from dataclasses import dataclass

import numpy as np

from pictopics.base.arrays import Array, unit_rows
from pictopics.core.salience import segment_salience
from pictopics.core.vocabulary import Projection
from pictopics.encoders.image_features import ImageFeatures

# Any higher, and most images would have one scene alone.
SHARPNESS = 6.0


def summaries(image: ImageFeatures, layer: int) -> Array:
    """An image's own vector, its segments' mean, and their mean by salience, as (3, d)."""
    vectors = image.vectors[layer].astype(np.float32)
    salient = segment_salience(vectors, image.places) @ vectors
    return np.array([image.whole[layer], vectors.mean(axis=0), salient], np.float32)


def joined(vectors: Array, means: Array) -> Array:
    """Make one vector of each image's `summaries`, in which the three count equally."""
    return unit_rows(vectors - means).reshape(len(vectors), -1)


def scene_weights(points: Array, centroids: Array) -> Array:
    """How near each point is to each scene, (points, scenes). The rows are not normalised."""
    distances = np.stack([np.square(points - each).sum(axis=1) for each in centroids], axis=1)
    return np.exp(-SHARPNESS / 2 * distances.astype(np.float64))


@dataclass(frozen=True)
class Scenes:
    """Images as points. The fitted images are at `points`, and topic k is at `centroids[k]`."""

    means: Array
    projection: Projection
    points: Array
    centroids: Array

    def point_of(self, image: ImageFeatures, layer: int) -> Array:
        return self.projection(joined(summaries(image, layer)[None], self.means))[0]

    def weights_of(self, image: ImageFeatures, layer: int) -> Array:
        return scene_weights(self.point_of(image, layer)[None], self.centroids)[0]
