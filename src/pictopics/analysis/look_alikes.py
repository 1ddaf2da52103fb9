"""Near-duplicates by the encoder's likeness alone, for images whose pixels have not been read."""

from collections.abc import Callable, Iterator

import numpy as np

from pictopics.base.arrays import Array, top_indices, unit_rows
from pictopics.core.members import MEMBER_SHARE
from pictopics.core.state import ModelState

DUPLICATE_LIKENESS = 0.96


def centred_vectors(state: ModelState) -> Callable[[Array | list[int]], Array]:
    """A function from rows to unit vectors, whose products are the images' likeness."""
    vision = state.require_vision()
    # The last layer's class token is centred already; an earlier one is mostly a constant.
    last = vision.vocabulary.layer == vision.features.n_layers > 0
    centre = 0 if last else vision.whole.mean(axis=0, dtype=np.float32)
    return lambda rows: unit_rows(vision.whole[rows].astype(np.float32) - centre)


def look_alikes(state: ModelState, groups: Array) -> list[tuple[int, int]]:
    """Each image with its closest earlier near-duplicate, within its group and outside it.

    To avoid comparing all pairs, two images are compared only if they share one of their two
    largest topics.
    """
    if not state.require_vision().features.n_layers:
        return []
    vectors_of, leading = centred_vectors(state), top_indices(state.image_topics, 2)
    leading[np.take_along_axis(state.image_topics, leading, 1)[:, -1] < 2 * MEMBER_SHARE, 1:] = -1
    best: dict[tuple[int, bool], tuple[float, int]] = {}
    for topic in range(state.n_topics):
        rows = np.flatnonzero((leading == topic).any(axis=1))
        for row, across, cosine, other in _closest_earlier(vectors_of(rows), groups[rows]):
            key = int(rows[row]), across
            best[key] = max(best.get(key, (0.0, 0)), (cosine, int(rows[other])))
    return [(row, other) for (row, _), (_, other) in sorted(best.items())]


def _closest_earlier(vectors: Array, groups: Array) -> Iterator[tuple[int, bool, float, int]]:
    """Yield (row, whether the groups differ, cosine, earlier row) for each near-duplicate."""
    for first in range(0, len(vectors), 256):
        block = vectors[first : first + 256]
        cosines = np.tril(block @ vectors[: first + len(block)].T, first - 1)
        for row in np.flatnonzero(cosines.max(axis=1) >= DUPLICATE_LIKENESS).tolist():
            apart = groups[: cosines.shape[1]] != groups[first + row]
            for across in (False, True):
                candidates = np.where(apart == across, cosines[row], 0)
                if candidates.max() >= DUPLICATE_LIKENESS:
                    yield first + row, across, float(candidates.max()), int(candidates.argmax())
