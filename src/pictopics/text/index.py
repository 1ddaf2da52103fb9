"""An image-text vector for each of a model's images, which search compares with a query."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from pictopics.base.arrays import Array
from pictopics.base.errors import PictopicsError
from pictopics.base.packing import Packer, Unpacker
from pictopics.base.runtime import Runtime
from pictopics.encoders.image_text import TextModel, chosen_text_model
from pictopics.features.vectors import picture_vectors
from pictopics.folder.arrays import pack_text_model, unpack_text_model
from pictopics.sources.items import Collection, Item
from pictopics.topics.originals import unchanged
from pictopics.topics.state import ModelState, Part

ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class PictureIndex(Part):
    """`vectors` is (images, d) in float16. A row is a unit vector, or zero for a missing image."""

    SAVED_AS = ("index",)

    model: TextModel
    vectors: Array

    def pack(self, out: Packer) -> None:
        pack_text_model(out.part("index"), self.model)
        out.array("index.vectors", self.vectors)

    @classmethod
    def unpack(cls, source: Unpacker, state: ModelState) -> Self | None:
        if not source.has("index"):
            return None
        vectors = source.array("index.vectors", np.float16, len(state.ids), None)
        return cls(unpack_text_model(source.part("index")), vectors)

    @cached_property
    def covered(self) -> Array:
        """Whether each image has a vector."""
        return np.asarray(self.vectors.view(np.uint16).any(axis=1))

    def extended(self, vectors: Array) -> Self:
        """The index with rows for images that join the model."""
        return replace(self, vectors=np.concatenate([self.vectors, vectors.astype(np.float16)]))

    def scores(self, query: Array) -> Array:
        """Each image's cosine with `query`, (d,)."""
        starts = range(0, len(self.vectors), ROWS_AT_ONCE)
        blocks = (self.vectors[i : i + ROWS_AT_ONCE].astype(np.float32) for i in starts)
        return np.concatenate([block @ query.astype(np.float32) for block in blocks])


def used_text_model(state: ModelState) -> TextModel | None:
    """The image-text model that a fit already has vectors from."""
    vectors = state.names.embeddings or state.part(PictureIndex)
    return vectors.model if vectors else None


def text_model_of(state: ModelState) -> TextModel:
    """The `used_text_model`, or else the one of the fit's settings, in the fit's arithmetic."""
    used = used_text_model(state)
    if not (used or chosen_text_model(state.recipe.text_model)):
        raise PictopicsError(
            "This needs an image-text model, and the fit has none; `name_topics` gives it one."
        )
    if used:
        return used
    model = TextModel.find(state.recipe.text_model)
    is_int8 = state.require_vision().features.on("cpu").precision == "int8"
    return model.computing_in(state.recipe.precision) if is_int8 else model


def n_unindexed(state: ModelState) -> int:
    index = state.part(PictureIndex)
    return len(state.ids) - (int(index.covered.sum()) if index else 0) if state.vision else 0


def with_index(state: ModelState, items: Mapping[int, Item], runtime: Runtime) -> ModelState:
    """`items` are the images by row. One that is not among them keeps any vector that it has."""
    if not items:
        raise PictopicsError("The images were not found; set `images` to their folder.")
    model = text_model_of(state).computing_in(state.recipe.precision)
    earlier = state.part(PictureIndex)
    model = earlier.model if earlier and earlier.model == model else model
    found = picture_vectors(Collection(list(items.values())), model, runtime)
    same = unchanged(state, found.records, len(state.ids), runtime)
    if not same:
        raise PictopicsError(
            "Every image has changed since the fit; set `images` to the ones that were fitted."
        )
    vectors = np.zeros((len(state.ids), found.vectors.shape[1]), np.float16)
    if earlier and earlier.model == model:
        vectors[:] = earlier.vectors
    vectors[list(same.values())] = found.vectors[list(same)]
    return state.with_part(PictureIndex(model, vectors))


def with_index_of(state: ModelState, source: ModelState) -> ModelState:
    """`state` with the index of `source`, if it has the same first images and text model."""
    index, n_images = source.part(PictureIndex), len(source.ids)
    is_same = state.vision and state.vision.digests[:n_images] == source.require_vision().digests
    if not (index and is_same and used_text_model(state) in (used_text_model(source), None)):
        return state
    lacking = np.zeros((len(state.ids) - n_images, index.vectors.shape[1]))
    return state.with_part(index.extended(lacking))
