"""The images and segments that show each topic, within a bound on their number."""

from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import pandas as pd
from PIL import Image

from pictopics.analysis.audit import disagreements, duplicates, outliers
from pictopics.arrays import Array
from pictopics.display.members import exemplars, random_members
from pictopics.display.thumbnails import lit, mask_of
from pictopics.evaluation.topic_metrics import top_indices
from pictopics.state import ModelState
from pictopics.view import TopicView

MOST_IMAGES = 800
# An intrusion question takes four of a kind, so many topics get more images, up to this.
MOST_IMAGES_KEPT = 1400
FEWEST_OF_A_KIND, MOST_OF_A_KIND = 4, 12
WORDS_SHOWN = 8
AUDIT_ROWS = 24


@dataclass(frozen=True)
class Showcase:
    """For one topic: rows of images, and its most probable words."""

    exemplars: Array
    members: Array
    words: Array


def showcases(state: ModelState) -> list[Showcase]:
    """The same for a given model, so the thumbnails kept at the fit are those a report needs."""
    small = len(state.ids) <= MOST_IMAGES
    n = int(np.clip(MOST_IMAGES / 2 / state.n_topics, FEWEST_OF_A_KIND, MOST_OF_A_KIND))
    n = MOST_OF_A_KIND if small else n
    twins = np.array(state.vision.digests) if state.vision else None
    counts = state.topics.word_counts.toarray()
    return [
        Showcase(
            exemplars(shares, n, twins),
            random_members(shares, n, state.recipe.rng(9, topic)),
            words[counts[topic, words] > 0],
        )
        for topic, (shares, words) in enumerate(
            zip(state.image_topics.T, top_indices(counts, WORDS_SHOWN), strict=True)
        )
    ]


def rows_to_keep(state: ModelState) -> list[int]:
    """The images that the showcases need, most needed first."""
    if len(state.ids) <= MOST_IMAGES:
        return list(range(len(state.ids)))
    cases = showcases(state)
    rows = [int(case.exemplars[0]) for case in cases]
    rows += [int(row) for case in cases for row in case.exemplars]
    rows += [int(row) for case in cases for row in case.members]
    rows = list(dict.fromkeys(rows))[:MOST_IMAGES_KEPT]
    room = len(rows) + MOST_IMAGES // 8
    seen = {word for row in rows for word in state.corpus[row]}
    by_word = state.corpus.to_counts().tocsc()
    for word in (word for case in cases for word in case.words):
        if word not in seen and len(rows) < room:
            rows.append(int(by_word[:, [word]].argmax()))
            seen.update(state.corpus[rows[-1]])
    return list(dict.fromkeys(rows + _audited_rows(state)))


def _audited_rows(state: ModelState) -> list[int]:
    labels = state.metadata.labels
    labels = pd.Series([""] * len(state.ids)) if labels is None else labels
    pairs = shown_duplicates(duplicates(state, labels))
    return [
        *outliers(state).index[:AUDIT_ROWS],
        *disagreements(TopicView(state), labels).index[:AUDIT_ROWS],
        *pairs["row"],
        *pairs["other_row"],
    ]


def shown_duplicates(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs.groupby("across", sort=False).head(AUDIT_ROWS // 2)


def visible_showcases(view: TopicView) -> list[Showcase]:
    """For the topics as edited. A merged topic shows some of the images of each of its parts."""
    fitted, result = showcases(view.state), []
    for shares, parts in zip(view.image_topics.T, view.parts, strict=True):
        cases = [fitted[part] for part in parts]
        best = np.unique(np.concatenate([case.exemplars for case in cases]))
        if len(parts) > 1:
            best = best[np.argsort(-shares[best], kind="stable")][:MOST_OF_A_KIND]
        else:
            best = cases[0].exemplars
        in_turn = (row for rows in zip_longest(*(case.members for case in cases)) for row in rows)
        members = [row for row in dict.fromkeys(in_turn) if row is not None][:MOST_OF_A_KIND]
        result.append(Showcase(best, np.array(members, int), cases[0].words))
    return result


def lit_thumbnail(view: TopicView, row: int, column: int) -> Image.Image:
    thumbnail = view.state.gallery[row]
    chosen = view.column_of[thumbnail.topics] == column
    return lit(thumbnail.image, mask_of(thumbnail.segments, chosen))
