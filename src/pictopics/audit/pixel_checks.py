"""Reading a model's pictures for the checks of the audit that need pixels.

The findings go into the state, so the audit and the report still answer when the images are gone.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from pictopics.audit.copies import find_copies
from pictopics.audit.findings import rows_of_findings
from pictopics.audit.inspection import Inspection, PictureReader, uninspected, with_findings
from pictopics.audit.marks.search import MarkSearch
from pictopics.audit.outliers import is_blank
from pictopics.audit.scans import find_sideways, is_blank_page
from pictopics.base.arrays import Array
from pictopics.base.errors import PictopicsError, UnreadableImageError, first_line
from pictopics.base.plurals import count_of
from pictopics.base.runtime import Runtime
from pictopics.display.thumbnails import draw_thumbnail
from pictopics.features.feature_set import FeatureSet
from pictopics.sources.collect import ImageSource
from pictopics.sources.content import Content, picture_again
from pictopics.sources.decode import decoding
from pictopics.sources.items import Item
from pictopics.topics.originals import find_items, locate
from pictopics.topics.state import ModelState, Thumbnail
from pictopics.topics.transform import cached_features

# Finds the item of each row. It is called only if needed, since it may have to ask a server.
FindItems = Callable[[], Mapping[int, Item]]


def inspect_fitted(state: ModelState, features: FeatureSet) -> ModelState:
    """`features` are the images that `state` has just been fitted on."""
    items = {row: record.item for row, record in enumerate(features.records)}
    return _try_to_inspect(state, items, np.arange(len(items)), features.runtime)


def inspect_added(state: ModelState, features: FeatureSet) -> ModelState:
    """Bring the findings up to date for the last rows, which `features` have just joined as.

    The earlier images are read from where they were last seen, or else from their thumbnails. A
    model that was never inspected stays so.
    """
    if Inspection.of(state).inspected is None:
        return state
    runtime, first = features.runtime, len(state.ids) - len(features)
    items = locate(state, None, runtime, optional=True)
    items |= {row: record.item for row, record in enumerate(features.records, first)}
    return _try_to_inspect(state, items, np.arange(first, len(state.ids)), runtime)


def inspect_all(state: ModelState, source: ImageSource | None, runtime: Runtime) -> ModelState:
    """Inspect all the model's images that are in `source`, or else where they were last seen."""
    items = find_items(state, source, range(len(state.ids)), runtime)
    return _inspect(state, items, np.array(sorted(items)), runtime)


def inspect_remaining(state: ModelState, find: FindItems, runtime: Runtime) -> ModelState:
    """Inspect the images that never were, if they are still where they were last seen."""
    if not len(uninspected(state)):
        return state
    items = find()
    rows = np.intersect1d(uninspected(state), list(items)).astype(np.int64)
    after = _try_to_inspect(state, items, rows, runtime) if len(rows) else state
    return after if len(uninspected(after)) < len(uninspected(state)) else state


def search_for_marks_by(
    state: ModelState, column: str, find: FindItems, runtime: Runtime
) -> ModelState:
    """Seek stamps in the classes of another column than the label, if the images are still there.

    A stamp on one class is rare in any other grouping, so the first search may have missed it.
    """
    found = Inspection.of(state)
    if found.marks is None or not column or column in found.marks_sought_by:
        return state
    items = find()
    problem = "the images were not found; give `images` to say where they are."
    try:
        if items:
            pictures, rows = _ModelPictures(state, items, runtime), np.array(sorted(items))
            with decoding(runtime.max_pixels), threadpool_limits(1):
                state = MarkSearch(state, column, pictures, rows, runtime).finish()
                return with_thumbnails_of_findings(state, items, runtime)
    except (PictopicsError, OSError) as error:
        problem = first_line(error)
    runtime.progress.notice(f"A stamp on just one class of {column!r} may be missed: {problem}")
    return state


def _try_to_inspect(
    state: ModelState, items: Mapping[int, Item], rows: Array, runtime: Runtime
) -> ModelState:
    """For jobs that are worth finishing even if the source is lost or the disk is full."""
    try:
        return _inspect(state, items, rows, runtime)
    except (PictopicsError, OSError) as error:
        runtime.progress.notice(f"Marks and copies were not looked for: {first_line(error)}")
        return state


def _inspect(
    state: ModelState, items: Mapping[int, Item], rows: Array, runtime: Runtime
) -> ModelState:
    """`rows` are the images to inspect. The other `items` are there to compare them with."""
    pictures = _ModelPictures(state, items, runtime)
    with decoding(runtime.max_pixels), threadpool_limits(1):
        state = _with_marks_and_copies(state, pictures, rows, runtime)
        sideways = _sideways(state, pictures, rows, runtime)
    if n_lost := len(pictures.lost.difference(rows.tolist())):
        runtime.progress.notice(
            f"{count_of(n_lost, 'earlier image')} could not be read, so copies of them may be "
            "missed. To look again, run `audit` with `images`."
        )
    inspected = np.ones(len(state.ids), bool)
    inspected[np.setdiff1d(uninspected(state), np.setdiff1d(rows, list(pictures.lost)))] = False
    found = {"blanks": pictures.blank, "blank_pages": pictures.blank_pages, "sideways": sideways}
    lists = {name: _with_earlier(state, name, rows, each) for name, each in found.items()}
    state = with_findings(state, inspected=inspected, **lists)
    with threadpool_limits(1):
        return with_thumbnails_of_findings(state, items, runtime)


def _sideways(
    state: ModelState, pictures: "_ModelPictures", rows: Array, runtime: Runtime
) -> set[int] | None:
    try:
        return set(
            find_sideways(state, np.setdiff1d(rows, [*pictures.blank_pages]), pictures, runtime)
        )
    except PictopicsError as error:
        runtime.progress.notice(f"Sideways scans were not looked for: {first_line(error)}")
        return None


def _with_earlier(
    state: ModelState, name: str, rows: Array, found: set[int] | None
) -> Array | None:
    """None if an inspection did not look for these, and its images have not been read again."""
    is_whole = len(np.union1d(rows, uninspected(state))) == len(state.ids)
    known = getattr(Inspection.of(state), name)
    if found is None or (known is None and not is_whole):
        return None
    earlier = () if known is None else known.tolist()
    return np.array(sorted(found.union(earlier)), np.int64)


def _with_marks_and_copies(
    state: ModelState, read_picture: PictureReader, rows: Array, runtime: Runtime
) -> ModelState:
    marks = MarkSearch(state, state.metadata.label, read_picture, rows, runtime)
    copies = find_copies(state, marks.scan, rows, runtime)
    return with_findings(marks.finish(), copies=copies)


class _ModelPictures:
    """A `PictureReader`. `lost` are the rows for which it has had to answer None.

    `blank` are those whose pictures were of one colour, and `blank_pages` those of bare paper. A
    thumbnail stands in only for an image that was inspected before.
    """

    def __init__(self, state: ModelState, items: Mapping[int, Item], runtime: Runtime) -> None:
        self._state, self._items, self._max_pixels = state, items, runtime.max_pixels
        self.lost: set[int] = set()
        self.blank: set[int] = set()
        self.blank_pages: set[int] = set()

    def __call__(self, row: int, longest_side: int) -> Image.Image | None:
        row = int(row)
        picture = self._original(row, longest_side) or self._thumbnail(row, longest_side)
        if picture is None:
            self.lost.add(row)
        elif is_blank(picture):
            self.blank.add(row)
            self.blank_pages.add(row)
        elif is_blank_page(picture):
            self.blank_pages.add(row)
        return picture

    def _original(self, row: int, longest_side: int) -> Image.Image | None:
        items, digest = self._items, self._state.require_vision().digests[row]
        if row not in items:
            return None
        near = [items[each] for each in range(row - 2, row + 3) if each != row and each in items]
        return picture_again(items[row], digest, near, longest_side, self._max_pixels)

    def _thumbnail(self, row: int, longest_side: int) -> Image.Image | None:
        state, inspected = self._state, Inspection.of(self._state).inspected
        if inspected is None or not inspected[row] or row not in state.gallery:
            return None
        picture = state.gallery[row].image
        picture.thumbnail((longest_side, longest_side))
        return picture


def with_thumbnails_of_findings(
    state: ModelState, items: Mapping[int, Item], runtime: Runtime
) -> ModelState:
    """A large model keeps few thumbnails, and chose them before it knew of any marks or copies.

    Nothing is encoded, so an image whose features have left the cache gets none.
    """
    if len(state.gallery) == len(state.ids):
        return state
    rows = sorted(row for row in {*rows_of_findings(state)} - {*state.gallery} if row in items)
    vision, total = state.require_vision(), len(state.gallery) + len(rows)

    def draw(row: int) -> Thumbnail | None:
        with suppress(UnreadableImageError):
            content = Content.of(items[row])
            is_same = content.digest == vision.digests[row]
            if is_same and (image := cached_features(state, content, runtime)) is not None:
                picture = content.picture(vision.features.longest_side, runtime.max_pixels).image
                return draw_thumbnail(state.reader, image, picture, total)
        return None

    with decoding(runtime.max_pixels):
        results = runtime.executor.map(draw, rows)
        drawn = list(runtime.progress.track("Drawing thumbnails", results, len(rows)))
    if not all(drawn):
        runtime.progress.notice("The report lacks the pictures of some findings; use `redraw`.")
    new = {row: each for row, each in zip(rows, drawn, strict=True) if each}
    return replace(state, gallery=state.gallery | new)
