"""An audit's findings as fields, sample tags and saved views."""

import json
from collections import defaultdict
from typing import Any

import pandas as pd

from pictopics.analysis.audit import Audit
from pictopics.analysis.outliers import UNUSUAL
from pictopics.core.state import ModelState
from pictopics.exports.fiftyone.documents import (
    Document,
    Field,
    classification,
    detection,
    saved_view,
)

SHORTCUTS_SHOWN = 5
TAGS = {
    "marked": "Images with a watermark, logo, date stamp or border. The field marks has its box.",
    "leak": "Images with a copy in another split or class. The field copies names it.",
    "duplicate": "Images with a copy in their own split and class. The field copies names it.",
    "doubtful label": "Images whose topics suggest another label, which is in suggested_label.",
    "outlier": "Images that the topics explain poorly.",
    "wrong prediction": "Images that the classifier got wrong.",
}


def finding_fields(state: ModelState, findings: Audit) -> dict[str, Field]:
    row_of, pairs, judged = state.row_of, findings.duplicates, findings.judged
    kinds = dict(zip(findings.marks["mark"], findings.marks["kind"], strict=True))
    marks: dict[int, Document] = defaultdict(lambda: {"_cls": "Detections", "detections": []})
    for each in findings.marked.itertuples():
        box = each.left, each.top, each.right, each.bottom
        label = f"{each.mark}: {kinds[each.mark]}"
        marks[row_of[each.image]]["detections"].append(detection(label, *box))
    copies: dict[int, list[str]] = defaultdict(list)
    for image, other in zip(pairs["image"], pairs["other"], strict=True):
        copies[row_of[image]].append(other)
        copies[row_of[other]].append(image)
    doubts = {
        row_of[each.image]: classification(each.predicted, each.score)
        for each in findings.disagreements.itertuples()
    }
    scores = {row_of[each.image]: each.score for each in findings.outliers.itertuples()}
    fields = {
        "tags": Field("[String]", "What the audit found.", _tags(state, findings)),
        "marks": Field("Detections", "Watermarks, logos, date stamps and borders.", marks),
        "copies": Field("[String]", "The image_id of each of its closest copies.", copies),
        "suggested_label": Field("Classification", "The label that its topics suggest.", doubts),
        "outlier_score": Field("Float", f"{UNUSUAL} or more is worth a look.", scores),
    }
    if len(judged):
        predicted = {row: classification(label) for row, label in judged["predicted"].items()}
        slices = {row: list(map(int, ranks.split())) for row, ranks in judged["findings"].items()}
        fields["prediction"] = Field("Classification", "The classifier's class.", predicted)
        fields["error_slices"] = Field("[Int]", "Its ranks in the table info['errors'].", slices)
    return fields


def finding_views(findings: Audit, tags: Field) -> list[Document]:
    used = {tag for own in tags.values.values() for tag in own}
    views = [
        saved_view(tag.capitalize(), meaning, "MatchTags", tags=[tag], bool=True, all=False)
        for tag, meaning in TAGS.items()
        if tag in used
    ]
    of_topics = findings.shortcuts[findings.shortcuts["motif"].isna()]
    for each in of_topics.head(SHORTCUTS_SHOWN).itertuples():
        meaning = f"The images by their share of this topic, which predicts the label {each.label}."
        order = {"field_or_expr": f"topic_{each.topic}", "reverse": True}
        views.append(saved_view(f"Shortcut topic {each.topic}", meaning, "SortBy", **order))
    return views


def finding_tables(findings: Audit) -> dict[str, Any]:
    """The findings that are about no one image, for the data set's `info`."""
    tables = {name: records(getattr(findings, name)) for name in ("marks", "shortcuts", "errors")}
    return tables | {"looked_for": findings.looked_for}


def records(table: pd.DataFrame) -> Any:
    return json.loads(table.to_json(orient="records"))


def _tags(state: ModelState, findings: Audit) -> dict[int, list[str]]:
    pairs, outliers, judged = findings.duplicates, findings.outliers, findings.judged
    leak = pairs["leak"]
    images = {
        "marked": findings.marked["image"],
        "leak": pairs.loc[leak, ["image", "other"]].to_numpy().ravel(),
        "duplicate": pairs.loc[~leak, ["image", "other"]].to_numpy().ravel(),
        "doubtful label": findings.disagreements["image"],
        "outlier": outliers.loc[outliers["score"] >= UNUSUAL, "image"],
        "wrong prediction": judged.loc[judged["wrong"].astype(bool), "image"],
    }
    tags: dict[int, list[str]] = {row: [] for row in range(len(state.ids))}
    for tag, ids in images.items():
        for id_ in set(ids):
            tags[state.row_of[id_]].append(tag)
    return tags
