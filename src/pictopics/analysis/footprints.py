"""Where in their images the topics lie, judged from the model's thumbnails."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from pictopics.arrays import Array
from pictopics.view import TopicView

SIDE = 48
# The rim is the outer eighth on each side, which is 44% of an image.
RIM = SIDE // 8
# Pixels this even, and this near black or white, are fill and not photograph.
FILL_RANGE, FILL_MARGIN = 8, 12
BORDER_FILL, BACKGROUND_RIM = 0.4, 0.5


@dataclass(frozen=True)
class Footprints:
    """By topic: `heat` (SIDE, SIDE) counts its pixels, and `fill` is the share that is fill."""

    heat: Array
    fill: Array

    @property
    def rim(self) -> Array:
        inside = self.heat[:, RIM:-RIM, RIM:-RIM].sum(axis=(1, 2))
        total = self.heat.sum(axis=(1, 2))
        return (total - inside) / np.maximum(total, 1)

    @property
    def places(self) -> list[str]:
        """For each topic: border (blank fill toward the rim), background, subject or unknown."""
        outer = self.rim >= BACKGROUND_RIM
        cases = [self.heat.sum(axis=(1, 2)) == 0, outer & (self.fill >= BORDER_FILL), outer]
        return np.select(cases, ["unknown", "border", "background"], "subject").tolist()


def footprints(view: TopicView) -> Footprints:
    heat, fill = np.zeros((len(view) + 1, SIDE, SIDE)), np.zeros(len(view) + 1)
    ys, xs = np.mgrid[:SIDE, :SIDE]
    for thumbnail in view.state.gallery.values():
        grey = np.asarray(
            thumbnail.image.convert("L").resize((SIDE, SIDE), Image.Resampling.NEAREST)
        )
        even = ndimage.morphological_gradient(grey, size=2) <= FILL_RANGE
        blank = even & ((grey <= FILL_MARGIN) | (grey >= 255 - FILL_MARGIN))
        _, height, width = thumbnail.shape
        cells = thumbnail.segments[
            :, (2 * ys + 1) * height // (2 * SIDE), (2 * xs + 1) * width // (2 * SIDE)
        ]
        # Hidden topics, and pixels in no segment, go to the spare last row.
        for columns in np.append(view.column_of[thumbnail.topics], -1)[cells]:
            heat[columns, ys, xs] += 1
            fill += np.bincount(columns[blank] % len(fill), minlength=len(fill))
    return Footprints(heat[:-1], fill[:-1] / np.maximum(heat[:-1].sum(axis=(1, 2)), 1))
