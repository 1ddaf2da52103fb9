"""A vocabulary and the topics over it: all that is needed to read one image."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from pictopics.arrays import Array
from pictopics.features.spec import ImageFeatures
from pictopics.topics.fitted import FittedTopics
from pictopics.vocabulary import Vocabulary

# An image's features or, for a model of ready-made counts, its words.
Observation: TypeAlias = ImageFeatures | Array


@dataclass(frozen=True)
class SegmentModel:
    """With `presence`, a word counts once in an image however many segments have it."""

    vocabulary: Vocabulary | None
    topics: FittedTopics
    presence: bool = False

    def segment_words(self, image: Observation) -> Array:
        if self.vocabulary is None or not isinstance(image, ImageFeatures):
            return np.asarray(image)
        return self.vocabulary.words(self.vocabulary.points_of(image))

    def words(self, image: Observation) -> Array:
        words = self.segment_words(image)
        return np.unique(words) if self.presence else words

    def document(self, image: Observation) -> Array:
        """The image as the topics take it: words, or points if they are Gaussian."""
        if self.topics.gaussians and self.vocabulary and isinstance(image, ImageFeatures):
            return self.vocabulary.points_of(image)
        return self.words(image)

    def image_topics(self, image: Observation) -> Array:
        return self.topics.document_topics(self.document(image))

    def segment_topics(self, image: ImageFeatures) -> Array:
        """Each segment's distribution over topics, (segments, T)."""
        if self.presence and not self.topics.gaussians:
            words, where = np.unique(self.segment_words(image), return_inverse=True)
            return self.topics.region_topics(words)[where]
        return self.topics.region_topics(self.document(image))

    def image_tags(self, image: Observation) -> Array:
        """p(tag | image), (W,)."""
        return self.topics.tag_probabilities(self.document(image))

    def segment_tags(self, image: ImageFeatures) -> Array:
        """p(tag | segment, the rest of the image), (segments, W)."""
        return self.segment_topics(image) @ self.topics.topic_tag
