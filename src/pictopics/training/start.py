"""Where the sampler starts.

From a random start, LDA glues unrelated things together, since nothing links words that never
share an image. So like words start in the same topic.
"""

import numpy as np
from sklearn.cluster import KMeans

from pictopics.arrays import Array
from pictopics.corpus import Corpus


def group_words(centroids: Array, corpus: Corpus, n_topics: int, seed: int) -> Array:
    """The starting topic of each word: its k-means cluster among the words."""
    if n_topics >= len(centroids):
        return np.arange(len(centroids))
    frequencies = np.bincount(corpus.words, minlength=corpus.n_words)
    n_starts = max(1, min(10, 1_500_000 // (len(centroids) * n_topics)))
    clustering = KMeans(n_topics, n_init=n_starts, max_iter=50, random_state=seed)
    return clustering.fit(centroids, sample_weight=frequencies + 1).labels_
