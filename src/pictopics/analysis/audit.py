"""Auditing a data set: shortcuts, outliers, doubtful labels and near-duplicates."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import entr
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from pictopics.analysis.duplicates import COLUMNS as PAIR_COLUMNS
from pictopics.analysis.duplicates import duplicate_groups, duplicates
from pictopics.analysis.footprints import Footprints
from pictopics.base.arrays import top_indices
from pictopics.core.members import MEMBER_SHARE
from pictopics.core.revisions import as_fitted
from pictopics.core.state import ModelState
from pictopics.core.view import TopicView
from pictopics.descriptions.words import fold
from pictopics.sources.columns import require_column

FOLDS = 5
MAX_CLASSES = 2000
MIN_SHORTCUT_STRENGTH = 0.05
PLACE_ORDER = {"corners": 0, "border": 1, "background": 2, "subject": 3, "unknown": 4}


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
        Topics that predict the label. It is empty without a label.
    outliers : DataFrame
        Every image, starting with those that the model explains worst.
    disagreements : DataFrame
        Images whose topics suggest another label. It is empty without a label.
    duplicates : DataFrame
        Pairs of nearly identical images.
    """

    column: str
    warning: str
    shortcuts: pd.DataFrame
    outliers: pd.DataFrame
    disagreements: pd.DataFrame
    duplicates: pd.DataFrame


def audit(
    view: TopicView, column: str | None, footprints: Footprints, *, only_of_topics: bool = False
) -> Audit:
    """`only_of_topics` leaves out the outliers and duplicates, which are slow and outlast edits."""
    metadata = view.state.metadata
    column = require_column(metadata.table, column) if column else metadata.label
    labels = labels_in(view.state, column)
    if only_of_topics:
        tables = [pd.DataFrame(), disagreements(view, labels), pd.DataFrame(columns=PAIR_COLUMNS)]
    else:
        tables = [table.copy() for table in image_findings(view, labels)]
    warning = circularity_warning(view.state, column)
    return Audit(column, warning, shortcuts(view, labels, footprints), *tables)


def labels_in(state: ModelState, column: str) -> pd.Series:
    return state.metadata.table[column] if column else pd.Series([""] * len(state.ids))


def image_findings(view: TopicView, labels: pd.Series) -> tuple[pd.DataFrame, ...]:
    """The tables of outliers, disagreements and near-duplicates.

    They are slow to compute, and both the thumbnails and the report need them, so they are cached.
    """
    state, groups = view.state, duplicate_groups(view.state, labels)
    return (
        state.computed_once("outliers", lambda: outliers(as_fitted(state))),
        state.computed_once(
            ("disagreements", str(view.parts), state.splits_key, *labels),
            lambda: disagreements(view, labels),
        ),
        state.computed_once(("duplicates", *groups), lambda: duplicates(as_fitted(state), groups)),
    )


def circularity_warning(state: ModelState, column: str) -> str:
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
        "are bound to predict them. For a fair audit, fit again with `tags=False`."
    )


def shortcuts(view: TopicView, labels: pd.Series, footprints: Footprints) -> pd.DataFrame:
    """Topics that predict the label: corners and borders first, then backgrounds and subjects.

    `strength` is the mutual information between the label and whether an image has the topic,
    corrected for chance and divided by the entropy of the latter. `label` is the class in which
    the topic occurs most above its overall rate.
    """
    known = (labels != "").to_numpy()
    codes, classes = pd.factorize(labels[known], sort=True)
    columns = ["topic", "name", "place", "strength", "label", "coverage", "elsewhere", "labels"]
    if not 1 < len(classes) <= MAX_CLASSES:
        return pd.DataFrame(columns=columns)
    sizes = np.bincount(codes)
    is_member = pd.DataFrame((view.coverage >= MEMBER_SHARE)[known])
    n_members = is_member.groupby(codes).sum().to_numpy().T
    coverage, overall = n_members / sizes, n_members.sum(axis=1) / len(codes)
    entropy = entr(overall) + entr(1 - overall)
    information = entropy - (entr(coverage) + entr(1 - coverage)) @ sizes / len(codes)
    by_chance = (len(classes) - 1) / (2 * len(codes))
    strength = (information - by_chance).clip(min=0) / np.maximum(entropy, 1e-12)
    best = top_indices((n_members - overall[:, None] * sizes) / np.sqrt(sizes + 20), 5)
    rows = [
        (
            view.numbers[k],
            view.names[k][0],
            place,
            strength[k],
            classes[first],
            coverage[k, first],
            (n_members[k].sum() - n_members[k, first]) / (len(codes) - sizes[first]),
            "; ".join(classes[c] for c in best[k] if coverage[k, c] > 2 * overall[k]),
        )
        for k, (place, first) in enumerate(zip(footprints.places, best[:, 0], strict=True))
    ]
    table = pd.DataFrame(rows, columns=columns)
    # A topic that barely predicts the label goes last, wherever it lies.
    is_strong = table["strength"] >= MIN_SHORTCUT_STRENGTH
    rank = table["place"].map(PLACE_ORDER).where(is_strong, len(PLACE_ORDER))
    return table.iloc[np.lexsort([-table["strength"], rank])].reset_index(drop=True)


def outliers(state: ModelState) -> pd.DataFrame:
    """Every image, starting with those that the model explains worst.

    `surprise` is the mean of -ln p(word) under the image's topics. `distance` is the mean squared
    distance from its segments to their words' centroids. `score` is the sum of their z-scores.
    """
    phi, documents = state.topics.topic_word.T, zip(state.corpus, state.image_topics, strict=True)
    surprise = np.array(
        [-np.log(phi[words] @ theta).mean() if len(words) else 0.0 for words, theta in documents]
    )
    distance = state.vision.misfit if state.vision else np.zeros(len(surprise))
    score = sum((each - each.mean()) / (each.std() or 1) for each in (surprise, distance))
    columns = {"image": state.ids, "score": score, "surprise": surprise, "distance": distance}
    return pd.DataFrame(columns).sort_values("score", ascending=False, kind="stable")


def disagreements(view: TopicView, labels: pd.Series) -> pd.DataFrame:
    """Images whose topics point to another label, by a cross-validated linear discriminant.

    The score is weighted by the class's recall, since a wrong prediction means more in a class
    that is usually predicted correctly.
    """
    columns = ["image", "label", "predicted", "score"]
    rows = np.flatnonzero((labels != "") & (labels.map(labels.value_counts()) >= FOLDS))
    codes, classes = pd.factorize(labels.iloc[rows], sort=True)
    if not 1 < len(classes) <= MAX_CLASSES or len(view) < 2:
        return pd.DataFrame(columns=columns)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # A class may have no variance.
        probabilities = cross_val_predict(
            LinearDiscriminantAnalysis("lsqr", 0.1, np.full(len(classes), 1 / len(classes))),
            np.sqrt(view.image_topics[rows]),
            codes,
            cv=StratifiedKFold(FOLDS, shuffle=True, random_state=0),
            method="predict_proba",
        )
    predicted, each = probabilities.argmax(axis=1), np.arange(len(rows))
    recall = np.bincount(codes, predicted == codes) / np.bincount(codes)
    score = (probabilities[each, predicted] - probabilities[each, codes]) * recall[codes]
    values = [[view.state.ids[row] for row in rows], classes[codes], classes[predicted], score]
    table = pd.DataFrame(dict(zip(columns, values, strict=True)), index=rows)
    return table[score > 0].sort_values("score", ascending=False, kind="stable")
