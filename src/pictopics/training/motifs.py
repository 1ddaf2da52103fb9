"""Grouping visual words into motifs: things that look alike, whatever they appear with."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from pictopics.core.state import ModelState
from pictopics.training.word_space import looks, word_weights

MOTIFS_PER_TOPIC = 3
MAX_MOTIFS = 2000
RUNS = 12
# This keeps a word's first choice first, whatever order the motifs are put in.
TIE_BREAK = 1e-6


def with_motifs(state: ModelState) -> ModelState:
    """Add motifs, numbered largest first, to a model of images that has none.

    This needs no images, so it also serves models that were saved without motifs.
    """
    if state.vision is None or state.motifs is not None:
        return state
    from pictopics.training.consensus import consensus_groups  # It imports scikit-learn.

    vision, corpus = state.vision, state.corpus
    n_motifs = min(MOTIFS_PER_TOPIC * state.n_topics, corpus.n_words, MAX_MOTIFS)
    with threadpool_limits(1):
        points, weights = looks(vision, corpus), word_weights(vision.salience, corpus)
        groups = consensus_groups(points, weights, n_motifs, RUNS, state.recipe.rng(11))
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
