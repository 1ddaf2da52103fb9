"""Telling the pictures that show a query from those that are merely nearest to it.

A cosine says little by itself, since some pictures are near all words. So a query competes for each
picture with the built-in words: its standing is 0 if it fits like a plausible one of those, and 1
if it fits like the best. docs/methods.md says where the thresholds come from.
"""

import numpy as np
from scipy.special import logsumexp

from pictopics.base.arrays import Array

# The collection shows the query if one picture stands this high. Then others need less.
SURE, ENOUGH = 0.65, 0.55
# A word whose cosine is this far below the best word's counts for about a third as much.
SOFTNESS = 0.02
ROWS_AT_ONCE = 512


def usual_level(cosines: Array) -> Array:
    """A soft maximum of each picture's cosines with a broad list of words, (..., words)."""
    return np.asarray(SOFTNESS * logsumexp(cosines / SOFTNESS, axis=-1, b=1 / cosines.shape[-1]))


def standings(pictures: Array, query: Array, rivals: Array) -> Array:
    pictures = pictures.astype(np.float32)
    cosines = pictures @ rivals.T
    usual = usual_level(cosines)
    return (pictures @ query - usual) / (cosines.max(axis=1) - usual).clip(min=1e-6)


def matching_rows(ranked: Array, vectors: Array, query: Array, rivals: Array) -> Array:
    """The first of the rows `ranked`, as far as most of them stand high enough; or none.

    `vectors` has a row for each image. A picture that stands high far down the ranking, among
    others that do not, is more likely a fluke than a find.
    """
    found = np.empty(0)
    for start in range(0, len(ranked), ROWS_AT_ONCE):
        block = standings(vectors[ranked[start : start + ROWS_AT_ONCE]], query, rivals)
        found = np.append(found, block)
        if (block >= ENOUGH).mean() < 0.5:
            break
    surplus = np.append(0, np.where(found >= ENOUGH, 1, -1).cumsum())
    n = len(found) - int(surplus[::-1].argmax())
    return ranked[: n if found[:n].max(initial=0) >= SURE else 0]
