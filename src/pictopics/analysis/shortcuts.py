"""Topics from which a classifier could tell the label."""

import numpy as np
import pandas as pd
from scipy.special import entr

from pictopics.analysis.footprints import Footprints
from pictopics.base.arrays import top_indices
from pictopics.core.members import MEMBER_SHARE
from pictopics.core.view import TopicView

MAX_CLASSES = 2000
MIN_SHORTCUT_STRENGTH = 0.05
PLACE_ORDER = {"corners": 0, "border": 1, "background": 2, "subject": 3, "unknown": 4}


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
