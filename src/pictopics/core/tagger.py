"""Predicting tags for whole images and for their segments. docs/methods.md gives the formulas."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np
from scipy.special import softmax

from pictopics.base.arrays import Array, unit_rows
from pictopics.core.documents import Observation
from pictopics.core.neighbours import Neighbours, describe_image
from pictopics.core.segment_model import SegmentModel
from pictopics.encoders.image_features import ImageFeatures

Method: TypeAlias = Literal["blend", "topics"]
METHODS = get_args(Method)

# Chosen on held-out parts of the Corel-5K and MSRC training sets.
RIDGE_WEIGHT, VOTE_WEIGHT, TOPICS_WEIGHT = 0.6, 0.1, 0.3
SHARPENING = 1.2
RARITY = 0.2
SEGMENT_SHARPNESS = 8.0
IMAGE_TAG_FLOOR = 0.02


@dataclass(frozen=True)
class Tagger:
    """`chains` tag whole images and `region_chains` label segments, both from encoder `layer`.

    If either list is empty, `main_model` is used in its place. `frequencies` counts each tag in the
    training images.
    """

    main_model: SegmentModel
    layer: int
    chains: list[SegmentModel]
    region_chains: list[SegmentModel]
    neighbours: Neighbours
    frequencies: Array

    def by_topics(self, image: Observation) -> Array:
        """p(tag | image) averaged over the chains. Their topics differ, so cannot be averaged."""
        chains = self.chains or [self.main_model]
        return np.mean([chain.image_tags(image) for chain in chains], axis=0)

    def by_neighbours(self, image: Observation) -> tuple[Array, Array]:
        return self.neighbours.evidence(describe_image(image, self.main_model, self.layer))

    def blend(self, topics: Array, vote: Array, ridge: Array) -> Array:
        mixed = RIDGE_WEIGHT * ridge + VOTE_WEIGHT * vote + TOPICS_WEIGHT * topics
        # Sharpen, since averaging flattens, and stop common tags from crowding out rare ones.
        weights = mixed**SHARPENING / (self.frequencies + 1) ** RARITY
        return weights / weights.sum()

    def predict(self, image: Observation, method: str = "blend") -> Array:
        """p(tag | image), (W,)."""
        topics = self.by_topics(image)
        return topics if method == "topics" else self.blend(topics, *self.by_neighbours(image))

    def predict_batch(self, images: Iterable[Observation]) -> list[Array]:
        """The blend for each of a few images: `predict` but for rounding, and much faster."""
        topics, descriptions = [], []
        for image in images:
            topics.append(self.by_topics(image))
            descriptions.append(describe_image(image, self.main_model, self.layer))
        evidence = self.neighbours.evidence_for_each(descriptions)
        return [self.blend(own, *found) for own, found in zip(topics, evidence, strict=True)]

    def predict_segments(self, image: ImageFeatures, method: str = "blend") -> Array:
        """p(tag | segment), (segments, W).

        The blend averages over similar segments, and favours the tags of the whole image.
        """
        chains = self.region_chains or [self.main_model]
        weights = np.mean([chain.segment_tags(image) for chain in chains], axis=0)
        if method == "blend":
            vectors = unit_rows(image.vectors[self.layer].astype(np.float64))
            weights = softmax(SEGMENT_SHARPNESS * vectors @ vectors.T, axis=1) @ weights
            whole = self.predict(image)
            weights *= np.sqrt(whole / whole.max() + IMAGE_TAG_FLOOR)
        return weights / weights.sum(axis=1, keepdims=True)
