"""A picture as the search for stamps sees it: as a line drawing."""

from functools import cached_property

import numpy as np
from PIL import Image

from pictopics.analysis.marks.edges import UNIT, blurred, edges_of, opponent_planes
from pictopics.base.arrays import Array

# Pictures are shrunk to this longest side.
WORKING_SIDE = 320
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

    def planes(self, factor: int) -> Array:
        pixels = np.asarray(self.picture.reduce(factor))
        if self.ink is None:
            return opponent_planes(pixels)
        planes, gaps = np.zeros((3, *pixels.shape[:2]), np.float32), pixels - self.ink
        planes[0] = np.sqrt(np.einsum("yxc,yxc->yx", gaps, gaps) / 3)
        return planes

    def by_ink(self, ink: Array | None) -> "Drawing":
        return self if ink is None else Drawing(self.picture, ink)

    @cached_property
    def edges(self) -> Array:
        """The sharp edges, less any line that runs right across, such as a border's."""
        planes = self.planes(1)
        edges = edges_of(planes - np.float32(UNSHARP) * blurred(blurred(planes)))
        rows = np.abs(edges[1].sum(axis=1, dtype=np.int32)) > LINE * UNIT * self.size[0]
        columns = np.abs(edges[0].sum(axis=0, dtype=np.int32)) > LINE * UNIT * self.size[1]
        edges[:, rows] = edges[:, :, columns] = 0
        return edges

    @cached_property
    def coarse_edges(self) -> Array:
        """The edges of the scene, shrunk by `COARSE`.

        The rim is left out, since a stamp does keep its distance from a border that lies there.
        """
        edges = edges_of(self.planes(COARSE))
        rim = round(RIM * min(edges.shape[1:]))
        edges[:, :rim] = edges[:, -rim:] = edges[:, :, :rim] = edges[:, :, -rim:] = 0
        return edges
