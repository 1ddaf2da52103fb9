"""How topics relate: which look alike, which could merge, and which match another model's."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import scipy

from pictopics.base.arrays import Array, row_blocks, unit_rows
from pictopics.base.errors import PictopicsError
from pictopics.base.files.digest import content_digest
from pictopics.base.plurals import count_of
from pictopics.base.progress import Progress
from pictopics.lda.matching import FEWEST_DOCUMENTS, match_topics
from pictopics.topics.state import ModelState
from pictopics.topics.view import TopicView


def topic_similarity(view: TopicView) -> Array:
    """The cosine similarity of each pair of topics, (T, T).

    It compares their mean features or, in a model fitted on counts, their word counts.
    """
    vision = view.state.vision
    if vision is None:
        vectors = np.sqrt(view.word_counts)
    else:
        vectors = view.topic_word @ vision.word_vectors
        vectors -= view.word_counts.sum(axis=0) @ vision.word_vectors / view.word_counts.sum()
    vectors = unit_rows(vectors)
    return (vectors @ vectors.T).clip(-1, 1)


def share_correlations(view: TopicView) -> Array:
    """Correlations between topics' shares over the images, (T, T)."""
    blocks = (view.shares(each) - view.mean_shares for each in row_blocks(view.state.image_topics))
    scatter = np.sum([centred.T @ centred for centred in blocks], axis=0)
    spread = np.maximum(np.sqrt(scatter.diagonal()), 1e-12)
    return scatter / np.outer(spread, spread)


def merge_steps(view: TopicView) -> pd.DataFrame:
    """The hierarchy of topics by average linkage: each row joins two branches, most alike first."""
    branches = [[number] for number in view.numbers]
    rows = []
    if len(view) > 1:
        distances = scipy.spatial.distance.squareform(1 - topic_similarity(view), checks=False)
        for first, second, distance, _ in scipy.cluster.hierarchy.linkage(distances, "average"):
            left, right = branches[int(first)], branches[int(second)]
            branches.append(left + right)
            rows.append((left, right, 1 - distance))
    return pd.DataFrame(rows, columns=["left", "right", "likeness"])


def align_all(
    view: TopicView, others: Iterable[tuple[str, TopicView]], progress: Progress
) -> pd.DataFrame:
    """The tables of `align` for each of `others`, which come with their names."""
    tables = []
    for name, other in others:
        table, n_common = align(view, other, name)
        progress.notice(f"{n_common:,} images are in common with {name}.")
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def align(view: TopicView, other: TopicView, name: str) -> tuple[pd.DataFrame, int]:
    """A row for each topic of `view`, and the number of images in common. `name` names `other`."""
    rows, other_rows = common_rows(view.state, other.state)
    if len(rows) < FEWEST_DOCUMENTS:
        common = f"only {count_of(len(rows), 'distinct image')}" if len(rows) else "no images"
        raise PictopicsError(
            f"The model has {common} in common with {name}, so their topics cannot be matched. "
            f"Both must be fitted on at least {FEWEST_DOCUMENTS} of the same image files."
        )
    partners, correlations = match_topics(view.coverage[rows], other.coverage[other_rows])
    table = pd.DataFrame({"topic": view.numbers, "other": name})
    table["other_topic"] = pd.Series(np.take(other.numbers, partners), dtype="Int64")
    table["correlation"] = correlations
    table.loc[partners < 0, ["other_topic", "correlation"]] = np.nan
    return table, len(rows)


def common_rows(first: ModelState, second: ModelState) -> tuple[Array, Array]:
    """Images are the same if their contents are. So are documents, if they share a vocabulary.

    Otherwise, documents of counts have only their ids to go by.
    """
    keys = first.ids, second.ids
    if first.vision and second.vision:
        keys = first.vision.digests, second.vision.digests
    elif not (first.vision or second.vision) and first.corpus.n_words == second.corpus.n_words:
        keys = contents_of(first), contents_of(second)
    _, rows, other_rows = np.intersect1d(*keys, return_indices=True)
    return rows, other_rows


def contents_of(state: ModelState) -> list[str]:
    """A digest of each image's file or, in a model of counts, of each document."""
    if state.vision:
        return state.vision.digests
    return [content_digest(document.tobytes()) for document in state.corpus]
