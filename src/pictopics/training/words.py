"""Learning a vocabulary from a sample of segments, and spelling every image in it."""

from dataclasses import dataclass, replace

import numpy as np

from pictopics.base.arrays import Array
from pictopics.base.corpus import Corpus, offsets_of
from pictopics.base.execution.local import Executor
from pictopics.base.progress import Advance
from pictopics.core.kmeans import ROUNDS, kmeans
from pictopics.core.vocabulary import PlaceTrend, Projection, Vocabulary
from pictopics.encoders.image_features import ImageFeatures
from pictopics.features.feature_set import FeatureSet

SAMPLE_PER_WORD = 40
SMALLEST_SAMPLE, LARGEST_SAMPLE = 100_000, 400_000


@dataclass(frozen=True)
class SegmentSample:
    """Segments' vectors at one layer, less any `trend`.

    Segment i is from the image with the vector `whole[owners[i]]`.
    """

    layer: int
    vectors: Array
    whole: Array
    owners: Array
    trend: PlaceTrend | None = None

    def thinned(self, size: int, rng: np.random.Generator) -> "SegmentSample":
        kept = rng.permutation(len(self.owners))[:size]
        return replace(self, vectors=self.vectors[kept], owners=self.owners[kept])


def sample_segments(
    features: FeatureSet, layer: int, n_words: int, rng: np.random.Generator, detrend: bool = False
) -> SegmentSample:
    """A bounded, uniform sample, so that memory does not grow with the collection."""
    offsets = offsets_of(features.n_segments)
    wanted = int(np.clip(SAMPLE_PER_WORD * n_words, SMALLEST_SAMPLE, max(LARGEST_SAMPLE, n_words)))
    chosen = np.sort(rng.choice(offsets[-1], min(wanted, offsets[-1]), replace=False))
    images, owners = np.unique(np.searchsorted(offsets, chosen, "right") - 1, return_inverse=True)
    ends = offsets_of(np.bincount(owners))
    width = len(features[0].whole[layer])
    vectors, places = np.empty((len(chosen), width), np.float16), np.empty((len(chosen), 2))
    whole = np.empty((len(images), width), np.float16)
    for row, image in enumerate(features.select(images).map("Sampling segments", lambda f: f)):
        part = slice(ends[row], ends[row + 1])
        segments = chosen[part] - offsets[images[row]]
        vectors[part], whole[row] = image.vectors[layer][segments], image.whole[layer]
        if detrend:
            places[part] = image.places[segments]
    if not detrend:
        return SegmentSample(layer, vectors, whole, owners)
    trend = PlaceTrend.fit(vectors, places)
    return SegmentSample(layer, trend.remove(vectors, places), whole, owners, trend)


@dataclass(frozen=True)
class VocabularySpec:
    n_words: int
    n_dimensions: int
    context_weight: float = 0.0
    rounds: int = ROUNDS


def learn_vocabulary(
    sample: SegmentSample,
    spec: VocabularySpec,
    rng: np.random.Generator,
    executor: Executor,
    advance: Advance,
) -> Vocabulary:
    vocabulary = Vocabulary(
        sample.layer,
        Projection.fit(sample.vectors, spec.n_dimensions),
        np.empty(0),
        Projection.fit(sample.whole, spec.n_dimensions) if spec.context_weight else None,
        spec.context_weight,
        sample.trend,
    )
    points = vocabulary.points(sample.vectors, sample.whole, sample.owners)
    centroids, _ = kmeans(points, spec.n_words, rng, executor, advance, spec.rounds)
    return replace(vocabulary, centroids=centroids)


@dataclass(frozen=True)
class Spelling:
    """Every image's words, segment by segment, and each word's mean encoder feature.

    `whole` holds the images' own vectors, and `misfit` their segments' mean squared distance
    from their words. `points` is empty unless it was asked for.
    """

    corpus: Corpus
    word_vectors: Array
    whole: Array
    misfit: Array
    points: list[Array]


def spell(features: FeatureSet, vocabulary: Vocabulary, *, keep_points: bool = False) -> Spelling:
    layer, width = vocabulary.layer, len(vocabulary.projection.mean)

    def read(image: ImageFeatures) -> tuple[Array, ...]:
        points = vocabulary.points_of(image)
        words = vocabulary.words(points)
        distinct = np.unique(words)
        by_word = (distinct[:, None] == words).astype(np.float32) @ image.vectors[layer].astype(
            np.float32
        )
        error = np.square(points - vocabulary.centroids[words]).sum(axis=1).mean()
        return points, words, distinct, by_word, image.whole[layer], error

    sums = np.zeros((len(vocabulary), width))
    whole, misfit = np.empty((len(features), width), np.float16), np.empty(len(features))
    documents, kept = [], []
    for row, result in enumerate(features.map("Spelling images", read)):
        points, words, distinct, by_word, whole[row], misfit[row] = result
        sums[distinct] += by_word
        documents.append(words)
        if keep_points:
            kept.append(points)
    corpus = Corpus.from_documents(documents, len(vocabulary))
    uses = np.maximum(np.bincount(corpus.words, minlength=len(vocabulary)), 1)
    return Spelling(corpus, (sums / uses[:, None]).astype(np.float32), whole, misfit, kept)
