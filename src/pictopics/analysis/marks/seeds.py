"""Spots that look the same in several pictures of a group, from which stamps are grown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pictopics.analysis.marks.spots import GRIDS, Spots
from pictopics.base.arrays import Array, unit_rows
from pictopics.base.jit import vector_kernel

# The spots of this many pictures are sought in all the others.
N_ASKED = 24
N_DIMENSIONS = 96
# A seed is judged by its matches in this many other pictures.
N_MATCHES = 5
SEEDS_PER_RANKING = 10
# One match must be at least this alike, and a seed's best matches this alike on average.
LEAST_LIKENESS, LEAST_MERIT = 0.2, 0.4
# Two spots are in the same place within this share of their pictures' sides.
SAME_PLACE = 0.07
# Two pictures show one scene if this share of their finest spots match this well.
SCENE_SHARE, SCENE_LIKENESS = 0.15, 0.6


@dataclass(frozen=True)
class Seed:
    """A spot of the picture `origin`, found at `factor`, and its best match in every picture.

    `places` and `likeness` have a row for each picture. The likeness is 0 in pictures of the same
    scene as the origin, where a match is no evidence of a stamp.
    """

    origin: int
    factor: int
    places: Array
    likeness: Array


def seeds_in(spots: Sequence[dict[int, Spots]], sizes: Array) -> Iterator[Seed]:
    """The best seeds at each factor, among matches in the same place and among all matches."""
    n_pictures, apart = len(spots), None
    for factor, cells in GRIDS.items():
        places, vectors = _stacked([each[factor] for each in spots], cells**2)
        shares = (places / sizes[:, None]).astype(np.float32)
        asked = range(min(N_ASKED, n_pictures))
        found = [_best_matches(vectors, shares, origin) for origin in asked]
        # Their shape is (origins, the two rankings, spots, pictures).
        matches, likeness = (np.array(each) for each in zip(*found, strict=True))
        if apart is None:
            apart = (likeness[:, 1] > SCENE_LIKENESS).mean(axis=1) < SCENE_SHARE
            apart[asked, asked] = False
        likeness *= apart[:, None, None]
        merits = np.sort(likeness)[..., -N_MATCHES:].mean(axis=-1)
        for ranking in range(2):
            merit = merits[:, ranking].copy()
            for _ in range(SEEDS_PER_RANKING):
                origin, spot = np.unravel_index(merit.argmax(), merit.shape)
                if merit[origin, spot] < LEAST_MERIT:
                    break
                chosen, alike = matches[origin, ranking, spot], likeness[origin, ranking, spot]
                yield Seed(int(origin), factor, places[np.arange(n_pictures), chosen], alike)
                # Its close matches would give the same seed again.
                same = np.flatnonzero(alike[: len(asked)] > 0.8 * merit[origin, spot])
                merit[same, chosen[same]] = merit[origin, spot] = 0


def _stacked(spots: Sequence[Spots], most: int) -> tuple[Array, Array]:
    """All places and vectors, padded with zeros to `most` a picture.

    The vectors are whitened, so that what all spots share, such as being a blob, counts for little.
    """
    together = np.vstack([each.vectors for each in spots])
    variances, axes = np.linalg.eigh(together.T @ together / max(len(together), 1))
    variances, axes = variances[-N_DIMENSIONS:].clip(min=0), axes[:, -N_DIMENSIONS:]
    whitening = axes / np.sqrt(variances + np.median(variances) + 1e-6)
    places = np.zeros((len(spots), most, 2))
    vectors = np.zeros((len(spots), most, N_DIMENSIONS), np.float32)
    for i, each in enumerate(spots):
        places[i, : len(each.places)] = each.places
        vectors[i, : len(each.places)] = unit_rows(each.vectors @ whitening)
    return places, vectors


def _best_matches(vectors: Array, shares: Array, origin: int) -> tuple[Array, Array]:
    """For each spot of `origin`, the best spot of each picture and its likeness.

    The first of the two answers is among the spots in the same place, and the second among all.
    """
    n_pictures, n_spots, _ = vectors.shape
    likeness = vectors[origin] @ vectors.reshape(-1, N_DIMENSIONS).T
    return _maxima(likeness.reshape(n_spots, n_pictures, n_spots), shares[origin], shares)


@vector_kernel
def _maxima(likeness: Array, own: Array, shares: Array) -> tuple[Array, Array]:
    n_spots, n_pictures, _ = likeness.shape
    matches = np.zeros((2, n_spots, n_pictures), np.int32)
    best = np.zeros((2, n_spots, n_pictures), np.float32)
    for spot in range(n_spots):
        for picture in range(n_pictures):
            row, places, near, anywhere = likeness[spot, picture], shares[picture], 0.0, 0.0
            for other in range(n_spots):
                value = row[other]
                if value > LEAST_LIKENESS and value > near:
                    if value > anywhere:
                        anywhere, matches[1, spot, picture] = value, other
                    dx, dy = places[other, 0] - own[spot, 0], places[other, 1] - own[spot, 1]
                    if max(abs(dx), abs(dy)) < SAME_PLACE:
                        near, matches[0, spot, picture] = value, other
            best[0, spot, picture], best[1, spot, picture] = near, anywhere
    return matches, best
