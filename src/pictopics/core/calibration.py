"""Turning a tagger's clues into the probability that an image has each tag."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy
from scipy.special import expit, log_expit

from pictopics.base.arrays import Array

LEAST_SHARE = 0.01
# The prior on each clue's weight: its mean with an image-text model, its mean without, and its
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


def clues_to_tags(
    mixture: Array, surplus: Array, text: Array | None, examples: Array, n_tokens: int
) -> Array:
    """One image's clues to each tag, (W, clues), in the order of `PRIOR`.

    `examples` counts each tag in the training images, which have `n_tokens` tags in all. Each clue
    comes again, times the tag's rarity, as a tag with few examples should lean more on the `text`.
    """
    log_odds = np.zeros(len(mixture)) if text is None else text
    plain = np.stack([np.ones(len(mixture)), np.log(mixture + LEAST_SHARE), surplus, log_odds], 1)
    return np.column_stack([plain, plain / np.sqrt(examples)[:, None], np.log(examples / n_tokens)])


@dataclass(frozen=True)
class Calibration:
    """A logistic regression on the clues to one tag of one image. All tags share its `weights`."""

    weights: Array

    @classmethod
    def usual(cls, *, with_text: bool) -> Self:
        return cls(np.array([each[0 if with_text else 1] for each in PRIOR.values()]))

    def __call__(self, clues: Array) -> Array:
        """`clues` is (..., len(weights))."""
        return expit((clues * self.weights).sum(axis=-1))

    def refitted(self, clues: Array, truth: Array, start: Self | None = None) -> Self:
        """The likeliest weights, under a Gaussian prior about these ones.

        `clues` is (n, len(weights)) and `truth` is (n,). A few examples move the weights little,
        and many decide them. `start` only saves time.
        """
        signs = np.where(truth, 1.0, -1.0)
        precision = np.array([deviation**-2.0 for *_, deviation in PRIOR.values()])

        def loss(weights: Array) -> tuple[float, Array]:
            margins, change = signs * (clues @ weights), weights - self.weights
            value = precision @ change**2 / 2 - log_expit(margins).sum()
            return value, precision * change - (signs * expit(-margins)) @ clues

        def curvature(weights: Array) -> Array:
            chances = expit(clues @ weights)
            return (clues.T * (chances * (1 - chances))) @ clues + np.diag(precision)

        first = (start or self).weights
        best = scipy.optimize.minimize(loss, first, jac=True, hess=curvature, method="trust-exact")
        return type(self)(best.x)
