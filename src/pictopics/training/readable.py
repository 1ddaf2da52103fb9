"""Fitting the readable topic model: the one that the tables and the report describe."""

from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from pictopics.base.arrays import Array
from pictopics.base.corpus import Corpus
from pictopics.base.execution.runtime import Runtime
from pictopics.core.recipe import Recipe
from pictopics.topics.fitted import FittedTopics
from pictopics.topics.gaussian import VectorCorpus
from pictopics.topics.sampling import run_chain, start_chain
from pictopics.topics.seeding import Seeds
from pictopics.topics.tokens import Tokens


@dataclass(frozen=True)
class TrainingData:
    """What a chain is fitted to. With `points`, one for each token of `words`, it is Gaussian."""

    words: Corpus
    tags: Corpus | None = None
    points: VectorCorpus | None = None
    seeds: Seeds | None = None

    @property
    def regions(self) -> Corpus | VectorCorpus:
        return self.words if self.points is None else self.points

    def select(self, rows: Array) -> "TrainingData":
        tags = None if self.tags is None else self.tags.select(rows)
        points = self.points and VectorCorpus.from_documents([self.points[row] for row in rows])
        return TrainingData(self.words.select(rows), tags, points, self.seeds)

    def sample(self, size: int, rng: np.random.Generator) -> "TrainingData":
        """A uniform sample of the documents, in their order."""
        if size >= len(self.words):
            return self
        return self.select(np.sort(rng.choice(len(self.words), size, replace=False)))


@dataclass(frozen=True)
class Readable:
    """Topic k was topic `order[k]` of the chain."""

    topics: FittedTopics
    image_topics: Array
    trace: Array
    order: Array


def fit_readable(
    recipe: Recipe, everything: TrainingData, word_topics: Array | None, runtime: Runtime
) -> Readable:
    """Sample, from `word_topics` or from a random start, and number the topics largest first."""
    spec, rng = recipe.topic_spec(int(recipe.n_topics or 1)), recipe.rng(1)
    data = everything.sample(recipe.sample_size, recipe.rng(10))
    if data is not everything:
        runtime.progress.notice(
            f"The topics are fitted on a random {len(data.words):,} of the "
            f"{len(everything.words):,} images, and the rest are folded in; see --sample."
        )
    start = None if word_topics is None else word_topics[data.words.words]
    chain = start_chain(spec, data.regions, data.tags, rng, start, data.seeds)
    with threadpool_limits(1), runtime.progress.stage("Sampling topics", spec.n_sweeps) as advance:
        trace = run_chain(chain, advance, threads=runtime.executor.count)
    topics = chain.freeze()
    if data.points is not None:
        # Gaussian topics are shown and measured through the words of their segments.
        words = Tokens(data.words, chain.regions.topics, spec.n_topics, spec.beta)
        topics = replace(topics, word_counts=words.by_topic())
    sizes = fold_in_all(topics, everything.regions, runtime, "Sizing topics").sum(axis=0)
    order = np.argsort(-sizes, kind="stable")
    topics = topics.reordered(order)
    return Readable(topics, fold_in_all(topics, everything.regions, runtime), trace, order)


def fold_in_all(
    topics: FittedTopics,
    documents: Corpus | VectorCorpus,
    runtime: Runtime,
    title: str = "Finding topics",
) -> Array:
    shares = np.empty((len(documents), len(topics.alpha)))
    with threadpool_limits(1):
        for row, document in enumerate(runtime.progress.track(title, documents, len(documents))):
            shares[row] = topics.document_topics(document)
    return shares
