"""Scoring phrases on a sample of whole pictures, from which topics take their names."""

from dataclasses import replace

import numpy as np

from pictopics.base.arrays import Array, top_indices
from pictopics.base.execution.runtime import Runtime
from pictopics.core.meanings import Meanings
from pictopics.core.members import exemplars
from pictopics.core.state import ModelState
from pictopics.core.theme_names import Phrases
from pictopics.inference.describing import picture_vectors
from pictopics.inference.word_list import WordList

# The image-text model sees this many of each topic's clearest members, drawn from twice as many.
MEMBERS_SEEN, FEWEST_SEEN, MOST_SEEN_IN_ALL = 10, 4, 600
# A phrase fits the whole collection if it is in the best 1% of the list for this many pictures.
BEST_PART, NEARLY_ALL = 0.01, 0.7
COST_OF_FITTING_ALL = 0.5
# The model keeps the best phrases of each topic and each picture, to name merged and split topics.
KEPT_FOR_TOPIC, KEPT_FOR_PICTURE = 16, 3


def with_members(state: ModelState, meanings: Meanings, runtime: Runtime) -> Meanings:
    """The meanings with several clear members of each topic in their sample."""
    rows, seen = np.array(sorted(state.gallery)), meanings.sample_rows.tolist()
    wanted = int(np.clip(MOST_SEEN_IN_ALL // state.n_topics, FEWEST_SEEN, MEMBERS_SEEN))
    twins = None if state.twins is None else state.twins[rows]
    for topic, shares in enumerate(state.image_topics[rows].T):
        clear = state.recipe.rng(43, topic).permutation(rows[exemplars(shares, 2 * wanted, twins)])
        is_seen = np.isin(clear, seen)
        seen += clear[~is_seen][: max(wanted - is_seen.sum(), 0)].tolist()
    if not (added := seen[len(meanings.sample_rows) :]):
        return meanings
    vectors = picture_vectors(state, added, meanings.model, runtime)
    vectors = np.concatenate([meanings.sample_vectors, vectors])
    return replace(meanings, sample_rows=np.array(seen, np.int64), sample_vectors=vectors)


def score_phrases(vectors: Array, shares: Array, candidates: WordList) -> Phrases:
    """The phrases that could name any topic of pictures with these `vectors` and `shares`."""
    cosines = (vectors.astype(np.float32) @ candidates.vectors.T).astype(np.float32)
    best = top_indices(cosines - candidates.costs, int(BEST_PART * len(candidates.words)))
    fits_all = np.bincount(best.ravel(), minlength=cosines.shape[1]) > NEARLY_ALL * len(cosines)
    costs = (candidates.costs + COST_OF_FITTING_ALL * fits_all).astype(np.float32)
    phrases = Phrases(candidates.words, cosines, costs)
    by_topic = np.stack([phrases.scores(each)[0] for each in shares.T])
    by_picture = cosines - cosines.mean(axis=0) / 2 - costs
    kept = top_indices(by_topic, KEPT_FOR_TOPIC), top_indices(by_picture, KEPT_FOR_PICTURE)
    return phrases.select(np.union1d(*kept))
