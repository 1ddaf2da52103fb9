"""Latent Dirichlet allocation on count matrices."""

from dataclasses import dataclass
from typing import Any, Self

from pictopics.topics.estimator import TopicEstimator


@dataclass(eq=False, repr=False)
class LDA(TopicEstimator):
    """Latent Dirichlet allocation, by collapsed Gibbs sampling.

    Parameters
    ----------
    n_topics : T, the number of topics.
    alpha, beta : Dirichlet priors on a document's topics and on a topic's words.
    n_sweeps : How many times every token's topic is redrawn.
    learn_priors : After a quarter of the sweeps, fit one alpha for each topic, and beta, by
        Minka's fixed point.
    sampler : "blocks" is near-exact and can use threads; "exact" uses one.
    random_state : Seeds the chain.
    n_jobs : Threads; -1 is all cores. Results do not depend on it.
    verbose : Show a progress bar.

    Attributes
    ----------
    topic_word_ : phi, (T, V).
    doc_topic_ : theta at the last sweep, (D, T).
    alpha_, beta_ : The priors at the end, (T,) and a float.
    log_likelihoods_, trace_sweeps_ : ln p(words, topics), and the sweeps at which it was taken.
    """

    _kind = "lda"

    def fit(self, X: Any, y: None = None, *, word_topics: Any = None) -> Self:
        """Fit to `X`, documents x words counts, sparse or dense.

        `word_topics`, (V,), is the topic that each word starts in; without it the start is random.
        """
        return self._fit(X, None, word_topics)
