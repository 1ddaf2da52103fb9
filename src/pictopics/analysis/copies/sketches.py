"""Small grey versions of the pictures, and the two operations on them that every step needs."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from threading import Lock
from typing import IO, NamedTuple

import numpy as np
from PIL import Image

from pictopics.base.arrays import Array
from pictopics.base.jit import kernel, vector_kernel

SKETCH_PIXELS = 128 * 128
SHORTEST_SIDE = 32
MOST_BYTES_IN_MEMORY = 2**26


class Sketch(NamedTuple):
    """`grey` is uint8. `zoom` is above 1 if the picture had fewer pixels than its sketch."""

    grey: Array
    zoom: float


def sketch_of(picture: Image.Image) -> Sketch:
    """Every sketch has about the same area, so a copy has the same one whatever its size."""
    zoom = math.sqrt(SKETCH_PIXELS / (picture.width * picture.height))
    width = min(max(round(picture.width * zoom), SHORTEST_SIDE), SKETCH_PIXELS // SHORTEST_SIDE)
    grey = picture.convert("L").resize((width, SKETCH_PIXELS // width), Image.Resampling.BICUBIC)
    return Sketch(np.array(grey), max(zoom, 1.0))


class Shelf:
    """Sketches by their order of arrival. Any thread may read them."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._lock = file, Lock()
        self._forms: list[tuple[tuple[int, ...], float]] = []

    def append(self, sketch: Sketch) -> None:
        self._file.write(sketch.grey.tobytes().ljust(SKETCH_PIXELS))
        self._forms.append((sketch.grey.shape, sketch.zoom))

    def __getitem__(self, index: int) -> Sketch:
        shape, zoom = self._forms[index]
        with self._lock:
            self._file.seek(int(index) * SKETCH_PIXELS)
            data = self._file.read(math.prod(shape))
        return Sketch(np.frombuffer(data, np.uint8).reshape(shape), zoom)


@contextmanager
def temporary_shelf() -> Iterator[Shelf]:
    """A large collection's sketches go to a temporary file, so that its source is read once."""
    with SpooledTemporaryFile(MOST_BYTES_IN_MEMORY) as file:
        yield Shelf(file)


@vector_kernel
def blurred(image: Array, sigma: float) -> Array:
    """A Gaussian blur of a float32 image, several times as fast as SciPy's at this size."""
    height, width = image.shape
    reach = int(3 * sigma + 0.5)
    weights, total = np.empty(2 * reach + 1, np.float32), 0.0
    for k in range(len(weights)):
        weights[k] = math.exp(-0.5 * ((k - reach) / sigma) ** 2)
        total += weights[k]
    result, line = np.zeros((height, width), np.float32), np.empty(width + 2 * reach, np.float32)
    for y in range(height):
        middle, out = line[reach : reach + width], result[y]
        middle[:] = 0
        for k in range(len(weights)):
            source, weight = image[min(max(y + k - reach, 0), height - 1)], weights[k]
            for x in range(width):
                middle[x] += weight * source[x]
        line[:reach], line[reach + width :] = middle[0], middle[-1]
        for k in range(len(weights)):
            source, weight = line[k : k + width], np.float32(weights[k] / total**2)
            for x in range(width):
                out[x] += weight * source[x]
    return result


@kernel
def resample(image: Array, left: float, top: float, across: float, down: float, out: Array) -> None:
    """Fill `out` with bilinear samples from (`left`, `top`) on, in steps of `across` and `down`.

    The centre of the image's first pixel is at (0, 0). Its edges continue outwards.
    """
    height, width = image.shape
    for row in range(out.shape[0]):
        y = min(max(top + row * down, 0.0), height - 1.001)
        upper, lower, below = image[int(y)], image[int(y) + 1], y - int(y)
        for column in range(out.shape[1]):
            x = min(max(left + column * across, 0.0), width - 1.001)
            at = int(x)
            first = upper[at] + below * (lower[at] - upper[at])
            second = upper[at + 1] + below * (lower[at + 1] - upper[at + 1])
            out[row, column] = first + (x - at) * (second - first)
