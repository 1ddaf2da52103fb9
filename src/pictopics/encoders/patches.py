"""From a picture to an encoder's input: its grid of patches, and the scale of its values."""

import math
from typing import NamedTuple

from PIL import Image

from pictopics.base.arrays import Array
from pictopics.encoders.colour_scale import scale_of
from pictopics.encoders.hub import Checkpoint


class Segmented(NamedTuple):
    """An image in whole patches, and each segment's share in each patch, (segments, patches)."""

    image: Image.Image
    weights: Array


def most_patches(image_size: int, patch: int) -> int:
    return max(1, image_size // patch) ** 2


def patch_grid(size: tuple[int, int], budget: int) -> tuple[int, int]:
    """Columns and rows in the image's proportions, with at most `budget` patches in all."""
    short = max(1, round(math.sqrt(budget * min(size) / max(size))))
    long = min(budget // short, budget // 4 + short)
    return (long, short) if size[0] >= size[1] else (short, long)


def colour_scale(checkpoint: Checkpoint) -> tuple[Array, Array]:
    """The mean and deviation of each channel, for values from 0 to 1.

    The model's own processor is not used: its centre crop would misalign tokens and segments.
    """
    mean, deviation = scale_of(checkpoint.settings, checkpoint.scale_mark)
    return mean, deviation
