"""Fitting in an order of our own, so that the order in which images are listed changes nothing."""

from dataclasses import replace

import numpy as np

from pictopics.base.arrays import Array
from pictopics.base.corpus import Corpus
from pictopics.core.state import ModelState
from pictopics.descriptions.tags import Tags
from pictopics.features.feature_set import FeatureSet
from pictopics.sources.hugging_face import DatasetItem
from pictopics.sources.items import MemoryItem


def fitting_order(features: FeatureSet, tags: Tags | None) -> Array:
    """The rows by id. An image in memory has only its position as id, so its contents count."""

    def key(row: int) -> tuple[str, list[int]]:
        record = features.records[row]
        name = (
            record.digest if isinstance(record.item, MemoryItem | DatasetItem) else record.item.id
        )
        return name, tags.corpus[row].tolist() if tags else []

    return np.array(sorted(range(len(features)), key=key))


def order_of_documents(words: Corpus, tags: Tags | None) -> Array:
    """The rows by their contents, each of which is reduced to a random projection of its counts."""
    rng = np.random.default_rng(0)
    corpora = [tags.corpus, words] if tags else [words]
    return np.lexsort([each.to_counts() @ rng.random(each.n_words) for each in corpora])


def with_rows(state: ModelState, rows: Array) -> ModelState:
    """A new fit, which has no thumbnails yet, with its images in the order `rows`."""
    vision, tags, index = state.vision, state.tags, state.tag_index
    return replace(
        state,
        ids=[state.ids[row] for row in rows],
        corpus=state.corpus.select(rows),
        image_topics=state.image_topics[rows],
        metadata=state.metadata.select(rows.tolist()),
        vision=vision
        and replace(
            vision,
            digests=[vision.digests[row] for row in rows],
            whole=vision.whole[rows],
            misfit=vision.misfit[rows],
        ),
        tags=tags and replace(tags, corpus=tags.corpus.select(rows)),
        tag_index=index and index.select(rows),
    )
