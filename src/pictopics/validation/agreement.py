"""How well the model agrees with the coders, and the coders with each other.

Every image is weighted by the part of the collection that it stands for. The intervals come from a
Bayesian bootstrap, which gives each cluster a random weight.
"""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from pictopics.base.arrays import Array
from pictopics.shares.intervals import LEVEL, t_value

REPLICATES, AT_ONCE = 2000, 200
FEWEST_IN_COMMON = 10
COLUMNS = ["measure", "between", "value", "low", "high", "n_images"]
WITH_MODEL = "model and coders"


class Design(NamedTuple):
    """Each array has an entry for each coded image."""

    weights: Array
    strata: Array
    clusters: Array

    def select(self, mask: Array) -> "Design":
        return Design(*(each[mask] for each in self))


def with_the_model(codes: Array, scores: Array, says_yes: Array, design: Design) -> pd.DataFrame:
    """`codes` is the share of coders that said yes to each image."""
    cells = pd.DataFrame({"stratum": design.strata, "yes": says_yes, "score": scores})
    usual = cells.groupby(["stratum", "yes"], as_index=False)["score"].median()
    usual = pd.concat([usual.assign(code=0.0), usual.assign(code=1.0)])
    codes, said = np.append(codes, usual["code"]), np.append(says_yes, usual["yes"]).astype(float)
    ranks = np.unique(np.append(scores, usual["score"]), return_inverse=True)[1]

    def measures(weights: Array) -> list[Array]:
        both = weights @ (codes * said)
        return [
            _auc(weights, codes, ranks),
            both / (weights @ said),
            both / (weights @ codes),
            _kappa(weights, codes, said),
        ]

    found = _with_intervals(measures, design, usual["stratum"].to_numpy())
    names = ["auc", "precision", "recall", "kappa"]
    return _table(names, WITH_MODEL, found, len(scores))


def between_coders(codes: pd.DataFrame, design: Design) -> pd.DataFrame:
    """`codes` has a column for each coder, with 1 for yes, 0 for no and otherwise NaN."""
    tables = []
    for pair in combinations(codes, 2):
        if (both := codes[list(pair)].notna().all(axis=1).to_numpy()).sum() >= FEWEST_IN_COMMON:
            tables.append(_of_a_pair(codes.loc[both, list(pair)], design.select(both)))
    if tables and (common := codes.count(axis=1).to_numpy() > 1).any():
        tables.append(_krippendorff(codes[common], design.select(common)))
    return pd.concat(tables) if tables else pd.DataFrame(columns=COLUMNS)


def _of_a_pair(codes: pd.DataFrame, design: Design) -> pd.DataFrame:
    strata = np.unique(design.strata)
    one, other = np.vstack([codes, *([[0, 0], [0, 1], [1, 0], [1, 1]] for _ in strata)]).T

    def measures(weights: Array) -> list[Array]:
        return [weights @ (one == other) / weights.sum(axis=1), _kappa(weights, one, other)]

    found = _with_intervals(measures, design, np.repeat(strata, 4), prior=0.25)
    return _table(["agreement", "kappa"], " and ".join(codes), found, len(codes))


def _krippendorff(codes: pd.DataFrame, design: Design) -> pd.DataFrame:
    strata = np.unique(design.strata)
    n_yes = np.append(codes.sum(axis=1), np.tile([0, 1, 1, 2], len(strata)))
    n_codes = np.append(codes.count(axis=1), np.full(4 * len(strata), 2))

    def measures(weights: Array) -> list[Array]:
        weights = weights * codes.count().sum() / (weights @ n_codes)[:, None]
        differing = weights @ (n_yes * (n_codes - n_yes) / (n_codes - 1))
        yes, total = weights @ n_yes, weights @ n_codes
        return [1 - (total - 1) * differing / (yes * (total - yes))]

    found = _with_intervals(measures, design, np.repeat(strata, 4), prior=0.25)
    return _table(["alpha"], "all coders", found, len(codes))


def _kappa(weights: Array, one: Array, other: Array) -> Array:
    weights = weights / weights.sum(axis=1, keepdims=True)
    first, second = weights @ one, weights @ other
    by_chance = first + second - 2 * first * second
    return np.asarray(1 - weights @ (one + other - 2 * one * other) / by_chance)


def _auc(weights: Array, codes: Array, ranks: Array) -> Array:
    """The chance that a yes scores above a no. A tie counts half."""
    order = np.argsort(ranks, kind="stable")
    starts = np.flatnonzero(np.diff(ranks[order], prepend=-1))
    yes, no = (np.add.reduceat((weights * c)[:, order], starts, 1) for c in (codes, 1 - codes))
    above = (yes * (no.cumsum(axis=1) - no / 2)).sum(axis=1)
    return np.asarray(above / (yes.sum(axis=1) * no.sum(axis=1)))


def _with_intervals(
    measures: Callable[[Array], list[Array]], design: Design, imagined: Array, prior: float = 0.5
) -> Array:
    """(measures, 3): the value and its interval, or NaN if the codes do not define it.

    Without a disagreement in the codes, a plain bootstrap would be sure that there is none. So the
    replicates, and they alone, have some imagined images, each of which counts for a `prior` of one
    in the stratum `imagined`, as in Jeffreys' interval. They follow the real ones.
    """
    usual = pd.Series(design.weights).groupby(design.strata).mean()
    own = np.append(design.weights, np.zeros(len(imagined)))
    with np.errstate(divide="ignore", invalid="ignore"):
        values = np.ravel(measures(own[None]))
        blocks = [
            measures(each)
            for each in _replicates(design, imagined, usual[imagined].to_numpy(), prior)
        ]
    low, high = np.quantile(np.hstack(blocks), [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=1)
    below, above = _widening(design.clusters) * np.clip([values - low, high - values], 0, None)
    least = np.where(np.minimum(low, values) < 0, -1, 0)
    return np.column_stack([values, (values - below).clip(min=least), (values + above).clip(max=1)])


def _widening(clusters: Array) -> float:
    """The bootstrap of few or unequal clusters varies too little, and takes its spread as known."""
    sizes = np.unique_counts(clusters).counts
    if sizes.max() == 1:
        return 1.0
    n = max(sizes.sum() ** 2 / (sizes**2).sum(), 2)
    return float(t_value(n - 1) / t_value(np.inf) * np.sqrt((n + 1) / (n - 1)))


def _replicates(design: Design, imagined: Array, usual: Array, prior: float) -> Iterator[Array]:
    """Blocks of random weights, under which each stratum keeps its part of the collection."""
    rng, clusters = np.random.default_rng(0), np.unique(design.clusters, return_inverse=True)[1]
    strata = np.append(design.strata, imagined)
    for _ in range(REPLICATES // AT_ONCE):
        real = rng.exponential(size=(AT_ONCE, clusters.max() + 1))[:, clusters] * design.weights
        weights = np.hstack([real, rng.gamma(prior, size=(AT_ONCE, len(imagined))) * usual])
        for stratum in np.unique(strata):
            total, own = design.weights[design.strata == stratum].sum(), strata == stratum
            weights[:, own] *= total / weights[:, own].sum(axis=1, keepdims=True)
        yield weights


def _table(names: list[str], between: str, found: Array, n_images: int) -> pd.DataFrame:
    records = [(name, between, *row, n_images) for name, row in zip(names, found, strict=True)]
    return pd.DataFrame(records, columns=COLUMNS)
