"""Auditing a data set: marks, shortcuts, copies, doubtful labels, outliers and errors."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from pictopics.audit.duplicates import COLUMNS as PAIR_COLUMNS
from pictopics.audit.duplicates import duplicate_groups, duplicates, findings_key, with_leaks
from pictopics.audit.errors import error_tables, judge
from pictopics.audit.explanations import (
    explain_disagreement,
    explain_mark,
    explain_pair,
    explain_scan,
    explain_shortcut,
    explain_slice,
    explained,
    explained_outliers,
    looked_for,
    why_unchecked,
)
from pictopics.audit.inspection import Inspection, uninspected
from pictopics.audit.labels import disagreements, shortcuts
from pictopics.audit.marks.mark import Mark
from pictopics.audit.marks.tables import association_with_labels, mark_tables
from pictopics.audit.outliers import blank_rows, outliers, with_blanks_first
from pictopics.audit.scans import scan_table
from pictopics.base.arrays import Array
from pictopics.display.showcase import AUDIT_ROWS, EXHIBITS, shown_duplicates
from pictopics.metadata.words import TagNumbers
from pictopics.sources.columns import require_column
from pictopics.topics.footprints import Footprints
from pictopics.topics.splitting import as_fitted
from pictopics.topics.state import ModelState
from pictopics.topics.view import TopicView

# Scripts may take a table's columns by position, so those added since a release go after the rest.
APPENDED_COLUMNS = {"shortcuts": ["motif"]}
# A large model gains at most this many thumbnails to show its marks.
MAX_ADDED_FOR_MARKS = 240


def not_looked_for(state: ModelState) -> str:
    """A note for the user, or "" if every image was inspected."""
    n_unread, n_images = len(uninspected(state)), len(state.ids)
    if not n_unread:
        return ""
    which = "the" if n_unread == n_images else f"{n_unread:,} of the {n_images:,}"
    return (
        f"The pixels of {which} images have not been read, so marks and cropped or mirrored copies "
        "were not looked for in them, and their near-duplicates rest on the encoder alone. Set "
        "`images` to the folder or archive that was fitted."
    )


@dataclass(frozen=True)
class Audit:
    """The findings of an audit.

    Attributes
    ----------
    column : str
        The metadata column that served as the label, or "" if there is none.
    warning : str
        Says so if that column also trained the topics, and is otherwise empty.
    shortcuts : DataFrame
        Topics that predict the label, and motifs of borders and settings that do. It is
        empty without a label.
    outliers : DataFrame
        Every image, starting with those that the model explains worst.
    disagreements : DataFrame
        Images whose topics suggest another label. It is empty without a label.
    duplicates : DataFrame
        Pairs of images that hold the same picture, starting with the leaks between splits.
    marks : DataFrame
        Watermarks, logos, date stamps and borders, starting with those that single out a label.
    marked : DataFrame
        The images that carry each mark, with its box.
    errors : DataFrame
        The slices of the images in which predictions go wrong, the surest first. It is empty
        without predictions.
    judged : DataFrame
        Every image that has both a label and a prediction, with the findings that it is part of.
    scans : DataFrame
        Scans that lie on their side, and then those of blank paper.
    looked_for : dict
        For each kind of finding, by its table's name, what was looked for or why it could not be.
    unchecked : list of str
        The kinds that could not be looked for at all.
    not_looked_for : str
        Says so if some images' pixels could not be read, and is otherwise empty.

    Each table of findings has the columns `meaning` and `advice`, which are sentences.
    """

    column: str
    warning: str
    shortcuts: pd.DataFrame
    outliers: pd.DataFrame
    disagreements: pd.DataFrame
    duplicates: pd.DataFrame
    marks: pd.DataFrame
    marked: pd.DataFrame
    errors: pd.DataFrame
    judged: pd.DataFrame
    looked_for: dict[str, str]
    unchecked: list[str]
    not_looked_for: str
    scans: pd.DataFrame


def audit(
    view: TopicView,
    column: str | None,
    footprints: Footprints,
    predictions: pd.Series | None = None,
    *,
    was_asked_for: bool = True,
) -> Audit:
    """`predictions` has a text for each image, which is empty where nothing was predicted.

    Every report shows an audit, even if none `was_asked_for`. In that case, copies are listed only
    if the pixels have been read. Otherwise the encoder's likeness stands in for unread pixels.
    """
    state = view.state
    column = require_column(state.metadata.table, column) if column else state.metadata.label
    labels = labels_in(state, column)
    errors, judged = error_tables(view, labels, judge(labels, predictions))
    skips_copies = Inspection.of(state).inspected is None and not was_asked_for
    unusual, doubtful, pairs = image_findings(view, labels, with_pairs=not skips_copies)
    blank = blank_rows(state)
    marks, marked = mark_tables(state, labels)
    tables = {
        "marks": explained(marks, explain_mark),
        "marked": marked,
        "errors": explained(errors, explain_slice),
        "judged": judged,
        "duplicates": explained(pairs, partial(explain_pair, labels=labels)),
        "shortcuts": explained(shortcuts(view, labels, footprints), explain_shortcut),
        "disagreements": explained(doubtful, explain_disagreement),
        "outliers": explained_outliers(with_blanks_first(unusual, blank), blank),
        "scans": explained(scan_table(state), explain_scan),
    }
    for name, last in APPENDED_COLUMNS.items():
        tables[name] = tables[name][[*tables[name].columns.drop(last), *last]]
    reasons = why_unchecked(state, labels, judged, pairs)
    return Audit(
        column,
        circularity_warning(state, column),
        **tables,
        looked_for=looked_for(state, judged) | reasons,
        unchecked=list(reasons),
        not_looked_for="" if skips_copies else not_looked_for(state),
    )


def labels_in(state: ModelState, column: str) -> pd.Series:
    return state.metadata.table[column] if column else pd.Series([""] * len(state.ids))


def clearest_rows(mark: Mark, labels: pd.Series) -> Array:
    """A mark's images, clearest first, but those of the label that it singles out before others."""
    is_other = labels.to_numpy()[mark.rows] != association_with_labels(mark.rows, labels).label
    return mark.rows[np.lexsort([-mark.scores, is_other])]


def rows_of_findings(state: ModelState) -> list[int]:
    labels = labels_in(state, state.metadata.label)
    is_inspected = Inspection.of(state).inspected is not None
    outliers, disagreements, duplicates = image_findings(
        TopicView(state), labels, with_pairs=is_inspected
    )
    pairs = shown_duplicates(duplicates)
    worst = [*outliers.index[:AUDIT_ROWS], *disagreements.index[:AUDIT_ROWS]]
    worst += [*blank_rows(state)[:AUDIT_ROWS], *scan_table(state).index[:AUDIT_ROWS]]
    clearest = (clearest_rows(mark, labels) for mark in Inspection.of(state).marks or ())
    marked = [int(row) for rows in clearest for row in rows[:EXHIBITS]][:MAX_ADDED_FOR_MARKS]
    return [*marked, *worst, *pairs["row"], *pairs["other_row"]]


def image_findings(
    view: TopicView, labels: pd.Series, *, with_pairs: bool
) -> tuple[pd.DataFrame, ...]:
    """The tables of outliers, disagreements and near-duplicates.

    They are slow to compute, and both the thumbnails and the report need them, so they are cached.
    """
    state = view.state
    return (
        state.cached(lambda: outliers(as_fitted(state))),
        state.cached(
            lambda: disagreements(view, labels), str(view.parts), state.splits_key, *labels
        ),
        _pairs(state, labels) if with_pairs else _no_pairs(),
    )


def copies_in(state: ModelState) -> pd.DataFrame:
    """The pairs of copies, whatever their labels. They link all the copies of a picture."""
    return _pairs(state, labels_in(state, ""))


def _pairs(state: ModelState, labels: pd.Series) -> pd.DataFrame:
    groups = duplicate_groups(state, labels)
    pairs = state.cached(lambda: duplicates(as_fitted(state), groups), findings_key(state), *groups)
    return with_leaks(state, pairs, labels)


def _no_pairs() -> pd.DataFrame:
    return pd.DataFrame(columns=PAIR_COLUMNS).assign(leak=np.empty(0, bool))


def circularity_warning(state: ModelState, column: str) -> str:
    """A warning if the column trained the model, under its own name or as copies among the tags."""
    tags = state.tags
    if not column or tags is None:
        return ""
    cells = state.metadata.table[column]
    ids, pairs = TagNumbers(tags.names).numbers(cells), zip(cells, tags.corpus, strict=True)
    copied = [ids.get(cell, -1) in own for cell, own in pairs if cell and len(own)]
    if column != tags.column and 2 * sum(copied) <= len(copied):
        return ""
    return (
        f"The values of {column!r} were among the tags that trained these topics, so the topics "
        "are bound to predict them. For a fair audit, fit again with `tags=False`."
    )
