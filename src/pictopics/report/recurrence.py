"""Recurrence as a reader sees it."""

import math

from pictopics.core.view import TopicView
from pictopics.topics.matching import RECURS


def shown_recurrence(view: TopicView) -> list[float | None]:
    """Each topic's recurrence to two decimals, or None where it was not measured.

    A weak topic's is never rounded up to the threshold, so the figure agrees with the verdict.
    """
    return [
        None
        if math.isnan(value)
        else round(value if value >= RECURS else min(value, RECURS - 0.01), 2)
        for value in view.recurrence.tolist()
    ]
