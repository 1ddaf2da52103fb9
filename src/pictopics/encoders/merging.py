"""Merging like patches halfway through a transformer, so that its later layers have less to do.

As in token merging (Bolya and others, 2023), a merged token is the mean of its patches, and gets
as much attention as they would have got together. Here they are merged once, by Ward's method,
which loses less than merging a few pairs in each layer.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from torch import Tensor
from torch.nn import functional

from pictopics.base.arrays import Array

# An image keeps this many tokens for each patch that it may have.
KEPT = 0.4


class Merged(NamedTuple):
    """`members` is 1 where an old token, by row, went into a new one, by column.

    `mask` is added to the scores of attention. It is minus infinity for tokens that only pad.
    """

    tokens: Tensor
    members: Tensor
    mask: Tensor


def merge(tokens: Tensor, n_patches: Sequence[int], most_patches: int) -> Merged:
    """Each row of `tokens` is an image's class token, then its `n_patches`, then any padding."""
    n_kept, wide = max(1, round(KEPT * most_patches)), tokens.float()
    units = functional.normalize(wide - wide.mean(dim=2, keepdim=True), dim=2)
    cosines = (units @ units.mT).cpu().numpy()
    joined = np.zeros((*tokens.shape[:2], 1 + n_kept), np.float32)
    joined[:, 0, 0] = 1
    for image, n in enumerate(n_patches):
        groups = _groups(cosines[image, 1 : 1 + n, 1 : 1 + n], n_kept)
        joined[image, 1 + np.arange(n), groups] = 1
    members = torch.from_numpy(joined).to(tokens.device)
    sizes = members.sum(dim=1)
    means = members.mT @ wide / sizes.clamp(min=1)[..., None]
    return Merged(means.to(tokens.dtype), members, sizes.log()[:, None, None].to(tokens.dtype))


def _groups(cosines: Array, n_groups: int) -> Array:
    """Each patch's group, from 1. A pass that overflowed is reported later, by its NaN features."""
    if len(cosines) <= n_groups:
        return 1 + np.arange(len(cosines))
    distances = np.sqrt(np.fmax(1 - squareform(cosines, checks=False), 0))
    return fcluster(linkage(distances, "ward"), n_groups, "maxclust")
