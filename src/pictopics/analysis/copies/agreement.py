"""Whether two sketches have the same fine detail, once one is laid on the other."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from pictopics.analysis.copies.placing import Placement
from pictopics.analysis.copies.sketches import Sketch, blurred, resample
from pictopics.base.arrays import Array
from pictopics.base.jit import vector_kernel

# The common part is compared on a grid with a step of this many pixels of the coarser picture.
GRID_STEP = 1.5
# Detail is what a blur of this many steps takes away.
DETAIL_BLUR = 1.5
N_REFINEMENTS = 4
N_CELLS = 7
FEWEST_SAMPLES = 150
MIDDLE = np.pad(np.ones((3, 3), bool), 2).ravel()
# Variances of a cell's detail, in grey levels. A faint cell has half weight. Two flat cells agree.
FAINT, FLAT = 1.0, 0.05
LEAST_AGREEMENT = 0.88
# Compression spoils the finest detail of a picture that was shrunk to less than a sketch. If such a
# pair nearly agrees, it is compared again on a wider grid, where it must agree better.
NEARLY, WIDER_GRID, LEAST_ON_WIDER_GRID = 0.7, 1.5, 0.92
# The least mean weight of the cells, so that a watermark alone does not pair two blank pictures.
LEAST_DETAIL = 0.2
# The common part is at least this much of the narrower view, and of the wider one.
LEAST_OF_NARROWER, LEAST_OF_WIDER = 0.5, 0.12


class Match(NamedTuple):
    """`overlap` is the part of the wider view that the other shows."""

    agreement: float
    overlap: float
    mirrored: bool


def match(first: Sketch, second: Sketch, placement: Placement) -> Match | None:
    """None unless the two show the same picture when they are placed so, or nearly so."""
    left, top, across, down = placement
    (height, width), (other_height, other_width) = first.grey.shape, second.grey.shape
    x0, x1 = _common_range(width, other_width, left, across)
    y0, y1 = _common_range(height, other_height, top, down)
    area, zoom = (x1 - x0) * (y1 - y0), math.sqrt(abs(across) * down)
    of_wider, of_narrower = sorted([area / first.grey.size, area * zoom**2 / second.grey.size])
    if of_narrower < LEAST_OF_NARROWER or of_wider < LEAST_OF_WIDER:
        return None
    step = max(GRID_STEP, first.zoom, max(GRID_STEP, second.zoom) / zoom)
    compare = partial(_agreement_on_grid, first, second, placement, (x0, y0, x1, y1))
    agreement, least = compare(step), LEAST_AGREEMENT
    if NEARLY <= agreement < least and first.zoom != second.zoom:
        agreement, least = compare(WIDER_GRID * step), LEAST_ON_WIDER_GRID
    return Match(agreement, min(of_wider, 1), across < 0) if agreement >= least else None


def _agreement_on_grid(
    first: Sketch, second: Sketch, placement: Placement, box: tuple[float, ...], step: float
) -> float:
    """`box` is the common part and `step` the grid's, both in the pixels of the first sketch."""
    (left, top, across, down), (x0, y0, x1, y1) = placement, box
    shape = int((y1 - y0) / step) - 1, int((x1 - x0) / step) - 1
    if min(shape) < N_CELLS or math.prod(shape) < FEWEST_SAMPLES:
        return 0.0
    own, x0, y0 = np.empty(shape, np.float32), x0 + step, y0 + step
    resample(blurred(first.grey.astype(np.float32), 0.55 * step), x0, y0, step, step, own)
    own -= blurred(own, DETAIL_BLUR)
    source = blurred(second.grey.astype(np.float32), 0.55 * step * math.sqrt(abs(across) * down))
    grid = Placement(left + across * x0, top + down * y0, across * step, down * step)
    return _agreement(own, _aligned_detail(source, grid, own))


def _aligned_detail(source: Array, grid: Placement, own: Array) -> Array:
    """The detail of `source` on the grid, which is first moved to fit the detail `own`."""
    (left, top, across, down), other = grid, np.empty_like(own)
    for _ in range(N_REFINEMENTS):
        resample(source, left, top, across, down, other)
        other -= blurred(other, DETAIL_BLUR)
        normal, target = _equations(own, other)
        dx, dy, wider, taller = np.linalg.solve(normal + 1e-3 * np.eye(4), target).clip(-2, 2)
        if max(abs(dx), abs(dy), abs(wider), abs(taller)) < 0.05:
            break
        left, top = left + across * (dx - wider), top + down * (dy - taller)
        across += across * 2 * wider / own.shape[1]
        down += down * 2 * taller / own.shape[0]
    return other


def _agreement(own: Array, other: Array) -> float:
    """The correlation that 60% of the cells reach, and half of those in the middle.

    So a stamp on one copy does no harm, and a stamp or frame on two pictures is not enough.
    """
    rows, columns = (np.arange(N_CELLS) * side // N_CELLS for side in own.shape)
    products = np.stack([own * own, other * other, own * other])
    sums = np.add.reduceat(np.add.reduceat(products, rows, axis=1), columns, axis=2)
    own_energy, other_energy, shared = sums.reshape(3, -1) * N_CELLS**2 / own.size
    correlations = (shared + FLAT) / np.sqrt((own_energy + FLAT) * (other_energy + FLAT))
    energy = np.maximum(own_energy, other_energy) + FLAT
    weights = energy / (energy + FAINT)
    if weights.mean() < LEAST_DETAIL:
        return 0.0
    everywhere = _quantile(correlations, weights, 0.4)
    return min(everywhere, _quantile(correlations[MIDDLE], weights[MIDDLE], 0.5), 1.0)


def _quantile(values: Array, weights: Array, part: float) -> float:
    order = np.argsort(values)
    return float(values[order[np.searchsorted(weights[order].cumsum(), part * weights.sum())]])


def _common_range(size: int, other_size: int, start: float, step: float) -> tuple[float, float]:
    low, high = sorted([(-0.5 - start) / step, (other_size - 0.5 - start) / step])
    low = max(low, -0.5)
    return low, max(min(high, size - 0.5), low)


@vector_kernel
def _equations(own: Array, other: Array) -> tuple[Array, Array]:
    """Lucas and Kanade's normal equations for the shift and stretch that bring `other` to `own`."""
    height, width = own.shape
    own_energy = other_energy = 1e-6
    for y in range(height):
        for x in range(width):
            own_energy += own[y, x] ** 2
            other_energy += other[y, x] ** 2
    gain = math.sqrt(own_energy / other_energy)
    normal, target = np.zeros((4, 4)), np.zeros(4)
    for y in range(1, height - 1):
        xx = xxu = xxuu = xy = xyu = yy = xe = xeu = ye = 0.0
        for x in range(1, width - 1):
            gx = (own[y, x + 1] - own[y, x - 1] + gain * (other[y, x + 1] - other[y, x - 1])) / 4
            gy = (own[y + 1, x] - own[y - 1, x] + gain * (other[y + 1, x] - other[y - 1, x])) / 4
            u, error = 2 * x / width - 1, own[y, x] - gain * other[y, x]
            xx, xxu, xxuu = xx + gx * gx, xxu + gx * gx * u, xxuu + gx * gx * u * u
            xy, xyu, yy = xy + gx * gy, xyu + gx * gy * u, yy + gy * gy
            xe, xeu, ye = xe + gx * error, xeu + gx * error * u, ye + gy * error
        v = 2 * y / height - 1
        rows = (
            (xx, xy, xxu, xy * v),
            (xy, yy, xyu, yy * v),
            (xxu, xyu, xxuu, xyu * v),
            (xy * v, yy * v, xyu * v, yy * v * v),
        )
        for i, term in enumerate((xe, ye, xeu, ye * v)):
            target[i] += term
            for j in range(4):
                normal[i, j] += rows[i][j]
    return normal, target
