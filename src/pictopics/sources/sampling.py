"""A seeded sample of a collection, for a first look."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pictopics.sources.items import Collection

# Which of a recipe's streams of random numbers draws the sample.
SAMPLE_STREAM = 41


def sample_of(collection: Collection, limit: int | None, rng: np.random.Generator) -> Collection:
    """One random image from each of `limit` equal runs of the ids, so every folder has its part."""
    items = collection.items
    if limit is None or limit >= len(items):
        return collection
    order = np.array(sorted(range(len(items)), key=lambda position: items[position].id))
    edges = np.arange(limit + 1) * len(items) // limit
    positions = np.sort(order[rng.integers(edges[:-1], edges[1:])]).tolist()
    sample = replace(
        collection,
        items=[items[position] for position in positions],
        table=None if collection.table is None else collection.table.iloc[positions],
        whole=collection,
        positions=positions,
    )
    return replace(sample, rows=[rows_in(sample, table) for table in collection.rows])


def rows_in(collection: Collection, table: pd.DataFrame) -> pd.DataFrame:
    """The rows that concern a sample, of a table that is indexed by positions in the whole."""
    if collection.whole is None:
        return table
    places = pd.Index(collection.positions).get_indexer(table.index)
    return table[places >= 0].set_axis(places[places >= 0])
