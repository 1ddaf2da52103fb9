"""The tables of marks, and of the images that carry them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pictopics.base.arrays import Array
from pictopics.core.state import ModelState

MARK_COLUMNS = ["mark", "label", "strength", "n_images", "kind", "place", "coverage", "elsewhere"]
BOX_COLUMNS = ["left", "top", "right", "bottom"]
MARKED_COLUMNS = ["mark", "image", *BOX_COLUMNS, "score", "label"]
# A mark of this strength is common enough in one class for a classifier to lean on it.
STRONG = 0.2
# A smaller class counts as this large, so that two marked images of three are not strong.
LEAST_CLASS = 20


class Tie(NamedTuple):
    """How a mark singles out a label.

    `coverage` is the share of the label's images that carry it, `elsewhere` is the share of the
    other images, and `strength` is the difference.
    """

    label: str
    strength: float
    coverage: float
    elsewhere: float


def tie_to_labels(rows: Array, labels: pd.Series) -> Tie:
    """The label among whose images `rows` stand out most. Without labels, all images are one."""
    codes, classes = pd.factorize(labels, sort=True)
    sizes = np.bincount(codes)
    counts = np.bincount(codes[rows], minlength=len(classes))
    elsewhere = (len(rows) - counts) / np.maximum(len(codes) - sizes, 1)
    strengths = counts / np.maximum(sizes, LEAST_CLASS) - elsewhere
    # Of two classes that are nearly as strong, the larger is the better evidence.
    best = np.argmax(strengths * np.sqrt(counts))
    strength = max(float(strengths[best]), 0.0)
    return Tie(classes[best], strength, counts[best] / sizes[best], elsewhere[best])


def mark_tables(state: ModelState, labels: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The marks, strongest first, and each one's images, clearest first.

    A mark's number is its position in `state.marks`, so it does not depend on the labels.
    """
    found, images, names = [], [], labels.to_numpy()
    ties = [tie_to_labels(mark.rows, labels) for mark in state.marks or ()]
    for number, mark in sorted(enumerate(state.marks or ()), key=lambda m: -ties[m[0]].strength):
        label, strength, *shares = ties[number]
        found.append((number, label, strength, len(mark.rows), mark.kind, mark.place, *shares))
        for i in np.argsort(-mark.scores, kind="stable"):
            row = mark.rows[i]
            images.append((number, state.ids[row], *mark.boxes[i], mark.scores[i], names[row]))
    return pd.DataFrame(found, columns=MARK_COLUMNS), pd.DataFrame(images, columns=MARKED_COLUMNS)
