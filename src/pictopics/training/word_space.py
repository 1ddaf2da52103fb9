"""Describing visual words by their looks and their context, in order to group them."""

import numpy as np

from pictopics.base.arrays import Array
from pictopics.base.corpus import Corpus
from pictopics.core.state import Vision
from pictopics.core.vocabulary import Projection

DIMENSIONS = 32
IMAGES_AT_ONCE = 10_000


def word_weights(salience: Array | None, corpus: Corpus) -> Array:
    """Each word's total salience in `corpus`, or its frequency. Every weight is above zero."""
    uses = np.bincount(corpus.words, minlength=corpus.n_words) + 1e-3
    weights = uses if salience is None else uses * salience
    return weights / weights.mean()


def looks(vision: Vision, corpus: Corpus) -> Array:
    """A unit vector for each word.

    The axes are those along which salient words differ. On the axes of all the words, shades of
    a common background would lie as far apart as different subjects.
    """
    weights = word_weights(vision.salience, corpus)
    return Projection.fit(vision.word_vectors, DIMENSIONS, weights)(vision.word_vectors)


def contexts(vectors: Array, corpus: Corpus) -> Array:
    """For each word, the mean of `vectors` over the images that it occurs in."""
    counts, sums = corpus.to_counts().astype(np.float32), np.zeros_like(vectors)
    for first in range(0, len(corpus), IMAGES_AT_ONCE):
        part = counts[first : first + IMAGES_AT_ONCE]
        sums += part.T @ (part @ vectors / np.maximum(part.sum(axis=1), 1)[:, None])
    return sums / np.maximum(counts.sum(axis=0), 1)[:, None]
