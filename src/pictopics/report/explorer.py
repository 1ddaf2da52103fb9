"""Gathering the data of `report.html`."""

from dataclasses import asdict
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from pictopics.analysis.audit import MIN_SHORTCUT_STRENGTH, Audit, audit
from pictopics.analysis.footprints import footprints
from pictopics.analysis.intervals import LEVEL
from pictopics.analysis.quality import MIXED_ENTROPY, topic_quality
from pictopics.analysis.relations import merge_steps
from pictopics.base.progress import Progress
from pictopics.core.edits import MAX_NAME_LENGTH
from pictopics.core.view import TopicView
from pictopics.display.overlay import COLOURS
from pictopics.display.showcase import AUDIT_ROWS, shown_duplicates
from pictopics.display.thumbnails import DIM_COLOUR, DIM_STRENGTH
from pictopics.report.groups import GroupCharts
from pictopics.report.images import list_images, shown
from pictopics.report.motifs import describe_motifs
from pictopics.report.page import write_page
from pictopics.report.topics import describe_topics
from pictopics.store.edits import EDITS_VERSION
from pictopics.topics.matching import RECURS
from pictopics.topics.metrics import HELD_SHARE, TOP_IMAGES

SKIPPED_LISTED = 500
# The page's code and text take these values from here, so that they cannot disagree with Python.
CONSTANTS = {
    "heldShare": HELD_SHARE,
    "recurs": RECURS,
    "shortcutStrength": MIN_SHORTCUT_STRENGTH,
    "mixedEntropy": MIXED_ENTROPY,
    "intervalLevel": LEVEL,
    "topImages": TOP_IMAGES,
    "longestName": MAX_NAME_LENGTH,
    "editsVersion": EDITS_VERSION,
    "palette": COLOURS[:-1],  # The last is grey, which the page keeps for the remaining topics.
    "dim": [*DIM_COLOUR, round(255 * DIM_STRENGTH)],
}


def write_report(view: TopicView, path: Path, progress: Progress, pictures: bool = True) -> None:
    state = view.state
    with progress.stage("Writing the report", 5) as advance:
        quality, positions = topic_quality(view), footprints(view)
        _add_saved_measures(view, quality.by_topic, quality.overall)
        advance()
        topics = describe_topics(view, quality.by_topic, positions)
        motifs = describe_motifs(view, pictures)
        advance()
        charts, findings = GroupCharts(view), audit(view, None, positions)
        advance()
        audited, needed = _audit_data(findings)
        needed += [
            row for each in topics + motifs for row in (*each["exemplars"], *each["members"])
        ]
        images = list_images(view, needed, charts.groups, pictures)
        advance()
        data = {
            "fit": state.fingerprint,
            "constants": CONSTANTS,
            "nImages": len(state.ids),
            "wholePictures": state.of_whole_pictures,
            "nWords": state.corpus.n_words,
            "settings": _settings(view),
            "topics": topics,
            "motifs": motifs,
            "motifOfWord": view.motifs.of_word if view.motifs else [],
            "hidden": sorted(view.curation.hidden),
            "images": images,
            "tags": list(map(shown, state.tags.names)) if state.tags else [],
            "groups": charts.groups,
            "times": charts.times,
            "regression": charts.regression,
            "survey": {"weights": state.metadata.weights, "cluster": state.metadata.cluster},
            "notes": charts.notes,
            "audit": audited,
            "quality": quality.overall,
            "merges": merge_steps(view).round(3).to_dict("records"),
            "topicCounts": state.findings.get("topic_counts", []),
            "trace": state.trace,
            "nSkipped": len(state.skipped),
            "skipped": [[image, shown(reason)] for image, reason in state.skipped[:SKIPPED_LISTED]],
        }
        write_page(path, "explorer.html", data=data)
        advance()
    for note in [*charts.notes, *filter(None, [findings.warning])]:
        progress.notice(note)


def _add_saved_measures(view: TopicView, by_topic: pd.DataFrame, overall: dict[str, float]) -> None:
    """Add the measures that need refits, if `evaluate` has stored them in the model."""
    for record in view.state.findings.get("measures", []):
        overall |= {name: float(value) for name, value in record.items()}
    # A figure holds only for the topic as it was measured, and not after a merge or its undoing.
    records = view.state.findings.get("stability", [])
    stability = {tuple(row.get("parts", [row["topic"]])): row["stability"] for row in records}
    if stability:
        by_topic["stability"] = [stability.get(tuple(parts), np.nan) for parts in view.parts]


def _settings(view: TopicView) -> dict[str, Any]:
    state = view.state
    settings = asdict(state.recipe)
    if state.vision is None:
        settings = {"model": state.recipe.model} | asdict(state.topics.spec)
        del settings["kind"]
    elif state.vision.features.revision.startswith("sha256:"):  # A local folder: hide its path.
        settings["encoder"] = PureWindowsPath(state.vision.features.encoder).name
    return {name: value for name, value in settings.items() if value is not None}


def _audit_data(findings: Audit) -> tuple[dict[str, Any], list[int]]:
    """The audit for the page, and the rows of the images that it names."""

    def records(table: pd.DataFrame) -> list[dict[str, Any]]:
        table = table.drop(columns=["image", "other", "name"], errors="ignore").round(3)
        table = table.map(lambda value: shown(value) if isinstance(value, str) else value)
        return list(table.to_dict("records"))

    worst, doubtful = (
        t[:AUDIT_ROWS].reset_index(names="row") for t in (findings.outliers, findings.disagreements)
    )
    pairs = shown_duplicates(findings.duplicates)
    data = {
        "column": findings.column,
        "warning": findings.warning,
        "shortcuts": records(findings.shortcuts),
        "outliers": records(worst),
        "disagreements": records(doubtful),
        "duplicates": records(pairs),
        "nDuplicates": len(findings.duplicates),
        "nAcross": int(findings.duplicates["across"].sum()),
    }
    return data, [*worst["row"], *doubtful["row"], *pairs["row"], *pairs["other_row"]]
