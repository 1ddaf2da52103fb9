"""Predictions for many documents, with the topics frozen."""

from collections.abc import Callable
from functools import partial

import numpy as np

from pictopics.base.arrays import Array
from pictopics.base.corpus import Corpus
from pictopics.base.execution.local import Executor
from pictopics.base.progress import Advance, no_advance
from pictopics.topics.gaussian import VectorCorpus

DOCUMENTS_PER_BATCH = 256


def predict_batch(predict: Callable[[Array], Array], documents: list[Array]) -> list[Array]:
    """The unit of work for any executor. A document's result does not depend on its batch."""
    return [predict(document) for document in documents]


def predict_all(
    predict: Callable[[Array], Array],
    documents: Corpus | VectorCorpus,
    width: int,
    executor: Executor,
    advance: Advance = no_advance,
) -> Array:
    """A row of `width` values for each document, such as its topic shares."""
    rows, size = range(len(documents)), DOCUMENTS_PER_BATCH
    batches = ([documents[row] for row in rows[first : first + size]] for first in rows[::size])
    results = executor.map(partial(predict_batch, predict), batches)
    table = np.empty((len(documents), width))
    for row, values in enumerate(values for batch in results for values in batch):
        table[row] = values
        advance()
    return table
