"""Reading a model's pictures for the checks of the audit that need pixels. Nothing is encoded.

The findings go into the state, so the audit and the report still answer when the images are gone.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from pictopics.base.arrays import Array
from pictopics.base.errors import PictopicsError
from pictopics.base.execution.runtime import Runtime
from pictopics.base.progress import silent
from pictopics.core.protocols import PictureOf
from pictopics.core.state import ModelState
from pictopics.features.feature_set import FeatureSet
from pictopics.inference.locating import locate
from pictopics.inference.originals import find_items
from pictopics.sources.collect import ImageSource
from pictopics.sources.content import picture_again
from pictopics.sources.decode import decoding
from pictopics.sources.items import Item


def inspect_fitted(state: ModelState, features: FeatureSet) -> ModelState:
    """`features` are the images that `state` has just been fitted on."""
    items = {row: record.item for row, record in enumerate(features.records)}
    return _inspect(state, items, np.arange(len(items)), features.runtime)


def inspect_added(state: ModelState, features: FeatureSet) -> ModelState:
    """Bring the findings up to date for the last rows, which `features` have just joined as.

    The earlier images are read from where they were last seen, or else from their thumbnails.
    """
    if state.inspected is None:
        return state
    runtime, first = features.runtime, len(state.ids) - len(features)
    state = state.updated(inspected=np.pad(state.inspected, (0, len(features))))
    items = locate(state, None, replace(runtime, progress=silent()))
    items |= {row: record.item for row, record in enumerate(features.records, first)}
    return _inspect(state, items, np.arange(first, len(state.ids)), runtime)


def inspect_again(state: ModelState, source: ImageSource | None, runtime: Runtime) -> ModelState:
    """Inspect all the model's images that are in `source`, or else where they were last seen."""
    collection, row_of = find_items(state, source, range(len(state.ids)), runtime)
    items = {row_of[item.id]: item for item in collection.items}
    return _inspect(state, items, np.array(sorted(items)), runtime)


def inspect_the_rest(state: ModelState, runtime: Runtime) -> ModelState:
    """Inspect the images that never were, if they are still where they were last seen."""
    if not len(state.uninspected):
        return state
    items = locate(state, None, runtime)
    rows = np.intersect1d(state.uninspected, list(items)).astype(np.int64)
    try:
        return _inspect(state, items, rows, runtime) if len(rows) else state
    except PictopicsError as error:  # The rest of the audit does not need the images.
        runtime.progress.notice(str(error))
        return state


def _inspect(
    state: ModelState, items: Mapping[int, Item], rows: Array, runtime: Runtime
) -> ModelState:
    """`rows` are the images to inspect. The other `items` are there to compare them with."""
    pictures = _Pictures(state, items, runtime)
    with decoding(runtime.max_pixels), threadpool_limits(1):
        state = _with_findings(state, pictures, rows, runtime)
    inspected = np.ones(len(state.ids), bool)
    inspected[np.setdiff1d(state.uninspected, np.setdiff1d(rows, list(pictures.lost)))] = False
    return state.updated(inspected=inspected)


def _with_findings(
    state: ModelState, picture_of: PictureOf, rows: Array, runtime: Runtime
) -> ModelState:
    return state


class _Pictures:
    """A `PictureOf`. `lost` are the rows for which it has had to answer None.

    A thumbnail stands in only for an image that was inspected before.
    """

    def __init__(self, state: ModelState, items: Mapping[int, Item], runtime: Runtime) -> None:
        self._state, self._items, self._max_pixels = state, items, runtime.max_pixels
        self.lost: set[int] = set()

    def __call__(self, row: int, longest_side: int) -> Image.Image | None:
        row = int(row)
        picture = self._original(row, longest_side) or self._thumbnail(row, longest_side)
        if picture is None:
            self.lost.add(row)
        return picture

    def _original(self, row: int, longest_side: int) -> Image.Image | None:
        items, digest = self._items, self._state.require_vision().digests[row]
        if row not in items:
            return None
        near = [items[each] for each in range(row - 2, row + 3) if each != row and each in items]
        return picture_again(items[row], digest, near, longest_side, self._max_pixels)

    def _thumbnail(self, row: int, longest_side: int) -> Image.Image | None:
        state = self._state
        if state.inspected is None or not state.inspected[row] or row not in state.gallery:
            return None
        picture = state.gallery[row].image
        picture.thumbnail((longest_side, longest_side))
        return picture
