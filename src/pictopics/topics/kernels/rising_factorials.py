"""Sums of ln Gamma(prior + count) / Gamma(prior), of which a model's likelihood is made."""

from math import lgamma

import numpy as np

from pictopics.base.arrays import Array
from pictopics.base.jit import kernel

# Counts below this are tallied first, so that each distinct one needs a single logarithm.
TALLIED = 256


@kernel
def log_rising_factorials(counts: Array, prior: float) -> float:
    """The sum over `counts`, which are whole numbers from 0."""
    repeats, total = np.zeros(TALLIED, np.int64), 0.0
    for count in counts:
        if count < TALLIED:
            repeats[count] += 1
        else:
            total += lgamma(prior + count) - lgamma(prior)
    for count in np.flatnonzero(repeats):
        total += repeats[count] * (lgamma(prior + count) - lgamma(prior))
    return total
