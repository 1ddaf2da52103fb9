"""The Dirichlet-multinomial: its likelihood, and Minka's fixed point for its prior.

`counts` is a sparse matrix with one row for each draw from the prior: documents x topics for
alpha, topics x words for beta and eta.
"""

import numpy as np
from scipy import sparse
from scipy.special import digamma, gammaln

from pictopics.base.arrays import Array

SMALLEST_PRIOR = 1e-5
STEPS = 5


def log_likelihood(counts: sparse.csr_array, prior: Array | float) -> float:
    """ln p of a sequence of tokens with these counts, summed over rows."""
    prior = np.broadcast_to(prior, counts.shape[1])
    if (prior == prior[:1]).all() and len(prior):
        by_cell = _log_rising_factorials(counts.data, prior[0])
    else:
        cells = prior[counts.indices]
        by_cell = (gammaln(counts.data + cells) - gammaln(cells)).sum()
    return float(by_cell - _log_rising_factorials(counts.sum(axis=1), prior.sum()))


def _log_rising_factorials(counts: Array, start: float) -> float:
    """The sum of ln Gamma(start + count) / Gamma(start), computed once for each distinct count."""
    values, repeats = np.unique(counts, return_counts=True)
    return float(repeats @ (gammaln(values + start) - gammaln(start)))


def learn_asymmetric(counts: sparse.csr_array, prior: Array) -> Array:
    """Move one prior for each column toward its maximum-likelihood value."""
    for _ in range(STEPS):
        prior = np.maximum(prior * _minka_ratio(counts, prior), SMALLEST_PRIOR)
    return prior


def learn_symmetric(counts: sparse.csr_array, prior: float) -> float:
    """Move a prior that all columns share toward its maximum-likelihood value."""
    for _ in range(STEPS):
        ratio = _minka_ratio(counts, np.full(counts.shape[1], prior)).mean()
        prior = max(prior * float(ratio), SMALLEST_PRIOR)
    return prior


def _minka_ratio(counts: sparse.csr_array, prior: Array) -> Array:
    cells = prior[counts.indices]
    by_cell = digamma(counts.data + cells) - digamma(cells)
    numerator = np.bincount(counts.indices, by_cell, len(prior))
    denominator = (digamma(counts.sum(axis=1) + prior.sum()) - digamma(prior.sum())).sum()
    return numerator / denominator if denominator > 0 else np.ones_like(prior)
