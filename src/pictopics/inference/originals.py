"""Finding a model's training images again, for the jobs that need more than its thumbnails."""

from collections.abc import Sequence
from dataclasses import replace

from pictopics.base.errors import PictopicsError
from pictopics.base.execution.runtime import Runtime
from pictopics.core.state import ModelState
from pictopics.features.feature_set import FeatureSet, Record
from pictopics.inference.applying import observe_images
from pictopics.inference.gallery import make_gallery, rows_to_keep
from pictopics.inference.locating import locate
from pictopics.sources.collect import ImageSource
from pictopics.sources.items import Collection


def find_originals(
    state: ModelState, source: ImageSource | None, rows: Sequence[int], runtime: Runtime
) -> tuple[FeatureSet, list[int]]:
    """Find the training images of `rows` in `source`, by their ids and contents.

    Return their features and their rows, both in the order of `source`.
    """
    collection, row_of = find_items(state, source, rows, runtime)
    features = observe_images(state, collection, runtime)
    same = unchanged(state, features.records, row_of, len(rows), runtime)
    return features.select(list(same)), list(same.values())


def find_items(
    state: ModelState, source: ImageSource | None, rows: Sequence[int], runtime: Runtime
) -> tuple[Collection, dict[str, int]]:
    """The items of `rows`, and the row for each item's id. For a `source` of None, see `locate`."""
    wanted = set(rows)
    # In the source's order, since a compressed archive is slow to read backwards.
    found = {row: item for row, item in locate(state, source, runtime).items() if row in wanted}
    if not found:
        where = "" if source is not None else " where they were last seen"
        raise PictopicsError(
            f"The model's images, such as {state.ids[rows[0]]}, were not found{where}; set "
            "`images` to the folder or archive that was fitted, in which they have paths like "
            "that one."
        )
    return Collection(list(found.values())), {item.id: row for row, item in found.items()}


def unchanged(
    state: ModelState, records: list[Record], row_of: dict[str, int], needed: int, runtime: Runtime
) -> dict[int, int]:
    """The position and the row of each of `records` whose file is the one that was fitted."""
    digests = state.require_vision().digests
    rows = [row_of[record.item.id] for record in records]
    same = {i: row for i, row in enumerate(rows) if records[i].digest == digests[row]}
    if len(same) < needed:
        runtime.progress.notice(
            f"{needed - len(same):,} of the {needed:,} images needed are missing or have "
            "changed since the fit, and are left out."
        )
    return same


def refresh_gallery(state: ModelState, source: ImageSource, runtime: Runtime) -> ModelState:
    """Draw the thumbnails that the report now needs. If a file is gone, keep its old thumbnail."""
    wanted = rows_to_keep(state)
    features, rows = find_originals(state, source, wanted, runtime)
    kept = {row: state.gallery[row] for row in wanted if row in state.gallery}
    drawn = kept | make_gallery(state.reader, features, rows, len(wanted))
    return replace(state, gallery={row: drawn[row] for row in wanted if row in drawn})
