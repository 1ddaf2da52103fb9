"""A place for each image on a map, near those that are like it.

The places are cells of a grid, so that no two thumbnails overlap. t-SNE arranges a sample of the
fitted images. Every other image then takes the free cell that is nearest to its neighbours among
those, in the order of the rows. So an image that is added later moves none of the others.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Self

import numpy as np
import scipy
from threadpoolctl import threadpool_limits

from pictopics.base.arrays import Array, unit_rows
from pictopics.base.packing import Packer, Unpacker
from pictopics.topics.splitting import as_fitted
from pictopics.topics.state import ModelState, Part

FEWEST_LANDMARKS, MOST_LANDMARKS, IMAGES_PER_LANDMARK = 1500, 5000, 20
# With fewer images than this, the first two principal components are the map.
FEWEST_FOR_TSNE = 80
DIMENSIONS, PERPLEXITY, ITERATIONS = 48, 20, 350
NEIGHBOURS = 8
# Images take this share of the cells around a usual one. The rest is room for added images.
FILLED = 0.55
ROWS_AT_ONCE = 2048
FARTHEST_CELL = 10**6


@dataclass(frozen=True)
class ImageMap(Part):
    """`cells` has (x, y) for the first rows. Images that were added since may lack theirs."""

    SAVED_AS = ("map",)

    cells: Array

    def pack(self, out: Packer) -> None:
        out.array("map", self.cells)

    @classmethod
    def unpack(cls, source: Unpacker, state: ModelState) -> Self | None:
        if not source.has("map"):
            return None
        cells = source.array("map", np.int32, None, 2)
        fits = state.n_fitted <= len(cells) <= len(state.ids)
        source.require("map", fits and np.abs(cells).max() < FARTHEST_CELL, "is out of range")
        return cls(cells)


def with_map(state: ModelState) -> ModelState:
    cells, known = map_cells(state), state.part(ImageMap)
    return state if known and known.cells is cells else state.with_part(ImageMap(cells))


def map_cells(state: ModelState) -> Array:
    """Each image's cell, (images, 2). It is slow unless the model has them all already."""
    known = state.part(ImageMap)
    if known and len(known.cells) == len(state.ids):
        return known.cells
    with threadpool_limits(1):
        return state.cached(lambda: _laid_out(as_fitted(state), known.cells if known else None))


def _laid_out(state: ModelState, known: Array | None) -> Array:
    n_fitted, rng = state.n_fitted, state.recipe.rng(47)
    n = np.clip(n_fitted // IMAGES_PER_LANDMARK, FEWEST_LANDMARKS, MOST_LANDMARKS)
    landmarks = np.sort(rng.permutation(n_fitted)[:n])
    describe = _describer(state, landmarks)
    points = describe(landmarks)
    if known is None:
        places = _arranged(points, int(rng.integers(2**31))) * np.sqrt(n_fitted / len(points))
        wanted = np.empty((n_fitted, 2))
        wanted[landmarks] = places
        others = np.setdiff1d(np.arange(n_fitted), landmarks)
        wanted[others] = _among_neighbours(others, describe, points, places)
        known = settled(wanted)
    added = np.arange(len(known), len(state.ids))
    return settled(_among_neighbours(added, describe, points, known[landmarks]), known)


def _describer(state: ModelState, landmarks: Array) -> Callable[[Array], Array]:
    """Images are alike if they look it and share topics, so each topic has a region."""

    def parts(rows: Array) -> list[Array]:
        shares = np.sqrt(state.image_topics[rows])
        if state.vision is None:
            return [shares]
        return [shares, unit_rows(state.vision.class_token[rows].astype(np.float64))]

    scales = [
        (each.mean(axis=0), np.sqrt(each.var(axis=0).sum()) + 1e-9) for each in parts(landmarks)
    ]

    def joined(rows: Array) -> Array:
        pairs = zip(parts(rows), scales, strict=True)
        return np.hstack([(each - mean) / spread for each, (mean, spread) in pairs])

    sample = joined(landmarks)
    axes = np.linalg.eigh(sample.T @ sample)[1][:, : -DIMENSIONS - 1 : -1]
    return lambda rows: (joined(rows) @ axes).astype(np.float32)


def _arranged(points: Array, seed: int) -> Array:
    """Places in the plane, in cells, with the longer side across."""
    places = np.pad(points, [(0, 0), (0, 1)])[:, :2].astype(float)
    if len(points) >= FEWEST_FOR_TSNE and points.std(axis=0).max() > 1e-6:
        from sklearn.manifold import TSNE  # Slow to import.

        start = 1e-4 * places / places[:, 0].std()
        tsne = TSNE(perplexity=PERPLEXITY, max_iter=ITERATIONS, init=start, angle=0.8)
        places = tsne.set_params(random_state=seed).fit_transform(points).astype(float)
        places -= places.mean(axis=0)
        places = places @ np.linalg.eigh(places.T @ places)[1][:, ::-1]
    # Copies of one picture lie in one spot, and say nothing of how dense the map is.
    distinct = np.unique(places.round(3), axis=0)
    if len(distinct) < 2:
        return np.zeros_like(places)
    k = min(2 * NEIGHBOURS, len(distinct) - 1)
    reach = np.median(scipy.spatial.KDTree(distinct).query(distinct, [k + 1])[0])
    side = reach * np.sqrt(np.pi * FILLED / k * len(distinct) / len(places))
    # A few strays must not shrink all the rest to a speck.
    return places / max(side, np.ptp(places, axis=0).max() / (4 * np.sqrt(len(places))))


def _among_neighbours(
    rows: Array, describe: Callable[[Array], Array], points: Array, places: Array
) -> Array:
    """Where each image lies between its nearest landmarks, of those that lie together.

    The mean of them all could fall in the gap between two clusters.
    """
    found, k = [np.empty((0, 2))], min(NEIGHBOURS, len(points))
    for start in range(0, len(rows), ROWS_AT_ONCE):
        some = describe(rows[start : start + ROWS_AT_ONCE])
        squares = (points**2).sum(axis=1) - 2 * some @ points.T
        near = np.argpartition(squares, k - 1)[:, :k]
        squares = np.take_along_axis(squares, near, 1) + (some**2).sum(axis=1, keepdims=True)
        weights, spots = 1 / squares.clip(min=1e-6).astype(float) ** 2, places[near]
        apart = np.linalg.norm(spots[:, :, None] - spots[:, None], axis=-1)
        apart = apart[np.arange(len(some)), (apart * weights[:, None]).sum(axis=2).argmin(axis=1)]
        weights *= apart <= np.median(apart, axis=1, keepdims=True)
        found.append((weights[..., None] * spots).sum(axis=1) / weights.sum(axis=1, keepdims=True))
    return np.vstack(found)


def settled(wanted: Array, known: Array | None = None) -> Array:
    """The cells `known`, and then for each `wanted` place in turn the nearest cell that is free."""
    cells = [] if known is None else list(map(tuple, known.tolist()))
    taken, steps, rings = set(cells), list[tuple[int, int]](), _rings()
    tried: dict[tuple[int, int], int] = {}
    for x, y in np.rint(wanted).astype(int).tolist():
        for n in count(tried.get((x, y), 0)):
            while n >= len(steps):
                steps += next(rings)
            if (cell := (x + steps[n][0], y + steps[n][1])) not in taken:
                break
        tried[x, y] = n + 1
        taken.add(cell)
        cells.append(cell)
    return np.array(cells, np.int32).reshape(-1, 2)


def _rings() -> Iterator[list[tuple[int, int]]]:
    """All steps on the grid, shortest first, in ever wider rings."""
    for outer in (2**power for power in count(3)):
        steps = np.mgrid[-outer:outer, -outer:outer].reshape(2, -1).T
        lengths = np.hypot(*steps.T)
        order = np.argsort(lengths, kind="stable")
        is_in = (lengths[order] < outer) & (lengths[order] >= (outer // 2 if outer > 8 else 0))
        yield list(map(tuple, steps[order[is_in]].tolist()))
