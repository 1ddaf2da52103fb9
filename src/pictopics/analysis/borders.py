"""Noticing that a collection is made of scans with borders."""

from collections.abc import Iterable

from PIL import Image

from pictopics.core.state import ModelState
from pictopics.encoders.borders import picture_box

# Printed matter and padded photographs often have margins of their own, so most must have one.
LEAST_SHARE = 0.6
LEAST_IMAGES = 5
SAMPLE_SIZE = 60


def trimming_advice(pictures: Iterable[Image.Image]) -> str:
    """A notice that suggests `trim` if most of a sample of images have borders, or else ""."""
    bordered = [picture_box(picture) != (0, 0, *picture.size) for picture in pictures]
    count = sum(bordered)
    if count < max(LEAST_IMAGES, LEAST_SHARE * len(bordered)):
        return ""
    return (
        f"{count:,} of {len(bordered):,} sampled images have scan borders, such as film edges or "
        "mounts, which can take topics of their own. To crop them, fit again with `trim=True`."
    )


def advice_on_thumbnails(state: ModelState) -> str:
    """`trimming_advice` for a fitted model, from a sample of its thumbnails."""
    rows = state.recipe.rng(15).permutation(list(state.gallery))[:SAMPLE_SIZE]
    return trimming_advice(state.gallery[row].image for row in rows)
