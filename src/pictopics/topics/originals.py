"""Finding a model's images again, where the user says or where they were last seen.

`locate` matches files to the model's rows. `find_items` is for a job that needs some of them, and
`find_originals` for one that needs their features too. The workbench uses `locate_anywhere`, which
goes on without what it cannot find, after the shortcut `locate_by_id`.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any, cast

import numpy as np

from pictopics.base.arrays import Array
from pictopics.base.errors import PictopicsError
from pictopics.base.progress import silent
from pictopics.base.runtime import Runtime
from pictopics.features.feature_set import FeatureSet, Record
from pictopics.features.places import places_of, remember_place
from pictopics.metadata.image_index import normal
from pictopics.sources.collect import ImageSource, list_files
from pictopics.sources.content import digest_of, item_at
from pictopics.sources.items import Collection, Item
from pictopics.sources.media.items import with_fragments
from pictopics.sources.names import endings, is_url, split_id
from pictopics.sources.stores import Address, why_unreachable
from pictopics.topics.state import ModelState
from pictopics.topics.transform import observe_images

# A place holds a model's images if one of this many files is the one that the model read.
FILES_CHECKED = 5


def locate(
    state: ModelState, source: ImageSource | None, runtime: Runtime, *, optional: bool = False
) -> dict[int, Item]:
    """The item of each row that is found, with the row's id, in the order of the source.

    A `source` that holds the model's images is remembered, and None means all such places. Most
    files are found by their names alone, so they may have changed since the model read them.

    If the images are `optional`, a remembered server that does not answer is not waited for.
    """
    state.require_vision()
    if source is not None:
        collection = _listed(state, source, runtime)
        found = _match(state, collection.items)
        if _are_originals(state, found):
            remember_place(state.fingerprint, collection.sources, runtime)
        return found
    items, answers = list[Item](), dict[str, bool]()
    for sources in places_of(state.fingerprint, runtime):
        if optional:
            sources = [s for s in sources if not is_url(s) or _is_reachable(s, answers, runtime)]
        items += _items_at(
            state, sources, runtime, quietly=optional and not any(map(is_url, sources))
        )
    return _match(state, items)


def locate_anywhere(
    state: ModelState, source: ImageSource | None, runtime: Runtime, known: Array | None = None
) -> tuple[dict[int, Item], list[str]]:
    """Look in `source`, and for the rest, such as added images, where they were last seen.

    Return the items, and the errors of places that cannot be read. Nothing is listed for the sake
    of the rows in the mask `known`.
    """
    items, errors = dict[int, Item](), []
    is_found = np.zeros(len(state.ids), bool) if known is None else known.copy()
    for place in [None] if source is None else [source, None]:
        if is_found.all():
            break
        try:
            items = locate(state, place, runtime, optional=True) | items
        except PictopicsError as error:
            errors.append(str(error))
        is_found[list(items)] = True
    return items, errors


def locate_rows(state: ModelState, runtime: Runtime, rows: list[int]) -> dict[int, Item]:
    """What is found of a few images where they were last seen, without a listing if possible."""
    folders = locate_by_id(state, None, runtime) if rows else []
    found = {
        row: item_in(path, state.ids[row]) for path, has in folders for row in rows if has[row]
    }
    if rows and not folders:
        items = locate(state, None, runtime, optional=True)
        found = {row: item for row, item in items.items() if row in rows}
    return found


def _is_reachable(url: str, answers: dict[str, bool], runtime: Runtime) -> bool:
    """Each host is asked once, and is announced, since the user has not named it in this call."""
    address = Address.of(url)
    if address.host not in answers:
        runtime.progress.notice(f"Looking for the model's images at {address}.")
        if cause := why_unreachable(address):
            runtime.progress.notice(f"Going on without the images at {address.host} ({cause}).")
        answers[address.host] = not cause
    return answers[address.host]


def locate_by_id(
    state: ModelState, source: ImageSource | None, runtime: Runtime
) -> list[tuple[Path, Array]]:
    """The folders in which ids are the paths of the images, each with a mask of the rows it has.

    This is the usual case, and it takes a small part of the time and memory of a listing. It looks
    in `source` and then, for any other rows, where the images were last seen.
    """
    given = [[os.fspath(source)]] if isinstance(source, str | os.PathLike) else []
    ids, is_missing, result = state.ids, np.ones(len(state.ids), bool), []
    files = [split_id(id_)[0] for id_ in ids]
    is_inside = [not (os.path.isabs(id_) or ".." in id_) for id_ in ids]  # noqa: PTH117 (slow)
    for sources in [*given, *places_of(state.fingerprint, runtime)]:
        if len(sources) > 1 or not is_missing.any() or not os.path.isdir(sources[0]):  # noqa: PTH112
            continue
        folder = Path(sources[0]).absolute()
        has = np.array(is_inside)
        has[has] = _are_files(folder, compress(files, is_inside))
        rows = np.flatnonzero(has)[:: has.sum() // FILES_CHECKED + 1].tolist()
        if _are_originals(state, {row: item_in(folder, ids[row]) for row in rows}):
            result.append((folder, has))
            is_missing &= ~has
            if sources in given:
                remember_place(state.fingerprint, [str(folder)], runtime)
    return result


def _are_files(folder: Path, paths: Iterable[str]) -> list[bool]:
    """To list each subfolder once is much faster than to ask after each file."""

    @cache
    def names_in(subfolder: str) -> set[str]:
        with suppress(OSError, ValueError), os.scandir(folder / subfolder) as entries:
            return {entry.name for entry in entries if entry.is_file()}
        return set()

    def is_file(path: str) -> bool:
        subfolder, _, name = path.rpartition("/")
        # Some file systems also find a name that is spelled in another way than they list it.
        return name in names_in(subfolder) or os.path.isfile(f"{folder}/{path}")  # noqa: PTH113

    return list(map(is_file, paths))


def _items_at(
    state: ModelState, sources: list[str], runtime: Runtime, *, quietly: bool = False
) -> list[Item]:
    """The items of a remembered place, if it still holds some of the model's images.

    Even when it is listed `quietly`, a place that cannot be read gets a notice.
    """
    remaining = [each for each in sources if is_url(each) or os.path.lexists(each)]
    if not remaining:
        return []
    try:
        listing = replace(runtime, progress=silent()) if quietly else runtime
        items = _listed(state, remaining, listing).items
        return items if _are_originals(state, _match(state, items)) else []
    except PictopicsError as error:
        runtime.progress.notice(str(error))
        return []


def item_in(folder: Path, id_: str) -> Item:
    """The item whose id is its path below `folder`."""
    name, fragment = split_id(id_)
    return item_at(folder / name, fragment, name)


def _listed(state: ModelState, source: ImageSource, runtime: Runtime) -> Collection:
    """Frames and pages are found by their ids, however they were chosen, so no video is scanned."""
    files = list_files(source, runtime.progress, known_ids=state.ids)
    return replace(files, items=with_fragments([*files.items, *files.media], state.ids), media=[])


def _are_originals(state: ModelState, found: dict[int, Item]) -> bool:
    digests = state.require_vision().digests
    spread = islice(found.items(), 0, None, max(len(found) // FILES_CHECKED, 1))
    return any(digest_of(item) == digests[row] for row, item in spread)


def _match(state: ModelState, items: Sequence[Item]) -> dict[int, Item]:
    """Match by id and, where that leaves a doubt, by contents among files of the same name.

    Ids may differ in their first folders, as when a parent of the fitted folder is given, or when
    an added image had the id of another.
    """
    digests, ids = state.require_vision().digests, list(map(normal, state.ids))
    by_id, by_ending = defaultdict(list), defaultdict(list)
    for position, item in enumerate(items):
        by_id[id_ := normal(item.id)].append(position)
        for ending in endings(id_):
            by_ending[ending].append(position)

    def candidates(id_: str) -> list[int]:
        shorter = (by_id[ending] for ending in endings(id_) if ending in by_id)
        return by_id.get(id_) or by_ending.get(id_) or next(shorter, [])

    options = list(map(candidates, ids))
    claims = Counter(chain.from_iterable(options))
    digest_at = cache(lambda position: digest_of(items[position]))

    @cache
    def by_digest(name: str, only_spare: bool) -> dict[str, int]:
        named = (each for each in by_ending.get(name, ()) if not (only_spare and claims[each]))
        return {digest_at(position): position for position in named}

    def position_of(row: int) -> int | None:
        id_, own = ids[row], options[row]
        # Several places may hold copies of the fitted folder.
        is_plain = len(own) == 1 or (id_ in by_id and row < state.n_fitted)
        if is_plain and all(claims[position] == 1 for position in own):
            return own[0]
        return by_digest(id_.rpartition("/")[2], not own).get(digests[row])

    found = ((at, row) for row in range(len(ids)) if (at := position_of(row)) is not None)
    return {row: with_id(items[position], state.ids[row]) for position, row in sorted(found)}


def with_id(item: Item, id_: str) -> Item:
    return item if item.id == id_ else replace(cast(Any, item), id=id_)


def find_originals(
    state: ModelState, source: ImageSource | None, rows: Sequence[int], runtime: Runtime
) -> tuple[FeatureSet, list[int]]:
    """Find the training images of `rows` in `source`, by their ids and contents.

    Return their features and their rows, both in the order of `source`.
    """
    collection = Collection(list(find_items(state, source, rows, runtime).values()))
    features = observe_images(state, collection, runtime)
    same = unchanged(state, features.records, len(rows), runtime)
    return features.select(list(same)), list(same.values())


def find_items(
    state: ModelState, source: ImageSource | None, rows: Sequence[int], runtime: Runtime
) -> dict[int, Item]:
    """What `locate` finds of `rows`. It is an error if that is nothing."""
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
    return found


def unchanged(
    state: ModelState, records: list[Record], needed: int, runtime: Runtime
) -> dict[int, int]:
    """The position and the row of each of `records` whose file is the one that was fitted."""
    digests = state.require_vision().digests
    rows = [state.row_of[record.item.id] for record in records]
    same = {i: row for i, row in enumerate(rows) if records[i].digest == digests[row]}
    if len(same) < needed:
        runtime.progress.notice(
            f"{needed - len(same):,} of the {needed:,} images needed are missing or have "
            "changed since the fit, and are left out."
        )
    return same
