"""The page's data that is slow to compute. The workbench computes each part when it is wanted."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pictopics.analysis.footprints import SIDE, footprints
from pictopics.analysis.quality import topic_quality
from pictopics.analysis.relations import likeness, map_cells, merge_steps, share_correlations
from pictopics.analysis.verdicts import convergence, faults_of_topics
from pictopics.base.arrays import Array, top_indices
from pictopics.core.view import TopicView
from pictopics.report.methods.section import methods
from pictopics.report.words import describe_words

RELATED = 4
HEAT_SIDE = 12


def relations(view: TopicView) -> dict[str, Any]:
    def closest(scores: Array) -> list[list[tuple[int, float]]]:
        return [
            [(k, round(row[k], 2)) for k in best if k != own and row[k] > 0][:RELATED]
            for own, (row, best) in enumerate(
                zip(scores, top_indices(scores, RELATED + 1), strict=True)
            )
        ]

    return {"alike": closest(likeness(view)), "together": closest(share_correlations(view))}


def topic_map(view: TopicView) -> dict[str, Any]:
    return {"cells": map_cells(view), "merges": merge_steps(view).round(3).to_dict("records")}


def places(view: TopicView) -> list[dict[str, str]]:
    """Where in the frame each topic lies, in a word and as a grid of digits."""
    found, step = footprints(view), SIDE // HEAT_SIDE
    heat = found.heat.reshape(-1, HEAT_SIDE, step, HEAT_SIDE, step).sum(axis=(2, 4))
    heat = np.rint(9 * heat / np.maximum(heat.max(axis=(1, 2), keepdims=True), 1)).astype(int)
    return [
        {"place": place, "heat": "".join(map(str, grid.flat))}
        for place, grid in zip(found.places, heat, strict=True)
    ]


def quality(view: TopicView) -> dict[str, Any]:
    measured = topic_quality(view)
    _add_saved_measures(view, measured.by_topic, measured.overall)
    figures = measured.by_topic.drop(columns=["topic", "name", "share"]).round(3)
    return {
        "overall": measured.overall,
        "byTopic": figures.astype(object).where(figures.notna(), None).to_dict("records"),
        "topicCounts": view.state.findings.get("topic_counts", []),
        "trace": view.state.trace,
        "convergence": convergence(view.state.trace, blends=view.state.blends),
        "faults": faults_of_topics(view, measured),
    }


PARTS: dict[str, Callable[[TopicView], Any]] = {
    "words": describe_words,
    "relations": relations,
    "map": topic_map,
    "places": places,
    "quality": quality,
    "methods": methods,
}


def _add_saved_measures(view: TopicView, by_topic: pd.DataFrame, overall: dict[str, float]) -> None:
    """Add the measures that need refits, if `evaluate` has stored them in the model."""
    for record in view.state.findings.get("measures", []):
        overall |= {name: float(value) for name, value in record.items()}
    # A figure holds only for the topic as it was measured, and not after a merge or its undoing.
    records = view.state.findings.get("stability", [])
    stability = {tuple(row.get("parts", [row["topic"]])): row["stability"] for row in records}
    if stability:
        by_topic["stability"] = [stability.get(tuple(parts), np.nan) for parts in view.parts]
