"""The distinct spots of a picture, each with a vector that describes the edges round it."""

from dataclasses import dataclass

import numpy as np

from pictopics.analysis.marks.drawing import Drawing
from pictopics.analysis.marks.edges import SLOPES, sampled, variety_of
from pictopics.base.arrays import Array, unit_rows
from pictopics.base.jit import vector_kernel

# Spots are sought in the picture shrunk by each of these factors. Each has at most one spot in
# each cell of a grid with this many cells a side, so faint marks on plain ground get theirs too.
GRIDS = {1: 9, 2: 7, 4: 5}
# A spot is described by the edges at these points about it, in pixels of the shrunk picture.
PATCH = 1.5 * np.mgrid[-3:4, -3:4].reshape(2, -1).T.astype(np.float32)
FAINTEST = 1.0
# A spot on a line, such as the ragged edge of a scan, would match in every picture.
LEAST_VARIETY = 0.2


@dataclass(frozen=True)
class Spots:
    """`places` has each spot's x and y in the full picture, and `vectors` has unit rows."""

    places: Array
    vectors: Array


def spots_of(drawing: Drawing) -> dict[int, Spots]:
    """The spots at each factor of `GRIDS`."""
    found = {}
    for factor, cells in GRIDS.items():
        soft, edges = drawing.blurred_with_edges(factor)
        heights, places = np.full(cells**2, FAINTEST), np.ones((cells**2, 3))
        _find_peaks(_blobness(soft), cells, heights, places)
        places = places[heights > FAINTEST]
        vectors = np.empty((len(places), len(PATCH) * SLOPES), np.float32)
        _describe(edges, places, PATCH, vectors)
        kept = variety_of(vectors.reshape(len(places), len(PATCH) * 3, 2)) >= LEAST_VARIETY
        found[factor] = Spots((places[kept, :2] + 0.5) * factor - 0.5, unit_rows(vectors[kept]))
    return found


@vector_kernel
def _blobness(planes: Array) -> Array:
    """The size of the Hessian's determinant, summed over the planes. Straight edges have none."""
    _, height, width = planes.shape
    out = np.zeros((height, width), np.float32)
    for plane in range(3):
        for y in range(3, height - 3):
            above, here, below = planes[plane, y - 1], planes[plane, y], planes[plane, y + 1]
            row = out[y]
            for x in range(width - 6):
                twice = here[x + 3] + here[x + 3]
                across = here[x + 2] + here[x + 4] - twice
                down = above[x + 3] + below[x + 3] - twice
                twist = above[x + 2] + below[x + 4] - above[x + 4] - below[x + 2]
                row[x + 3] += abs(across * down - twist * twist * np.float32(1 / 16))
    return out


@vector_kernel
def _find_peaks(strength: Array, cells: int, best: Array, places: Array) -> None:
    """Note each cell's highest local maximum in `best`, and its x and y in `places`."""
    height, width = strength.shape
    for y in range(1, height - 1):
        above, here, below = strength[y - 1], strength[y], strength[y + 1]
        for across in range(cells):
            cell = y * cells // height * cells + across
            for x in range(max(across * width // cells, 1), (across + 1) * (width - 1) // cells):
                value = here[x]
                if value > best[cell] and value > max(here[x - 1], here[x + 1], above[x], below[x]):
                    best[cell] = value
                    left, right, up, down = here[x - 1], here[x + 1], above[x], below[x]
                    places[cell, 0] = x + (right - left) / (2 * (2 * value - left - right))
                    places[cell, 1] = y + (down - up) / (2 * (2 * value - up - down))


@vector_kernel
def _describe(edges: Array, poses: Array, patch: Array, vectors: Array) -> None:
    for i in range(len(poses)):
        found = sampled(edges, patch, poses[i]).ravel()
        for j in range(len(found)):
            vectors[i, j] = found[j]
