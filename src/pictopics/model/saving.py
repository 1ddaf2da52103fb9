"""Opening and saving a model together with its outputs: the tables and the report."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import pandas as pd

from pictopics.audit.inspection import Inspection
from pictopics.base.files.digest import content_digest, file_digest
from pictopics.base.files.guard import REPORT, write_text
from pictopics.base.files.tables import csv_options, write_csv, write_numbers
from pictopics.base.progress import Progress
from pictopics.display.image_map import ImageMap
from pictopics.folder.edits import edits_as_json, edits_path, saved_edits
from pictopics.folder.files import keep_earlier, load_state, save_state, written_digests
from pictopics.folder.identity import Aliases
from pictopics.report.offline import write_report
from pictopics.report.provenance import Provenance
from pictopics.tagging.kept_terms import KeptTerms
from pictopics.tagging.own_tags import OwnTags
from pictopics.tagging.trained import TrainedTagger
from pictopics.tagging.verdicts import REVIEWS, Reviews, read_reviews
from pictopics.text.index import PictureIndex
from pictopics.topics.splitting import view_of
from pictopics.topics.view import TopicView

PARTS = (TrainedTagger, PictureIndex, Inspection, OwnTags, Aliases, Provenance, KeptTerms, ImageMap)
SHARES = "image_topics.csv"
NO_MOTIFS = pd.DataFrame(columns=["motif", "name", "name_source", "share", "n_images", "topics"])
TABLES: dict[str, Callable[[TopicView], pd.DataFrame]] = {
    "topics.csv": TopicView.topic_table,
    "motifs.csv": lambda view: view.motif_table() if view.motifs else NO_MOTIFS,
    SHARES: lambda view: view.image_table(view.state.ids, view.image_topics),
    "skipped.csv": lambda view: pd.DataFrame(view.state.skipped, columns=["image", "reason"]),
}
NO_REPORT = "<p>The report could not be written. Run <code>pictopics report</code> to try again."
REPORT_DUE = (
    '<!doctype html><meta charset="utf-8"><title>Visual topics</title>'
    "<p>The model was edited in the workbench, and the edits are saved. The report and "
    f"{SHARES} are written again when the workbench stops, if not sooner. If it has stopped, "
    "run <code>pictopics report</code> on this folder."
)


def load_view(folder: Path, known: TopicView | None = None) -> TopicView:
    """The model in `folder`, with its edits. Whatever of it is `known` is not read again."""
    state = load_state(folder, PARTS, known.state if known else None)
    edits = saved_edits(folder, state)
    if known and state is known.state and tuple(edits) == known.edits:
        return known
    return view_of(state, edits)


def save_model(
    view: TopicView, folder: Path, progress: Progress, *, edited: bool, report: bool = True
) -> None:
    """Save everything. An error from the report is raised only once the model is saved."""
    failure: Exception | None = None
    reviews = Reviews(view.state).after(read_reviews(folder)[0])

    def write_slow(staging: Path) -> None:
        nonlocal failure
        if report:
            failure = write_slow_outputs(view, reviews, staging, progress)
        else:  # A placeholder, so that a kill never leaves the report of an earlier model.
            (staging / REPORT).write_text(NO_REPORT, encoding="utf-8")
            _write_shares(view, staging)

    _save(view, folder, progress, write_slow, edited=edited, check_arrays=True)
    if not report:
        (folder / REPORT).unlink()
    elif failure:
        progress.notice(f"The model is saved in {folder}, but its report could not be written.")
        raise failure


def save_edits(view: TopicView, saved: TopicView, folder: Path, progress: Progress) -> None:
    """Replace `saved` by `view` at once, and leave the slow outputs for later. Hold the lock."""
    was_changed = keep_changed_outputs(saved, folder, progress)

    def remove_slow(staging: Path) -> None:
        (staging / REPORT).write_text(REPORT_DUE, encoding="utf-8")
        if was_changed or view.parts != saved.parts:
            try:
                (folder / SHARES).unlink(missing_ok=True)
            except PermissionError:
                notice_busy([SHARES], folder, progress)

    _save(view, folder, progress, remove_slow, edited=True, check_arrays=False)


def _save(
    view: TopicView,
    folder: Path,
    progress: Progress,
    slow_outputs: Callable[[Path], None],
    *,
    edited: bool,
    check_arrays: bool,
) -> None:
    """Save the fit, its edits and the small tables, with whatever `slow_outputs` stages."""

    def write(staging: Path) -> None:
        if edited:
            text = edits_as_json(view.edits, view.state.fingerprint)
            edits_path(staging, view.state).write_text(text, encoding="utf-8")
        for name in ("topics.csv", "motifs.csv", "skipped.csv"):
            write_csv(TABLES[name](view), staging / name)
        slow_outputs(staging)

    notice_busy(save_state(view.state, folder, write, check_arrays=check_arrays), folder, progress)


def outputs_are_due(folder: Path) -> bool:
    """Whether `save_edits` has left files to be written, or verdicts are newer than the report."""
    if written_digests(folder).get(REPORT, [])[:1] == [sha256(REPORT_DUE.encode()).hexdigest()]:
        return (folder / REPORT).exists()
    with suppress(OSError):
        return (folder / REVIEWS).stat().st_mtime_ns > (folder / REPORT).stat().st_mtime_ns
    return False


def write_slow_outputs(
    view: TopicView, reviews: Reviews, folder: Path, progress: Progress
) -> Exception | None:
    """Write the table of shares and the report, whose error is returned and not raised."""
    _write_shares(view, folder)
    try:
        write_report(view, reviews, folder / REPORT, progress, view.state.report_pictures)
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


def keep_changed_outputs(
    saved: TopicView, folder: Path, progress: Progress, *, loses_work: bool = False
) -> bool:
    """Copy the model aside if the user has changed its outputs, or if the save `loses_work`.

    Return whether it was copied.
    """
    record = written_digests(folder)

    def is_changed(name: str) -> bool:
        if name in record:
            return file_digest(folder / name) not in record[name]
        return name in TABLES and not _is_as_written(folder / name, TABLES[name](saved))

    changed = [name for name in (*TABLES, REPORT) if (folder / name).is_file() and is_changed(name)]
    if changed or loses_work:
        what = f"your changes to {', '.join(changed)}" if changed else "your work on it"
        progress.notice(f"The earlier model, with {what}, is kept in {keep_earlier(folder)}.")
    return bool(changed) or loses_work


def _is_as_written(path: Path, table: pd.DataFrame) -> bool:
    """For a folder that has no record of digests. An older release wrote only the first columns."""
    text = path.read_text("utf-8", "replace")
    n_columns = text.partition("\n")[0].count(",") + 1
    return bool(text == table.iloc[:, :n_columns].to_csv(**csv_options(has_return=False)))


def keep_displaced_edits(
    view: TopicView, last_loaded: TopicView | None, folder: Path, progress: Progress
) -> None:
    """Keep a copy of the folder's edits, unless `view` only adds to them or undoes the last.

    Dropping an edit is no undo if someone else saved it after the model was `last_loaded`.
    """
    old, new = saved_edits(folder, view.state), list(view.edits)
    is_undo = old[:-1] == new and last_loaded is not None and list(last_loaded.edits) == old
    if old != new[: len(old)] and not is_undo:
        data = edits_path(folder, view.state).read_bytes()
        copy = folder / f"replaced-edits-{content_digest(data)[:8]}.json"
        write_text(copy, data.decode())
        progress.notice(f"The earlier edits are kept in {copy}; `apply_edits` can apply them.")


def _write_shares(view: TopicView, folder: Path) -> None:
    write_numbers(TABLES[SHARES](view), folder / SHARES)
