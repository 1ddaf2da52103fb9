"""What a source yields: an id, and a way to get the image's bytes."""

import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
from PIL import Image

from pictopics.arrays import Array
from pictopics.errors import UnreadableImageError, first_line
from pictopics.limits import MAX_FILE_BYTES
from pictopics.sources.colour import rescale_samples, to_srgb
from pictopics.sources.decode import upright


class Item(Protocol):
    @property
    def id(self) -> str: ...

    def read(self) -> bytes:
        """The encoded image, or `UnreadableImageError`."""


class Skipped(NamedTuple):
    image: str
    reason: str


@dataclass
class Collection:
    """The images of one call. `roots` are the folders named, each with its images' id prefix.

    `table` is the DataFrame that listed the images, if one did, with a row for each item.
    """

    items: list[Item] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    roots: dict[str, Path] = field(default_factory=dict)
    table: pd.DataFrame | None = None


@dataclass(frozen=True, slots=True)
class FileItem:
    id: str
    path: Path

    def read(self) -> bytes:
        try:
            if self.path.exists() and not self.path.is_file():
                raise UnreadableImageError("not a regular file")
            if self.path.stat().st_size > MAX_FILE_BYTES:
                raise UnreadableImageError(f"larger than the limit of {MAX_FILE_BYTES:,} bytes")
            return self.path.read_bytes()
        except OSError as error:
            raise UnreadableImageError(f"cannot be read: {first_line(error)}") from error


@dataclass(frozen=True, slots=True, eq=False)
class MemoryItem:
    """A PIL image, an array of pixels, or the bytes of an image file."""

    id: str
    content: Image.Image | Array | bytes

    def read(self) -> bytes:
        if isinstance(self.content, bytes):
            return self.content
        try:
            image = self.content
            if isinstance(image, np.ndarray):
                image = _from_array(image)
            image.load()  # A TIFF turns itself upright as it loads.
            buffer = io.BytesIO()
            upright(to_srgb(image), image).save(buffer, "PPM")
        except (OSError, TypeError, ValueError) as error:
            raise UnreadableImageError(f"not a usable image: {first_line(error)}") from error
        return buffer.getvalue()


def _from_array(pixels: Array) -> Image.Image:
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[:, :, 0]
    if not (pixels.size and (pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] <= 4))):
        raise ValueError(f"an array must be height x width x channels, not {pixels.shape}")
    return Image.fromarray(rescale_samples(pixels))
