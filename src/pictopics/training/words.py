"""Learning a vocabulary, and assigning its words to every segment."""

from dataclasses import dataclass, replace

import numpy as np

from pictopics.base.arrays import Array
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
from pictopics.training.segment_sample import SegmentSample

# A word that no segment has still needs a weight above zero.
LEAST_SALIENCE = 1e-9


@dataclass(frozen=True)
class VocabularySpec:
    n_words: int
    n_dimensions: int
    context_weight: float = 0.0
    rounds: int = ROUNDS
    whitening: float = 0.0


@dataclass(frozen=True)
class Grouping:
    """Motifs need each word's salience, and its mean vector without the `trend`."""

    trend: PlaceTrend
    salience_power: float


def learn_vocabulary(
    sample: SegmentSample,
    spec: VocabularySpec,
    rng: np.random.Generator,
    executor: Executor,
    advance: Advance,
) -> Vocabulary:
    projection, weight = Projection.fit(sample.vectors, spec.n_dimensions), spec.context_weight
    projection = projection.whitened(sample.vectors, spec.whitening)
    context = Projection.fit(sample.whole, spec.n_dimensions) if weight else None
    vocabulary = Vocabulary(sample.layer, projection, np.empty(0), context, weight, sample.trend)
    points = vocabulary.points(sample.vectors, sample.whole, sample.owners)
    centroids, _ = kmeans(points, spec.n_words, rng, executor, advance, spec.rounds)
    return replace(vocabulary, centroids=centroids)


def misfit_of(segments: Document, vocabulary: Vocabulary) -> float:
    """The mean squared distance of an image's segments from their words."""
    offsets = segments.points - vocabulary.centroids[segments.words]
    return float(np.square(offsets).sum(axis=1).mean())


def assign_words(
    features: FeatureSet,
    vocabulary: Vocabulary,
    rule: DocumentRule,
    grouping: Grouping | None = None,
) -> tuple[Vision, TrainingData]:
    """Turn every image into a document, and gather what the model keeps of its features."""
    layer, width = vocabulary.layer, len(vocabulary.projection.mean)

    def read(image: ImageFeatures) -> tuple[Document, Array, Array, Array, float]:
        segments = rule.segments(image)
        vectors = image.vectors[layer].astype(np.float32)
        salience = ones = np.ones(len(vectors), np.float32)
        if grouping:
            salience = segment_salience(vectors, image.places, grouping.salience_power)
            vectors = grouping.trend.remove(vectors, image.places)
        distinct = np.unique(segments.words)
        members = (distinct[:, None] == segments.words).astype(np.float32)
        by_word = np.column_stack([members @ vectors, members @ salience, members @ ones])
        error = misfit_of(segments, vocabulary)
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
    salience = means[:, width].clip(min=LEAST_SALIENCE) if grouping else None
    digests = [record.digest for record in features.records]
    vision = Vision(features.spec, vocabulary, word_vectors, digests, whole, misfit, salience)
    return vision, rule.training_data(documents, len(vocabulary))
