"""Auditing a data set: shortcuts, odd images, doubtful labels and near-duplicates."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import entr
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from pictopics.analysis.duplicates import duplicate_groups, duplicates
from pictopics.analysis.footprints import Footprints
from pictopics.base.arrays import top_indices
from pictopics.core.members import MEMBER_SHARE
from pictopics.core.state import ModelState
from pictopics.core.view import TopicView
from pictopics.descriptions.words import fold
from pictopics.sources.columns import require_column

FOLDS = 5
MOST_CLASSES = 2000
PLACE_ORDER = {"corners": 0, "border": 1, "background": 2, "subject": 3, "unknown": 4}


@dataclass(frozen=True)
class Audit:
    """The tables that need a label are empty without one. `warning` is empty if all is well."""

    column: str
    warning: str
    shortcuts: pd.DataFrame
    outliers: pd.DataFrame
    disagreements: pd.DataFrame
    duplicates: pd.DataFrame


def audit(view: TopicView, column: str | None, prints: Footprints) -> Audit:
    metadata = view.state.metadata
    column = require_column(metadata.table, column) if column else metadata.label
    labels = labels_in(view.state, column)
    tables = (table.copy() for table in image_findings(view, labels))
    return Audit(column, circularity(view.state, column), shortcuts(view, labels, prints), *tables)


def labels_in(state: ModelState, column: str) -> pd.Series:
    return state.metadata.table[column] if column else pd.Series([""] * len(state.ids))


def image_findings(view: TopicView, labels: pd.Series) -> tuple[pd.DataFrame, ...]:
    """Outliers, disagreements and near-duplicates. Thumbnails and the report both need them."""
    state, groups = view.state, duplicate_groups(view.state, labels)
    return (
        state.computed_once("outliers", lambda: outliers(state)),
        state.computed_once(
            ("disagreements", str(view.parts), *labels), lambda: disagreements(view, labels)
        ),
        state.computed_once(("duplicates", *groups), lambda: duplicates(state, groups)),
    )


def circularity(state: ModelState, column: str) -> str:
    """A warning if the column trained the model, under its own name or as copies among the tags."""
    tags = state.tags
    if not column or tags is None:
        return ""
    cells = zip(state.metadata.table[column], tags.corpus, strict=True)
    copied = [
        fold(cell) in {tags.names[tag] for tag in own} for cell, own in cells if cell and len(own)
    ]
    if column != tags.column and 2 * sum(copied) <= len(copied):
        return ""
    return (
        f"The values of {column!r} were among the tags that trained these topics, so the topics "
        "are bound to predict them. For a fair audit, fit again with --no-tags."
    )


def shortcuts(view: TopicView, labels: pd.Series, prints: Footprints) -> pd.DataFrame:
    """Topics that give a label away: corners and borders first, then backgrounds and subjects.

    `strength` is the share of the uncertainty about whether an image has the topic that its label
    removes, less what chance gives. `label` is the class whose images most exceed their due.
    """
    known = (labels != "").to_numpy()
    codes, classes = pd.factorize(labels[known], sort=True)
    columns = ["topic", "name", "place", "strength", "label", "coverage", "elsewhere", "labels"]
    if not 1 < len(classes) <= MOST_CLASSES:
        return pd.DataFrame(columns=columns)
    sizes = np.bincount(codes)
    holders = (
        pd.DataFrame(view.image_topics[known] >= MEMBER_SHARE).groupby(codes).sum().to_numpy().T
    )
    coverage, overall = holders / sizes, holders.sum(axis=1) / len(codes)
    doubt = entr(overall) + entr(1 - overall)
    information = doubt - (entr(coverage) + entr(1 - coverage)) @ sizes / len(codes)
    by_chance = (len(classes) - 1) / (2 * len(codes))
    strength = (information - by_chance).clip(min=0) / np.maximum(doubt, 1e-12)
    best = top_indices((holders - overall[:, None] * sizes) / np.sqrt(sizes + 20), 5)
    rows = [
        (
            view.numbers[k],
            view.names[k][0],
            place,
            strength[k],
            classes[first],
            coverage[k, first],
            (holders[k].sum() - holders[k, first]) / (len(codes) - sizes[first]),
            "; ".join(classes[c] for c in best[k] if coverage[k, c] > 2 * overall[k]),
        )
        for k, (place, first) in enumerate(zip(prints.places, best[:, 0], strict=True))
    ]
    table = pd.DataFrame(rows, columns=columns)
    # A border that says nothing of the label is no shortcut.
    rank = table["place"].map(PLACE_ORDER).where(table["strength"] >= 0.05, len(PLACE_ORDER))
    return table.iloc[np.lexsort([-table["strength"], rank])].reset_index(drop=True)


def outliers(state: ModelState) -> pd.DataFrame:
    """All images, worst explained first.

    `surprise` is -ln p of a word under the image's topics, and `distance` how far its segments
    lie from their words. `score` adds the two in standard units.
    """
    phi = state.topics.topic_word.T
    surprise = np.array(
        [
            -np.log(phi[words] @ theta).mean() if len(words) else 0.0
            for words, theta in zip(state.corpus, state.image_topics, strict=True)
        ]
    )
    distance = state.vision.misfit if state.vision else np.zeros(len(surprise))
    score = sum((each - each.mean()) / (each.std() or 1) for each in (surprise, distance))
    table = pd.DataFrame(
        {"image": state.ids, "score": score, "surprise": surprise, "distance": distance}
    )
    return table.sort_values("score", ascending=False, kind="stable")


def disagreements(view: TopicView, labels: pd.Series) -> pd.DataFrame:
    """Images whose topics point to another label, by a cross-validated linear discriminant.

    A miss counts for more in a class that is otherwise told well.
    """
    columns = ["image", "label", "predicted", "score"]
    rows = np.flatnonzero((labels != "") & (labels.map(labels.value_counts()) >= FOLDS))
    codes, classes = pd.factorize(labels.iloc[rows], sort=True)
    if not 1 < len(classes) <= MOST_CLASSES or len(view) < 2:
        return pd.DataFrame(columns=columns)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # Classes of identical images.
        chances = cross_val_predict(
            LinearDiscriminantAnalysis("lsqr", 0.1, np.full(len(classes), 1 / len(classes))),
            np.sqrt(view.image_topics[rows]),
            codes,
            cv=StratifiedKFold(FOLDS, shuffle=True, random_state=0),
            method="predict_proba",
        )
    predicted, each = chances.argmax(axis=1), np.arange(len(rows))
    recall = np.bincount(codes, predicted == codes) / np.bincount(codes)
    score = (chances[each, predicted] - chances[each, codes]) * recall[codes]
    values = [[view.state.ids[row] for row in rows], classes[codes], classes[predicted], score]
    table = pd.DataFrame(dict(zip(columns, values, strict=True)), index=rows)
    return table[score > 0].sort_values("score", ascending=False, kind="stable")
