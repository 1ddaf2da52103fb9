"""The findings of an audit as the page gets them, each with the images that show it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from pictopics.audit.errors import members, traits_of
from pictopics.audit.explanations import SECTIONS
from pictopics.audit.findings import Audit, clearest_rows, labels_in
from pictopics.audit.inspection import Inspection
from pictopics.audit.marks.mark import Mark
from pictopics.base.arrays import Array
from pictopics.display.showcase import AUDIT_ROWS, shown_duplicates
from pictopics.display.thumbnails import as_webp
from pictopics.report.page import as_base64
from pictopics.report.texts import shown
from pictopics.topics.view import TopicView

MOST_MARKS, MOST_SLICES, MOST_REPEATS = 40, 12, 6
# A report lists this many images for each finding. The tables list them all.
LISTED = 96
LONGEST_SENTENCE = 1000


def audit_data(
    view: TopicView,
    findings: Audit,
    among: Array | None = None,
    listed: int = LISTED,
    pictures: bool = True,
) -> dict[str, Any]:
    """The first of each kind of finding. `among` is a mask of the images whose findings count."""
    labels = labels_in(view.state, findings.column)
    outliers, doubtful, pairs = findings.outliers, findings.disagreements, findings.duplicates
    scans = findings.scans
    if among is not None:
        by_row = outliers, doubtful, scans
        outliers, doubtful, scans = (t[among[t.index.to_numpy(int)]] for t in by_row)
        pairs = pairs[among[pairs[["row", "other_row"]].to_numpy(int)].any(axis=1)]
    lists = ExhibitLists(np.ones(len(labels), bool) if among is None else among, listed)
    return {
        "column": findings.column,
        "warning": findings.warning or None,
        "notLookedFor": findings.not_looked_for or None,
        "sections": {
            name: section._asdict() | {"lookedFor": findings.looked_for[name]}
            for name, section in SECTIONS.items()
        },
        "unchecked": findings.unchecked,
        "marks": list(_marks(view, findings, labels, lists, pictures)),
        "errors": list(_errors(view, findings, lists)),
        "shortcuts": _records(findings.shortcuts),
        "outliers": _records(outliers[:AUDIT_ROWS].reset_index(names="row")),
        "disagreements": _records(doubtful[:AUDIT_ROWS].reset_index(names="row")),
        "duplicates": _records(shown_duplicates(pairs)),
        "scans": _records(scans[:listed].reset_index(names="row")),
        "nScans": {kind: int((scans["kind"] == kind).sum()) for kind in ("sideways", "blank")},
        "nMarks": len(findings.marks),
        "nConfident": int(findings.errors["confident"].sum()),
        "nDisagreements": len(doubtful),
        "nDuplicates": len(pairs),
        "nLeaks": int(pairs["leak"].sum()),
    }


def rows_named(data: dict[str, Any], each: int | None = None) -> Iterator[int]:
    """The rows of the images in `audit_data`, or only the first few of `each` list of exhibits."""
    for kind in ("outliers", "disagreements", "duplicates", "scans"):
        for finding in data[kind]:
            yield from (finding["row"], finding.get("other_row", finding["row"]))
    for finding in data["errors"] + data["marks"]:
        for exhibits in finding["exhibits"]:
            yield from (image["row"] for image in exhibits["images"][:each])


class ExhibitLists:
    """Makes the lists of images that show a finding, from at most `listed` of those `among`."""

    def __init__(self, among: Array, listed: int) -> None:
        self._among, self._listed = among, listed

    def make(self, title: str, notes: pd.Series, mark: Mark | None) -> dict[str, Any]:
        """`notes` are the captions, indexed by row. The images that carry `mark` get its box."""
        first = notes[self._among[notes.index.to_numpy(int)]][: self._listed]
        boxes = dict(zip(mark.rows, mark.boxes, strict=True)) if mark else {}
        images = [
            {"row": row, "note": shown(note)}
            | ({"box": boxes[row].astype(float).round(3)} if row in boxes else {})
            for row, note in first.items()
        ]
        return {"title": shown(title), "total": len(notes), "images": images}


def _marks(
    view: TopicView, findings: Audit, labels: pd.Series, lists: ExhibitLists, pictures: bool
) -> Iterator[dict[str, Any]]:
    for record in _records(findings.marks[:MOST_MARKS]):
        mark = (Inspection.of(view.state).marks or ())[record["mark"]]
        rows = clearest_rows(mark, labels)
        centres = (mark.boxes[:, :2] + mark.boxes[:, 2:]) / 2
        yield record | {
            "picture": as_base64(as_webp(Image.fromarray(mark.picture), 90)) if pictures else None,
            "centres": centres[:: len(centres) // 100 + 1].astype(float).round(2),
            "exhibits": [lists.make("Images with this mark", labels[rows], mark)],
        }


def _errors(view: TopicView, findings: Audit, lists: ExhibitLists) -> Iterator[dict[str, Any]]:
    """The confident slices. One that repeats a surer slice is shown under that one."""
    confident, judged = findings.errors.query("confident == True"), findings.judged
    if confident.empty:
        return
    leading = confident[confident["repeats"].isna()][:MOST_SLICES]
    repeats = confident[confident["repeats"].isin(leading["rank"])]
    slices = pd.concat([leading, repeats.groupby("repeats").head(MOST_REPEATS)])
    traits, wrong = traits_of(view), judged["wrong"].to_numpy()
    notes = judged["label"].where(~wrong, judged["label"] + ", taken for " + judged["predicted"])
    others = members(traits, slices.assign(has=~slices["has"]), judged)
    for record, inside, rest in zip(
        _records(slices), members(traits, slices, judged), others, strict=True
    ):
        mark = (
            (Inspection.of(view.state).marks or ())[record["number"]]
            if record["kind"] == "mark"
            else None
        )
        # The commonest mistake comes first, and the classes take turns.
        turns = judged.groupby([judged["label"], judged["predicted"], inside]).cumcount()
        order = np.lexsort([turns, judged["predicted"] != record["predicted"]])
        captions = {
            "Predicted wrongly": notes.iloc[order[(inside & wrong)[order]]],
            "Predicted rightly": notes[inside & ~wrong],
        }
        if not record["has"]:
            captions["The same class with it, predicted rightly"] = notes[rest & ~wrong]
        yield record | {"exhibits": [lists.make(*each, mark) for each in captions.items()]}


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    table = table.drop(columns=["image", "other", "name"], errors="ignore")
    # The page rounds again. With fewer digits here, it would differ from the terminal.
    table = table.round({name: 6 for name in table if not name.startswith("p_")})
    return [
        {name: _cell(name, value) for name, value in record.items()}
        for record in table.to_dict("records")
    ]


def _cell(name: str, value: object) -> object:
    if not isinstance(value, str):
        return None if pd.isna(value) else value
    return shown(value, LONGEST_SENTENCE) if name in ("meaning", "advice") else shown(value)
