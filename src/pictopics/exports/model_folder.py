"""Saving a model together with the files that people read: the tables, the report and the edits."""

from pathlib import Path

import pandas as pd

from pictopics.base.files.csv_files import write_csv
from pictopics.base.files.digest import content_digest
from pictopics.base.files.guard import write_text
from pictopics.base.files.ownership import REPORT
from pictopics.base.progress import Progress
from pictopics.core.view import TopicView
from pictopics.report.explorer import write_report
from pictopics.store.edits import edits_as_json, edits_path, saved_edits
from pictopics.store.folder import save_state

NO_MOTIFS = pd.DataFrame(columns=["motif", "name", "name_source", "share", "n_images", "topics"])
NO_REPORT = "<p>The report could not be written. Run <code>pictopics report</code> to try again."


def write_outputs(
    view: TopicView, folder: Path, progress: Progress, *, edited: bool
) -> Exception | None:
    """Write the edits, the tables and the report.

    An error from the report is returned instead of raised, so that the model is still saved.
    """
    state = view.state
    if edited:
        text = edits_as_json(view.edits, state.fingerprint)
        edits_path(folder, state).write_text(text, encoding="utf-8")
    write_csv(view.topic_table(), folder / "topics.csv")
    write_csv(view.motif_table() if view.motifs else NO_MOTIFS, folder / "motifs.csv")
    write_csv(view.image_table(state.ids, view.image_topics), folder / "image_topics.csv")
    write_csv(pd.DataFrame(state.skipped, columns=["image", "reason"]), folder / "skipped.csv")
    try:
        write_report(view, folder / REPORT, progress, state.report_pictures)
    except Exception as error:
        (folder / REPORT).write_text(NO_REPORT, encoding="utf-8")
        return error
    return None


def save_model(view: TopicView, folder: Path, progress: Progress, *, edited: bool) -> None:
    failures = []

    def write(staging: Path) -> None:
        failures.append(write_outputs(view, staging, progress, edited=edited))
        _keep_displaced_edits(view, folder, progress)

    for name in save_state(view.state, folder, write):
        progress.notice(
            f"{folder / name} is open in another program, and so is out of date. Close it, and it "
            "is replaced when the model is next opened."
        )
    if failures[0]:
        progress.notice(f"The model is saved in {folder}, but its report could not be written.")
        raise failures[0]


def _keep_displaced_edits(view: TopicView, folder: Path, progress: Progress) -> None:
    """Keep a copy of the folder's edits, unless this save only adds to them or undoes the last."""
    old, new = saved_edits(folder, view.state), list(view.edits)
    if old not in (new[: len(old)], [*new, *old[-1:]]):
        data = edits_path(folder, view.state).read_bytes()
        copy = folder / f"replaced-edits-{content_digest(data)[:8]}.json"
        write_text(copy, data.decode())
        progress.notice(f"The earlier edits are kept in {copy}; `apply_edits` can apply them.")
