"""Reading many pictures, to see which stamps and frames each has."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pictopics.analysis.marks.drawing import WORKING_SIDE, Drawing
from pictopics.analysis.marks.frames import Frame, frame_of
from pictopics.analysis.marks.search import corners_of, search
from pictopics.base.arrays import Array
from pictopics.base.execution.runtime import Runtime
from pictopics.core.marks import Template
from pictopics.core.protocols import PictureOf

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
        picture = self.picture_of(row, WORKING_SIDE)
        return Drawing(picture) if picture and min(picture.size) >= SMALLEST_SIDE else None

    def drawings(self, rows: Array) -> dict[int, Drawing]:
        """Those that can be read, in the order of `rows`."""
        read = {row: self.drawing(row) for row in sorted(rows.tolist())}
        return {row: drawing for row in rows.tolist() if (drawing := read[row])}

    def read(self, rows: Array, templates: Sequence[Template]) -> Readings:
        def read_one(row: int) -> tuple[int, Array, Frame | None] | None:
            drawing = self.drawing(row)
            if drawing is None:
                return None
            return (row, best_places(templates, drawing), frame_of(drawing.picture))

        results = self.runtime.executor.map(read_one, rows.tolist())
        read = list(filter(None, self.runtime.progress.track("Finding marks", results, len(rows))))
        found = np.array([each[1] for each in read]).reshape(len(read), len(templates), 5)
        rows = np.array([each[0] for each in read], np.int64)
        return Readings(rows, found[..., 0], found[..., 1:], [each[2] for each in read])
