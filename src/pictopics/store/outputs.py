"""What a model folder holds for people: the tables, the report and the edits."""

from pathlib import Path

import pandas as pd

from pictopics.analysis.edits import Edit, edits_as_json, read_edits
from pictopics.csv_files import write_csv
from pictopics.progress import Progress
from pictopics.report.explorer import write_report
from pictopics.state import ModelState
from pictopics.view import TopicView

REPORT = "report.html"


def edits_path(folder: Path, state: ModelState) -> Path:
    """Named after the fit, so that a new fit in the same folder neither uses nor loses them."""
    return folder / f"edits-{state.fingerprint}.json"


def saved_edits(folder: Path, state: ModelState) -> list[Edit]:
    path = edits_path(folder, state)
    return read_edits(path, state.fingerprint) if path.exists() else []


def write_outputs(
    view: TopicView, folder: Path, progress: Progress, *, edited: bool, pictures: bool
) -> None:
    state = view.state
    if edited:
        text = edits_as_json(view.edits, state.fingerprint)
        edits_path(folder, state).write_text(text, encoding="utf-8")
    write_csv(view.topic_table(), folder / "topics.csv")
    write_csv(view.image_table(state.ids, view.image_topics), folder / "image_topics.csv")
    write_csv(pd.DataFrame(state.skipped, columns=["image", "reason"]), folder / "skipped.csv")
    write_report(view, folder / REPORT, progress, pictures)
