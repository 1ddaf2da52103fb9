"""Estimating how well each topic would come back in another fit."""

from dataclasses import replace

import numpy as np

from pictopics.base.arrays import Array
from pictopics.base.execution.local import Inline
from pictopics.base.execution.runtime import Runtime
from pictopics.base.progress import Advance
from pictopics.core.state import ModelState
from pictopics.topics.fitted import FittedTopics
from pictopics.topics.fold_in import predict_all
from pictopics.topics.matching import (
    FEWEST_DOCUMENTS,
    IMAGE_FRACTION,
    RECURRENCE_REFITS,
    match_topics,
)
from pictopics.training.refits import Refitter
from pictopics.training.scenes import SceneStart

SWEEPS = 20
MAX_IMAGES_FITTED, MAX_IMAGES_COMPARED = 20_000, 3_000
TITLE = "Checking that topics recur"


def estimate_recurrence(state: ModelState, refitter: Refitter, runtime: Runtime) -> Array | None:
    """For each topic, the mean correlation of its shares with those of its match in each refit.

    A refit has its own seed, its own sample of the images, and its own sample of the words to
    start from. It keeps the vocabulary, since learning one is most of the cost of a fit. The result
    is None if there are too few images for a correlation to mean anything.
    """
    recipe, n_images = state.recipe, len(state.ids)
    spec = replace(recipe.topic_spec(state.n_topics), n_sweeps=min(SWEEPS, recipe.n_sweeps))
    n_fitted = min(round(IMAGE_FRACTION * min(n_images, recipe.sample_size)), MAX_IMAGES_FITTED)
    rows = recipe.rng(13).permutation(n_images)[:MAX_IMAGES_COMPARED]
    compared = state.corpus.select(rows)

    def shares_under(topics: FittedTopics) -> Array:
        return predict_all(topics.document_topics, compared, state.n_topics, Inline())

    def refit(number: int, advance: Advance) -> Array:
        rng = recipe.rng(14, number)
        sample = replace(refitter, data=refitter.data.sample(n_fitted, rng))
        topics = sample.fit(spec, int(rng.integers(2**32)), advance)
        return match_topics(own, shares_under(topics))[1].clip(min=0)

    if n_images < FEWEST_DOCUMENTS:
        return None
    if state.n_topics == 1:  # Every fit gives the same shares, which have no correlation.
        return np.ones(1)
    if isinstance(refitter.start, SceneStart):
        return _of_scenes(state, refitter.start, rows, runtime)
    own = shares_under(state.topics)
    with runtime.progress.stage(TITLE, RECURRENCE_REFITS * spec.n_sweeps) as advance:
        return np.mean(runtime.executor.map_steps(refit, range(RECURRENCE_REFITS), advance), axis=0)


def _of_scenes(state: ModelState, start: SceneStart, rows: Array, runtime: Runtime) -> Array:
    """Scenes follow from a grouping of the images, so only that is repeated."""

    def regroup(number: int) -> Array:
        seed = int(state.recipe.rng(14, number).integers(2**32))
        shares = start.shares(start.centroids(state.n_topics, seed, IMAGE_FRACTION), rows)
        return match_topics(state.image_topics[rows], shares)[1].clip(min=0)

    matched = runtime.executor.map(regroup, range(RECURRENCE_REFITS))
    return np.mean(list(runtime.progress.track(TITLE, matched, RECURRENCE_REFITS)), axis=0)
