"""Measures that fit the documents again: held-out perplexity, and stability across seeds."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from pictopics.base.arrays import Array, unit_rows
from pictopics.base.corpus import Corpus
from pictopics.base.progress import Advance, no_advance
from pictopics.topics.fitted import FittedTopics
from pictopics.topics.sampling import fit_topics
from pictopics.topics.spec import TopicSpec
from pictopics.topics.training_data import TrainingData
from pictopics.training.start import Start

HELD_OUT = 0.2
# Merging all the words would give every seed the same start, and overstate the stability.
START_FRACTION = 0.7


@dataclass(frozen=True)
class Refitter:
    """Fits topics again on the same documents. Without `start`, chains start at random."""

    data: TrainingData
    start: Start | None = None

    def fit(self, spec: TopicSpec, seed: int, advance: Advance = no_advance) -> FittedTopics:
        words, rng = self.data.words, np.random.default_rng([seed, 7])
        start = self.start
        groups = start.groups(words, spec.n_topics, seed, START_FRACTION) if start else None
        return fit_topics(spec, self.data, rng, groups, advance).topics

    def split(self) -> tuple["Refitter", Corpus]:
        """A refitter for most of the documents, and the documents that it leaves out."""
        order = np.random.default_rng(0).permutation(len(self.data.words))
        cut = int(np.ceil(HELD_OUT * len(order))) if len(order) > 1 else 0
        most = replace(self, data=self.data.select(np.sort(order[cut:])))
        return most, self.data.words.select(order[:cut])


def completion_perplexity(topics: FittedTopics, documents: Iterable[Array]) -> dict[str, float]:
    """Fold in a random half of each document, and predict the other half.

    The baseline predicts by word frequency alone. The result is empty if no document has at least
    two words.
    """
    topics = replace(topics, gaussians=None)
    rng = np.random.default_rng(0)
    frequency = topics.word_counts.sum(axis=0) + topics.spec.beta * len(topics.alpha)
    frequency = frequency / frequency.sum()
    model = baseline = n = 0.0
    for words in documents:
        seen, hidden = np.array_split(rng.permutation(words), 2)
        model -= np.log(topics.topic_word.T[hidden] @ topics.document_topics(seen)).sum()
        baseline -= np.log(frequency[hidden]).sum()
        n += len(hidden)
    if not n:
        return {}
    return {
        "held_out_perplexity": float(np.exp(model / n)),
        "held_out_perplexity_frequency": float(np.exp(baseline / n)),
    }


def agreement(word_counts: Array, other: Array) -> Array:
    """Each topic's cosine with its partner in the best one-to-one matching, or 0 if it has none."""
    cosines = unit_rows(word_counts.astype(np.float64)) @ unit_rows(other.astype(np.float64)).T
    rows, columns = linear_sum_assignment(cosines, maximize=True)
    result = np.zeros(len(word_counts))
    result[rows] = cosines[rows, columns]
    return result
