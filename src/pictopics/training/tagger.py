"""Fitting the tagger: chains of their own sizes, apart from the readable model."""

from dataclasses import dataclass, replace

import numpy as np

from pictopics.base.corpus import Corpus
from pictopics.base.execution.local import Inline
from pictopics.base.progress import Advance
from pictopics.core.kmeans import kmeans
from pictopics.core.neighbours import Neighbours, describe_image
from pictopics.core.recipe import Recipe
from pictopics.core.segment_model import SegmentModel
from pictopics.core.tagger import Tagger
from pictopics.features.feature_set import FeatureSet
from pictopics.features.observations import Observations
from pictopics.topics.sampling import fit_topics
from pictopics.topics.seeding import Seeds
from pictopics.topics.spec import TopicSpec
from pictopics.training.words import (
    SegmentSample,
    VocabularySpec,
    learn_vocabulary,
    sample_segments,
)

CHAINS = 6
MOST_IMAGES = 20_000
MOST_NEIGHBOUR_CELLS = 40_000_000
ROUNDS, SWEEPS = 6, 40
SAMPLE_PER_WORD, SMALLEST_SAMPLE = 16, 30_000
# Chains that see the segments differently err differently: (dimensions, weight of the whole image).
VIEWS = ((128, 1.0), (64, 0.6), (96, 1.0), (128, 0.6), (64, 1.0), (96, 0.8))
# A Gaussian chain costs dimensions x topics for every segment in every sweep.
GAUSSIAN_DIMENSIONS, GAUSSIAN_TOPICS, GAUSSIAN_IMAGES = 32, 300, 5_000


@dataclass(frozen=True)
class ChainPlan:
    """Each tag counts `tag_weight` times, so that a few tags can steer many segments."""

    vocabulary: VocabularySpec
    topics: TopicSpec
    tag_weight: int
    stream: tuple[int, int]


def plan_chains(
    recipe: Recipe, n_tagged: int, n_tags: int
) -> tuple[list[ChainPlan], list[ChainPlan]]:
    """The plans of the chains for whole images, and for regions.

    Tagging an image wants topics so fine that each is a few like images, so its sizes follow the
    number of images. Labelling regions wants words so coarse that each is seen with many
    different tags, so its sizes follow the number of tags.
    """
    kind = recipe.model or "corr-lda"
    gaussian = kind == "gaussian-corr-lda"
    n_words = recipe.tagger_words or int(np.clip(n_tagged, 64, 4000))
    n_topics = recipe.tagger_topics or min(
        max(1, 3 * n_words // 8), GAUSSIAN_TOPICS if gaussian else 1500
    )
    region_words, region_topics = (
        int(np.clip(7 * n_tags, 64, 1500)),
        int(np.clip(4 * n_tags, 16, 240)),
    )
    base = TopicSpec(kind=kind, n_topics=1, smoothing=recipe.smoothing, n_sweeps=SWEEPS)
    images, regions = [], []
    for chain in range(CHAINS if recipe.n_chains is None else recipe.n_chains):
        dimensions, context = VIEWS[chain % len(VIEWS)]
        images.append(
            ChainPlan(
                VocabularySpec(
                    n_words, GAUSSIAN_DIMENSIONS if gaussian else dimensions, context, ROUNDS
                ),
                replace(base, n_topics=n_topics, alpha=0.1, eta=0.006),
                3,
                (2, chain),
            )
        )
        regions.append(
            ChainPlan(
                VocabularySpec(region_words, GAUSSIAN_DIMENSIONS if gaussian else 64, 0.0, ROUNDS),
                replace(base, n_topics=region_topics, alpha=800 / region_topics, eta=0.2),
                20,
                (3, chain),
            )
        )
    return images, regions


def fit_tagger(
    images: Observations,
    tags: Corpus,
    readable: SegmentModel,
    recipe: Recipe,
    seeds: Seeds | None = None,
) -> Tagger:
    """Only tagged images teach the tagger, and only a bounded sample of them."""
    tagged = recipe.rng(4).permutation(np.flatnonzero(tags.lengths))
    layer = images.spec.n_layers if isinstance(images, FeatureSet) else 0
    width = describe_image(images[0], readable, layer).size
    rows = np.sort(tagged[: max(1, MOST_NEIGHBOUR_CELLS // width)])
    described = images.select(rows).map(
        "Describing images", lambda image: describe_image(image, readable, layer)
    )
    neighbours = Neighbours.fit(np.stack(list(described)), tags.select(rows))
    frequencies = np.bincount(tags.words, minlength=tags.n_words)
    chains: list[SegmentModel] = []
    rows = np.sort(tagged[: GAUSSIAN_IMAGES if readable.topics.gaussians else MOST_IMAGES])
    for_images, for_regions = plan_chains(recipe, len(rows), tags.n_words)
    if isinstance(images, FeatureSet) and for_images:
        first, second = for_images[0], for_regions[0]
        images.runtime.progress.notice(
            f"Tagger: {len(for_images)} chain(s) of {first.topics.n_topics:,} topics and "
            f"{first.vocabulary.n_words:,} words for images, and as many of "
            f"{second.topics.n_topics:,} and {second.vocabulary.n_words:,} for regions. "
            "They have their own priors and sweeps; --chains 0 tags with the model above."
        )
        job = _ChainFitter(images.select(rows), tags.select(rows), recipe, seeds)
        chains = job.fit_all(for_images + for_regions, layer)
    half = len(chains) // 2
    return Tagger(readable, layer, chains[:half], chains[half:], neighbours, frequencies)


@dataclass
class _ChainFitter:
    features: FeatureSet
    tags: Corpus
    recipe: Recipe
    seeds: Seeds | None

    def fit_all(self, plans: list[ChainPlan], layer: int) -> list[SegmentModel]:
        runtime = self.features.runtime
        sample = sample_segments(
            self.features, layer, plans[0].vocabulary.n_words, self.recipe.rng(5)
        )
        steps = len(plans) * (ROUNDS + SWEEPS + 1)
        with runtime.progress.stage("Training the tagger", steps) as advance:
            return runtime.executor.map_steps(
                lambda plan, step: self._fit(plan, sample, step), plans, advance
            )

    def _fit(self, plan: ChainPlan, sample: SegmentSample, advance: Advance) -> SegmentModel:
        rng = self.recipe.rng(*plan.stream)
        sample = sample.thinned(
            max(SMALLEST_SAMPLE, SAMPLE_PER_WORD * plan.vocabulary.n_words), rng
        )
        vocabulary = learn_vocabulary(sample, plan.vocabulary, rng, Inline(), advance)
        rule = self.recipe.document_rule(vocabulary)
        images = (self.features[index] for index in range(len(self.features)))
        data = rule.training_data(map(rule, images), len(vocabulary))
        advance()
        n_topics = max(
            min(plan.topics.n_topics, len(vocabulary)), len(self.seeds.groups) if self.seeds else 1
        )
        _, word_topics = kmeans(vocabulary.centroids, n_topics, rng, Inline(), rounds=ROUNDS)
        tags = Corpus.from_counts(self.tags.to_counts() * plan.tag_weight)
        spec, data = (
            replace(plan.topics, n_topics=n_topics),
            replace(data, tags=tags, seeds=self.seeds),
        )
        topics = fit_topics(spec, data, rng, word_topics, advance).topics
        return SegmentModel(vocabulary, topics, rule.presence)
