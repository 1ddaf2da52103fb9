"""Estimating how well each topic would come back in another fit."""

from dataclasses import replace

import numpy as np

from pictopics.base.arrays import Array
from pictopics.base.execution.runtime import Runtime
from pictopics.core.state import ModelState
from pictopics.topics.fitted import FittedTopics
from pictopics.topics.matching import (
    FEWEST_DOCUMENTS,
    RECURRENCE_IMAGES,
    RECURRENCE_REFITS,
    match_topics,
)
from pictopics.topics.training_data import TrainingData
from pictopics.training.refits import Refitter, refit_topics, shares_of_words

SWEEPS = 40
MAX_IMAGES_COMPARED = 3_000


def estimate_recurrence(state: ModelState, data: TrainingData, runtime: Runtime) -> Array | None:
    """For each topic, the mean correlation of its shares with those of its match in each refit.

    The refits are short, and keep the vocabulary. The result is None if there are too few images
    for a correlation to mean anything.
    """
    if len(data.words) < FEWEST_DOCUMENTS:
        return None
    if state.n_topics == 1:  # Every fit gives the same shares, which have no correlation.
        return np.ones(1)
    recipe = state.recipe
    spec = replace(recipe.topic_spec(state.n_topics), n_sweeps=min(SWEEPS, recipe.n_sweeps))
    seeds = [int(recipe.rng(14, number).integers(2**32)) for number in range(RECURRENCE_REFITS)]
    title = "Checking that topics recur"
    fits = refit_topics(spec, Refitter(data), seeds, runtime, RECURRENCE_IMAGES, title)
    rows = np.flatnonzero(data.soft.kept) if data.soft else np.arange(len(data.words))
    compared = data.select(np.sort(recipe.rng(13).permutation(rows)[:MAX_IMAGES_COMPARED]))

    def shares_under(topics: FittedTopics) -> Array:
        if compared.soft:
            return topics.soft_shares(compared.soft.counts)
        return shares_of_words(topics, compared.regions)

    own, *others = runtime.executor.map(shares_under, [state.topics, *fits])
    return np.mean([match_topics(own, other)[1].clip(min=0) for other in others], axis=0)
