"""Image-text vectors of whole pictures and of texts, by way of the cache."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from PIL import Image

from pictopics.base.arrays import Array, unit_rows
from pictopics.base.errors import PictopicsError
from pictopics.base.files.cache import cache_root
from pictopics.base.files.digest import content_digest
from pictopics.base.runtime import Runtime
from pictopics.encoders.devices import torch_on_one_thread
from pictopics.encoders.image_text import DECODED_SIDE, ImageTextEncoder, TextModel
from pictopics.features.cache import ResultCache
from pictopics.features.feature_set import FeatureSet, Record
from pictopics.features.whole_pictures import read_pictures
from pictopics.sources.items import Collection, Skipped

T = TypeVar("T")

# Vectors of texts are cached as JSON, rounded to this many places.
DECIMALS = 5


@dataclass(frozen=True)
class PictureVectors:
    """The readable images of a collection, in order. `vectors` is (n, d): float16 unit vectors."""

    records: list[Record]
    vectors: Array
    skipped: list[Skipped]

    @property
    def ids(self) -> list[str]:
        return [record.item.id for record in self.records]


@dataclass(frozen=True)
class VectorReader:
    """The `PictureReader` that gives a picture's image-text vector."""

    model: TextModel
    title = "Indexing images"
    longest_side = DECODED_SIDE
    runs_on_gpu = True

    def recipe(self, device: str) -> list[object]:
        return ["image-text", self.model.revision, self.model.precision, device.split(":")[0]]

    @contextmanager
    def open(self, device: str, cache: Path) -> Iterator[Callable[[Image.Image], Array]]:
        encoder = self.model.load(device, cache)
        with torch_on_one_thread():
            yield lambda picture: encoder.picture(picture).astype(np.float16)


def picture_vectors(collection: Collection, model: TextModel, runtime: Runtime) -> PictureVectors:
    """Encode the pictures that the cache lacks."""
    records, found, skipped = read_pictures(collection, VectorReader(model), runtime)
    first = next(found)
    vectors = np.fromiter(chain([first], found), (np.float16, len(first)), len(records))
    return PictureVectors(records, vectors, skipped)


def vectors_of(features: FeatureSet, model: TextModel) -> Array:
    """The vectors of images that have already been read once, (len(features), d)."""
    items = [record.item for record in features.records]
    found = picture_vectors(Collection(items), model, features.runtime)
    digests = {record.item.id: record.digest for record in found.records}
    for record in features.records:
        if digests.get(record.item.id) != record.digest:
            raise PictopicsError(f"{record.item.id} changed during this run; run it again.")
    return found.vectors


def with_vectors(features: FeatureSet, model: TextModel) -> FeatureSet:
    """The same images, each of whose features has its `picture_vector` too."""
    return replace(features, picture_vectors=vectors_of(features, model))


def text_vectors(texts: Sequence[str], model: TextModel, runtime: Runtime) -> Array:
    """(len(texts), d), of unit length. The model is loaded only if some text is new."""
    keys = [content_digest(repr(text).encode()) for text in texts]
    inputs = dict(zip(keys, texts, strict=True))
    found = cached_vectors("Encoding words", inputs, ImageTextEncoder.text, model, runtime)
    return unit_rows(np.stack([found[key] for key in keys]))


def cached_vectors(
    title: str,
    inputs: Mapping[str, T],
    encode: Callable[[ImageTextEncoder, T], Array],
    model: TextModel,
    runtime: Runtime,
) -> dict[str, Array]:
    """`encode` of each input. Its key must be a digest of all that the result depends on."""
    cache = ResultCache(["unit image-text vectors", model.revision, model.precision], runtime)

    @contextmanager
    def open_worker() -> Iterator[Callable[[T], Any]]:
        encoder = model.load(cache.device, cache_root(runtime.cache))
        with torch_on_one_thread():
            yield lambda given: encode(encoder, given).astype(float).round(DECIMALS).tolist()

    results = cache.results(title, dict(inputs), open_worker)
    return {key: np.array(result, np.float32) for key, result in results.items()}
