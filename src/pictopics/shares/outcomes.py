"""How a number, such as upvotes, goes with each topic's share of an image."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from pictopics.base.arrays import Array
from pictopics.base.errors import PictopicsError
from pictopics.base.progress import Progress
from pictopics.metadata.cells import read_numbers
from pictopics.metadata.image_table import Metadata
from pictopics.shares.estimates import Estimates, FitError, tests
from pictopics.shares.intervals import FEWEST_IMAGES, LEVEL, cluster_members, is_too_small
from pictopics.shares.prevalence import long_table, survey_design
from pictopics.shares.regression import are_independent, standardised, terms_of
from pictopics.sources.columns import require_column
from pictopics.topics.level import Level
from pictopics.topics.members import member_share
from pictopics.topics.refits import Refit

# An estimate is for this much more of a topic. Few images are made of one topic alone.
STEP = 0.1


def outcome_table(
    level: Level,
    column: str,
    covariates: Sequence[str],
    *,
    log: bool,
    progress: Progress | None = None,
    among: Array | None = None,
    refits: Iterable[Refit] | None = None,
) -> pd.DataFrame:
    """See `VisualTopicModel.regress_outcome`."""
    metadata = level.state.metadata
    column = require_column(metadata.table, column)
    if column in covariates:
        raise PictopicsError(f"{column!r} is the outcome; leave it out of `covariates`.")
    values, scale = _outcome(metadata, column, log)
    weights, clusters = survey_design(metadata, among)
    rows, terms = (weights > 0) & ~np.isnan(values), np.empty((0, 0))
    if covariates:
        found, rows = terms_of(metadata, covariates, rows, progress)
        terms = found.to_numpy(np.float64)
    terms = terms if covariates else np.empty((rows.sum(), 0))
    if rows.sum() < terms.shape[1] + FEWEST_IMAGES or len(set(clusters[rows])) < 2:
        raise PictopicsError(f"Too few images or clusters have {column!r} and any covariates.")
    if not are_independent(np.column_stack([values[rows], terms])):
        raise PictopicsError(
            f"One of {', '.join([column, *covariates])} is constant or follows from the others."
        )
    slopes = Slopes(values[rows], standardised(terms)[0], weights[rows], clusters[rows])
    shares = level.image_shares[rows]
    estimates = Estimates.of(shares, slopes)
    if error := _fit_error(estimates, slopes, rows, refits or ()):
        estimates = error.added_to(estimates)
    members = (own >= member_share(own) for own in shares.T)
    is_small = np.array(
        [[not m.any() or is_too_small(weights[rows][m], clusters[rows][m]) for m in members]]
    )
    estimate, half = estimates.value, estimates.half_width
    columns = {
        "estimate": estimate,
        "std_error": np.sqrt(estimates.variance),
        "low": estimate - half,
        "high": estimate + half,
        "n_images": np.full(estimate.shape, rows.sum()),
        "too_small": is_small,
        **tests(estimates.p_value, ~is_small),
        **(error.columns() if error else {}),
    }
    table = long_table(level, column, "outcome", [scale], columns)
    if log:
        table["percent_change"] = 100 * np.expm1(table["estimate"].clip(upper=50))
    held = f", and that are alike in {' and '.join(covariates)}" if covariates else ""
    table.attrs["n_left_out"] = int((weights > 0).sum() - rows.sum())
    table.attrs["compares"] = (
        f"Each estimate is the difference in {scale} between images that differ by "
        f"{100 * STEP:g} percentage points in one {level.noun}'s share{held}. Shares sum to one, "
        f"so the image with more of it has less of the other {level.noun}s, in the mix that is "
        "usual in this collection. It is an association, and not an effect."
    )
    return table


def _outcome(metadata: Metadata, column: str, log: bool) -> tuple[Array, str]:
    """The numbers, with NaN for missing ones, and their name."""
    values = read_numbers(metadata.table[column])
    if values is None:
        raise PictopicsError(
            f"The column {column!r} does not hold numbers. For groups, use it in `by`."
        )
    if not log:
        return values, column
    if (least := np.nanmin(values)) < 0:
        raise PictopicsError(
            f"The column {column!r} has {least:g}, which has no logarithm; leave out `log`."
        )
    return (
        (np.log(values), f"ln({column})") if least > 0 else (np.log1p(values), f"ln(1 + {column})")
    )


class Slopes:
    """An `Estimator` of the outcome's slope on each column of shares, by itself, given a `design`.

    A topic's share is near 0 in most images, so a few decide its slope. The variance is the
    cluster-robust one with residuals enlarged for leverage, or the classical one if that is larger,
    and the degrees of freedom are those of the clusters that count.
    """

    def __init__(self, values: Array, design: Array, weights: Array, clusters: Array) -> None:
        self._root = np.sqrt(weights / weights.mean())[:, None]
        self._basis, self._members = np.linalg.qr(design * self._root)[0], cluster_members(clusters)
        self._values = self._unexplained(values[:, None])

    def __call__(self, shares: Array, guarded: bool) -> Array:
        x, y, members = self._unexplained(shares), self._values, self._members
        spread = (x**2).sum(axis=0).clip(min=1e-18)
        slope = (x * y).sum(axis=0) / spread
        residuals, pull = y - x * slope, members @ x**2 / spread
        of_design = (self._basis**2).sum(axis=1, keepdims=True).clip(max=0.9)
        scores = members @ (x * residuals / (1 - of_design)) / (1 - pull).clip(min=0.01)
        n_free = len(x) - self._basis.shape[1] - 1
        classical = (residuals**2).sum(axis=0) / n_free * ((x * self._root) ** 2).sum(axis=0)
        variance = np.maximum((scores**2).sum(axis=0), classical) / spread**2
        freedom = np.minimum(1 / (pull**2).sum(axis=0).clip(min=1e-12), members.shape[0] - 1)
        return np.array([STEP * slope, STEP**2 * variance, freedom, 0 * slope])[:, None]

    def _unexplained(self, columns: Array) -> Array:
        weighted = columns * self._root
        return np.asarray(weighted - self._basis @ (self._basis.T @ weighted))


def _fit_error(
    own: Estimates, slopes: Slopes, rows: Array, refits: Iterable[Refit]
) -> FitError | None:
    """As `FitError.of`, but a slope is not linear in the shares, so each is estimated afresh."""
    squares, recurs, holds = [], [], []
    for refit in refits:
        again = Estimates.of(refit.shares[rows], slopes)
        squares.append((again.value - own.value) ** 2)
        recurs.append(refit.recurs[None])
        holds.append(refit.recurs & (again.value * own.value > 0) & (again.p_value < 1 - LEVEL))
    if not squares:
        return None
    return FitError(
        np.mean(squares, axis=0), np.sum(recurs, axis=0), np.sum(holds, axis=0), len(squares)
    )
