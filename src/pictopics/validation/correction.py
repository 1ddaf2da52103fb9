"""The share of images that a coder would say yes to, from a model's scores and a few codes.

This is prediction-powered inference, which survey statistics calls model-assisted estimation. The
scores predict every image's code, and the coded images correct the mean of those predictions.
docs/methods.md gives the formulas.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import expit, logit, ndtri

from pictopics.base.arrays import Array
from pictopics.shares.intervals import LEVEL, cluster_members, t_value

# The prior deviation of the regression's slopes, which keeps a perfect topic's from being infinite.
SLOPE_DEVIATION = 3.0
NEWTON_STEPS = 30
# The variance that the codes show is pooled with the predicted one, which counts as so many errors.
PRIOR_ERRORS = 1.0
# Predictions are moved by up to this much in log-odds, in search of an interval's ends.
SHIFTS = np.sinh(np.linspace(-3.7, 3.7, 149))
LEVELS_OF_PREDICTION = 64


@dataclass(frozen=True)
class Coded:
    """`rows` are the coded images, and `codes` the share of coders that said yes to each.

    `chances` has every image's probability of being coded, which is 0 if it could not be drawn.
    """

    rows: Array
    codes: Array
    chances: Array


class Predictions(NamedTuple):
    """Each image's probability of a yes, and each coded image's leverage on its own."""

    values: Array
    leverage: Array


class Share(NamedTuple):
    value: float
    low: float
    high: float


def predictions_from(scores: Array, coded: Coded) -> Predictions:
    """A logistic regression of the codes on the scores and on their ranks, as normal deviates.

    Scores that say nothing get slopes near 0, and then cost almost nothing.
    """
    ranks = ndtri((scipy.stats.rankdata(scores) - 0.5) / len(scores))
    features = [(each - each.mean()) / (each.std() + 1e-12) for each in (scores, ranks)]
    design = np.column_stack([np.ones(len(scores)), *features])
    own, weights = design[coded.rows], 1 / coded.chances[coded.rows]
    weights /= weights.mean()
    prior = np.diag([0.01, SLOPE_DEVIATION**-2, SLOPE_DEVIATION**-2])
    slopes = np.zeros(3)
    for _ in range(NEWTON_STEPS):
        fitted = expit(own @ slopes)
        weighted = own.T * (weights * fitted * (1 - fitted))
        inverse = np.linalg.inv(weighted @ own + prior)
        step = inverse @ (own.T @ (weights * (coded.codes - fitted)) - prior @ slopes)
        slopes += step / max(np.abs(step).max(), 1)
    leverage = (own * (inverse @ weighted).T).sum(axis=1)
    return Predictions(expit(design @ slopes).clip(1e-4, 1 - 1e-4), leverage.clip(max=0.5))


class CorrectedShare:
    """The share among the images that have `weights` above 0.

    With `clusters`, the interval is for the population that the images were sampled from, and
    otherwise for these very images.
    """

    def __init__(
        self, coded: Coded, predictions: Predictions, weights: Array, clusters: Array | None
    ) -> None:
        self._weights = weights = weights / weights.sum()
        self._clusters, self._chances = clusters, coded.chances
        inside = weights[coded.rows] > 0
        self._rows, self.n_codes = coded.rows[inside], int(inside.sum())
        self._predicted = predicted = predictions.values
        self._parts = weights[self._rows] / coded.chances[self._rows]
        self._parts /= self._parts.sum() or 1
        errors = coded.codes[inside] - predicted[self._rows]
        self._bias = float(self._parts @ errors)
        # A residual is smaller than the error of a new code would be.
        leverage = predictions.leverage[inside] + self._parts
        self._residuals = (errors - self._bias) / np.sqrt(1 - leverage.clip(max=0.9))
        self.value = float(np.clip(weights @ predicted + self._bias, 0, 1))

    def interval(self, times: float = 1.0) -> Share:
        """The shares that a score test would not reject, as it would be with `times` the codes.

        With few errors, or none, the variance that the codes show says little about the errors that
        they missed. So, as in Wilson's interval, each share is tested with the variance that would
        go with it.
        """
        if self.n_codes < 2:
            return Share(self.value, 0.0, 1.0)
        shares, expected = self._expected_variances(times)
        chances = self._chances[self._rows]
        parts = self._parts**2 * (1 / times - chances).clip(min=0)
        shown, predicted = parts @ self._residuals**2, np.interp(self.value, shares, expected)
        prior = PRIOR_ERRORS * parts.mean() + 1e-18
        variances = expected * (shown + prior) / (predicted + prior)
        sampling, freedom = self._of_the_collection()
        z = ndtri((1 + LEVEL) / 2)
        reach = np.sqrt(z**2 * variances + t_value(freedom) ** 2 * sampling)
        low = np.interp(self.value, np.maximum.accumulate(shares + reach), shares, left=0)
        high = np.interp(
            self.value, np.minimum.accumulate((shares - reach)[::-1])[::-1], shares, right=1
        )
        return Share(self.value, min(float(low), self.value), max(float(high), self.value))

    def codes_to_halve(self) -> int | None:
        """How many more codes, drawn in the same way, would halve the interval, if any can."""

        def width(times: float) -> float:
            share = self.interval(times)
            return share.high - share.low

        half, most = width(1) / 2, 1 / self._chances[self._weights > 0].min()
        if not width(most) < half:
            return None
        times = scipy.optimize.brentq(lambda each: width(each) - half, 1, most, rtol=0.005)
        return round(float((times * self._chances).clip(max=1).sum() - self._chances.sum()))

    def _expected_variances(self, times: float) -> tuple[Array, Array]:
        """Rising shares, and the estimate's variance if the predictions were shifted to give each.

        Images with like predictions are taken together, so a large collection costs no more.
        """
        rows = np.flatnonzero(self._weights)
        weights, chances, log_odds = (
            self._weights[rows],
            self._chances[rows],
            logit(self._predicted[rows]),
        )
        steps = (
            (log_odds - log_odds.min()) / (np.ptp(log_odds) + 1e-9) * LEVELS_OF_PREDICTION
        ).astype(int)
        levels = np.unique(steps, return_inverse=True)[1]
        sizes = np.bincount(levels, weights)
        predicted = np.bincount(levels, weights * self._predicted[rows]) / sizes
        # A group may have drawn more or fewer codes than was to be expected.
        luck = chances.sum() / self.n_codes
        parts = np.bincount(levels, weights**2 * (luck / (times * chances) - 1).clip(min=0))
        shifted = expit(logit(predicted) + SHIFTS[:, None])
        shares = shifted @ sizes
        biases = shifted - predicted - (shares - predicted @ sizes)[:, None]
        return shares, (shifted * (1 - shifted) + biases**2) @ parts

    def _of_the_collection(self) -> tuple[float, float]:
        """The variance that comes from the choice of images, and its degrees of freedom.

        It is that of the clusters' true sums, which are estimated less the noise of the coding.
        """
        if self._clusters is None:
            return 0.0, np.inf
        rows, deviations = np.flatnonzero(self._weights), self._predicted + self._bias - self.value
        scores = self._weights * deviations
        corrections = self._parts * self._residuals
        noise = corrections**2 @ (1 - self._chances[self._rows])
        scores[self._rows] += corrections
        members = cluster_members(self._clusters[rows])
        concentration = ((members @ self._weights[rows]) ** 2).sum()
        if concentration > 1 - 1e-9:
            return 1.0, 1.0
        sums = members @ scores[rows]
        # Even unrelated images would vary this much.
        least = self.value * (1 - self.value) * (self._weights**2).sum()
        return max((sums @ sums - noise) / (1 - concentration), least), 1 / concentration - 1
