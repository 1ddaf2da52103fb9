"""A model together with the files that people read: the tables, the report and the edits."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from pictopics.base.files.csv_files import write_csv
from pictopics.base.files.digest import content_digest
from pictopics.base.files.guard import may_replace, write_text
from pictopics.base.files.ownership import REPORT
from pictopics.base.files.signatures import has_result_contents
from pictopics.base.progress import Progress
from pictopics.core.edits import Edit
from pictopics.core.revisions import view_of
from pictopics.core.view import TopicView
from pictopics.report.earlier import differs_only_in_names, earlier_report, write_with_new_names
from pictopics.store.edits import edits_as_json, edits_path, saved_edits
from pictopics.store.folder import is_up_to_date, load_state, save_state
from pictopics.training.motifs import with_motifs

SHARES = "image_topics.csv"
TABLES = ("topics.csv", "motifs.csv", SHARES, "skipped.csv")
NO_MOTIFS = pd.DataFrame(columns=["motif", "name", "name_source", "share", "n_images", "topics"])
NO_REPORT = "<p>The report could not be written. Run <code>pictopics report</code> to try again."
REPORT_DUE = (
    '<!doctype html><meta charset="utf-8"><title>Visual topics</title>'
    "<p>The model was edited in the workbench, and the edits are saved. The report and "
    f"{SHARES} are written again when the workbench stops, if not sooner. If it has stopped, "
    "run <code>pictopics report</code> on this folder."
)


def load_view(folder: Path, known: TopicView | None = None) -> TopicView:
    """The model in `folder`, with its edits. Whatever of it is `known` is not read again."""
    stored = load_state(folder, known.state if known else None)
    state = with_motifs(stored).mark_stored(stored.stored_as)
    edits = saved_edits(folder, state)
    if known and state is known.state and tuple(edits) == known.edits:
        return known
    return view_of(state, edits)


def save_model(
    view: TopicView, folder: Path, progress: Progress, *, edited: bool, report: bool = True
) -> None:
    """Save everything. An error from the report is raised only once the model is saved.

    If only the edits are new, whatever they leave alone is taken from the folder's files.
    """
    failures: list[Exception | None] = []
    saved = saved_edits(folder, view.state) if is_up_to_date(folder, view.state) else None
    is_an_edit = saved is not None and tuple(saved) != view.edits
    earlier = earlier_report(view, folder / REPORT) if report and is_an_edit else None
    only_names = earlier and _is_intact(folder / SHARES) and differs_only_in_names(view, earlier)
    same_motifs = _motif_edits(saved or ()) == _motif_edits(view.edits)
    has_motifs = bool(only_names) and same_motifs and _is_intact(folder / "motifs.csv")
    context = _saved_context(view, folder / "topics.csv") if only_names else None

    def write(staging: Path) -> None:
        _write_edits_and_summaries(
            view, staging, edited=edited, motifs=not has_motifs, context=context
        )
        if earlier and only_names:
            failures.append(_attempt(partial(write_with_new_names, view, earlier), staging))
        elif report:
            failures.append(write_slow_outputs(view, staging, progress, earlier and earlier.data()))
        else:  # This stands in, so that a kill never leaves the report of an earlier model.
            (staging / REPORT).write_text(NO_REPORT, encoding="utf-8")
            _write_shares(view, staging)

    notice_busy(save_state(view.state, folder, write), folder, progress)
    if not report:
        (folder / REPORT).unlink()
    elif failures[0]:
        progress.notice(f"The model is saved in {folder}, but its report could not be written.")
        raise failures[0]


def _is_intact(table: Path) -> bool:
    return table.is_file() and has_result_contents(table)


def _saved_context(view: TopicView, table: Path) -> list[str] | None:
    """The column `context` of a table of topics, if its rows are still those of `view`."""
    with suppress(OSError, ValueError, KeyError):
        saved = pd.read_csv(table, dtype=str, keep_default_na=False)
        if list(map(int, saved["topic"])) == list(view.numbers):
            return list(saved["context"])
    return None


def _motif_edits(edits: Sequence[Edit]) -> list[Edit]:
    return [edit for edit in edits if edit.action == "rename-motif"]


def save_edits(view: TopicView, folder: Path, progress: Progress, *, same_shares: bool) -> None:
    """Save only what is quick to write, and take away the files that this leaves out of date."""

    def write(staging: Path) -> None:
        _write_edits_and_summaries(view, staging, edited=True)
        (staging / REPORT).write_text(REPORT_DUE, encoding="utf-8")
        if not same_shares:
            try:
                (folder / SHARES).unlink(missing_ok=True)
            except PermissionError:
                notice_busy([SHARES], folder, progress)

    notice_busy(save_state(view.state, folder, write, check_arrays=False), folder, progress)


def outputs_are_due(folder: Path) -> bool:
    """Whether `save_edits` has left files to be written."""
    with suppress(OSError), (folder / REPORT).open("rb") as file:
        return file.read(len(REPORT_DUE) + 1) == REPORT_DUE.encode()
    return False


def write_slow_outputs(
    view: TopicView, folder: Path, progress: Progress, earlier: dict[str, Any] | None = None
) -> Exception | None:
    """Write the table of shares and the report, whose error is returned and not raised."""
    from pictopics.report.explorer import write_report  # A rename does without its imports.

    _write_shares(view, folder)
    pictures = view.state.report_pictures
    return _attempt(lambda path: write_report(view, path, progress, pictures, earlier), folder)


def _attempt(write: Callable[[Path], None], folder: Path) -> Exception | None:
    try:
        write(folder / REPORT)
    except Exception as error:
        (folder / REPORT).write_text(NO_REPORT, encoding="utf-8")
        return error
    return None


def notice_busy(names: list[str], folder: Path, progress: Progress) -> None:
    for name in names:
        progress.notice(
            f"{folder / name} is open in another program, and so is out of date. Close it, and it "
            "is replaced when the model is next opened."
        )


def has_changed_tables(saved: TopicView, folder: Path) -> bool:
    """Whether the user has added columns to a table that a save writes again, or typed names."""
    if not all(may_replace(folder / name) for name in TABLES):
        return True
    with suppress(OSError, ValueError, KeyError):
        typed = pd.read_csv(folder / "topics.csv", dtype=str, keep_default_na=False)["name"]
        return not set(typed) <= {name for name, _ in saved.names}
    return False


def keep_displaced_edits(
    view: TopicView, seen: TopicView | None, folder: Path, progress: Progress
) -> None:
    """Keep a copy of the folder's edits, unless `view` only adds to them or undoes the last.

    Dropping an edit is no undo if it was not in the model that was `seen`.
    """
    old, new = saved_edits(folder, view.state), list(view.edits)
    is_undo = old[:-1] == new and seen is not None and list(seen.edits) == old
    if old != new[: len(old)] and not is_undo:
        data = edits_path(folder, view.state).read_bytes()
        copy = folder / f"replaced-edits-{content_digest(data)[:8]}.json"
        write_text(copy, data.decode())
        progress.notice(f"The earlier edits are kept in {copy}; `apply_edits` can apply them.")


def _write_shares(view: TopicView, folder: Path) -> None:
    write_csv(view.image_table(view.state.ids, view.image_topics), folder / SHARES)


def _write_edits_and_summaries(
    view: TopicView,
    folder: Path,
    *,
    edited: bool,
    motifs: bool = True,
    context: list[str] | None = None,
) -> None:
    state = view.state
    if edited:
        text = edits_as_json(view.edits, state.fingerprint)
        edits_path(folder, state).write_text(text, encoding="utf-8")
    write_csv(view.topic_table(context), folder / "topics.csv")
    if motifs:
        write_csv(view.motif_table() if view.motifs else NO_MOTIFS, folder / "motifs.csv")
    write_csv(pd.DataFrame(state.skipped, columns=["image", "reason"]), folder / "skipped.csv")
