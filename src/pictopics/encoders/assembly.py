"""Putting together the encoder that a recipe describes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from PIL import Image

from pictopics.base.errors import PictopicsError
from pictopics.encoders.borders import picture_box
from pictopics.encoders.devices import torch_on_one_thread
from pictopics.encoders.hub import find_checkpoint
from pictopics.encoders.image_features import Box, ImageFeatures
from pictopics.encoders.loading import loading_errors
from pictopics.encoders.segmenters import Segmenter, ace_segments, superpixels
from pictopics.encoders.sift import SiftEncoder
from pictopics.encoders.spec import FeatureSpec


class Encoder(Protocol):
    @property
    def batch_size(self) -> int:
        """The most images that one call takes."""

    def __call__(self, images: Iterable[Image.Image]) -> list[ImageFeatures]:
        """Each image's segments and vectors, which depend on no other image."""


@dataclass(frozen=True)
class TrimmingEncoder:
    """Shows `inner` only the picture inside each image's borders."""

    inner: Encoder

    @property
    def batch_size(self) -> int:
        return self.inner.batch_size

    def __call__(self, images: Iterable[Image.Image]) -> list[ImageFeatures]:
        crops: list[tuple[Box, tuple[int, int]]] = []

        def pictures() -> Iterator[Image.Image]:
            """Crop one at a time, so that a batch never holds all their pixels."""
            for image in images:
                box = picture_box(image)
                crops.append((box, image.size))
                yield image.crop(box)

        encoded = self.inner(pictures())
        return [features.padded(*crop) for features, crop in zip(encoded, crops, strict=True)]


@contextmanager
def open_encoder(spec: FeatureSpec, layers: set[int], device: str) -> Iterator[Encoder]:
    with _open_plain_encoder(spec, layers, device) as encoder:
        yield TrimmingEncoder(encoder) if spec.trim else encoder


@contextmanager
def _open_plain_encoder(spec: FeatureSpec, layers: set[int], device: str) -> Iterator[Encoder]:
    if spec.features == "sift":
        yield SiftEncoder()
        return
    from pictopics.encoders.dinov2 import Dinov2
    from pictopics.encoders.segment_encoders import Backbone, CropEncoder, PooledEncoder
    from pictopics.encoders.vit import VisionTransformer

    with torch_on_one_thread():
        checkpoint = find_checkpoint(spec.encoder, spec.revision)
        arguments = checkpoint, layers, device, spec.on(device).precision
        segmenter = segmenter_of(spec, device)
        if spec.features == "crop":
            transformer = VisionTransformer(*arguments)
            yield CropEncoder(segmenter, transformer, spec.image_size, spec.crop_mode)
            return
        backbone: Backbone
        if Dinov2.can_read(checkpoint):
            with loading_errors(checkpoint):
                backbone = Dinov2(*arguments, spec.image_size, merge_tokens=spec.merge_tokens)
        elif spec.merge_tokens:
            raise PictopicsError(f"`merge_tokens` works only with DINOv2, not with {spec.encoder}.")
        else:
            backbone = VisionTransformer(*arguments)
        yield PooledEncoder(segmenter, backbone, spec.image_size)


def segmenter_of(spec: FeatureSpec, device: str) -> Segmenter:
    if spec.segmenter == "sam":
        from pictopics.encoders.sam import SamSegmenter

        return SamSegmenter(find_checkpoint(spec.sam_model, spec.sam_revision), device)
    if spec.segmenter == "ace":
        return ace_segments
    return partial(superpixels, n_segments=spec.n_segments)
