"""Grouping visual words into motifs: things that look alike, whatever they appear with."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from pictopics.base.arrays import Array
from pictopics.base.corpus import Corpus
from pictopics.core.blending import blend
from pictopics.core.state import ModelState, Vision
from pictopics.core.vocabulary import Projection

MOTIFS_PER_TOPIC, MOTIFS_PER_TOPIC_IN_FORMAT_1 = 2.3, 3
MAX_MOTIFS = 2000
DIMENSIONS, RUNS = 32, 12
# A word between two motifs belongs to both, by exp(-SHARPNESS x distance²), down to this weight.
SHARPNESS, LEAST_WEIGHT = 7.0, 0.02
# This keeps a word's first choice first, whatever order the motifs are put in.
TIE_BREAK = 1e-6
# A refit groups this fraction of the words. The others keep enough weight to join a group.
WORD_FRACTION, IGNORED = 0.7, 1e-6


def with_motifs(state: ModelState) -> ModelState:
    """Add motifs, numbered largest first, to a model of images that has none.

    This needs no images, so it also serves models of format 1, which were saved without motifs.
    """
    if state.vision is None or state.motifs is not None:
        return state
    vision, corpus = state.vision, state.corpus
    per_topic = MOTIFS_PER_TOPIC if vision.motif_sharpness else MOTIFS_PER_TOPIC_IN_FORMAT_1
    n_motifs = min(int(np.ceil(per_topic * state.n_topics)), corpus.n_words, MAX_MOTIFS)
    with threadpool_limits(1):
        points, weights = looks(vision, corpus), word_weights(vision.salience, corpus)
        groups = group_words(points, weights, n_motifs, vision, state.recipe.rng(11))
    # A group that is no word's first choice could never be shown in a picture.
    first = groups.argmax(axis=1).ravel()
    groups += sparse.csr_array(
        (np.full(len(first), TIE_BREAK), (range(len(first)), first)), groups.shape
    )
    groups = groups[:, np.unique(first)]
    groups = sparse.csr_array(groups / groups.sum(axis=1)[:, None])
    by_token = 1 / np.maximum(corpus.lengths, 1)[corpus.owners]
    shares = np.bincount(corpus.words, by_token, corpus.n_words) @ groups
    return replace(state, motifs=groups[:, np.argsort(-shares, kind="stable")].sorted_indices())


def group_words(
    points: Array, weights: Array, n_motifs: int, vision: Vision, rng: np.random.Generator
) -> sparse.csr_array:
    """Each word's probability of each motif.

    Looks vary smoothly, so where the line between two motifs falls is partly chance. The motifs'
    centres are steadier, and a word belongs to each by its nearness.
    """
    from pictopics.training.consensus import consensus_groups  # It imports scikit-learn.

    groups = consensus_groups(points, weights, n_motifs, RUNS, rng)
    if not vision.motif_sharpness:
        return groups
    totals = weights @ groups
    centres = (groups.T @ (weights[:, None] * points))[totals > 0] / totals[totals > 0, None]
    return sparse.csr_array(blend(points, centres, vision.motif_sharpness, LEAST_WEIGHT))


def word_weights(salience: Array | None, corpus: Corpus) -> Array:
    """Each word's total salience in `corpus`, or its frequency. Every weight is above zero."""
    uses = np.bincount(corpus.words, minlength=corpus.n_words) + 1e-3
    weights = uses if salience is None else uses * salience
    return weights / weights.mean()


def sampled_weights(weights: Array, rng: np.random.Generator) -> Array:
    return np.where(rng.random(len(weights)) < WORD_FRACTION, weights, IGNORED * weights)


def looks(vision: Vision, corpus: Corpus) -> Array:
    """A unit vector for each word.

    The axes are those along which salient words differ. On the axes of all the words, shades of
    a common background would lie as far apart as different subjects.
    """
    weights = word_weights(vision.salience, corpus)
    return Projection.fit(vision.word_vectors, DIMENSIONS, weights)(vision.word_vectors)
