"""Putting together the encoder that a recipe describes."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Protocol

from PIL import Image

from pictopics.features.devices import torch_on_one_thread
from pictopics.features.hub import find_checkpoint
from pictopics.features.segmenters import Segmenter, ace_segments, superpixels
from pictopics.features.sift import SiftEncoder
from pictopics.features.spec import FeatureSpec, ImageFeatures


class Encoder(Protocol):
    def __call__(self, image: Image.Image) -> ImageFeatures:
        """One image's segments and vectors, which depend on no other image."""


@contextmanager
def open_encoder(spec: FeatureSpec, layers: set[int], device: str) -> Iterator[Encoder]:
    if spec.features == "sift":
        yield SiftEncoder()
        return
    from pictopics.features.encoders import CropEncoder, PooledEncoder
    from pictopics.features.vit import VisionTransformer

    with torch_on_one_thread():
        checkpoint = find_checkpoint(spec.encoder, spec.revision)
        transformer = VisionTransformer(checkpoint, layers, device, spec.precision)
        segmenter = _segmenter(spec, device)
        if spec.features == "crop":
            yield CropEncoder(segmenter, transformer, spec.image_size, spec.crop_mode)
        else:
            yield PooledEncoder(segmenter, transformer, spec.image_size)


def _segmenter(spec: FeatureSpec, device: str) -> Segmenter:
    if spec.segmenter == "sam":
        from pictopics.features.sam import SamSegmenter

        return SamSegmenter(find_checkpoint(spec.sam_model, spec.sam_revision), device)
    if spec.segmenter == "ace":
        return ace_segments
    return partial(superpixels, n_segments=spec.n_segments)
