"""What the page shows of topics and motifs alike."""

from typing import Any

import pandas as pd

from pictopics.core.level import Level
from pictopics.display.showcase import Showcase
from pictopics.report.images import shown

SAMPLES_PER_WORD = 3
SMALLEST_LABEL_SHARE = 0.02


def describe_column(
    level: Level, table: pd.DataFrame, column: int, case: Showcase
) -> dict[str, Any]:
    """One topic or motif. `table` is the level's summary, as in topics.csv or motifs.csv."""
    labels = [(shown(label), p) for label, p in level.labels[column] if p >= SMALLEST_LABEL_SHARE]
    return {
        "number": level.numbers[column],
        "name": shown(level.names[column][0]),
        "source": level.names[column][1],
        "share": round(table["share"][column], 5),
        "nImages": table["n_images"][column],
        "exemplars": case.exemplars,
        "members": case.members,
        "fair": case.fair,
        "labels": rounded(labels),
    }


def rounded(pairs: list[tuple[Any, float]]) -> list[tuple[Any, float]]:
    return [(key, round(value, 3)) for key, value in pairs]
