"""The images and segments that show each topic, within a bound on their number."""

from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import pandas as pd
from PIL import Image

from pictopics.base.arrays import Array, top_indices
from pictopics.core.members import exemplars, random_members
from pictopics.core.state import ModelState
from pictopics.core.view import TopicView
from pictopics.display.thumbnails import lit, mask_of

MOST_IMAGES = 800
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
