"""Saving into a folder that already holds a model, without losing the user's work on it."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from pictopics.audit.inspection import Inspection, with_inspection_of
from pictopics.base.arrays import Array
from pictopics.base.errors import ConflictError, PictopicsError
from pictopics.base.files.guard import holds_model
from pictopics.base.plurals import count_of
from pictopics.base.progress import Progress
from pictopics.encoders.image_text import chosen_text_model
from pictopics.folder.edits import saved_edits
from pictopics.folder.files import keep_earlier
from pictopics.folder.identity import Aliases, same_pictures, with_aliases
from pictopics.folder.later_metadata import later_changes, with_later_changes, with_metadata
from pictopics.folder.left_behind import FINDING, carried_over, noting_offers
from pictopics.folder.merging import merged
from pictopics.metadata.given_table import is_reviewed
from pictopics.model.saving import load_view
from pictopics.tagging.kept_terms import with_terms_kept_in
from pictopics.tagging.own_tags import OwnTags, corrected_tags, own_tags, tag_columns
from pictopics.tagging.verdicts import Review, Reviews, Verdict, history_of, review_of
from pictopics.text.index import PictureIndex
from pictopics.text.ocr import RECORD as OCR
from pictopics.text.ocr import text_column
from pictopics.topics.edits import Edit, n_shared, replayed, unrelated
from pictopics.topics.splitting import as_fitted, view_of
from pictopics.topics.state import ModelState
from pictopics.topics.view import TopicView

MEASURED = ("measures", "stability", FINDING)
NOT_SAVED = (
    "Nothing was saved, since {} after this model was opened. Load it again and repeat your "
    "changes, or save to another folder."
)


def saved_model(
    folder: Path, last_loaded: TopicView | None, progress: Progress
) -> TopicView | None:
    """The model in `folder`, if it has one. One that cannot be opened is set aside."""
    if not holds_model(folder):
        return None
    try:
        return load_view(folder, last_loaded)
    except PictopicsError:
        copy = keep_earlier(folder)
        progress.notice(f"The model in {folder} could not be opened; it is kept in {copy}.")
        return None


def merge_saved_changes(
    view: TopicView, last_loaded: TopicView, now: TopicView, folder: Path
) -> TopicView:
    """`view` with what others have saved in `folder`, from `last_loaded` to `now`."""
    if now.state.fingerprint != view.state.fingerprint:
        raise ConflictError(NOT_SAVED.format(f"a new fit was saved in {folder}"))
    state: ModelState | None = view.state
    if now.state.stored_as != last_loaded.state.stored_as:
        is_unchanged = view.state.stored_as == last_loaded.state.stored_as
        state = now.state if is_unchanged else merged(last_loaded.state, view.state, now.state)
    if state is None:
        raise ConflictError(NOT_SAVED.format(f"another program changed the model in {folder}"))
    if view.edits != last_loaded.edits and now.edits != last_loaded.edits:
        start = len(last_loaded.edits)
        if min(n_shared(last_loaded.edits, each.edits) for each in (view, now)) == start:
            theirs = [*last_loaded.edits, *unrelated(now.edits[start:], view.edits[start:])]
            with suppress(PictopicsError):  # Together, they may hide every topic.
                both = replayed(view.edits, replayed(theirs, last_loaded.edits, state), state)
                return view_of(state, both)
    edits = now.edits if view.edits == last_loaded.edits else view.edits
    return view if state is view.state and edits == view.edits else view_of(state, edits)


def inherit_from_saved_model(
    old: TopicView,
    view: TopicView,
    reviews: Sequence[Review],
    folder: Path,
    progress: Progress,
    *,
    is_new: bool,
    edited: bool,
) -> tuple[TopicView, bool]:
    """`view` with what it inherits from the model `old`, and whether any work would be lost.

    `view` did not come from `folder`. It `is_new` if it has never been saved anywhere, and
    `edited` if it has a list of edits.
    """
    rows = same_pictures(old.state, view.state)
    is_same_fit = old.state.fingerprint == view.state.fingerprint
    state = with_aliases(old.state, as_fitted(view.state), rows)
    if is_new:
        state = _with_metadata_of(old.state, state, rows, reviews, progress)
    state = with_terms_kept_in(old.state, _with_index_of(old.state, state, rows, progress), rows)
    if Inspection.of(state).inspected is None and len(state.ids) == len(old.state.ids):
        state = with_inspection_of(state, old.state)
    if is_same_fit:
        state = _with_results_of(as_fitted(old.state), state, is_new, progress)
    edits = list(view.edits)
    if not edited and (edits := saved_edits(folder, state)):
        progress.notice(f"{folder} has edits for this same fit, so they still apply.")
    view = view_of(state, edits)
    if is_new and not is_same_fit:
        view = _with_names_of(old, view, rows, progress)
    dropped = np.setdiff1d(np.arange(len(old.state.ids)), rows)
    reviewed = Reviews(old.state).after(reviews).by_row
    n_reviewed = sum(bool(reviewed.get(row)) for row in dropped.tolist())
    _announce_dropped(old.state, view.state, dropped, n_reviewed, progress)
    return view, bool(n_reviewed) or _would_lose_work(old, view.state, dropped, is_same_fit)


def reviews_under_current_keys(old: ModelState, reviews: Sequence[Review]) -> tuple[Review, ...]:
    """The verdicts that name a picture by an alias in `old`, restated with its present id and key.

    The fit that replaces `old` may lack those pictures, and would then forget their aliases.
    """
    by_row, rows = Reviews(old).after(reviews).by_row, defaultdict(list)
    for row in sorted(by_row.keys() & Aliases.of(old).rows.values()):
        for verdict in by_row[row].values():
            rows[verdict].append(row)
    return tuple(review_of(old, each, tag, cast(Verdict, v)) for (tag, v), each in rows.items())


def _with_metadata_of(
    old: ModelState, new: ModelState, rows: Array, reviews: Sequence[Review], progress: Progress
) -> ModelState:
    metadata, kept, lost = with_later_changes(old, new, rows)
    if kept and old.metadata.given and not new.metadata.given:
        progress.notice("This fit was given no table, so it has not learned from the earlier one.")
    if kept:
        progress.notice(f"Kept from the metadata of the earlier model: {', '.join(kept)}.")
    if lost:
        progress.notice(
            f"This fit's metadata differs from what you gave the earlier model: {', '.join(lost)}. "
            "This fit's counts. If that is not what you want, use `add_metadata`."
        )
    state = with_metadata(new, metadata)
    if any(map(is_reviewed, metadata.table)):
        # The fit read the tags with their verdicts written in. The earlier model has them without.
        earlier, read = own_tags(old), own_tags(new)
        tags = [read[row] if was < 0 else earlier[was] for row, was in enumerate(rows)]
        before = old.metadata.cells.reindex(rows).reset_index(drop=True).fillna("")
        found = corrected_tags(state, tags, before, history_of(state, reviews), progress)
        # A table that lacks a later correction of an image's tags has outdated reviewed tags too.
        columns = [
            name for name in tag_columns(state, metadata.table) if name in new.metadata.table
        ]
        is_outdated = (
            (metadata.table[columns] != new.metadata.table[columns]).any(axis=1).to_numpy()
        )
        tags = [tags[n] if was < 0 or is_outdated[n] else found[n] for n, was in enumerate(rows)]
        state = state.with_part(OwnTags(tags))
    elif kept:
        tags = corrected_tags(state, own_tags(new), new.metadata.cells, {}, progress)
        state = state.with_part(OwnTags(tags))
    if (name := text_column(old)) and name in metadata.table:
        state = replace(state, findings=state.findings | {OCR: old.findings[OCR]})
        if n_new := int((rows < 0).sum()):
            progress.notice(
                f"The text in {count_of(n_new, 'new image')} is not read yet; use `ocr`."
            )
    if not old.report_pictures:
        progress.notice("The report has no pictures, as you chose for the earlier model.")
        state = replace(state, report_pictures=False)
    return state


def _with_index_of(old: ModelState, new: ModelState, rows: Array, progress: Progress) -> ModelState:
    """Keep the vectors of the images that both fits have, since they do not depend on the fit."""
    index = old.part(PictureIndex)
    if not (index and old.vision and new.vision) or new.part(PictureIndex):
        return new
    row_of = {digest: row for row, digest in enumerate(old.vision.digests)}
    rows = np.where(rows >= 0, rows, [row_of.get(digest, -1) for digest in new.vision.digests])
    is_usable = chosen_text_model(new.recipe.text_model) in (None, index.model.name)
    if new.names.embeddings:
        is_usable = new.names.embeddings.model == index.model
    n_kept = is_usable * int(((rows >= 0) & index.covered[rows]).sum())
    if n_kept < len(rows):
        lacking = count_of(len(rows) - n_kept, "image")
        progress.notice(f"The earlier model's index does not cover {lacking}; use `index`.")
    if not n_kept:
        return new
    vectors = np.where((rows >= 0)[:, None], index.vectors[rows], np.float16(0))
    return new.with_part(PictureIndex(index.model, vectors))


def _with_results_of(
    old: ModelState, state: ModelState, is_new: bool, progress: Progress
) -> ModelState:
    """Keep the generated names and the measures, which hold for any copy of the same fit."""
    # The earlier names may be from the user's own word list, which a new fit knows nothing of.
    text_models = {each.names.embeddings.model for each in (old, state) if each.names.embeddings}
    may_take_names = (is_new and len(text_models) < 2) or not state.names.topics
    if may_take_names and old.names.topics not in ([], state.names.topics):
        progress.notice("The folder held this same fit, so its generated names are kept.")
        state = replace(state, names=old.names)
    measured = {name: old.findings[name] for name in MEASURED if name in old.findings}
    return replace(state, findings=measured | state.findings)


def _with_names_of(old: TopicView, view: TopicView, rows: Array, progress: Progress) -> TopicView:
    names, offers = carried_over(old, view, rows)
    if names:
        progress.notice(
            f"Carried {count_of(len(names), 'name')} over to clear matches in this fit."
        )
    if left := [each.name for each in offers if each.action.startswith("rename")]:
        progress.notice(f"These names have no clear match in this fit: {'; '.join(left)}.")
    if offers:
        progress.notice(
            f"The report and the workbench list {count_of(len(offers), 'edit')} that did not carry "
            "over, with the nearest topics of this fit."
        )
    edits: list[Edit] = [*view.edits, *names]
    return view_of(noting_offers(as_fitted(view.state), offers), edits)


def _announce_dropped(
    old: ModelState, new: ModelState, dropped: Array, n_reviewed: int, progress: Progress
) -> None:
    if not len(dropped):
        return
    text = (
        f"This fit lacks {len(dropped):,} of the earlier model's {len(old.ids):,} images, "
        f"such as {old.ids[dropped[-1]]}"
    )
    if n_added := int((dropped >= old.n_fitted).sum()):
        text += f"; {n_added:,} of them came from `add`"
    if n_changed := sum(old.ids[row] in new.row_of for row in dropped.tolist()):
        text += f"; {n_changed:,} of them have another picture under their name now"
    if n_reviewed:
        text += (
            f". The verdicts on {n_reviewed:,} of them apply again in a fit that has the same files"
        )
    progress.notice(text + ".")


def _would_lose_work(old: TopicView, new: ModelState, dropped: Array, is_same_fit: bool) -> bool:
    if (dropped >= old.state.n_fitted).any():
        return True
    before, now = old.state.metadata, new.metadata
    columns, choices = later_changes(old.state, new)
    if not is_same_fit:
        return bool(old.edits or columns or choices)
    return any(not before.table[name].equals(now.table.get(name)) for name in columns) or any(
        getattr(before, name) != getattr(now, name) for name in choices
    )
