"""Running a tagger over many images, and keeping its predictions for the fitted ones."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from pictopics.base.arrays import Array
from pictopics.core.state import ModelState
from pictopics.core.tag_index import TagIndex
from pictopics.core.tagger import Tagger
from pictopics.features.feature_set import FeatureSet
from pictopics.features.observations import Observations
from pictopics.features.picture_vectors import with_vectors

Observed = TypeVar("Observed", FeatureSet, Observations)

INDEXED_AT_ONCE = 128


def ready_to_tag(images: Observed, tagger: Tagger, method: str = "blend") -> Observed:
    """The images with their image-text vectors, if the tagger will read them."""
    if isinstance(images, FeatureSet) and tagger.matcher and method == "blend":
        return with_vectors(images, tagger.matcher.model)
    return images


def predict_tags(tagger: Tagger, images: Observations, method: str = "blend") -> Iterator[Array]:
    """Each image's probability of each tag, (W,). It does not depend on the other images."""
    images = ready_to_tag(images, tagger, method)
    return images.map("Tagging images", lambda image: tagger.predict(image, method))


def index_tags(images: Observations, tagger: Tagger) -> TagIndex:
    index = TagIndex.build(_in_batches(images, tagger), len(images), len(tagger.frequencies))
    return replace(index, calibrated=tagger.is_calibrated("blend"))


def extended_tag_index(state: ModelState, images: Observations) -> TagIndex | None:
    """The model's tag index, with a row for each of the `images` that join it."""
    if state.tagger is None or state.tag_index is None:
        return None
    images = ready_to_tag(images, state.tagger)
    return state.tag_index.extended(_in_batches(images, state.tagger), len(images))


def _in_batches(images: Observations, tagger: Tagger) -> Iterator[Array]:
    """The batches do not depend on the number of workers, and so neither does the rounding."""
    rows, runtime = range(len(images)), images.runtime

    def predict(first: int) -> list[Array]:
        return tagger.predict_batch([images[row] for row in rows[first : first + INDEXED_AT_ONCE]])

    batches = runtime.executor.map(predict, rows[::INDEXED_AT_ONCE])
    predictions = (each for batch in batches for each in batch)
    return runtime.progress.track("Indexing for search", predictions, len(rows))
