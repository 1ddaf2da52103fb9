"""The sample of segments that a vocabulary is learned from."""

from dataclasses import dataclass, replace

import numpy as np

from pictopics.base.arrays import Array
from pictopics.base.corpus import offsets_of
from pictopics.core.salience import segment_salience
from pictopics.core.vocabulary import PlaceTrend
from pictopics.encoders.image_features import ImageFeatures
from pictopics.features.feature_set import FeatureSet

SAMPLE_PER_WORD = 40
MIN_SAMPLE, MAX_SAMPLE = 100_000, 400_000


@dataclass(frozen=True)
class SegmentSample:
    """Segments' vectors at one layer, with any `trend` subtracted.

    Segment i is from the image with the vector `whole[owners[i]]`. `places` and `salience` are zero
    unless they were asked for.
    """

    layer: int
    vectors: Array
    whole: Array
    owners: Array
    places: Array
    salience: Array
    trend: PlaceTrend | None = None

    def subsample(self, size: int, rng: np.random.Generator) -> "SegmentSample":
        return self._select(rng.permutation(len(self.owners))[:size])

    def detrended(self, *, only_sideways: bool = False) -> "SegmentSample":
        trend = PlaceTrend.fit(self.vectors, self.places)
        trend = trend.sideways() if only_sideways else trend
        return replace(self, vectors=trend.remove(self.vectors, self.places), trend=trend)

    def by_salience(self, rng: np.random.Generator) -> "SegmentSample":
        """Take each segment as often as its salience says, so that subjects get more words."""
        totals = np.cumsum(self.salience)
        marks = (np.arange(len(totals)) + rng.random()) * (totals[-1] / len(totals))
        return self._select(np.searchsorted(totals, marks).clip(max=len(totals) - 1))

    def _select(self, segments: Array) -> "SegmentSample":
        by_segment = ("vectors", "owners", "places", "salience")
        return replace(self, **{name: getattr(self, name)[segments] for name in by_segment})


def sample_segments(
    features: FeatureSet,
    layer: int,
    n_words: int,
    rng: np.random.Generator,
    salience_power: float | None = None,
) -> SegmentSample:
    """A bounded, uniform sample, so that memory does not grow with the collection.

    `salience_power` asks for the segments' places and salience.
    """
    offsets = offsets_of(features.n_segments)
    wanted = int(np.clip(SAMPLE_PER_WORD * n_words, MIN_SAMPLE, max(MAX_SAMPLE, n_words)))
    chosen = np.sort(rng.choice(offsets[-1], min(wanted, offsets[-1]), replace=False))
    images, owners = np.unique(np.searchsorted(offsets, chosen, "right") - 1, return_inverse=True)
    ends = offsets_of(np.bincount(owners))
    width = len(features[0].whole[layer])
    vectors, whole = (np.empty((len(rows), width), np.float16) for rows in (chosen, images))
    places, salience = np.zeros((len(chosen), 2)), np.zeros(len(chosen))

    def read(image: ImageFeatures) -> tuple[ImageFeatures, Array | None]:
        if salience_power is None:
            return image, None
        return image, segment_salience(image.vectors[layer], image.places, salience_power)

    for row, (image, weights) in enumerate(features.select(images).map("Sampling segments", read)):
        part = slice(ends[row], ends[row + 1])
        segments = chosen[part] - offsets[images[row]]
        vectors[part], whole[row] = image.vectors[layer][segments], image.whole[layer]
        if weights is not None:
            places[part], salience[part] = image.places[segments], weights[segments]
    return SegmentSample(layer, vectors, whole, owners, places, salience)
