"""Choosing a limited number of images and words to show for each topic and motif."""

from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import pandas as pd
from PIL import Image

from pictopics.base.arrays import Array, top_indices
from pictopics.core.members import exemplars, random_members
from pictopics.core.motifs import MotifView
from pictopics.core.state import ModelState
from pictopics.core.view import TopicView
from pictopics.display.thumbnails import highlight, mask_of

MAX_IMAGES = 800
MIN_PER_TOPIC, MAX_PER_TOPIC = 4, 12
MIN_PER_MOTIF = 2
WORDS_SHOWN = 8
AUDIT_ROWS = 24


@dataclass(frozen=True)
class Showcase:
    """The rows of one topic's exemplars and random members, and its most probable words."""

    exemplars: Array
    members: Array
    words: Array


def showcases(state: ModelState) -> list[Showcase]:
    """A showcase for each fitted topic.

    The choice is deterministic, so the thumbnails kept at the fit are the ones that a report needs.
    """
    small = len(state.ids) <= MAX_IMAGES
    n = int(np.clip(MAX_IMAGES / 2 / state.n_topics, MIN_PER_TOPIC, MAX_PER_TOPIC))
    n = MAX_PER_TOPIC if small else n
    digests = np.array(state.vision.digests) if state.vision else None
    counts = state.topics.word_counts.toarray()
    return [
        Showcase(
            exemplars(shares, n, digests),
            random_members(shares, n, state.recipe.rng(9, topic)),
            words[counts[topic, words] > 0],
        )
        for topic, (shares, words) in enumerate(
            zip(state.image_topics.T, top_indices(counts, WORDS_SHOWN), strict=True)
        )
    ]


def motif_showcases(motifs: MotifView) -> list[Showcase]:
    """A showcase for each motif. Like those of the topics, they depend on the fit alone."""
    state = motifs.state
    n = int(np.clip(MAX_IMAGES / 2 / len(motifs), MIN_PER_MOTIF, MAX_PER_TOPIC))
    n = MAX_PER_TOPIC if len(state.ids) <= MAX_IMAGES else n
    digests, by_motif = np.array(state.require_vision().digests), motifs.shares_by_motif()
    uses, cases = np.bincount(state.corpus.words, minlength=state.corpus.n_words), []
    for motif in motifs.numbers:
        shares, words = by_motif[[motif]].toarray()[0], np.flatnonzero(motifs.of_word == motif)
        members = random_members(shares, n, state.recipe.rng(16, motif))
        commonest = words[np.argsort(-uses[words], kind="stable")[:WORDS_SHOWN]]
        cases.append(Showcase(exemplars(shares, n, digests), members, commonest))
    return cases


def shown_duplicates(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs.groupby("across", sort=False).head(AUDIT_ROWS // 2)


def visible_showcases(view: TopicView) -> list[Showcase]:
    """A showcase for each topic after edits. A merged topic shows images from all of its parts."""
    fitted, result = showcases(view.state), []
    for shares, parts in zip(view.image_topics.T, view.parts, strict=True):
        cases = [fitted[part] for part in parts]
        best = cases[0].exemplars
        if len(parts) > 1:
            best = np.unique(np.concatenate([case.exemplars for case in cases]))
            best = best[np.argsort(-shares[best], kind="stable")][:MAX_PER_TOPIC]
        in_turn = (row for rows in zip_longest(*(case.members for case in cases)) for row in rows)
        members = [row for row in dict.fromkeys(in_turn) if row is not None][:MAX_PER_TOPIC]
        result.append(Showcase(best, np.array(members, int), cases[0].words))
    return result


def highlighted_thumbnail(view: TopicView, row: int, column: int) -> Image.Image:
    """The thumbnail of the image in `row`, dimmed outside the topic in `column`."""
    thumbnail = view.state.gallery[row]
    chosen = view.column_of[thumbnail.topics] == column
    return highlight(thumbnail.image, mask_of(thumbnail.segments, chosen))
