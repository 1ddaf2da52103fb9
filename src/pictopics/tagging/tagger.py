"""Predicting tags for whole images and for their segments. docs/methods.md gives the formulas."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self, TypeAlias, get_args

import numpy as np
import scipy
from scipy import sparse
from scipy.special import expit, log_expit, softmax

from pictopics.base.arrays import Array, unit_rows
from pictopics.base.corpus import Corpus
from pictopics.base.runtime import Runtime
from pictopics.encoders.image_features import ImageFeatures
from pictopics.encoders.image_text import TextModel
from pictopics.features.vectors import text_vectors
from pictopics.tagging.neighbours import Evidence, Neighbours, describe_image
from pictopics.text.matches import usual_level
from pictopics.text.word_list import PROMPT, built_in_words, word_list
from pictopics.topics.documents import Observation
from pictopics.topics.segment_model import SegmentModel

LEAST_SHARE = 0.01
# The prior on each feature's weight: its mean with an image-text model, its mean without, and its
# deviation. The means are near the weights for Corel-5K's training images.
PRIOR = {
    "constant": (3.6, 3.0, 2.0),
    "mixture": (1.9, 1.8, 0.5),
    "surplus": (1.9, 3.0, 2.0),
    "text": (0.1, 0.0, 0.3),
    "constant x rarity": (-6.3, 0.0, 1.5),
    "mixture x rarity": (-0.8, 0.0, 0.4),
    "surplus x rarity": (11.5, 0.0, 3.0),
    "text x rarity": (1.05, 0.0, 0.3),
    "frequency": (0.15, 0.0, 0.3),
}

# To take a tag, a segment's words must multiply the odds of an image having it by this much.
LEAST_ODDS_RATIO = 2.5
# They must also be in less than this share of the images that lack the tag.
MOST_ELSEWHERE = 0.065

# A logistic regression on a term's lead, fitted on Corel-5K's training images.
INTERCEPT, SLOPE = -5.1, 59.0

Method: TypeAlias = Literal["blend", "topics"]
METHODS = get_args(Method)

# Chosen on held-out parts of the Corel-5K and MSRC training sets.
RIDGE_WEIGHT, VOTE_WEIGHT, TOPICS_WEIGHT = 0.6, 0.1, 0.3
SHARPENING = 1.2
RARITY = 0.2
SEGMENT_SHARPNESS = 8.0
IMAGE_TAG_FLOOR = 0.02
# A region is background if its best tag is less likely than this for the whole image.
LEAST_FOR_A_REGION = 0.1


def calibration_features_of(
    mixture: Array, surplus: Array, text: Array | None, examples: Array, n_tokens: int
) -> Array:
    """One image's features for each tag, (W, features), in the order of `PRIOR`.

    `examples` counts each tag in the training images, which have `n_tokens` tags in all. Each
    feature comes twice: alone and times the tag's rarity, so that a tag with few examples can
    rely more on the `text`.
    """
    log_odds = np.zeros(len(mixture)) if text is None else text
    plain = np.stack([np.ones(len(mixture)), np.log(mixture + LEAST_SHARE), surplus, log_odds], 1)
    return np.column_stack([plain, plain / np.sqrt(examples)[:, None], np.log(examples / n_tokens)])


@dataclass(frozen=True)
class Calibration:
    """A logistic regression on one image's features for a tag. All tags share its `weights`."""

    weights: Array

    @classmethod
    def usual(cls, *, with_text: bool) -> Self:
        return cls(np.array([each[0 if with_text else 1] for each in PRIOR.values()]))

    def __call__(self, features: Array) -> Array:
        """`features` is (..., len(weights))."""
        return expit((features * self.weights).sum(axis=-1))

    def refitted(self, features: Array, truth: Array, start: Self | None = None) -> Self:
        """The likeliest weights, under a Gaussian prior about these ones.

        `features` is (n, len(weights)) and `truth` is (n,). A few examples move the
        weights little, and many decide them. `start` only saves time.
        """
        signs = np.where(truth, 1.0, -1.0)
        precision = np.array([deviation**-2.0 for *_, deviation in PRIOR.values()])

        def loss(weights: Array) -> tuple[float, Array]:
            margins, change = signs * (features @ weights), weights - self.weights
            value = precision @ change**2 / 2 - log_expit(margins).sum()
            return value, precision * change - (signs * expit(-margins)) @ features

        def curvature(weights: Array) -> Array:
            chances = expit(features @ weights)
            return (features.T * (chances * (1 - chances))) @ features + np.diag(precision)

        first = (start or self).weights
        best = scipy.optimize.minimize(loss, first, jac=True, hess=curvature, method="trust-exact")
        return type(self)(best.x)


@dataclass(frozen=True)
class CoOccurrences:
    """`counts`, (V + 1, W + 1), is the number of images with each word and each tag.

    The last row counts images whatever their words, and the last column whatever their tags.
    """

    counts: sparse.csr_array

    @classmethod
    def count(cls, words: Corpus, tags: Corpus) -> Self:
        always = np.ones((len(words), 1), np.int32)
        held, given = (sparse.hstack([each.to_counts().sign(), always]) for each in (words, tags))
        return cls(sparse.csr_array(held.T @ given))

    def rates(self, words: Array, tags: Array) -> Array:
        """Three shares for each of `words` and each of `tags`, (3, words, tags).

        They are the share of all images that have the tag, the share of the word's images that
        have it, and the share of the images without the tag that have the word.
        """
        table = self.counts[np.append(words, -1)][:, np.append(tags, -1)].toarray()
        both, with_word = table[:-1, :-1], table[:-1, -1:]
        with_tag, n = table[-1, :-1], table[-1, -1]
        usual = (with_tag + 0.5) / (n + 1)
        given_word = (both + usual) / (with_word + 1)
        elsewhere = (with_word - both) / (n - with_tag + 1)
        return np.stack(np.broadcast_arrays(usual, given_word, elsewhere))


def is_weak_evidence(rates: Array) -> Array:
    """Whether words with these `rates`, (3, ...), are too weak evidence of their tag."""
    usual, given_word, elsewhere = rates
    odds_ratio = given_word / (1 - given_word) * (1 - usual) / usual
    return np.asarray((odds_ratio < LEAST_ODDS_RATIO) | (elsewhere > MOST_ELSEWHERE))


@dataclass(frozen=True)
class TermMatcher:
    """`terms` has a vector for each term, and `rivals` one for each word of a broad list.

    Terms compete with the rivals and not with each other. So several can fit a picture, or none,
    and adding a term changes no other's probability.
    """

    model: TextModel
    terms: Array
    rivals: Array

    @cached_property
    def _tables(self) -> tuple[Array, Array]:
        return self.terms.astype(np.float32), self.rivals.astype(np.float32)

    def log_odds(self, picture: Array) -> Array:
        """A term's lead is its cosine with the picture, less a soft maximum of the rivals'."""
        terms, rivals = (table @ picture.astype(np.float32) for table in self._tables)
        return INTERCEPT + SLOPE * (terms - usual_level(rivals)).astype(np.float64)

    def probabilities(self, picture: Array) -> Array:
        return expit(self.log_odds(picture))


def matcher_for(terms: Iterable[str], model: TextModel, runtime: Runtime) -> TermMatcher:
    """Library headings join their parts with two hyphens, which read better as a comma."""
    prompts = [PROMPT.format(term.replace("--", ", ").rstrip(".")) for term in terms]
    vectors = text_vectors(prompts, model, runtime)
    rivals = word_list(built_in_words(), model, runtime).vectors
    return TermMatcher(model, vectors.astype(np.float16), rivals.astype(np.float16))


@dataclass(frozen=True)
class Tagger:
    """`chains` tag whole images and `region_chains` label segments, both from encoder `layer`.

    If either list is empty, `main_model` is used in its place. `frequencies` counts each tag in the
    training images. `matcher` is there if the fit had an image-text model, and then every image
    needs its `picture_vector`. `co_occurrences` has an entry for each region chain. A tagger saved
    by release 0.1.0 has neither those nor a `calibration`.
    """

    main_model: SegmentModel
    layer: int
    chains: list[SegmentModel]
    region_chains: list[SegmentModel]
    neighbours: Neighbours
    frequencies: Array
    matcher: TermMatcher | None = None
    calibration: Calibration | None = None
    co_occurrences: list[CoOccurrences] = field(default_factory=list)

    def is_calibrated(self, method: str) -> bool:
        """If not, an image's probabilities are shares of its tags, and sum to 1."""
        return method == "blend" and self.calibration is not None

    def finds_background(self, method: str) -> bool:
        return method == "blend" and bool(self.co_occurrences)

    def by_topics(self, image: Observation) -> Array:
        """p(tag | image) averaged over the chains. Their topics differ, so cannot be averaged."""
        chains = self.chains or [self.main_model]
        return np.mean([chain.image_tags(image) for chain in chains], axis=0)

    def by_neighbours(self, image: Observation) -> Evidence:
        return self.neighbours.evidence(describe_image(image, self.main_model, self.layer))

    def blend(self, topics: Array, vote: Array, ridge: Array) -> Array:
        """The shares that a tagger without a calibration gives."""
        # Sharpen, since averaging flattens, and stop common tags from crowding out rare ones.
        weights = _mixture(topics, vote, ridge) ** SHARPENING / (self.frequencies + 1) ** RARITY
        return weights / weights.sum()

    def calibration_features(
        self, image: Observation, topics: Array, near: Evidence, own_tags: Array | int = 0
    ) -> Array:
        """What the calibration weighs. `own_tags` are those of a held-out training image."""
        picture = image.picture_vector if isinstance(image, ImageFeatures) else None
        text = self.matcher.log_odds(picture) if self.matcher and picture is not None else None
        examples = (self.frequencies - own_tags).clip(min=1)
        mixture = _mixture(topics, near.vote, near.ridge)
        return calibration_features_of(
            mixture, near.surplus, text, examples, self.frequencies.sum()
        )

    def combine(self, image: Observation, topics: Array, near: Evidence) -> Array:
        if self.calibration is None:
            return self.blend(topics, near.vote, near.ridge)
        return self.calibration(self.calibration_features(image, topics, near))

    def predict(self, image: Observation, method: str = "blend") -> Array:
        """The image's probability of each tag, (W,)."""
        topics = self.by_topics(image)
        if method == "topics":
            return topics
        return self.combine(image, topics, self.by_neighbours(image))

    def predict_batch(self, images: Sequence[Observation]) -> list[Array]:
        """The blend for each of a few images: `predict` but for rounding, and much faster."""
        descriptions = [describe_image(image, self.main_model, self.layer) for image in images]
        evidence = self.neighbours.evidence_for_each(descriptions)
        return list(map(self.combine, images, map(self.by_topics, images), evidence))

    def predict_segments(self, image: ImageFeatures, method: str = "blend") -> Array:
        """p(tag | segment), (segments, W). If it `finds_background`, that has one more column.

        The blend averages over similar segments, and favours the tags of the whole image.
        """
        chains = self.region_chains or [self.main_model]
        weights = np.mean([chain.segment_tags(image) for chain in chains], axis=0)
        if method != "blend":
            return weights / weights.sum(axis=1, keepdims=True)
        vectors = unit_rows(image.vectors[self.layer].astype(np.float64))
        of_image = self.predict(image)
        similar = softmax(SEGMENT_SHARPNESS * vectors @ vectors.T, axis=1)
        weights = similar @ weights * np.sqrt(of_image / of_image.max() + IMAGE_TAG_FLOOR)
        weights /= weights.sum(axis=1, keepdims=True)
        if not self.co_occurrences:
            return weights
        best = weights.argmax(axis=1)
        pairs = zip(self.co_occurrences, chains, strict=True)
        rates = np.mean(
            [counts.rates(chain.segment_words(image), best) for counts, chain in pairs], 0
        )
        # Segment i takes the rates of the words of segments j that resemble it, for its own tag.
        is_background = is_weak_evidence(np.einsum("ij,rji->ri", similar, rates))
        is_background |= of_image[best] < LEAST_FOR_A_REGION
        return np.column_stack([weights * ~is_background[:, None], is_background])


def _mixture(topics: Array, vote: Array, ridge: Array) -> Array:
    return RIDGE_WEIGHT * ridge + VOTE_WEIGHT * vote + TOPICS_WEIGHT * topics
