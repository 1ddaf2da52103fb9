"""The commonest visual words of each topic and motif, with example segments."""

from collections import defaultdict
from typing import Any

import numpy as np

from pictopics.base.arrays import top_indices
from pictopics.core.motifs import MotifView
from pictopics.core.view import TopicView
from pictopics.display.showcase import WORDS_SHOWN, motif_words

SAMPLES_PER_WORD = 3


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
