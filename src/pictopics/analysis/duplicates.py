"""Near-duplicate images, within a group and across groups."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pictopics.base.arrays import Array, top_indices, unit_rows
from pictopics.core.members import MEMBER_SHARE
from pictopics.core.state import ModelState

DUPLICATE_LIKENESS = 0.96
COLUMNS = "image other likeness same_file group other_group across row other_row".split()


def duplicate_groups(state: ModelState, labels: pd.Series) -> pd.Series:
    """Each image's group: its label, prefixed with its split and source.

    The split is part of the group because a copy in another split leaks test data into training.
    """
    table = state.metadata.table
    for name in ("top_folder", "source"):
        if name in table and name != labels.name:
            labels = (table[name] + "/" + labels).str.strip("/").rename(labels.name)
    return labels


def duplicates(state: ModelState, labels: pd.Series) -> pd.DataFrame:
    """Pair each image with its closest earlier near-duplicate, within its group and outside it.

    `labels` name the groups. Pairs across groups come first. To avoid comparing all pairs, two
    images are compared only if they share one of their two largest topics.
    """
    vision = state.vision
    if vision is None or not vision.features.n_layers:
        return pd.DataFrame(columns=COLUMNS)
    groups = pd.factorize(labels)[0]
    # The last layer's class token is centred already; an earlier one is mostly a constant.
    last = vision.vocabulary.layer == vision.features.n_layers
    centre = 0 if last else vision.whole.mean(axis=0, dtype=np.float32)
    leading = top_indices(state.image_topics, 2)
    leading[np.take_along_axis(state.image_topics, leading, 1)[:, -1] < 2 * MEMBER_SHARE, 1:] = -1
    best: dict[tuple[int, bool], tuple[float, int]] = {}
    for topic in range(state.n_topics):
        rows = np.flatnonzero((leading == topic).any(axis=1))
        vectors = unit_rows(vision.whole[rows].astype(np.float32) - centre)
        for row, across, cosine, other in _closest_earlier(vectors, groups[rows]):
            key = int(rows[row]), across
            best[key] = max(best.get(key, (0.0, 0)), (cosine, int(rows[other])))
    records = []
    for (a, across), (cosine, b) in sorted(best.items()):
        pair = state.ids[a], state.ids[b], min(cosine, 1.0), vision.digests[a] == vision.digests[b]
        records.append((*pair, labels[a], labels[b], across, a, b))
    table = pd.DataFrame(records, columns=COLUMNS)
    return table.sort_values(["across", "likeness"], ascending=False, ignore_index=True)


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
