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
from pictopics.base.checks import check_whole
from pictopics.base.corpus import Corpus
from pictopics.base.errors import PictopicsError
from pictopics.base.execution.local import Threads
from pictopics.base.progress import Progress
from pictopics.topics.gaussian import VectorCorpus
from pictopics.topics.sampling import run_chain, start_chain
from pictopics.topics.seeding import Seeds
from pictopics.topics.spec import TopicSpec

DOCUMENTS_PER_TASK = 256


@dataclass(eq=False, repr=False)
class TopicEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Subclasses name the model. `LDA` describes the settings."""

    _kind: ClassVar[str]

    n_topics: int = 10
    _: KW_ONLY
    alpha: float = 0.05
    beta: float = 0.005
    n_sweeps: int = 300
    learn_priors: bool = False
    sampler: str = "blocks"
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
        settings = self.get_params()
        spec = TopicSpec(
            kind=self._kind,
            **{name: settings[name] for name in TopicSpec.__dataclass_fields__ if name in settings},
        )
        if self.n_jobs not in (None, -1):
            check_whole("n_jobs", self.n_jobs, 1, 1024)
        documents = self._documents(X)
        start = None
        if word_topics is not None and isinstance(documents, Corpus):
            word_topics = np.asarray(word_topics)
            if word_topics.shape != (documents.n_words,) or word_topics.dtype.kind not in "iu":
                raise PictopicsError("word_topics must hold one whole number for each word.")
            start = word_topics[documents.words]
        chain = start_chain(spec, documents, tags, self._rng(), start, seeds)
        with threadpool_limits(1), Progress(self.verbose).stage("Sampling", spec.n_sweeps) as step:
            trace = run_chain(chain, step, threads=Threads(self.n_jobs or 1).count)
        self.fitted_ = chain.freeze()
        self.alpha_, self.beta_ = self.fitted_.alpha, self.fitted_.spec.beta
        self.trace_sweeps_, self.log_likelihoods_ = trace[:, 0].astype(int), trace[:, 1]
        self.n_features_in_ = _width(documents)
        self._n_features_out = spec.n_topics
        self._by_document = chain.by_document()
        return self

    def _rng(self) -> np.random.Generator:
        if isinstance(self.random_state, np.random.Generator):
            return self.random_state
        seed = check_random_state(self.random_state).randint(2**32, size=4, dtype=np.uint32)
        return np.random.default_rng(seed)

    def _new_documents(self, X: Any) -> list[Array]:
        documents = self._documents(X)
        if _width(documents) != self.n_features_in_:
            raise PictopicsError(
                f"X has {_width(documents)} columns, but the model was fitted on "
                f"{self.n_features_in_}."
            )
        return list(documents)

    def _for_each(self, predict: Callable[[Array], Array], X: Any, width: int) -> Array:
        documents, size = self._new_documents(X), DOCUMENTS_PER_TASK
        blocks = Threads(self.n_jobs or 1).map(
            lambda first: np.stack([predict(each) for each in documents[first : first + size]]),
            range(0, len(documents), size),
        )
        return np.concatenate([np.empty((0, width)), *blocks])


def _width(documents: Corpus | VectorCorpus) -> int:
    return documents.n_words if isinstance(documents, Corpus) else documents.vectors.shape[1]
