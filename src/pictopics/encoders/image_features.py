"""What an encoder gives for one image."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pictopics.base.arrays import Array


@dataclass(frozen=True)
class ImageFeatures:
    """One image's segments and their vectors.

    For each layer, `vectors` has shape (n_segments, d), and `whole`, the image's vector, (d,).
    `segments` is a stack of small maps of segment numbers, with -1 where a map has none. Segments
    that overlap lie in different maps. `size` is the upright width and height of the original.
    """

    segments: Array
    vectors: dict[int, Array]
    whole: dict[int, Array]
    size: tuple[int, int] = (0, 0)
    multipage: bool = False
    taken: str = ""

    @classmethod
    def from_stacks(cls, segments: Array, stacks: dict[int, Array]) -> "ImageFeatures":
        """Each layer's stack has the whole image's vector above those of the segments."""
        vectors = {layer: stack[1:] for layer, stack in stacks.items()}
        return cls(segments, vectors, {layer: stack[0] for layer, stack in stacks.items()})

    def __len__(self) -> int:
        return int(self.segments.max()) + 1

    @cached_property
    def places(self) -> Array:
        """Each segment's centre as (x, y), from 0 to 1."""
        _, ys, xs = np.nonzero(self.segments >= 0)
        numbers, (_, height, width) = self.segments[self.segments >= 0], self.segments.shape
        sums = [np.bincount(numbers, (xs + 0.5) / width), np.bincount(numbers, (ys + 0.5) / height)]
        return np.column_stack(sums) / np.bincount(numbers)[:, None]
