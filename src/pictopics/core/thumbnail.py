"""A small copy of an image with its segments, kept so that reports survive moved files."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from PIL import Image

from pictopics.base.arrays import Array
from pictopics.base.errors import PictopicsError, first_line


@dataclass(frozen=True)
class Thumbnail:
    """`webp` holds pixels and no metadata. `words` and `topics` have an entry per segment.

    `packed_segments` is a stack of segment maps of `shape`, as zlib-compressed little-endian int16.
    """

    webp: bytes
    packed_segments: bytes
    shape: tuple[int, int, int]
    words: Array
    topics: Array

    @property
    def image(self) -> Image.Image:
        with _reporting_damage(), Image.open(io.BytesIO(self.webp), formats=["WEBP"]) as image:
            if image.size != self.shape[:0:-1]:
                raise ValueError("its size differs from its segment map's")
            return image.convert("RGB")

    @property
    def segments(self) -> Array:
        size = 2 * int(np.prod(self.shape))
        with _reporting_damage():
            data = zlib.decompressobj().decompress(self.packed_segments, size)
            maps = np.frombuffer(data, "<i2").reshape(self.shape)
            if not -1 <= maps.min() <= maps.max() < len(self.words):
                raise ValueError("its segment map has unknown segments")
            return maps


@contextmanager
def _reporting_damage() -> Iterator[None]:
    """Thumbnails are checked as they are used, since decoding them all would slow every load."""
    try:
        yield
    except (OSError, ValueError, zlib.error, Image.DecompressionBombError) as error:
        raise PictopicsError(
            f"A thumbnail in the model is damaged ({first_line(error)}); "
            "use `redraw` with the fitted images to draw them again."
        ) from error
