"""Saving into a folder that already holds a model, without losing the user's work on it."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from pictopics.analysis.alignment import common_rows
from pictopics.base.errors import PictopicsError
from pictopics.base.files.ownership import holds_model
from pictopics.base.plurals import count_of
from pictopics.base.progress import Progress
from pictopics.core.edits import Edit
from pictopics.core.later_metadata import (
    contents_of,
    findings_with_corrections,
    later_changes,
    with_later_changes,
)
from pictopics.core.level import Level
from pictopics.core.picture_index import PictureIndex
from pictopics.core.revisions import as_fitted, view_of
from pictopics.core.state import ModelState
from pictopics.core.view import TopicView
from pictopics.encoders.image_text import chosen_text_model
from pictopics.exports.model_folder import has_changed_tables, load_view
from pictopics.store.earlier import keep_earlier
from pictopics.store.edits import saved_edits
from pictopics.topics.matching import FEWEST_DOCUMENTS, RECURS, match_topics

MAX_IMAGES_COMPARED = 20_000
MEASURED = ("measures", "stability")


def succeed(
    view: TopicView, seen: TopicView | None, folder: Path, progress: Progress, *, edited: bool
) -> TopicView:
    """Return `view` with what it inherits from the model in `folder`, which is copied if need be.

    `seen` is the model as it was last opened or saved, and None for a new fit. `edited` says that
    `view` has a list of edits.
    """
    if not holds_model(folder):
        return view
    try:
        old = load_view(folder, seen)
    except PictopicsError:
        copy = keep_earlier(folder)
        progress.notice(f"The model in {folder} could not be opened; it is kept in {copy}.")
        return view
    is_new, is_same_fit = seen is None, old.state.fingerprint == view.state.fingerprint
    if is_new:
        view = _inherit_metadata(old, view, progress)
        view = _inherit_index(old.state, view, progress)
    if is_same_fit:
        view = _inherit_results(old, view, is_new, progress)
    elif is_new:
        view = _inherit_names(old, view, progress)
    if not edited and (edits := saved_edits(folder, view.state)):
        progress.notice(f"{folder} has edits for this same fit, so they still apply.")
        view = view_of(view.state, edits)
    if _would_lose_work(old, view, is_same_fit, is_new) or has_changed_tables(old, folder):
        progress.notice(
            f"The earlier model, with your work on it, is kept in {keep_earlier(folder)}."
        )
    return view


def caught_up(view: TopicView, seen: TopicView, folder: Path) -> TopicView:
    """`view` with what others have saved in `folder` since it was `seen` there.

    It takes their arrays if it has not changed its own, and likewise their edits.
    """
    with suppress(PictopicsError):
        now = load_view(folder, seen)
        if now is not seen and now.state.fingerprint == view.state.fingerprint:
            state = now.state if view.state.stored_as == seen.state.stored_as else view.state
            return view_of(state, now.edits if view.edits == seen.edits else view.edits)
    return view


def _inherit_metadata(old: TopicView, view: TopicView, progress: Progress) -> TopicView:
    metadata, kept, lost = with_later_changes(old.state, view.state)
    if kept:
        progress.notice(f"Kept from the metadata of the earlier model: {', '.join(kept)}.")
    if lost:
        progress.notice(
            f"This fit's metadata differs from what you gave the earlier model: {', '.join(lost)}. "
            "Use `add_metadata` to give it again."
        )
    state = view.state
    state = state.updated(metadata=metadata, findings=findings_with_corrections(state, metadata))
    if not old.state.report_pictures:
        progress.notice("The report has no pictures, as you chose for the earlier model.")
        state = state.updated(report_pictures=False)
    return TopicView(state, view.edits)


def _inherit_index(old: ModelState, view: TopicView, progress: Progress) -> TopicView:
    """Keep the vectors of the images that both fits have, since they do not depend on the fit."""
    state = view.state
    if not (old.index and old.vision and state.vision) or state.index:
        return view
    row_of = {digest: row for row, digest in enumerate(old.vision.digests)}
    rows = np.array([row_of.get(digest, -1) for digest in state.vision.digests])
    is_usable = chosen_text_model(state.recipe.text_model) in (None, old.index.model.name)
    if state.meanings:
        is_usable = state.meanings.model == old.index.model
    n_kept = is_usable * int(((rows >= 0) & old.index.covered[rows]).sum())
    if n_kept < len(rows):
        lacking = count_of(len(rows) - n_kept, "image")
        progress.notice(f"The earlier model's index does not serve for {lacking}; use `index`.")
    if not n_kept:
        return view
    vectors = np.where((rows >= 0)[:, None], old.index.vectors[rows], np.float16(0))
    return TopicView(state.updated(index=PictureIndex(old.index.model, vectors)), view.edits)


def _inherit_results(
    old: TopicView, view: TopicView, is_new: bool, progress: Progress
) -> TopicView:
    """Keep the generated names and the measures, which hold for any copy of the same fit."""
    if view.state.stored_as == old.state.stored_as:
        return view
    state, earlier = as_fitted(view.state), as_fitted(old.state)
    # The earlier names may be from the user's own word list, which a new fit knows nothing of.
    namers = {each.meanings.model for each in (earlier, state) if each.meanings}
    is_free = (is_new and len(namers) < 2) or not state.generated_names
    if is_free and earlier.generated_names not in ([], state.generated_names):
        progress.notice("The folder held this same fit, so its generated names are kept.")
        state = state.updated(generated_names=earlier.generated_names, meanings=earlier.meanings)
        state = state.updated(background=earlier.background)
    measured = {name: earlier.findings[name] for name in MEASURED if name in earlier.findings}
    state = state.updated(findings=measured | state.findings)
    return view_of(state, view.edits)


def _inherit_names(old: TopicView, view: TopicView, progress: Progress) -> TopicView:
    """Give each of the user's names to the topic or motif that clearly matches its bearer."""
    levels: list[tuple[str, Level, Level]] = [("rename", old, view)]
    if old.motifs and view.motifs:
        levels.append(("rename-motif", old.motifs, view.motifs))
    old_rows, rows = (each[:MAX_IMAGES_COMPARED] for each in common_rows(old.state, view.state))
    edits, left = [], []
    for action, before, now in levels:
        named = [k for k, (_, source) in enumerate(before.names) if source == "user"]
        matches = {}
        if named and len(rows) >= FEWEST_DOCUMENTS:
            partners, correlations = match_topics(before.coverage[old_rows], now.coverage[rows])
            matches = {k: partners[k] for k in named if correlations[k] >= RECURS}
        for column in named:
            name = before.names[column][0]
            if column in matches and now.names[matches[column]][1] != "user":
                edits.append(Edit(action, (now.numbers[matches[column]],), name))
            else:
                left.append(name)
    if edits:
        progress.notice(
            f"Carried {count_of(len(edits), 'name')} over to clear matches in this fit."
        )
    if left:
        progress.notice(f"These names have no clear match in this fit: {'; '.join(left)}.")
    return TopicView(view.state, [*view.edits, *edits])


def _would_lose_work(old: TopicView, view: TopicView, is_same_fit: bool, is_new: bool) -> bool:
    if old.state.stored_as == view.state.stored_as:
        return False
    if old.state.n_added and not set(contents_of(old.state)[old.state.n_fitted :]) <= set(
        contents_of(view.state)
    ):
        return True
    before, now = old.state.metadata, view.state.metadata
    columns, choices = later_changes(old.state, view.state)
    if not is_same_fit:
        return bool(old.edits or columns or choices)
    if not is_new:  # A model that was opened and changed on purpose cannot have lost a column.
        return not set(before.table) <= set(now.table)
    return any(not before.table[name].equals(now.table.get(name)) for name in columns) or any(
        getattr(before, name) != getattr(now, name) for name in choices
    )
