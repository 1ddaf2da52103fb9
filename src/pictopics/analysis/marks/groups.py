"""The small groups of images in which stamps are sought.

A stamp is discovered where it is common: in one class, or among the images that hold one of the
visual words that it gave rise to.
"""

from itertools import compress

import numpy as np
import pandas as pd
from scipy.special import entr

from pictopics.analysis.marks.stamps import LEAST_COPIES
from pictopics.base.arrays import Array
from pictopics.core.state import ModelState

GROUP_SIZE = 64
# Small classes share a group, which may then be this much larger. That saves time, but their stamps
# compete to be tried, so it is done only if there are more classes than this.
SHARED_GROUP_SIZE, FEW_CLASSES = 80, 24
N_WORDS, IMAGES_PER_WORD = 12, 16


def groups_to_search(state: ModelState, rows: Array, labels: pd.Series) -> list[Array]:
    """Samples of `rows`, each in a random order. Without labels, leading topics are the classes."""
    # By digest, so that the samples depend neither on the images' names nor on their order.
    digests = state.require_vision().digests
    rows = rows[np.unique([digests[row] for row in rows], return_index=True)[1]]
    leading = state.image_topics[rows].argmax(axis=1)
    classes = labels.to_numpy()[rows] if labels.nunique() > 1 else leading
    members = pd.Series(rows).groupby(classes).head(GROUP_SIZE)
    samples = [part.to_numpy() for _, part in members.groupby(classes[members.index])]
    is_alone = [len(samples) <= FEW_CLASSES and len(each) >= 2 * LEAST_COPIES for each in samples]
    groups = list(compress(samples, is_alone))
    groups += _packed([each for each, alone in zip(samples, is_alone, strict=True) if not alone])
    if len(groups) > 1:
        groups += [rows[:GROUP_SIZE], *_packed(_holders_of_stray_words(state, rows, leading))]
    return [np.array(sorted(set(group), key=digests.__getitem__)) for group in groups]


def _packed(samples: list[Array]) -> list[Array]:
    groups: list[Array] = []
    for sample in sorted(samples, key=len):
        if groups and len(groups[-1]) + len(sample) <= SHARED_GROUP_SIZE:
            groups[-1] = np.append(groups[-1], sample)
        else:
            groups.append(sample)
    return groups


def _holders_of_stray_words(state: ModelState, rows: Array, leading: Array) -> list[Array]:
    """Images that hold the words most like a stamp's: small, and found in scenes of every kind."""
    counts = state.corpus.select(rows).to_counts().tocsc()
    n_holders = np.diff(counts.indptr)
    holders = np.split(counts.indices, counts.indptr[1:-1])
    variety = [entr(np.bincount(leading[each]) / max(len(each), 1)).sum() for each in holders]
    strayness = variety * n_holders / np.maximum(counts.sum(axis=0), 1)
    strayness[n_holders < IMAGES_PER_WORD / 2] = 0
    words = np.argsort(-strayness, kind="stable")[:N_WORDS]
    return [rows[holders[word][:IMAGES_PER_WORD]] for word in words if strayness[word] > 0]
