"""A vocabulary and the topics over it: all that is needed to read one image."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from pictopics.base.arrays import Array
from pictopics.core.vocabulary import Vocabulary
from pictopics.encoders.image_features import ImageFeatures
from pictopics.topics.fitted import FittedTopics

# An image's features or, for a model of ready-made counts, its words.
Observation: TypeAlias = ImageFeatures | Array


def counted(words: Array, presence: bool) -> Array:
    """With `presence`, a word counts once in an image however many segments have it."""
    return np.unique(words) if presence else words


def document_of(
    image: ImageFeatures, vocabulary: Vocabulary, *, gaussian: bool, presence: bool
) -> Array:
    """The image as topics take it: words, or points if they are Gaussian."""
    points = vocabulary.points_of(image)
    return points if gaussian else counted(vocabulary.words(points), presence)


@dataclass(frozen=True)
class SegmentModel:
    vocabulary: Vocabulary | None
    topics: FittedTopics
    presence: bool = False

    def segment_words(self, image: Observation) -> Array:
        if self.vocabulary is None or not isinstance(image, ImageFeatures):
            return np.asarray(image)
        return self.vocabulary.words(self.vocabulary.points_of(image))

    def words(self, image: Observation) -> Array:
        return counted(self.segment_words(image), self.presence)

    def document(self, image: Observation) -> Array:
        if self.vocabulary is None or not isinstance(image, ImageFeatures):
            return self.words(image)
        gaussian = self.topics.gaussians is not None
        return document_of(image, self.vocabulary, gaussian=gaussian, presence=self.presence)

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
