"""Measures of the quality of each topic and of the whole model, with their baselines."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from pictopics.base.arrays import Array
from pictopics.base.corpus import Corpus
from pictopics.core.view import TopicView
from pictopics.topics import metrics

# The paper's threshold: about two classes among a topic's top images, in a data set of 397.
MIXED_ENTROPY = 0.125


@dataclass(frozen=True)
class Quality:
    by_topic: pd.DataFrame
    overall: dict[str, float]


def word_quality(word_weights: Array, corpus: Corpus, word_vectors: Array | None) -> Quality:
    """The measures that need only topics x words weights, the documents and the words' vectors."""
    rng = np.random.default_rng(0)
    top = metrics.top_indices(word_weights, metrics.TOP_WORDS)
    longer = metrics.top_indices(word_weights, metrics.TOP_WORDS_FOR_DIVERSITY)
    paired: dict[str, Callable[[Array], Array]] = {}
    if word_vectors is not None:
        paired["coherence"] = partial(metrics.coherence, word_vectors=word_vectors)
    paired["npmi"] = metrics.Cooccurrence(corpus.to_counts(), top).npmi
    columns, overall = {}, {}
    for name, measure in paired.items():
        columns[name] = measure(top)
        overall[name] = float(columns[name].mean())
        overall[f"{name}_shuffled"] = metrics.shuffled_baseline(measure, top, rng)
    diversities = {"diversity": metrics.diversity, "distinct_words": metrics.distinct_words}
    for name, measure in diversities.items():
        columns[name] = measure(longer)
        overall[name] = float(columns[name].mean())
        overall[f"{name}_random"] = metrics.random_baseline(measure, longer, corpus.n_words, rng)
    return Quality(pd.DataFrame(columns), overall)


def topic_quality(view: TopicView) -> Quality:
    state = view.state
    vectors = state.vision.word_vectors if state.vision else None
    quality = word_quality(view.word_counts, state.corpus, vectors)
    table, overall = quality.by_topic, quality.overall
    table.insert(0, "topic", view.numbers)
    table.insert(1, "name", [name for name, _ in view.names])
    table.insert(2, "share", view.mean_shares)
    overall["topics_per_image"] = float(view.n_images.sum() / len(state.ids))
    labels = state.metadata.labels
    if labels is not None:
        known = (labels != "").to_numpy()
        table["class_entropy"], table["class_entropy_reachable"] = metrics.class_entropy(
            view.coverage_of(np.flatnonzero(known)), labels[known].to_numpy(str)
        )
        overall |= table[["class_entropy", "class_entropy_reachable"]].mean().to_dict()
        overall["mixed_topics"] = float((table["class_entropy"] >= MIXED_ENTROPY).mean())
    return quality
