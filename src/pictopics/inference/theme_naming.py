"""Scoring phrases on a sample of whole pictures, from which topics take their names."""

from dataclasses import replace

import numpy as np

from pictopics.base.arrays import Array, top_indices
from pictopics.base.execution.runtime import Runtime
from pictopics.core.meanings import Meanings
from pictopics.core.members import member_share, random_members
from pictopics.core.state import ModelState
from pictopics.core.theme_names import Phrases
from pictopics.inference.describing import picture_vectors, sample_rows
from pictopics.inference.word_list import WordList

MEMBERS_SEEN, FEWEST_SEEN, MOST_SEEN_IN_ALL = 8, 3, 600
# The model keeps the best phrases of each topic and each picture, to name merged and split topics.
KEPT_FOR_TOPIC, KEPT_FOR_PICTURE = 16, 3


def with_phrases(
    state: ModelState, meanings: Meanings, candidates: WordList, runtime: Runtime
) -> Meanings:
    """The meanings with several members of each topic in their sample, and with its phrases."""
    spread_out = sample_rows(state, runtime)
    if added := _members_lacking(state, meanings.sample_rows.tolist()):
        vectors = picture_vectors(state, added, meanings.model, runtime)
        meanings = replace(
            meanings,
            sample_rows=np.concatenate([meanings.sample_rows, added]),
            sample_vectors=np.concatenate([meanings.sample_vectors, vectors]),
        )
    cosines = (meanings.sample_vectors.astype(np.float32) @ candidates.vectors.T).astype(np.float32)
    # The sample starts with pictures from all over the collection.
    usual = cosines[: len(spread_out)]
    costs = candidates.costs.astype(np.float32)
    phrases = Phrases(candidates.words, cosines, usual.mean(axis=0), usual.std(axis=0), costs)
    by_topic = [phrases.scores(each)[0] for each in state.image_topics[meanings.sample_rows].T]
    by_picture = cosines - phrases.usual / 2 - costs
    kept = (
        top_indices(np.stack(by_topic), KEPT_FOR_TOPIC),
        top_indices(by_picture, KEPT_FOR_PICTURE),
    )
    return replace(meanings, phrases=phrases.select(np.union1d(*kept)))


def _members_lacking(state: ModelState, seen: list[int]) -> list[int]:
    """The rows to add to those `seen`, so that each topic has several clear members among them."""
    rows, added = np.array(sorted(state.gallery)), list[int]()
    wanted = int(np.clip(MOST_SEEN_IN_ALL // state.n_topics, FEWEST_SEEN, MEMBERS_SEEN))
    for topic, shares in enumerate(state.image_topics[rows].T):
        clear: Array = np.where(shares >= max(member_share(shares), _middle(shares)), shares, 0)
        is_seen = np.isin(rows, seen + added)
        n = wanted - np.count_nonzero(clear[is_seen])
        drawn = random_members(clear * ~is_seen, max(n, 0), state.recipe.rng(43, topic))
        added += rows[drawn].tolist()
    return added


def _middle(shares: Array) -> float:
    """The median share of the members, or less if that would leave too few."""
    members = np.sort(shares[shares >= member_share(shares)])[::-1]
    return (
        float(members[min(max(len(members) // 2, MEMBERS_SEEN), len(members) - 1)])
        if len(members)
        else 1.0
    )
