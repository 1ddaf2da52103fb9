"""Latent Dirichlet allocation on count matrices."""

from dataclasses import dataclass
from functools import partial
from typing import Self

from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from pictopics.base.errors import PictopicsError
from pictopics.topics.estimator import CountMatrix, TopicEstimator
from pictopics.topics.scores import completion


@dataclass(eq=False, repr=False)
class LDA(TopicEstimator):
    """Latent Dirichlet allocation [1]_, fitted by collapsed Gibbs sampling [2]_.

    {Parameters}

    {Attributes}

    References
    ----------
    .. [1] D. M. Blei, A. Y. Ng and M. I. Jordan, "Latent Dirichlet allocation", Journal of Machine
       Learning Research 3, 993-1022, 2003.
    .. [2] T. L. Griffiths and M. Steyvers, "Finding scientific topics", Proceedings of the National
       Academy of Sciences 101 (suppl. 1), 5228-5235, 2004.

    Examples
    --------
    >>> from pictopics import LDA
    >>> counts = [[9, 8, 0, 0], [7, 9, 0, 0], [0, 0, 8, 9], [0, 0, 9, 7]]
    >>> lda = LDA(n_topics=2, random_state=0).fit(counts)
    >>> sorted(lda.transform([[5, 5, 0, 0]])[0].round(1).tolist())
    [0.0, 1.0]
    """

    _kind = "lda"

    def fit(self, X: CountMatrix, y: None = None, *, word_topics: ArrayLike | None = None) -> Self:
        """Fit the topics.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_documents, n_words)
            How often each word occurs in each document.
        y : None
            Ignored.
        word_topics : array-like of shape (n_words,), default=None
            The topic that each word starts in. By default, the start is random.

        Returns
        -------
        self
        """
        return self._fit(X, None, word_topics)

    def score(self, X: CountMatrix, y: None = None) -> float:
        """Measure how well one half of each new document predicts the other. Higher is better.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_documents, n_words)
            Documents that were held out from `fit`.
        y : None
            Ignored.

        Returns
        -------
        float
            The mean log-probability of a predicted token. `exp(-score)` is the perplexity.
        """
        check_is_fitted(self)
        total, n_tokens = self._for_each(partial(completion, self.fitted_), X, 2).sum(axis=0)
        if not n_tokens:
            raise PictopicsError(
                "The documents of `X` are all empty, so there is nothing to score."
            )
        return float(total / n_tokens)
