"""Learning a vocabulary from a sample of segments, and assigning its words to every segment."""

from dataclasses import dataclass, replace

import numpy as np

from pictopics.base.arrays import Array
from pictopics.base.corpus import offsets_of
from pictopics.base.execution.local import Executor
from pictopics.base.progress import Advance
from pictopics.core.documents import Document, DocumentRule
from pictopics.core.kmeans import ROUNDS, kmeans
from pictopics.core.salience import segment_salience
from pictopics.core.state import Vision
from pictopics.core.vocabulary import PlaceTrend, Projection, Vocabulary
from pictopics.encoders.image_features import ImageFeatures
from pictopics.features.feature_set import FeatureSet
from pictopics.topics.training_data import TrainingData

SAMPLE_PER_WORD = 40
MIN_SAMPLE, MAX_SAMPLE = 100_000, 400_000
# A word that no segment has still needs a weight above zero.
LEAST_SALIENCE = 1e-9


@dataclass(frozen=True)
class SegmentSample:
    """Segments' vectors at one layer, with any `trend` subtracted.

    Segment i is from the image with the vector `whole[owners[i]]`.
    """

    layer: int
    vectors: Array
    whole: Array
    owners: Array
    trend: PlaceTrend | None = None

    def subsample(self, size: int, rng: np.random.Generator) -> "SegmentSample":
        kept = rng.permutation(len(self.owners))[:size]
        return replace(self, vectors=self.vectors[kept], owners=self.owners[kept])


def sample_segments(
    features: FeatureSet, layer: int, n_words: int, rng: np.random.Generator, detrend: bool = False
) -> SegmentSample:
    """A bounded, uniform sample, so that memory does not grow with the collection."""
    offsets = offsets_of(features.n_segments)
    wanted = int(np.clip(SAMPLE_PER_WORD * n_words, MIN_SAMPLE, max(MAX_SAMPLE, n_words)))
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
    projection, weight = Projection.fit(sample.vectors, spec.n_dimensions), spec.context_weight
    context = Projection.fit(sample.whole, spec.n_dimensions) if weight else None
    vocabulary = Vocabulary(sample.layer, projection, np.empty(0), context, weight, sample.trend)
    points = vocabulary.points(sample.vectors, sample.whole, sample.owners)
    centroids, _ = kmeans(points, spec.n_words, rng, executor, advance, spec.rounds)
    return replace(vocabulary, centroids=centroids)


def assign_words(
    features: FeatureSet, vocabulary: Vocabulary, rule: DocumentRule, with_salience: bool = False
) -> tuple[Vision, TrainingData]:
    """Turn every image into a document, and gather what the model keeps of its features."""
    layer, width = vocabulary.layer, len(vocabulary.projection.mean)

    def read(image: ImageFeatures) -> tuple[Document, Array, Array, Array, float]:
        segments, vectors = rule.segments(image), image.vectors[layer].astype(np.float32)
        ones = np.ones(len(vectors), np.float32)
        salience = segment_salience(vectors, image.places) if with_salience else ones
        distinct = np.unique(segments.words)
        members = (distinct[:, None] == segments.words).astype(np.float32)
        by_word = np.column_stack([members @ vectors, members @ salience, members @ ones])
        error = np.square(segments.points - vocabulary.centroids[segments.words]).sum(axis=1).mean()
        return rule.tokens(segments)[0], distinct, by_word, image.whole[layer], error

    # For each word: the sum of its segments' vectors, the sum of their salience, and their number.
    sums = np.zeros((len(vocabulary), width + 2))
    whole, misfit = np.empty((len(features), width), np.float16), np.empty(len(features))
    documents = []
    for row, result in enumerate(features.map("Assigning words", read)):
        document, distinct, by_word, whole[row], misfit[row] = result
        sums[distinct] += by_word
        documents.append(document)
    means = sums[:, :-1] / np.maximum(sums[:, -1:], 1)
    word_vectors = means[:, :width].astype(np.float32)
    salience = means[:, width].clip(min=LEAST_SALIENCE) if with_salience else None
    digests = [record.digest for record in features.records]
    vision = Vision(features.spec, vocabulary, word_vectors, digests, whole, misfit, salience)
    return vision, rule.training_data(documents, len(vocabulary))
