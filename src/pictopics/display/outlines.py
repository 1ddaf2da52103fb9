"""Enlarging a small segment map so that its outlines are smooth and follow the picture's edges."""

import numpy as np
from PIL import Image
from scipy.ndimage import maximum_filter, minimum_filter

from pictopics.base.arrays import Array
from pictopics.base.jit import kernel

# Distances are in cells of the small map, and colour differences in 8-bit steps over all channels.
REACH = 2
DISTANCE_SPREAD = 1.1
COLOUR_SPREAD = 70.0


def enlarge(labels: Array, image: Image.Image) -> Array:
    """Enlarge a map of labels, (h, w), to the size of `image`."""
    small = image.resize(labels.shape[::-1], Image.Resampling.BOX)
    likeness = np.exp(-((np.arange(3 * 255 + 1) / COLOUR_SPREAD) ** 2) / 2) + 0.02
    labels = labels.astype(np.int16)
    interior = maximum_filter(labels, 2 * REACH + 1) == minimum_filter(labels, 2 * REACH + 1)
    return _vote(labels, interior, np.array(small, np.int16), np.array(image, np.int16), likeness)


@kernel
def _vote(labels: Array, interior: Array, small: Array, large: Array, likeness: Array) -> Array:
    """Label each pixel by a vote of nearby cells, weighted by distance and similarity of colour.

    An `interior` cell has only its own label within reach, so its pixels need no vote.
    """
    rows, columns = labels.shape
    height, width = large.shape[:2]
    result = np.empty((height, width), np.int16)
    votes = np.zeros(labels.max() + 2)
    across, down = _nearness(width, columns), _nearness(height, rows)
    for y in range(height):
        row = int((y + 0.5) * rows / height)
        top, bottom = max(row - REACH, 0), min(row + REACH + 1, rows)
        for x in range(width):
            column = int((x + 0.5) * columns / width)
            left, right = max(column - REACH, 0), min(column + REACH + 1, columns)
            best = result[y, x] = labels[row, column]
            if interior[row, column]:
                continue
            for r in range(top, bottom):
                for c in range(left, right):
                    gap = 0
                    for channel in range(3):
                        gap += abs(small[r, c, channel] - large[y, x, channel])
                    near = down[y, r - row + REACH] * across[x, c - column + REACH]
                    votes[labels[r, c] + 1] += near * likeness[gap]
                    if votes[labels[r, c] + 1] > votes[best + 1]:
                        best = labels[r, c]
            result[y, x] = best
            for r in range(top, bottom):
                for c in range(left, right):
                    votes[labels[r, c] + 1] = 0.0
    return result


@kernel
def _nearness(pixels: int, cells: int) -> Array:
    """Along one axis, the weight that each pixel gives to each cell within `REACH` of its own."""
    weights = np.empty((pixels, 2 * REACH + 1))
    for pixel in range(pixels):
        place = (pixel + 0.5) * cells / pixels
        for step in range(2 * REACH + 1):
            distance = int(place) + step - REACH + 0.5 - place
            weights[pixel, step] = np.exp(-((distance / DISTANCE_SPREAD) ** 2) / 2)
    return weights
