"""Where each segment lies: its centre, and its share under each of the encoder's patches."""

import numpy as np

from pictopics.base.arrays import Array
from pictopics.base.jit import kernel


@kernel
def overlaps(segments: Array, rows: int, columns: int) -> Array:
    """The share of each segment's area that lies in each patch, (segments, rows * columns)."""
    _, height, width = segments.shape
    areas = np.zeros((segments.max() + 1, rows * columns))
    for labels in segments:
        for y in range(height):
            for row in range(y * rows // height, ((y + 1) * rows - 1) // height + 1):
                tall = min((y + 1) * rows, (row + 1) * height) - max(y * rows, row * height)
                # Walk along the line in steps that end at the edge of a pixel or of a patch.
                x = column = place = 0
                while x < width:
                    end = min((x + 1) * columns, (column + 1) * width)
                    if labels[y, x] >= 0:
                        areas[labels[y, x], row * columns + column] += tall * (end - place)
                    x += end == (x + 1) * columns
                    column += end == (column + 1) * width
                    place = end
    for segment in areas:
        segment /= segment.sum()
    return areas.astype(np.float32)


@kernel
def centres(segments: Array) -> Array:
    """Each segment's mean (x, y), from 0 to 1 across the maps."""
    _, height, width = segments.shape
    sums, areas = np.zeros((segments.max() + 1, 2)), np.zeros((segments.max() + 1, 1))
    xs = (np.arange(width) + 0.5) / width
    for labels in segments:
        for y in range(height):
            for x in range(width):
                segment = labels[y, x]
                if segment >= 0:
                    sums[segment, 0] += xs[x]
                    sums[segment, 1] += (y + 0.5) / height
                    areas[segment, 0] += 1
    return sums / areas
