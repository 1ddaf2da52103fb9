"""The array type for annotations, and two operations on rows that every layer needs."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def unit_rows(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def top_indices(scores: Array, n: int) -> Array:
    """The columns of each row's `n` highest scores. Ties go to the lower index."""
    return np.argsort(-scores, axis=1, kind="stable")[:, :n]
