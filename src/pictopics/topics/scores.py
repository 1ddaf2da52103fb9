"""How well fitted topics predict new documents, as log-probabilities."""

import numpy as np

from pictopics.base.arrays import Array
from pictopics.topics.fitted import FittedTopics


def completion(topics: FittedTopics, document: Array) -> Array:
    """The log-probability of half of a document's tokens given the other half, and their number.

    Scoring the tokens that the topics were inferred from would always favour more topics.
    """
    shuffled = np.random.default_rng(0).permutation(document)
    seen, hidden = np.split(shuffled, [len(document) // 2])
    chances = topics.topic_word.T[hidden] @ topics.document_topics(seen)
    return np.array([np.log(chances).sum(), len(hidden)])
