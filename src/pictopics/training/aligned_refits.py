"""Refits of a model's topics or motifs, for carrying the fit's uncertainty into findings.

All of them keep the model's visual words, so they need no images.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from pictopics.base.arrays import Array
from pictopics.base.checks import check_whole
from pictopics.base.corpus import Corpus
from pictopics.base.errors import PictopicsError
from pictopics.base.execution.local import Inline
from pictopics.base.execution.runtime import Runtime
from pictopics.base.progress import Advance
from pictopics.core.refit import Refit
from pictopics.core.state import ModelState
from pictopics.core.view import TopicView
from pictopics.topics.fitted import FittedTopics
from pictopics.topics.fold_in import predict_all
from pictopics.topics.matching import IMAGE_FRACTION
from pictopics.topics.sampling import WordTopics
from pictopics.topics.spec import TopicSpec
from pictopics.topics.training_data import TrainingData
from pictopics.training.consensus import consensus_groups
from pictopics.training.motifs import RUNS
from pictopics.training.refits import START_FRACTION, Refitter
from pictopics.training.scenes import SceneStart
from pictopics.training.start import IGNORED, Start, choose_start
from pictopics.training.word_space import looks, word_weights

FEWEST_REFITS, MOST_REFITS = 2, 1000
TITLE, COMPARING = "Refitting", "Comparing refits"
# The share of its tokens that a `LooseStart` places. With more, refits repeat the fit's errors.
KEPT_IN_START = 0.4


def aligned_refits(view: TopicView, of: str, n_refits: int, runtime: Runtime) -> Iterator[Refit]:
    """The refits, one at a time. No work is done until the first is asked for.

    The same model always gives the same refits, so that all its tables rest on the same ones.
    """
    check_whole("`refits`", n_refits, FEWEST_REFITS, MOST_REFITS)
    if of == "motifs":
        return _of_motifs(view, n_refits, runtime)
    if view.state.topics.gaussians:
        raise PictopicsError(
            "Gaussian topics cannot be refitted from a saved model; leave out `refits`, or fit "
            "with another `model`."
        )
    return _of_topics(view, n_refits, runtime)


def refit_topics(
    spec: TopicSpec,
    refitter: Refitter,
    seeds: Sequence[int],
    runtime: Runtime,
    sample_size: int | None = None,
) -> list[FittedTopics]:
    """A fit for each seed, on its own sample of the documents and from its own start."""
    n_documents = len(refitter.data.words)
    size = max(1, round(IMAGE_FRACTION * min(n_documents, sample_size or n_documents)))
    # With a tie, the start is part of the prior, and noise in it would change the model.
    start = LooseStart(refitter.start) if refitter.start and not spec.tie else refitter.start

    def refit(seed: int, advance: Advance) -> FittedTopics:
        data = refitter.data.sample(size, np.random.default_rng([seed, 18]))
        return Refitter(data, start).fit(spec, seed, advance)

    with runtime.progress.stage(TITLE, len(seeds) * spec.n_sweeps) as advance:
        return runtime.executor.map_steps(refit, seeds, advance)


def shares_under(topics: FittedTopics, documents: Corpus) -> Array:
    return predict_all(topics.document_topics, documents, len(topics.alpha), Inline())


@dataclass(frozen=True)
class LooseStart:
    """Starts only some of the tokens where `start` says, and the others at random.

    A chain seldom gives a word to a topic that starts with none of it. Refits that shared the
    fit's start would therefore share its errors, and would not show them.
    """

    start: Start

    def groups(self, corpus: Corpus, n_topics: int, seed: int, fraction: float = 1.0) -> WordTopics:
        groups = self.start.groups(corpus, n_topics, seed, fraction)
        chances = np.eye(n_topics)[groups] if isinstance(groups, np.ndarray) else groups.toarray()
        return sparse.csr_array(KEPT_IN_START * chances + (1 - KEPT_IN_START) / n_topics)


def _of_topics(view: TopicView, n_refits: int, runtime: Runtime) -> Iterator[Refit]:
    state = view.state

    def edited(shares: Array) -> Array:
        for revision in state.revisions:
            shares = revision.split.shares(state.corpus, shares)
        return view.shares(shares)

    with threadpool_limits(1):
        start = choose_start(state.recipe, state.vision, state.corpus)
    shares = (
        _scene_shares(state, start, n_refits)
        if isinstance(start, SceneStart)
        else _topic_shares(state, start, n_refits, runtime)
    )
    own = next(shares)
    for other in runtime.progress.track(COMPARING, shares, n_refits):
        yield Refit.aligned(own, other, edited)


def _topic_shares(
    state: ModelState, start: Start | None, n_refits: int, runtime: Runtime
) -> Iterator[Array]:
    """The model's own shares and then each refit's, all found alike from the stored words."""
    recipe, own = state.recipe, state.fitted_topics
    if state.seed_names:
        runtime.progress.notice("A model does not keep its seed words, so the refits lack them.")
    refitter = Refitter(
        TrainingData(state.corpus, state.tags.corpus if state.tags else None), start
    )
    spec, seeds = recipe.topic_spec(len(own.alpha)), _seeds(state, n_refits)
    fits = state.computed_once(
        ("refits", n_refits),
        lambda: refit_topics(spec, refitter, seeds, runtime, recipe.sample_size),
    )
    return (shares_under(topics, state.corpus) for topics in (own, *fits))


def _scene_shares(state: ModelState, start: SceneStart, n_refits: int) -> Iterator[Array]:
    """Likewise for scenes. They follow from a grouping of the images, so only that is repeated."""
    scenes = state.require_vision().scenes
    assert scenes is not None
    yield start.shares(scenes.centroids, slice(None))
    for seed in _seeds(state, n_refits):
        with threadpool_limits(1):
            centroids = start.centroids(len(scenes.centroids), seed, IMAGE_FRACTION)
        yield start.shares(centroids, slice(None))


def _of_motifs(view: TopicView, n_refits: int, runtime: Runtime) -> Iterator[Refit]:
    """Motifs follow from a grouping of the words, which is repeated on samples of them."""
    state, motifs = view.state, view.require_motifs()
    vision, corpus, own = state.require_vision(), state.corpus, motifs.image_shares
    with threadpool_limits(1):
        points, weights = looks(vision, corpus), word_weights(vision.salience, corpus)

    def regroup(seed: int) -> sparse.csr_array:
        rng = np.random.default_rng([seed, 11])
        sampled = np.where(rng.random(len(weights)) < START_FRACTION, weights, IGNORED * weights)
        return consensus_groups(points, sampled, len(motifs), RUNS, rng)

    groupings = runtime.executor.map(regroup, _seeds(state, n_refits))
    for by_word in runtime.progress.track(TITLE, groupings, n_refits):
        yield Refit.aligned(own, motifs.shares_under(by_word, corpus).toarray())


def _seeds(state: ModelState, n_refits: int) -> list[int]:
    return [int(state.recipe.rng(18, number).integers(2**32)) for number in range(n_refits)]
