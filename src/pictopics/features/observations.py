"""What a model reads: images' features, or ready-made documents in their place."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias, TypeVar

from pictopics.base.arrays import Array
from pictopics.base.corpus import Corpus
from pictopics.base.errors import PictopicsError
from pictopics.base.execution.runtime import Runtime
from pictopics.features.feature_set import FeatureSet
from pictopics.sources.count_files import Counts, CountsSource, read_counts
from pictopics.sources.items import Skipped

R = TypeVar("R")


@dataclass(frozen=True)
class DocumentSet:
    """Ready-made documents, with the same interface as a `FeatureSet`."""

    ids: list[str]
    corpus: Corpus
    runtime: Runtime
    skipped: list[Skipped] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int) -> Array:
        return self.corpus[index]

    def select(self, indices: Sequence[int] | Array) -> "DocumentSet":
        return replace(self, ids=[self.ids[i] for i in indices], corpus=self.corpus.select(indices))

    def map(self, title: str, work: Callable[[Array], R]) -> Iterator[R]:
        results = self.runtime.executor.map(work, self.corpus)
        return self.runtime.progress.track(title, results, len(self))


Observations: TypeAlias = FeatureSet | DocumentSet


def read_documents(
    given: CountsSource, runtime: Runtime, *, n_words: int | None = None, presence: bool = False
) -> DocumentSet:
    """`n_words` is the width that a fitted model expects."""
    counts = read_counts(given)
    corpus = Corpus.from_counts(counts.matrix > 0 if presence else counts.matrix)
    ids = counts.ids or [str(row) for row in range(len(corpus))]
    return DocumentSet(ids, widened(corpus, counts, n_words or corpus.n_words), runtime)


def widened(corpus: Corpus, counts: Counts, width: int) -> Corpus:
    """Give `corpus` a vocabulary of `width` words, if the counts are consistent with that."""
    if corpus.n_words > width or (counts.exact_width and corpus.n_words < width):
        raise PictopicsError(
            f"The counts have {corpus.n_words:,} columns where {width:,} are expected; "
            "use the vocabulary of the fit."
        )
    return replace(corpus, n_words=width)
