"""Something laid over many pictures that is no part of their scenes, such as a watermark."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pictopics.base.arrays import Array

MarkKind = Literal["stamp", "border", "corners"]

# A stamp has one place if the middle half of its copies lie within this share of each side.
ONE_PLACE = 0.15


@dataclass(frozen=True)
class Mark:
    """A stamp (a watermark, logo or date), a border, or the blank corners that rotation leaves.

    `rows` are the images that carry it, in rising order. For each, `boxes` has the left, top, right
    and bottom as shares of the image's sides, and `scores` has how clearly it shows, from 0 to 1.
    `picture` is a small RGB image of the mark, the median of its copies.
    """

    kind: MarkKind
    rows: Array
    boxes: Array
    scores: Array
    picture: Array

    @property
    def place(self) -> str:
        """Where it sits, in words such as "bottom right"."""
        if self.kind != "stamp":
            return "edges" if self.kind == "border" else "corners"
        centres = (self.boxes[:, :2] + self.boxes[:, 2:]) / 2
        low, middle, high = np.quantile(centres, [0.25, 0.5, 0.75], axis=0)
        if (high - low).max() > ONE_PLACE:
            return "anywhere"
        across, down = np.digitize(middle, [1 / 3, 2 / 3])
        words = ("top", "", "bottom")[down], ("left", "", "right")[across]
        return " ".join(filter(None, words)) or "centre"
