"""A picture as the search for stamps sees it: as a line drawing."""

import numpy as np
from PIL import Image

from pictopics.analysis.marks.edges import UNIT, blurred, edges_of, opponent_planes
from pictopics.base.arrays import Array
from pictopics.base.jit import vector_kernel

# This much of a blurred copy is subtracted, since stamps are sharp and much of a scene is not.
UNSHARP = 0.7
# A row or column is a line if the mean of its slopes in brightness is above this.
LINE = 0.55
COARSE = 2
# A share of the shorter side.
RIM = 0.08


class Drawing:
    """With an `ink`, it shows only how far each pixel is from that colour.

    An orange date is lighter than a dark ground and darker than a light one, so its plain edges
    face both ways. Seen by its ink, they all face one way.
    """

    def __init__(self, picture: Image.Image, ink: Array | None = None) -> None:
        self.picture, self.ink = picture, ink
        self.size = np.array(picture.size)
        # Not `cached_property`: before Python 3.12, all threads would take turns at its one lock.
        self._edges: Array | None = None
        self._coarse_edges: Array | None = None

    def planes(self, factor: int) -> Array:
        pixels = np.asarray(self.picture.reduce(factor))
        if self.ink is None:
            return opponent_planes(pixels)
        planes, gaps = np.zeros((3, *pixels.shape[:2]), np.float32), pixels - self.ink
        planes[0] = np.sqrt(np.einsum("yxc,yxc->yx", gaps, gaps) / 3)
        return planes

    def by_ink(self, ink: Array | None) -> "Drawing":
        return self if ink is None else Drawing(self.picture, ink)

    @property
    def edges(self) -> Array:
        """The sharp edges, less any line that runs right across, such as a border's."""
        return self.blurred_with_edges(1)[1] if self._edges is None else self._edges

    def blurred_with_edges(self, factor: int) -> tuple[Array, Array]:
        """The planes, shrunk by `factor` and blurred, and the edges at that size."""
        planes = self.planes(factor)
        soft = blurred(blurred(planes))
        if factor > 1:
            return soft, edges_of(planes)
        self._edges = _sharp_edges(planes, soft)
        return soft, self._edges

    @property
    def coarse_edges(self) -> Array:
        """The edges of the scene, shrunk by `COARSE`.

        The rim is left out, since a stamp does keep its distance from a border that lies there.
        """
        if self._coarse_edges is None:
            edges = self._coarse_edges = edges_of(self.planes(COARSE))
            rim = round(RIM * min(edges.shape[1:]))
            edges[:, :rim] = edges[:, -rim:] = edges[:, :, :rim] = edges[:, :, -rim:] = 0
        return self._coarse_edges


@vector_kernel
def _sharp_edges(planes: Array, soft: Array) -> Array:
    """`soft` is a blurred copy of `planes`, which are overwritten."""
    _, height, width = planes.shape
    values, blurs = planes.ravel(), soft.ravel()
    for i in range(len(values)):
        values[i] -= np.float32(UNSHARP) * blurs[i]
    edges, by_column = edges_of(planes), np.zeros(width, np.int32)
    for y in range(height):
        across, down, by_row = edges[0, y], edges[1, y], 0
        for x in range(width):
            by_column[x] += across[x]
            by_row += down[x]
        if abs(by_row) > LINE * UNIT * width:
            edges[:, y] = 0
    for x in range(width):
        if abs(by_column[x]) > LINE * UNIT * height:
            edges[:, :, x] = 0
    return edges
