"""Topic models of documents that have regions and, some of them, tags."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from sklearn.utils.validation import check_is_fitted

from pictopics.base.arrays import Array
from pictopics.base.corpus import Corpus
from pictopics.base.settings import DEFAULTS
from pictopics.topics.estimator import TopicEstimator
from pictopics.topics.gaussian import VectorCorpus
from pictopics.topics.seeding import Seeds


@dataclass(eq=False, repr=False, kw_only=True)
class TaggedEstimator(TopicEstimator):
    """Takes the settings of `LDA`, and these.

    Parameters
    ----------
    eta : The Dirichlet prior on a topic's tags.
    seed_words : Lists of tag ids. List k anchors topic k.
    seed_strength : What a seed adds to its topic's prior on it.
    seed_bonus : What a document's seed group adds to its alpha for that topic.

    Attributes
    ----------
    topic_tag_ : psi, (T, W).
    """

    eta: float = DEFAULTS["eta"]
    seed_words: Sequence[Sequence[int]] | None = None
    seed_strength: int = Seeds.strength
    seed_bonus: float = Seeds.bonus

    def fit(self, X: Any, y: Any, *, word_topics: Any = None) -> Self:
        """`y` is documents x tags counts. A document without tags has a row of zeros."""
        seeds = None
        if self.seed_words is not None and len(self.seed_words):
            seeds = Seeds(self.seed_words, self.seed_strength, self.seed_bonus)
        return self._fit(X, Corpus.from_counts(y), word_topics, seeds)

    @property
    def topic_tag_(self) -> Array:
        return self.fitted_.topic_tag

    def predict_proba(self, X: Any) -> Array:
        """p(tag | document), (D, W)."""
        check_is_fitted(self)
        return self._for_each(self.fitted_.tag_probabilities, X, self.topic_tag_.shape[1])

    def predict_region_proba(self, X: Any) -> list[Array]:
        """For each document p(tag | region), (regions, W). Counts give their words in id order."""
        check_is_fitted(self)
        return [self.fitted_.region_tag_probabilities(each) for each in self._new_documents(X)]


@dataclass(eq=False, repr=False, kw_only=True)
class CorrLDA(TaggedEstimator):
    """Correspondence LDA: each tag copies the topic of one of its document's regions.

    `smoothing` is GC-LDA's s. At 0 this is Blei and Jordan's model. See `TaggedEstimator`.
    """

    _kind = "corr-lda"
    smoothing: float = DEFAULTS["smoothing"]


@dataclass(eq=False, repr=False, kw_only=True)
class GaussianCorrLDA(CorrLDA):
    """Correspondence LDA on feature vectors. `X` is a list of regions x features arrays."""

    _kind = "gaussian-corr-lda"

    def _documents(self, X: Any) -> VectorCorpus:
        return VectorCorpus.from_documents(X)


class GMLDA(TaggedEstimator):
    """GM-LDA: regions and tags draw their topics from one theta, apart from each other."""

    _kind = "gm-lda"


class GMMixture(TaggedEstimator):
    """GM-Mixture: one topic for each whole document. It takes no seed words."""

    _kind = "gm-mixture"
