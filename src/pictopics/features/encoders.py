"""A vector for each segment, from a vision transformer: pooled in one pass, or crop by crop."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import sparse

from pictopics.arrays import Array
from pictopics.features.segmenters import Segmenter
from pictopics.features.spec import ImageFeatures
from pictopics.features.vit import VisionTransformer

ACE_GREY = (117, 117, 117)
PATCHES_PER_BATCH = 2048


@dataclass(frozen=True)
class PooledEncoder:
    """One pass over the whole image; a segment is the mean of the patch tokens under it."""

    segmenter: Segmenter
    transformer: VisionTransformer
    image_size: int

    def __call__(self, image: Image.Image) -> ImageFeatures:
        segments = self.segmenter(image)
        size = self.transformer.input_size(image.size, self.image_size)
        tokens = self.transformer([image.resize(size, Image.Resampling.BICUBIC)])
        columns, rows = (side // self.transformer.patch for side in size)
        weights = overlaps(segments, rows, columns)
        return ImageFeatures(
            segments,
            {layer: weights @ t[1].reshape(rows * columns, -1) for layer, t in tokens.items()},
            {layer: t[0][0] for layer, t in tokens.items()},
        )


def overlaps(segments: Array, rows: int, columns: int) -> Array:
    """The share of each segment's area that lies in each patch, (segments, rows * columns)."""
    _, height, width = segments.shape
    _, ys, xs = np.nonzero(segments >= 0)
    pixels = sparse.csr_array((np.ones(len(ys)), (segments[segments >= 0], ys * width + xs)),
                              shape=(int(segments.max()) + 1, height * width))  # fmt: skip
    patches = sparse.kron(_shared_length(height, rows), _shared_length(width, columns), "csr")
    areas = (pixels @ patches).toarray()
    return (areas / areas.sum(axis=1, keepdims=True)).astype(np.float32)


def _shared_length(pixels: int, patches: int) -> sparse.csr_array:
    edges, starts = np.linspace(0, pixels, patches + 1), np.arange(pixels)[:, None]
    shared = np.minimum(starts + 1, edges[1:]) - np.maximum(starts, edges[:-1])
    return sparse.csr_array(shared.clip(min=0))


@dataclass(frozen=True)
class CropEncoder:
    """One pass for each segment, shown alone; its vector is the class token."""

    segmenter: Segmenter
    transformer: VisionTransformer
    image_size: int
    mode: str

    def __call__(self, image: Image.Image) -> ImageFeatures:
        segments = self.segmenter(image)
        patches = max(1, self.image_size // self.transformer.patch)
        square = (patches * self.transformer.patch,) * 2
        views = [image.resize(square, Image.Resampling.BICUBIC)]
        views += [
            view.resize(square, Image.Resampling.BICUBIC)
            for view in segment_views(image, segments, self.mode)
        ]
        step = max(1, PATCHES_PER_BATCH // patches**2)
        batches = [
            {layer: t[0].copy() for layer, t in self.transformer(views[i : i + step]).items()}
            for i in range(0, len(views), step)
        ]
        tokens = {layer: np.concatenate([b[layer] for b in batches]) for layer in batches[0]}
        return ImageFeatures(
            segments,
            {layer: values[1:] for layer, values in tokens.items()},
            {layer: values[0] for layer, values in tokens.items()},
        )


def segment_views(image: Image.Image, segments: Array, mode: str) -> Iterator[Image.Image]:
    """Each segment alone, in order.

    "resize" is ACE's: its bounding box, grey outside the segment. "pad" keeps that box at its
    own scale, centred on a grey image. "blackout" leaves the segment in place on black.
    """
    if min(image.size) < min(segments.shape[1:]) or max(image.size) < max(segments.shape[1:]):
        image = image.resize(segments.shape[:0:-1], Image.Resampling.BICUBIC)
    backdrop = Image.new("RGB", image.size, "black" if mode == "blackout" else ACE_GREY)
    for labels in segments:
        large = Image.fromarray(labels.astype(np.int32)).resize(
            image.size, Image.Resampling.NEAREST
        )
        numbers = np.asarray(large)
        for segment in np.unique(labels[labels >= 0]):
            mask = Image.fromarray(numbers == segment)
            if mode == "blackout":
                yield Image.composite(image, backdrop, mask)
                continue
            box = mask.getbbox()
            view = Image.composite(image.crop(box), backdrop.crop(box), mask.crop(box))
            if mode == "pad":
                padded = backdrop.copy()
                padded.paste(
                    view, ((image.width - view.width) // 2, (image.height - view.height) // 2)
                )
                view = padded
            yield view
