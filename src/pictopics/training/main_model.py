"""Fitting the main topic model: the one that the tables and the report describe."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from pictopics.base.arrays import Array
from pictopics.base.corpus import Corpus
from pictopics.base.execution.local import Inline
from pictopics.base.execution.runtime import Runtime
from pictopics.core.recipe import Recipe
from pictopics.core.state import Vision
from pictopics.features.observations import Observations
from pictopics.topics.fitted import FittedTopics
from pictopics.topics.fold_in import predict_all
from pictopics.topics.gaussian import VectorCorpus
from pictopics.topics.sampling import fit_topics
from pictopics.topics.training_data import TrainingData


@dataclass(frozen=True)
class MainFit:
    """The fitted main model, renumbered: topic k was topic `order[k]` of the chain."""

    topics: FittedTopics
    image_topics: Array
    trace: Array
    order: Array


def fit_main_model(
    recipe: Recipe,
    all_data: TrainingData,
    data: TrainingData,
    images: Observations,
    vision: Vision | None,
) -> MainFit:
    """Fit to `data`, a sample of `all_data`, and number the topics largest first."""
    runtime = images.runtime
    spec, rng = recipe.topic_spec(int(recipe.n_topics or 1)), recipe.rng(1)
    if len(data.words) < len(all_data.words):
        runtime.progress.notice(
            f"The topics are fitted on a random {len(data.words):,} of the "
            f"{len(all_data.words):,} images, and the rest are folded in; see `sample_size`."
        )
    threads = runtime.executor.count
    with threadpool_limits(1), runtime.progress.stage("Sampling topics", spec.n_sweeps) as advance:
        fit = fit_topics(spec, data, rng, None, advance, trace=True, threads=threads)
    if vision and vision.blender:
        rows = images.map("Finding topics", vision.reader(fit.topics).image_topics)
        shares = np.fromiter(rows, (np.float64, (spec.n_topics,)))
    else:
        shares = fold_in_all(fit.topics, all_data.regions, runtime)
    order = np.argsort(-shares.sum(axis=0), kind="stable")
    return MainFit(fit.topics.reordered(order), shares.take(order, axis=1), fit.trace, order)


def fold_in_all(topics: FittedTopics, documents: Corpus | VectorCorpus, runtime: Runtime) -> Array:
    """Each document's topic shares. This uses one thread, since each fold-in is very short."""
    with threadpool_limits(1), runtime.progress.stage("Finding topics", len(documents)) as advance:
        return predict_all(topics.document_topics, documents, len(topics.alpha), Inline(), advance)
