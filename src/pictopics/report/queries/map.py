"""The map of the images as the page gets it: their cells, their colours and the topics' labels."""

from typing import Any

import numpy as np
import scipy

from pictopics.base.arrays import Array
from pictopics.display.image_map import map_cells, settled
from pictopics.report.columns import Columns
from pictopics.report.texts import shown
from pictopics.topics.sides import sides_of
from pictopics.topics.view import TopicView

MOST_LOOKED_AT = 400
MOST_COLOURS = 12


def image_map(view: TopicView, rows: Array | None = None) -> dict[str, Any]:
    """The map of all images, or of those in `rows`, which then move closer together.

    `topics` has the column of each image's main topic or else -1, and `labels` has (column, x, y).
    """
    cells = map_cells(view.state)
    rows = np.arange(len(cells)) if rows is None else rows
    if len(rows) < len(cells):
        cells = settled(cells[rows] * np.sqrt(len(rows) / len(cells)))
    cells = cells - cells.min(axis=0)
    topics = view.main_columns[rows]
    # Once the topic of the backs is hidden, they must not draw the names of the others to them.
    topics[sides_of(view.state).is_back[rows] & ~np.array(view.background)[topics]] = -1
    labels = [(k, *_densest(cells[topics == k])) for k in np.unique(topics[topics >= 0])]
    return {"rows": rows, "x": cells[:, 0], "y": cells[:, 1], "topics": topics, "labels": labels}


def _densest(cells: Array) -> Array:
    """A topic may lie in several places, and their mean may be none of them."""
    cells = cells[:: len(cells) // MOST_LOOKED_AT + 1]
    distances = np.sort(scipy.spatial.distance.cdist(cells, cells))
    return np.asarray(cells[distances[:, : len(cells) // 2 + 1].sum(axis=1).argmin()])


def colouring(columns: Columns, name: str, rows: Array | None = None) -> dict[str, Any]:
    """The `names` of some of a column's groups, and each image's place among them, or -1.

    Dates and numbers are `ordered`. Of other groups, the largest get a colour each, and an image
    that is in several takes that of the smallest.
    """
    groups = columns.few_groups(name, MOST_COLOURS)
    is_ordered = groups.are_ranges or bool(columns.readable_periods(name))
    chosen = np.argsort(-groups.sizes, kind="stable")[:MOST_COLOURS]
    chosen = np.arange(len(groups.names)) if is_ordered else chosen
    places = np.full(groups.of_image.shape[0], -1)
    for place, group in enumerate(chosen):
        places[groups.rows(group)] = place
    return {
        "names": [shown(groups.names[group]) for group in chosen],
        "places": places if rows is None else places[rows],
        "ordered": is_ordered,
    }
