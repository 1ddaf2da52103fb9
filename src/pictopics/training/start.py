"""Where the sampler starts, and the prior that keeps it near there.

From a random start, LDA mixes unrelated things in one topic, since nothing links words that never
share an image. To prevent that, similar words start in the same topic.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.cluster import hierarchy
from sklearn.cluster import KMeans

from pictopics.base.arrays import Array, unit_rows
from pictopics.base.corpus import Corpus
from pictopics.core.kmeans import group_means, nearest
from pictopics.core.recipe import Recipe
from pictopics.core.state import Vision
from pictopics.topics.sampling import WordTopics
from pictopics.training.consensus import consensus_groups
from pictopics.training.scenes import SceneStart
from pictopics.training.word_space import contexts, looks, word_weights

CONSENSUS_RUNS = 32
CONSENSUS_CONTEXT_WEIGHT, CONTEXT_WEIGHT = 0.85, 0.7
# A word that is left out keeps this much of its weight, so that it still joins a group.
IGNORED = 1e-6
# Ward's method keeps the distance between every pair of words in memory.
MAX_WORDS_MERGED = 4000


class Start(Protocol):
    def groups(self, corpus: Corpus, n_topics: int, seed: int, fraction: float = 1.0) -> WordTopics:
        """The topics in which the words start, judged from a random `fraction` of them."""


@dataclass(frozen=True)
class ConsensusStart:
    """Groups words by the consensus of k-means runs on their `vectors`, weighted by salience."""

    vectors: Array
    salience: Array | None

    def groups(self, corpus: Corpus, n_topics: int, seed: int, fraction: float = 1.0) -> WordTopics:
        rng = np.random.default_rng([seed, 12])
        weights = word_weights(self.salience, corpus)
        weights[rng.random(len(weights)) >= fraction] *= IGNORED
        return consensus_groups(self.vectors, weights, n_topics, CONSENSUS_RUNS, rng)


@dataclass(frozen=True)
class SingleStart:
    """How to group words: by their `vectors`, merged by Ward's method or else by k-means."""

    vectors: Array
    ward: bool

    def groups(self, corpus: Corpus, n_topics: int, seed: int, fraction: float = 1.0) -> Array:
        """The starting topic of each word. Ward's method merges a `fraction` of the words."""
        vectors = self.vectors
        if n_topics >= len(vectors):
            return np.arange(len(vectors))
        if not self.ward:
            frequencies = np.bincount(corpus.words, minlength=corpus.n_words)
            n_starts = max(1, min(10, 1_500_000 // (len(vectors) * n_topics)))
            clustering = KMeans(n_topics, n_init=n_starts, max_iter=50, random_state=seed)
            return clustering.fit(vectors, sample_weight=frequencies + 1).labels_
        size = max(n_topics + 1, min(MAX_WORDS_MERGED, round(fraction * len(vectors))))
        merged = np.sort(np.random.default_rng(seed).permutation(len(vectors))[:size])
        tree = hierarchy.linkage(vectors[merged], "ward")
        branches = hierarchy.fcluster(tree, n_topics, "maxclust") - 1
        groups = nearest(vectors, group_means(vectors[merged], branches, branches.max() + 1)[0])
        groups[merged] = branches
        return groups


def choose_start(recipe: Recipe, vision: Vision | None, corpus: Corpus) -> Start | None:
    """How to group the words into starting topics, or None for a random start.

    For "consensus" and "context", words are similar if they look alike and occur in similar images.
    """
    if vision is None or recipe.start == "random":
        return None
    if vision.scenes:
        return SceneStart(vision.scenes.points, corpus)
    if recipe.start == "consensus":
        own = looks(vision, corpus)
        vectors = np.hstack([own, CONSENSUS_CONTEXT_WEIGHT * contexts(own, corpus)])
        return ConsensusStart(vectors, vision.salience)
    if recipe.start == "words" or recipe.focus == "scenes":
        return SingleStart(vision.vocabulary.centroids, ward=False)
    counts = corpus.to_counts().astype(np.float32)
    uses = counts.sum(axis=0)
    appearance = unit_rows(vision.word_vectors - uses @ vision.word_vectors / uses.sum())
    centre = vision.whole.mean(axis=0, dtype=np.float32)
    context_vectors = np.zeros_like(appearance)
    for first in range(0, len(corpus), 10_000):
        rows = slice(first, first + 10_000)
        context_vectors += counts[rows].T @ unit_rows(vision.whole[rows] - centre)
    return SingleStart(
        np.hstack([appearance, CONTEXT_WEIGHT * unit_rows(context_vectors)]), ward=True
    )
