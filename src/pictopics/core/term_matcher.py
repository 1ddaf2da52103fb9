"""Matching terms to a picture with an image-text model, and no training."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logsumexp

from pictopics.base.arrays import Array
from pictopics.encoders.image_text import TextModel

# A rival whose cosine is this far below the best rival's counts for about a third as much.
SOFTNESS = 0.02
# A logistic regression on a term's lead, fitted on Corel-5K's training images.
INTERCEPT, SLOPE = -5.1, 59.0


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
        level = SOFTNESS * logsumexp(rivals / SOFTNESS, b=1 / len(rivals))
        return INTERCEPT + SLOPE * (terms - level).astype(np.float64)

    def probabilities(self, picture: Array) -> Array:
        return expit(self.log_odds(picture))
