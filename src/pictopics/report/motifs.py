"""What the page shows of each motif."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from pictopics.core.thumbnail import Thumbnail
from pictopics.core.view import TopicView
from pictopics.display.showcase import motif_showcases, motif_words
from pictopics.report.images import shown
from pictopics.report.levels import SAMPLES_PER_WORD, describe_column, rounded


def describe_motifs(view: TopicView, pictures: bool) -> list[dict[str, Any]]:
    motifs, state = view.motifs, view.state
    if motifs is None:
        return []
    table, lit, samples = view.motif_table(), motif_words(motifs), _word_samples(state.gallery)
    uses = np.bincount(state.corpus.words, minlength=state.corpus.n_words)
    sizes = uses @ motifs.by_word

    def describe_word(word: int, motif: int) -> dict[str, Any]:
        part = uses[word] * motifs.by_word[word, motif] / sizes[motif]
        return {"word": word, "p": round(part, 4), "samples": samples[word][:SAMPLES_PER_WORD]}

    return [
        describe_column(motifs, table, m, case)
        | {
            "words": [describe_word(word, m) for word in case.words.tolist() if uses[word]],
            "litWords": lit[m],
            "tags": rounded([(shown(tag), score) for tag, score in motifs.tags[m]]),
            "topics": rounded(view.topics_of_motifs[m]),
        }
        for m, case in enumerate(motif_showcases(motifs, state.gallery if pictures else ()))
    ]


def _word_samples(gallery: Mapping[int, Thumbnail]) -> dict[int, list[tuple[int, int]]]:
    """Example segments of each word, as (row, segment), from the images with most of it first."""
    found = defaultdict(list)
    for row, thumbnail in gallery.items():
        unique = np.unique(thumbnail.words, return_index=True, return_counts=True)
        for word, segment, count in zip(*unique, strict=True):
            found[word].append((-count, row, segment))
    return defaultdict(list, {word: [s[1:] for s in sorted(each)] for word, each in found.items()})
