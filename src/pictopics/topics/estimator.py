"""What the scikit-learn-style estimators share."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from pictopics.base.arrays import Array
from pictopics.base.corpus import Corpus
from pictopics.base.errors import PictopicsError
from pictopics.base.execution.local import Threads
from pictopics.base.execution.runtime import Runtime
from pictopics.base.progress import Progress
from pictopics.base.settings import DEFAULTS
from pictopics.topics.fold_in import predict_all
from pictopics.topics.gaussian import VectorCorpus
from pictopics.topics.sampling import fit_topics
from pictopics.topics.seeding import Seeds
from pictopics.topics.spec import TopicSpec
from pictopics.topics.training_data import TrainingData


@dataclass(eq=False, repr=False)
class TopicEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Subclasses name the model. `LDA` describes the settings."""

    _kind: ClassVar[str]

    n_topics: int = 10
    _: KW_ONLY
    alpha: float = DEFAULTS["alpha"]
    beta: float = DEFAULTS["beta"]
    n_sweeps: int = DEFAULTS["n_sweeps"]
    learn_priors: bool = DEFAULTS["learn_priors"]
    sampler: str = DEFAULTS["sampler"]
    random_state: Any = None
    n_jobs: int | None = 1
    verbose: bool = False

    def transform(self, X: Any) -> Array:
        """Topic shares (theta) of documents, (D, T). A row does not depend on the others."""
        check_is_fitted(self)
        return self._for_each(self.fitted_.document_topics, X, self.fitted_.spec.n_topics)

    @property
    def topic_word_(self) -> Array:
        """Each topic's distribution over words (phi), (T, V)."""
        return self.fitted_.topic_word

    @property
    def doc_topic_(self) -> Array:
        """Each training document's topic shares (theta) at the last sweep, (D, T)."""
        weights = self._by_document.toarray() + (0 if self._kind == "gm-mixture" else self.alpha_)
        return weights / weights.sum(axis=1, keepdims=True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    def _documents(self, X: Any) -> Corpus | VectorCorpus:
        return Corpus.from_counts(X)

    def _fit(
        self, X: Any, tags: Corpus | None, word_topics: Any = None, seeds: Seeds | None = None
    ) -> Self:
        spec = TopicSpec.of(self.get_params() | {"kind": self._kind})
        threads, documents = (
            Runtime(n_jobs=1 if self.n_jobs is None else self.n_jobs).executor,
            self._documents(X),
        )
        if isinstance(documents, VectorCorpus):
            data, word_topics = (
                TrainingData(Corpus.empty(len(documents)), tags, documents, seeds),
                None,
            )
        else:
            data = TrainingData(documents, tags, None, seeds)
        if word_topics is not None:
            word_topics = np.asarray(word_topics)
            if word_topics.shape != (data.words.n_words,) or word_topics.dtype.kind not in "iu":
                raise PictopicsError("`word_topics` must hold one whole number for each word.")
        with threadpool_limits(1), Progress(self.verbose).stage("Sampling", spec.n_sweeps) as step:
            fit = fit_topics(
                spec, data, self._rng(), word_topics, step, trace=True, threads=threads.count
            )
        self.fitted_, trace = fit.topics, fit.trace
        self.alpha_, self.beta_ = self.fitted_.alpha, self.fitted_.spec.beta
        self.trace_sweeps_, self.log_likelihoods_ = trace[:, 0].astype(int), trace[:, 1]
        self.n_features_in_ = _width(documents)
        self._n_features_out = spec.n_topics
        self._by_document = fit.by_document
        return self

    def _rng(self) -> np.random.Generator:
        if isinstance(self.random_state, np.random.Generator):
            return self.random_state
        seed = check_random_state(self.random_state).randint(2**32, size=4, dtype=np.uint32)
        return np.random.default_rng(seed)

    def _new_documents(self, X: Any) -> Corpus | VectorCorpus:
        documents = self._documents(X)
        if _width(documents) != self.n_features_in_:
            raise PictopicsError(
                f"X has {_width(documents)} columns, but the model was fitted on "
                f"{self.n_features_in_}."
            )
        return documents

    def _for_each(self, predict: Callable[[Array], Array], X: Any, width: int) -> Array:
        return predict_all(predict, self._new_documents(X), width, Threads(self.n_jobs or 1))


def _width(documents: Corpus | VectorCorpus) -> int:
    return documents.n_words if isinstance(documents, Corpus) else documents.vectors.shape[1]
