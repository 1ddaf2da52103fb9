"""Predicting tags for whole images and for their segments. docs/methods.md gives the formulas."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

import numpy as np
from scipy.special import softmax

from pictopics.base.arrays import Array, unit_rows
from pictopics.core.background import WordsAndTags, says_little
from pictopics.core.calibration import Calibration, clues_to_tags
from pictopics.core.documents import Observation
from pictopics.core.neighbours import Evidence, Neighbours, describe_image
from pictopics.core.segment_model import SegmentModel
from pictopics.core.term_matcher import TermMatcher
from pictopics.encoders.image_features import ImageFeatures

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


@dataclass(frozen=True)
class Tagger:
    """`chains` tag whole images and `region_chains` label segments, both from encoder `layer`.

    If either list is empty, `main_model` is used in its place. `frequencies` counts each tag in the
    training images. `matcher` is there if the fit had an image-text model, and then every image
    needs its `picture_vector`. `signs` has an entry for each region chain. A tagger saved by
    release 0.1.0 has neither those nor a `calibration`.
    """

    main_model: SegmentModel
    layer: int
    chains: list[SegmentModel]
    region_chains: list[SegmentModel]
    neighbours: Neighbours
    frequencies: Array
    matcher: TermMatcher | None = None
    calibration: Calibration | None = None
    signs: list[WordsAndTags] = field(default_factory=list)

    def is_calibrated(self, method: str) -> bool:
        """If not, an image's probabilities are shares of its tags, and sum to 1."""
        return method == "blend" and self.calibration is not None

    def finds_background(self, method: str) -> bool:
        return method == "blend" and bool(self.signs)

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

    def clues(
        self, image: Observation, topics: Array, near: Evidence, own_tags: Array | int = 0
    ) -> Array:
        """What the calibration weighs. `own_tags` are those of a held-out training image."""
        picture = image.picture_vector if isinstance(image, ImageFeatures) else None
        text = self.matcher.log_odds(picture) if self.matcher and picture is not None else None
        examples = (self.frequencies - own_tags).clip(min=1)
        mixture = _mixture(topics, near.vote, near.ridge)
        return clues_to_tags(mixture, near.surplus, text, examples, self.frequencies.sum())

    def combine(self, image: Observation, topics: Array, near: Evidence) -> Array:
        if self.calibration is None:
            return self.blend(topics, near.vote, near.ridge)
        return self.calibration(self.clues(image, topics, near))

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
        vectors, whole = (
            unit_rows(image.vectors[self.layer].astype(np.float64)),
            self.predict(image),
        )
        similar = softmax(SEGMENT_SHARPNESS * vectors @ vectors.T, axis=1)
        weights = similar @ weights * np.sqrt(whole / whole.max() + IMAGE_TAG_FLOOR)
        weights /= weights.sum(axis=1, keepdims=True)
        if not self.signs:
            return weights
        best = weights.argmax(axis=1)
        pairs = zip(self.signs, chains, strict=True)
        rates = np.mean(
            [signs.rates(chain.segment_words(image), best) for signs, chain in pairs], 0
        )
        # Segment i takes the rates of the words of segments j that resemble it, for its own tag.
        is_bare = says_little(np.einsum("ij,rji->ri", similar, rates))
        is_bare |= whole[best] < LEAST_FOR_A_REGION
        return np.column_stack([weights * ~is_bare[:, None], is_bare])


def _mixture(topics: Array, vote: Array, ridge: Array) -> Array:
    return RIDGE_WEIGHT * ridge + VOTE_WEIGHT * vote + TOPICS_WEIGHT * topics
