"""The folder of an audit: its tables, and a page that shows them."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from pictopics.audit.findings import Audit
from pictopics.base.errors import PictopicsError
from pictopics.base.files.guard import claim_folder
from pictopics.base.files.tables import write_csv
from pictopics.base.runtime import Runtime
from pictopics.display.showcase import EXHIBITS
from pictopics.display.thumbnails import make_gallery
from pictopics.report.offline import write_report
from pictopics.report.queries.audit import audit_data, rows_named
from pictopics.sources.collect import ImageSource
from pictopics.tagging.verdicts import Reviews
from pictopics.topics.originals import find_originals
from pictopics.topics.view import TopicView

PAGE = "audit.html"
TABLES = "marks marked errors judged duplicates shortcuts disagreements outliers scans".split()
MOST_DRAWN = 400


def tables_of(findings: Audit) -> dict[str, pd.DataFrame]:
    own = ["row", "other_row"]
    return {name: getattr(findings, name).drop(columns=own, errors="ignore") for name in TABLES}


def write_audit(
    view: TopicView,
    reviews: Reviews,
    findings: Audit,
    folder: Path,
    images: ImageSource | None,
    runtime: Runtime,
) -> None:
    """Every table is written, even if it is empty, so that none is left from an earlier audit."""
    claim_folder(folder)
    for name, table in tables_of(findings).items():
        write_csv(table, folder / f"{name}.csv", for_spreadsheet=True)
    pictures = view.state.report_pictures
    if pictures and view.state.gallery:
        view = _with_thumbnails(view, findings, images, runtime)
    write_report(view, reviews, folder / PAGE, runtime.progress, pictures, audited=findings)


def _with_thumbnails(
    view: TopicView, findings: Audit, images: ImageSource | None, runtime: Runtime
) -> TopicView:
    """A large model keeps few thumbnails, and chose them before it knew of any prediction."""
    state = view.state
    wanted = dict.fromkeys(rows_named(audit_data(view, findings), EXHIBITS))
    lacking = [row for row in wanted if row not in state.gallery][:MOST_DRAWN]
    if not lacking:
        return view
    try:
        features, rows = find_originals(state, images, lacking, runtime)
    except PictopicsError as error:
        runtime.progress.notice(f"The page lacks the pictures of some findings. {error}")
        return view
    drawn = make_gallery(state.reader, features, rows, len(state.gallery) + len(rows))
    return TopicView(replace(state, gallery=state.gallery | drawn), view.edits)
