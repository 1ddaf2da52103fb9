"""Something laid over many pictures that is no part of their scenes, such as a watermark."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pictopics.base.arrays import Array

MarkKind = Literal["stamp", "border", "corners"]

# A stamp has one place if the middle half of its copies lie within this share of each side.
ONE_PLACE = 0.15


@dataclass(frozen=True)
class Pattern:
    """A stamp's edges: `points` (x, y) about the middle of a box of `size`, in pixels.

    `vectors` has the slopes of brightness and colour at each. Their lengths add up to 1.
    """

    points: Array
    vectors: Array
    size: Array


@dataclass(frozen=True)
class Whereabouts:
    """Where to look for a pattern, and at what sizes.

    `places` has the least x and y of its middle and then the greatest, as shares of a picture's
    sides. `scales` are the least and greatest in a picture whose shorter side is `side`. In another
    picture a stamp may keep its size or be scaled with it, so both are tried.
    """

    places: Array
    scales: Array
    side: float


@dataclass(frozen=True)
class Template:
    """What finds a stamp. A true copy scores about `typical`, and other pictures about `chance`.

    A picture that scores `threshold` or more is taken to carry it. So is one that scores
    `faint_threshold` in exactly the `usual_box`, if there is one. If there is an `ink`, in RGB, the
    pattern is of the edges in a picture's distance from that colour.
    """

    pattern: Pattern
    where: Whereabouts
    typical: float
    chance: float
    threshold: float = 1.0
    faint_threshold: float = 1.0
    usual_box: Array | None = None
    ink: Array | None = None


@dataclass(frozen=True)
class Mark:
    """A stamp (a watermark, logo or date), a border, or the blank corners that rotation leaves.

    `rows` are the images that carry it, in rising order. For each, `boxes` has the left, top, right
    and bottom as shares of the image's sides, and `scores` has how clearly it shows, from 0 to 1.
    `picture` is a small RGB image of the mark, the median of its copies.

    The box of a border is the picture within it. Borders and corners have a `look`, such as "black
    borders", and a stamp has a `template`, which finds it in more pictures.
    """

    kind: MarkKind
    rows: Array
    boxes: Array
    scores: Array
    picture: Array
    look: str = ""
    template: Template | None = None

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
