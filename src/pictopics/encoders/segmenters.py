"""Cutting a picture into segments."""

from typing import Protocol

import numpy as np
from PIL import Image

from pictopics.base.arrays import Array
from pictopics.base.sizes import scaled
from pictopics.encoders.slic import slic

# Features are pooled from patches of about a sixteenth of the image, so finer maps do not help.
MAP_SIDE = 128
SLIC_ROUNDS = 6

ACE_SCALES = (15, 50, 80)
ACE_SMALLEST_AREA = 0.001
ACE_LARGEST_JACCARD = 0.5


class Segmenter(Protocol):
    def __call__(self, image: Image.Image) -> Array:
        """A stack of maps of segment numbers from 0, as in `ImageFeatures.segments`."""


def superpixels(image: Image.Image, n_segments: int) -> Array:
    """SLIC: about `n_segments` segments that tile the image."""
    small = image.resize(scaled(image.size, MAP_SIDE), Image.Resampling.BILINEAR)
    return renumbered(slic(np.asarray(small), n_segments, SLIC_ROUNDS)[None])


def ace_segments(image: Image.Image) -> Array:
    """SLIC at three scales, as in ACE, without tiny segments or near-duplicates of coarser ones."""
    maps: list[Array] = []
    for scale, n_segments in enumerate(ACE_SCALES):
        labels = superpixels(image, n_segments)[0].astype(np.int64)
        areas = np.bincount(labels.ravel())
        keep = areas > ACE_SMALLEST_AREA * labels.size
        for coarser in maps:
            kept = coarser >= 0
            pairs, shared = np.unique([labels[kept], coarser[kept]], axis=1, return_counts=True)
            union = areas[pairs[0]] + np.bincount(coarser[kept])[pairs[1]] - shared
            keep[pairs[0][shared > ACE_LARGEST_JACCARD * union]] = False
        maps.append(np.where(keep[labels], labels + scale * labels.size, -1))
    return renumbered(np.stack(maps))


def renumbered(maps: Array) -> Array:
    """Number the segments 0, 1, 2 and so on in their present order, and leave -1 alone."""
    used = np.bincount(maps.ravel() + 1) > 0
    used[0] = False
    return (np.cumsum(used) - 1).astype(np.int16)[maps + 1]
