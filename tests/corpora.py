"""Documents drawn from planted topics."""

import numpy as np


def planted(n_documents=300, n_topics=4, words_each=12, length=40, alpha=0.1, seed=0):
    """Counts, phi and theta. Topic k has words k * words_each and up to itself."""
    rng = np.random.default_rng(seed)
    phi = np.kron(np.eye(n_topics), np.full(words_each, 1 / words_each))
    theta = rng.dirichlet(np.broadcast_to(alpha, n_topics), n_documents)
    return np.array([rng.multinomial(length, row @ phi) for row in theta]), phi, theta


def planted_tags(theta, seed=0):
    """Two tags a document, each one of its topic's own two."""
    rng = np.random.default_rng(seed)
    return np.array([rng.multinomial(2, np.repeat(row, 2) / 2) for row in theta])
