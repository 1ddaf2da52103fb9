"""Gathering the data of `report.html`, which answers the page's questions from its own file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import numpy as np

from pictopics.audit.findings import Audit, audit
from pictopics.base.progress import Progress
from pictopics.display.thumbnails import within_budget
from pictopics.report.columns import Columns, page_columns
from pictopics.report.page import as_json, write_page
from pictopics.report.queries.audit import audit_data, rows_named
from pictopics.report.queries.charts import ReportCharts
from pictopics.report.queries.details import PARTS, words_of_topics
from pictopics.report.queries.images import list_images, picture_data
from pictopics.report.queries.map import colouring, image_map
from pictopics.report.queries.summary import summary
from pictopics.tagging.verdicts import Reviews
from pictopics.topics.footprints import footprints
from pictopics.topics.sides import sides_of
from pictopics.topics.view import TopicView

# The data, which leaves room for the scripts and the map in a file of 25 MB.
REPORT_BYTES = 24_100_000
# The list of images takes what the pictures leave, within these bounds.
LEAST_LISTING_BYTES, MOST_LISTING_BYTES = 1_000_000, 6_000_000
MAX_FILTERS = 20
# The map of a report without pictures.
MOST_DOTS = 2000


def write_report(
    view: TopicView,
    reviews: Reviews,
    path: Path,
    progress: Progress,
    pictures: bool = True,
    audited: Audit | None = None,
) -> None:
    """Given what was `audited`, the page shows those findings, and opens on them."""
    state, columns = view.state, Columns(reviews, page_columns(view.state))
    with progress.stage("Writing the report", 5) as advance:
        model = summary(view, columns, "kept" if pictures else "none")
        advance()
        parts = {name: compute(view) for name, compute in PARTS.items()}
        advance()
        charts = _charts(view, reviews, columns)
        findings = audited or audit(view, None, footprints(view), was_asked_for=False)
        advance()
        filters = columns.filters[:MAX_FILTERS]
        findings_data = audit_data(view, findings, pictures=pictures)
        named = list(_rows_named(model, findings_data))
        kept = within_budget(state.gallery, named) if pictures else {}
        model |= {
            "nPictures": len(kept),
            "filters": filters,
            "charts": charts.columns,
            "notes": charts.notes,
        }
        data: dict[str, Any] = {
            "model": model,
            "parts": parts,
            "audit": findings_data,
            "opensOn": "audit" if audited else "",
            "charts": charts.of_kind,
            "values": list(map(columns.values, filters)),
            "typicalWords": {name: words_of_topics(view, name) for name in columns.with_text},
            "pictures": {row: picture_data(thumbnail) for row, thumbnail in kept.items()},
        }
        left = REPORT_BYTES - len(as_json(data).encode(errors="replace"))
        budget = min(max(left, LEAST_LISTING_BYTES), MOST_LISTING_BYTES)
        needed, sides = [*(kept or state.gallery), *named], sides_of(state).together
        needed += [side for row in needed for side in sides.get(row, ())]
        data["images"] = list_images(view, reviews, columns, filters, needed, budget)
        on_map = np.array(sorted(kept) or [each["row"] for each in data["images"]][:MOST_DOTS])
        data["map"] = image_map(view, on_map)
        data["colourings"] = {name: colouring(columns, name, on_map) for name in filters}
        advance()
        write_page(path, "explorer.html", data=data, live=False)
        advance()
    for note in [] if audited else [*charts.notes, *filter(None, [findings.warning])]:
        progress.notice(note)


def _charts(view: TopicView, reviews: Reviews, columns: Columns) -> ReportCharts:
    """They take most of a report's time, so the latest are kept. Names do not change them."""
    state, curation = view.state, view.curation
    origin = curation.parts, curation.hidden, curation.cuts, reviews.by_row
    latest = state.cached(lambda: dict[str, Any]())
    if latest.get("metadata") is not state.metadata or latest["origin"] != origin:
        latest.update(charts=ReportCharts(view, columns), metadata=state.metadata, origin=origin)
    return cast(ReportCharts, latest["charts"])


def _rows_named(model: dict[str, Any], findings: dict[str, Any]) -> Iterator[int]:
    for each in model["topics"] + model["motifs"]:
        yield from (*each["exemplars"], *each["members"])
    yield from rows_named(findings)
