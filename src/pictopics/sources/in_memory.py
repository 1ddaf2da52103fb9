"""Images that the caller already holds: PIL images, arrays, and iterators of them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from pictopics.base.arrays import Array
from pictopics.base.errors import PictopicsError, UnreadableImageError
from pictopics.sources.hugging_face import DatasetItem
from pictopics.sources.items import Item, MemoryItem

MAX_CHANNELS = 4


@dataclass(frozen=True, slots=True)
class UnusableItem:
    """An image that failed when it was copied. It is skipped like any other unreadable image."""

    id: str
    reason: str

    def read(self) -> bytes:
        raise UnreadableImageError(self.reason)


def split_array(pixels: Array) -> list[Array]:
    """The images of one array: itself, or the slices along its first axis."""
    if pixels.ndim <= 2 or (pixels.ndim == 3 and pixels.shape[2] <= MAX_CHANNELS):
        return [pixels]
    if pixels.ndim == 3 and len(pixels) in (3, 4):
        raise PictopicsError(
            f"An array of shape {pixels.shape} may be one image with its channels first, or "
            f"{len(pixels)} grey images. Give [array] for the one, or list(array) for the others."
        )
    return list(pixels)


def take_parts(source: Iterable[Any]) -> list[Any]:
    """List the parts of `source`, copying the images that could change before they are read.

    An iterator may refill or close an image once it is asked for the next. A PIL image that is
    listed twice may still be tied to its file, which two threads cannot read at once.
    """
    if not isinstance(source, list | tuple):
        return [_copied(part) for part in source]
    repeats = Counter(id(part) for part in source if isinstance(part, Image.Image))
    repeated = {id(part): part for part in source if repeats[id(part)] > 1}
    copies = {key: _copied(part) for key, part in repeated.items()}
    return [copies.get(id(part), part) for part in source]


def memory_item(position: int, part: object) -> Item:
    """The item for a part that is no path. Its id is its position."""
    if isinstance(part, DatasetItem):
        return part
    if isinstance(part, UnreadableImageError):
        return UnusableItem(str(position), str(part))
    if isinstance(part, np.ndarray):
        return MemoryItem(str(position), _channels_last(part))
    if isinstance(part, Image.Image | bytes):
        return MemoryItem(str(position), part)
    raise PictopicsError(
        f"Item {position} is a {type(part).__name__}; give paths, PIL images or arrays."
    )


def _copied(part: object) -> object:
    """A copy that no longer depends on `part`, or the error that prevented one."""
    if isinstance(part, np.ndarray):
        return part.copy()
    if isinstance(part, Image.Image):
        try:
            return MemoryItem("", part).read()
        except UnreadableImageError as error:
            return error
    return part


def _channels_last(pixels: Array) -> Array:
    first = pixels.ndim == 3 and len(pixels) <= MAX_CHANNELS < pixels.shape[2]
    return np.moveaxis(pixels, 0, -1) if first else pixels
