"""What the page shows of each topic."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from pictopics.analysis.footprints import SIDE, Footprints
from pictopics.analysis.relations import likeness, map_cells, share_correlations
from pictopics.base.arrays import Array, top_indices
from pictopics.core.view import TopicView
from pictopics.display.showcase import WORDS_SHOWN, visible_showcases
from pictopics.report.images import shown
from pictopics.report.levels import SAMPLES_PER_WORD, describe_column, rounded
from pictopics.report.recurrence import shown_recurrence

RELATED = 4
HEAT_SIDE = 12


def describe_topics(
    view: TopicView, quality: pd.DataFrame, footprints: Footprints
) -> list[dict[str, Any]]:
    table, cells = view.topic_table(), map_cells(view)
    alike, together = likeness(view), share_correlations(view)
    samples, places = _word_samples(view), footprints.places
    step = SIDE // HEAT_SIDE
    heat = footprints.heat.reshape(-1, HEAT_SIDE, step, HEAT_SIDE, step).sum(axis=(2, 4))
    heat = np.rint(9 * heat / np.maximum(heat.max(axis=(1, 2), keepdims=True), 1)).astype(int)
    figures = quality.drop(columns=["topic", "name", "share"]).round(3).to_dict("records")
    words, recurrence = top_indices(view.word_counts, WORDS_SHOWN), shown_recurrence(view)
    return [
        describe_column(view, table, k, case)
        | {
            "parts": view.parts[k],
            "motifs": rounded(view.motifs_of_topics[k]),
            "recurrence": recurrence[k],
            "words": [
                {"word": word, "p": round(view.topic_word[k, word], 4), "samples": samples[k, word]}
                for word in words[k].tolist()
                if view.word_counts[k, word]
            ],
            "tags": rounded([(shown(tag), p) for tag, p in view.tags[k]]),
            "quality": {
                key: None if pd.isna(value) else value for key, value in figures[k].items()
            },
            "alike": _related(alike[k], k),
            "together": _related(together[k], k),
            "place": places[k],
            "heat": "".join(map(str, heat[k].flat)),
            "cell": cells[k],
        }
        for k, case in enumerate(visible_showcases(view))
    ]


def _related(scores: Array, own: int) -> list[tuple[int, float]]:
    best = top_indices(scores[None], RELATED + 1)[0]
    return [(k, round(scores[k], 2)) for k in best if k != own and scores[k] > 0][:RELATED]


def _word_samples(view: TopicView) -> dict[tuple[int, int], list[tuple[int, int]]]:
    """Example segments for each topic and word, as (row, segment), each from a different image.

    Segments that were assigned to the topic come first.
    """
    in_topic, anywhere = defaultdict(list), defaultdict(list)
    for row, thumbnail in view.state.gallery.items():
        for word, segment in zip(*np.unique(thumbnail.words, return_index=True), strict=True):
            in_topic[view.column_of[thumbnail.topics[segment]], word].append((row, segment))
            anywhere[word].append((row, segment))
    return {
        (k, word): list(dict.fromkeys(in_topic[k, word] + anywhere[word]))[:SAMPLES_PER_WORD]
        for k, words in enumerate(top_indices(view.word_counts, WORDS_SHOWN).tolist())
        for word in words
    }
