"""Scoring phrases on a sample of whole pictures, from which topics take their names."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from pictopics.base.arrays import Array, top_indices
from pictopics.base.execution.runtime import Runtime
from pictopics.core.meanings import Meanings
from pictopics.core.members import exemplars
from pictopics.core.state import ModelState
from pictopics.core.theme_names import Phrases
from pictopics.inference.describing import thumbnail_vectors
from pictopics.inference.word_list import WordList, listed_words

# The model sees this many of each topic's clearest members, out of three times as many.
MEMBERS_SEEN, FEWEST_SEEN, MOST_SEEN_IN_ALL = 10, 4, 600
# Some phrases match everything a little, so this much of a phrase's mean cosine is subtracted.
USUAL_WEIGHT = 0.5
# A phrase fits a picture if it is in this best part of the list, give or take this much cosine.
BEST_PART, SOFTNESS = 0.013, 0.012
# A phrase that is among the best for this many of all pictures names nothing.
NEARLY_ALL = 0.7
# The model keeps the best phrases of each topic and each picture, to name merged and split topics.
KEPT_FOR_TOPIC, KEPT_FOR_PICTURE = 16, 3


def with_members(state: ModelState, meanings: Meanings, runtime: Runtime) -> Meanings:
    """The meanings with several clear members of each topic in their sample."""
    rows, seen = np.array(sorted(state.gallery)), meanings.sample_rows.tolist()
    wanted = int(np.clip(MOST_SEEN_IN_ALL // state.n_topics, FEWEST_SEEN, MEMBERS_SEEN))
    twins = None if state.twins is None else state.twins[rows]
    for topic, shares in enumerate(state.image_topics[rows].T):
        clear = state.recipe.rng(43, topic).permutation(rows[exemplars(shares, 3 * wanted, twins)])
        is_seen = np.isin(clear, seen)
        seen += clear[~is_seen][: max(wanted - is_seen.sum(), 0)].tolist()
    if not (added := seen[len(meanings.sample_rows) :]):
        return meanings
    vectors = thumbnail_vectors(state, added, meanings.model, runtime)
    vectors = np.concatenate([meanings.sample_vectors, vectors])
    return replace(meanings, sample_rows=np.array(seen, np.int64), sample_vectors=vectors)


def score_phrases(
    vectors: Array, shares: Array, candidates: WordList, assorted: WordList | None
) -> Phrases:
    """The phrases that could name any topic of pictures with these `vectors` and `shares`.

    A user's own candidates may all be wrong, so they must also beat the `assorted` words.
    """
    cosines = _cosines(vectors, candidates)
    leads = cosines - USUAL_WEIGHT * cosines.mean(axis=0)
    bars = _bars(leads)
    if assorted:
        others = _cosines(vectors, assorted)
        bars = np.maximum(bars, _bars(others - USUAL_WEIGHT * others.mean(axis=0)))
    fits = expit((leads - bars) / SOFTNESS).astype(np.float32)
    if not assorted:
        fits[:, (cosines > _bars(cosines)).mean(axis=0) > NEARLY_ALL] = 0
    plain = candidates.words if assorted else listed_words("backgrounds.txt")
    phrases = Phrases(candidates.words, fits, frozenset(plain))
    by_topic = np.stack([phrases.scores(each) for each in shares.T])
    kept = top_indices(by_topic, KEPT_FOR_TOPIC), top_indices(fits, KEPT_FOR_PICTURE)
    return phrases.select(np.union1d(*kept))


def _cosines(vectors: Array, words: WordList) -> Array:
    return vectors.astype(np.float32) @ words.vectors.T - words.costs


def _bars(scores: Array) -> Array:
    """For each picture, the score of the first word that is not among its best."""
    rank = max(round(BEST_PART * scores.shape[1]), 1)
    padded = np.column_stack([scores, np.full(len(scores), -np.inf)])
    return -np.partition(-padded, rank, axis=1)[:, [rank]]
