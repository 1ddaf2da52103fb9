"""Reading many pictures, to see which stamps and frames each has."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image

from pictopics.analysis.marks.drawing import Drawing
from pictopics.analysis.marks.frames import Frame, frame_of
from pictopics.analysis.marks.search import corners_of, search
from pictopics.base.arrays import Array
from pictopics.base.execution.runtime import Runtime
from pictopics.core.marks import Template
from pictopics.core.protocols import INSPECTED_SIDE, PictureOf

# A picture too small to hold a mark is passed over.
SMALLEST_SIDE = 56


class Readings(NamedTuple):
    """For each of `rows`: the score and the box of each stamp's best place, and any frame."""

    rows: Array
    scores: Array
    boxes: Array
    frames: list[Frame | None]


def best_places(templates: Sequence[Template], drawing: Drawing) -> Array:
    """A row for each stamp: its best score in the picture, and that box as shares of the sides."""
    found = np.zeros((len(templates), 5))
    for row, template in zip(found, templates, strict=True):
        row[0], pose = search(template.pattern, drawing.by_ink(template.ink).edges, template.where)
        row[1:] = (corners_of(template.pattern, pose) / drawing.size).ravel()
    return found.clip(0, 1)


@dataclass(frozen=True)
class Reader:
    picture_of: PictureOf
    runtime: Runtime

    def drawing(self, row: int) -> Drawing | None:
        return _drawing_of(self.picture_of(row, INSPECTED_SIDE))

    def drawings(self, rows: Array) -> dict[int, Drawing]:
        """Those that can be read, in the order of `rows`."""
        read = {row: self.drawing(row) for row in sorted(rows.tolist())}
        return {row: drawing for row in rows.tolist() if (drawing := read[row])}


class Survey:
    """One look at each of `rows`, for its frame and for the stamps of `templates`.

    It is also a `PictureOf`, and takes that look at each picture that it hands on. Another search
    that reads through it thus saves decoding the pictures twice.
    """

    def __init__(self, reader: Reader, rows: Array, templates: Sequence[Template]) -> None:
        self._reader, self._templates = reader, templates
        self._rows, self._unread = rows.tolist(), set(rows.tolist())
        self._seen: dict[int, tuple[Array, Frame | None]] = {}

    def __call__(self, row: int, longest_side: int) -> Image.Image | None:
        picture = self._reader.picture_of(row, longest_side)
        if longest_side == INSPECTED_SIDE and row in self._unread:
            self._unread.discard(row)
            if drawing := _drawing_of(picture):
                self._seen[row] = best_places(self._templates, drawing), frame_of(drawing.picture)
        return picture

    def finish(self) -> Readings:
        """Read the pictures that nobody has asked for."""
        runtime, unread = self._reader.runtime, sorted(self._unread)
        if unread:
            results = runtime.executor.map(lambda row: self(row, INSPECTED_SIDE), unread)
            deque(runtime.progress.track("Finding marks", results, len(unread)), maxlen=0)
        rows = [row for row in self._rows if row in self._seen]
        found = np.array([self._seen[row][0] for row in rows])
        found = found.reshape(len(rows), len(self._templates), 5)
        frames = [self._seen[row][1] for row in rows]
        return Readings(np.array(rows, np.int64), found[..., 0], found[..., 1:], frames)


def _drawing_of(picture: Image.Image | None) -> Drawing | None:
    return Drawing(picture) if picture and min(picture.size) >= SMALLEST_SIDE else None
