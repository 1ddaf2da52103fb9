"""Fitting the tagger: chains with their own words and topics, separate from the main model."""

from dataclasses import dataclass, replace

import numpy as np

from pictopics.base.arrays import Array
from pictopics.base.corpus import Corpus
from pictopics.base.execution.local import Inline
from pictopics.base.plurals import count_of
from pictopics.base.progress import Advance
from pictopics.core.background import WordsAndTags
from pictopics.core.kmeans import kmeans
from pictopics.core.neighbours import Neighbours, describe_image
from pictopics.core.recipe import Recipe
from pictopics.core.segment_model import SegmentModel
from pictopics.core.tag_index import TagIndex
from pictopics.core.tagger import Tagger
from pictopics.core.term_matcher import TermMatcher
from pictopics.features.feature_set import FeatureSet
from pictopics.features.observations import Observations
from pictopics.topics.sampling import fit_topics
from pictopics.topics.seeding import Seeds
from pictopics.topics.spec import TopicSpec
from pictopics.training.cross_validation import FOLDS, Records, cross_validate
from pictopics.training.segment_sample import sample_segments
from pictopics.training.words import VocabularySpec, learn_vocabulary

CHAINS = 6
MAX_IMAGES = 20_000
# Every image is compared with every neighbour, so these bound the cost of tagging one.
MAX_NEIGHBOURS, MAX_NEIGHBOUR_CELLS = 60_000, 40_000_000
EXPECTED_KEPT = 40
ROUNDS, SWEEPS = 6, 40
SAMPLE_PER_WORD, MIN_SAMPLE = 16, 30_000
# Each chain's (dimensions, weight of the whole image). They vary so that the errors average out.
VIEWS = ((128, 1.0), (64, 0.6), (96, 1.0), (128, 0.6), (64, 1.0), (96, 0.8))
# A Gaussian chain costs dimensions x topics for every segment in every sweep.
GAUSSIAN_DIMENSIONS, GAUSSIAN_TOPICS, GAUSSIAN_IMAGES = 32, 300, 5_000


@dataclass(frozen=True)
class ChainPlan:
    """Each tag counts `tag_weight` times, so that a few tags can steer many segments.

    The topics see no image of the fold `left_out`, so the chain can be tested on those.
    """

    vocabulary: VocabularySpec
    topics: TopicSpec
    tag_weight: int
    stream: tuple[int, int]
    left_out: int | None = None


def plan_chains(
    recipe: Recipe, n_tagged: int, n_tags: int
) -> tuple[list[ChainPlan], list[ChainPlan]]:
    """The plans of the chains for whole images, and of those for regions.

    Tagging whole images works best with topics that each cover only a few similar images, so those
    sizes grow with the number of images. Labelling regions works best with words coarse enough to
    occur with many different tags, so those sizes grow with the number of tags.
    """
    kind = recipe.model or "corr-lda"
    gaussian = kind == "gaussian-corr-lda"
    n_words = recipe.tagger_words or int(np.clip(n_tagged, 64, 4000))
    n_topics = recipe.tagger_topics or min(
        max(1, 3 * n_words // 8), GAUSSIAN_TOPICS if gaussian else 1500
    )
    region_words = int(np.clip(7 * n_tags, 64, 1500))
    region_topics = int(np.clip(4 * n_tags, 16, 240))
    base = TopicSpec(kind=kind, n_topics=1, smoothing=recipe.smoothing, n_sweeps=SWEEPS)
    image_spec = replace(base, n_topics=n_topics, alpha=0.1, eta=0.006)
    region_spec = replace(base, n_topics=region_topics, alpha=800 / region_topics, eta=0.2)
    coarse = VocabularySpec(region_words, GAUSSIAN_DIMENSIONS if gaussian else 64, 0.0, ROUNDS)
    images, regions = [], []
    n_chains = CHAINS if recipe.n_chains is None else recipe.n_chains
    for chain in range(n_chains):
        fold = chain % FOLDS if min(n_chains, n_tagged) >= FOLDS else None
        size, context = VIEWS[chain % len(VIEWS)]
        fine = VocabularySpec(n_words, GAUSSIAN_DIMENSIONS if gaussian else size, context, ROUNDS)
        images.append(ChainPlan(fine, image_spec, tag_weight=3, stream=(2, chain), left_out=fold))
        regions.append(ChainPlan(coarse, region_spec, tag_weight=20, stream=(3, chain)))
    return images, regions


def fit_tagger(
    images: Observations,
    tags: Corpus,
    main_model: SegmentModel,
    recipe: Recipe,
    seeds: Seeds | None,
    matcher: TermMatcher | None = None,
) -> tuple[Tagger, dict[str, Records]]:
    """Fit the tagger on the tagged images, or on a sample of them if there are very many.

    Return it with the findings of its cross-validation.
    """
    tagged = recipe.rng(4).permutation(np.flatnonzero(tags.lengths))
    layer = images.spec.n_layers if isinstance(images, FeatureSet) else 0
    width = describe_image(images[0], main_model, layer).size
    shuffled = tagged[: np.clip(MAX_NEIGHBOUR_CELLS // width, 1, MAX_NEIGHBOURS)]
    near = np.sort(shuffled)
    neighbours = _fit_neighbours(images.select(near), tags.select(near), main_model, layer, matcher)
    frequencies = np.bincount(tags.words, minlength=tags.n_words)
    fitted: list[tuple[SegmentModel, WordsAndTags]] = []
    sample = tagged[: GAUSSIAN_IMAGES if main_model.topics.gaussians else MAX_IMAGES]
    rows = np.sort(sample)
    for_images, for_regions = plan_chains(recipe, len(rows), tags.n_words)
    if isinstance(images, FeatureSet) and for_images:
        first, second = for_images[0], for_regions[0]
        images.runtime.progress.notice(
            f"Tagger: {count_of(len(for_images), 'chain')} of {first.topics.n_topics:,} topics and "
            f"{first.vocabulary.n_words:,} words for images, and as many with "
            f"{second.topics.n_topics:,} topics and {second.vocabulary.n_words:,} words for "
            "regions. They have their own priors and sweeps; `n_chains=0` tags with the main model."
        )
        plans = for_images + for_regions
        folds = np.argsort(sample) % FOLDS
        fitted = _fit_chains(plans, images.select(rows), tags.select(rows), folds, recipe, seeds)
    chains, half = [chain for chain, _ in fitted], len(fitted) // 2
    tagger = Tagger(main_model, layer, chains[:half], chains[half:], neighbours, frequencies)
    tagger = replace(tagger, matcher=matcher, signs=[signs for _, signs in fitted[half:]])
    left_out = bool(chains) and for_images[0].left_out is not None
    order = np.searchsorted(near, shuffled)
    return cross_validate(tagger, images.select(near), order, chains_left_out=left_out)


def _fit_neighbours(
    images: Observations,
    tags: Corpus,
    reader: SegmentModel,
    layer: int,
    matcher: TermMatcher | None,
) -> Neighbours:
    described = list(images.map("Describing images", lambda i: describe_image(i, reader, layer)))
    if matcher is None:
        return Neighbours.fit(described, tags)
    guesses = (
        matcher.probabilities(each.picture) for each in described if each.picture is not None
    )
    expected = TagIndex.keeping(min(EXPECTED_KEPT, tags.n_words), guesses, len(described))
    return Neighbours.fit(described, tags, expected)


def _fit_chains(
    plans: list[ChainPlan],
    features: FeatureSet,
    tags: Corpus,
    folds: Array,
    recipe: Recipe,
    seeds: Seeds | None,
) -> list[tuple[SegmentModel, WordsAndTags]]:
    """Fit one chain for each plan, in parallel, on the encoder's last layer."""
    runtime, layer = features.runtime, features.spec.n_layers
    segments = sample_segments(features, layer, plans[0].vocabulary.n_words, recipe.rng(5))
    fewest_topics = len(seeds.groups) if seeds else 1

    def fit(plan: ChainPlan, advance: Advance) -> tuple[SegmentModel, WordsAndTags]:
        rng = recipe.rng(*plan.stream)
        sample = segments.subsample(max(MIN_SAMPLE, SAMPLE_PER_WORD * plan.vocabulary.n_words), rng)
        vocabulary = learn_vocabulary(sample, plan.vocabulary, rng, Inline(), advance)
        rule = recipe.document_rule(vocabulary)
        rows = np.flatnonzero(folds != plan.left_out)
        images = (features[row] for row in rows.tolist())
        data = rule.training_data(map(rule, images), len(vocabulary))
        advance()
        n_topics = max(min(plan.topics.n_topics, len(vocabulary)), fewest_topics)
        _, word_topics = kmeans(vocabulary.centroids, n_topics, rng, Inline(), rounds=ROUNDS)
        weighted_tags = Corpus.from_counts(tags.to_counts()[rows] * plan.tag_weight)
        data = replace(data, tags=weighted_tags, seeds=seeds)
        spec = replace(plan.topics, n_topics=n_topics)
        topics = fit_topics(spec, data, rng, word_topics, advance).topics
        signs = WordsAndTags.count(data.words, weighted_tags)
        return SegmentModel(vocabulary, topics, rule.presence), signs

    steps = len(plans) * (ROUNDS + SWEEPS + 1)
    with runtime.progress.stage("Training the tagger", steps) as advance:
        return runtime.executor.map_steps(fit, plans, advance)
