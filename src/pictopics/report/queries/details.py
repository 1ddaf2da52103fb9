"""The page's data that is slow to compute. The workbench computes each part when it is wanted."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pictopics.base.arrays import Array, top_indices
from pictopics.base.errors import PictopicsError
from pictopics.display.showcase import WORDS_SHOWN, motif_words
from pictopics.report.methods import methods
from pictopics.text.typical_words import typical_words
from pictopics.topics.footprints import SIDE, footprints
from pictopics.topics.quality import convergence, faults_of_topics, topic_quality
from pictopics.topics.relations import merge_steps, share_correlations, topic_similarity
from pictopics.topics.view import MotifView, TopicView

SAMPLES_PER_WORD = 3

RELATED = 4
HEAT_SIDE = 12


def describe_words(view: TopicView) -> dict[str, list[list[dict[str, Any]]]]:
    """A sample is (row, segment). Each of a word's samples is from a different image."""
    return {"topics": _of_topics(view), "motifs": _of_motifs(view.motifs) if view.motifs else []}


def _of_topics(view: TopicView) -> list[list[dict[str, Any]]]:
    """Segments that were assigned to the topic come first."""
    in_topic, anywhere = defaultdict(list), defaultdict(list)
    for row, thumbnail in view.state.gallery.items():
        words, segments = np.unique(thumbnail.words, return_index=True)
        columns = view.column_of[thumbnail.topics[segments]]
        for word, segment, k in np.column_stack([words, segments, columns]).tolist():
            in_topic[k, word].append((row, segment))
            anywhere[word].append((row, segment))

    def describe(k: int, word: int) -> dict[str, Any]:
        samples = list(dict.fromkeys(in_topic[k, word] + anywhere[word]))[:SAMPLES_PER_WORD]
        return {"word": word, "p": round(view.topic_word[k, word], 4), "samples": samples}

    return [
        [describe(k, word) for word in words if view.word_counts[k, word]]
        for k, words in enumerate(top_indices(view.word_counts, WORDS_SHOWN).tolist())
    ]


def _of_motifs(motifs: MotifView) -> list[list[dict[str, Any]]]:
    """The images with most of a word come first."""
    state, found = motifs.state, defaultdict(list)
    for row, thumbnail in state.gallery.items():
        unique = np.unique(thumbnail.words, return_index=True, return_counts=True)
        for word, segment, count in np.column_stack(unique).tolist():
            found[word].append((-count, row, segment))
    uses = np.bincount(state.corpus.words, minlength=state.corpus.n_words)
    sizes = uses @ motifs.by_word

    def describe(motif: int, word: int) -> dict[str, Any]:
        part = uses[word] * motifs.by_word[word, motif] / sizes[motif]
        samples = [sample[1:] for sample in sorted(found[word])[:SAMPLES_PER_WORD]]
        return {"word": word, "p": round(part, 4), "samples": samples}

    commonest = (w[np.argsort(-uses[w], kind="stable")[:WORDS_SHOWN]] for w in motif_words(motifs))
    return [
        [describe(motif, word) for word in words.tolist() if uses[word]]
        for motif, words in enumerate(commonest)
    ]


def relations(view: TopicView) -> dict[str, Any]:
    def closest(scores: Array) -> list[list[tuple[int, float]]]:
        return [
            [(k, round(row[k], 2)) for k in best if k != own and row[k] > 0][:RELATED]
            for own, (row, best) in enumerate(
                zip(scores, top_indices(scores, RELATED + 1), strict=True)
            )
        ]

    return {"alike": closest(topic_similarity(view)), "together": closest(share_correlations(view))}


def merges(view: TopicView) -> list[dict[str, Any]]:
    return list(merge_steps(view).round(3).to_dict("records"))


def words_of_topics(view: TopicView, column: str) -> list[list[tuple[str, int, float, float]]]:
    """For each topic, its typical words as (word, images, share, share elsewhere)."""
    try:
        table = typical_words(view, column).round(3)
    except PictopicsError:
        return [[] for _ in view.numbers]
    fields = table.set_index("topic")[["word", "n_images", "share", "elsewhere"]]
    return [list(fields[fields.index == n].itertuples(index=False)) for n in view.numbers]


def places(view: TopicView) -> list[dict[str, str]]:
    """Where in the frame each topic lies, in a word and as a grid of digits."""
    found, step = footprints(view), SIDE // HEAT_SIDE
    heat = found.heat.reshape(-1, HEAT_SIDE, step, HEAT_SIDE, step).sum(axis=(2, 4))
    heat = np.rint(9 * heat / np.maximum(heat.max(axis=(1, 2), keepdims=True), 1)).astype(int)
    return [
        {"place": place, "heat": "".join(map(str, grid.flat))}
        for place, grid in zip(found.places, heat, strict=True)
    ]


def quality(view: TopicView) -> dict[str, Any]:
    measured = topic_quality(view)
    _add_saved_measures(view, measured.by_topic, measured.overall)
    figures = measured.by_topic.drop(columns=["topic", "name", "share"]).round(3)
    return {
        "overall": measured.overall,
        "byTopic": figures.astype(object).where(figures.notna(), None).to_dict("records"),
        "topicCounts": view.state.findings.get("topic_counts", []),
        "trace": view.state.trace,
        "convergence": convergence(view.state.trace, blends=view.state.blends),
        "faults": faults_of_topics(view, measured),
    }


PARTS: dict[str, Callable[[TopicView], Any]] = {
    "words": describe_words,
    "relations": relations,
    "merges": merges,
    "places": places,
    "quality": quality,
    "methods": methods,
}


def _add_saved_measures(view: TopicView, by_topic: pd.DataFrame, overall: dict[str, float]) -> None:
    """Add the measures that need refits, if `evaluate` has stored them in the model."""
    for record in view.state.findings.get("measures", []):
        overall |= {name: float(value) for name, value in record.items()}
    # A figure holds only for the topic as it was measured, and not after a merge or its undoing.
    records = view.state.findings.get("stability", [])
    stability = {tuple(row.get("parts", [row["topic"]])): row["stability"] for row in records}
    if stability:
        by_topic["stability"] = [stability.get(tuple(parts), np.nan) for parts in view.parts]
