"""The array type for annotations, and the operations on rows that every layer needs."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

CELLS_AT_ONCE = 2**20


def unit_rows(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def top_indices(scores: Array, n: int) -> Array:
    """The columns of each row's `n` highest scores. Ties go to the lower index."""
    parts = row_blocks(scores)
    return np.concatenate([np.argsort(-each, kind="stable")[:, :n].copy() for each in parts])


def row_blocks(table: Array) -> list[Array]:
    """Views of a table's rows, each so small that a few copies of it cost little memory."""
    return np.array_split(table, max(min(table.size // CELLS_AT_ONCE + 1, len(table)), 1))
