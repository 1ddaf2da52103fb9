"""Showing a fit to an image-text model: each of its motifs, and a sample of its images."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from pictopics.base.arrays import Array, unit_rows
from pictopics.base.errors import PictopicsError
from pictopics.base.execution.runtime import Runtime
from pictopics.base.files.digest import content_digest
from pictopics.core.kmeans import kmeans, nearest
from pictopics.core.meanings import Meanings
from pictopics.core.state import ModelState
from pictopics.core.view import TopicView
from pictopics.display.mosaics import motif_mosaics
from pictopics.encoders.image_text import ImageTextEncoder, TextModel
from pictopics.features.text_vectors import cached_vectors

NO_THUMBNAILS = (
    "Names and search by text are made from thumbnails, and this model has none; "
    "use `redraw` with the fitted images first."
)
# The image-text model is several times slower than the encoder, so it sees one image in this many.
IMAGES_PER_SAMPLE = 12
SMALLEST_SAMPLE, LARGEST_SAMPLE = 48, 384


def describe(state: ModelState, model: TextModel, runtime: Runtime) -> Meanings:
    """The model's own meanings if they are `model`'s, and otherwise new ones without names."""
    if state.meanings and state.meanings.model == model:
        return state.meanings
    state.require_vision()
    if not state.gallery:
        raise PictopicsError(NO_THUMBNAILS)
    motifs, rows = TopicView(state).require_motifs(), sample_rows(state, runtime)
    groups = [*motif_mosaics(motifs), *([state.gallery[row].image] for row in rows)]
    vectors = _mean_vectors(groups, model, runtime).astype(np.float16)
    return Meanings(model, vectors[: len(motifs)], rows, vectors[len(motifs) :])


def thumbnail_vectors(
    state: ModelState, rows: list[int], model: TextModel, runtime: Runtime
) -> Array:
    groups = [[state.gallery[row].image] for row in rows]
    return _mean_vectors(groups, model, runtime).astype(np.float16)


def sample_rows(state: ModelState, runtime: Runtime) -> Array:
    """Images with thumbnails that are spread over the collection: one from each of its clusters."""
    rows = np.array(sorted(state.gallery), np.int64)
    n = int(np.clip(len(state.ids) // IMAGES_PER_SAMPLE, SMALLEST_SAMPLE, LARGEST_SAMPLE))
    if len(rows) <= n:
        return rows
    points = unit_rows(state.require_vision().whole[rows].astype(np.float32))
    centroids, _ = kmeans(points, n, state.recipe.rng(41), runtime.executor)
    return rows[np.unique(nearest(centroids, points))]


def _mean_vectors(
    groups: Sequence[Sequence[Image.Image]], model: TextModel, runtime: Runtime
) -> Array:
    """The mean direction of each group of pictures, or zero for an empty group."""
    keyed = [{_digest(picture): picture for picture in group} for group in groups]
    pictures = {key: picture for group in keyed for key, picture in group.items()}
    found = cached_vectors("Describing", pictures, ImageTextEncoder.picture, model, runtime)
    zero = np.zeros_like(next(iter(found.values())))
    return unit_rows(np.stack([sum((found[key] for key in group), zero) for group in keyed]))


def _digest(picture: Image.Image) -> str:
    return content_digest(repr(picture.size).encode() + picture.tobytes())
