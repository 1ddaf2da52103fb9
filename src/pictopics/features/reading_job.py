"""A job that also reads each image's features where they were made, as a fold-in does."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from pictopics.base.arrays import Array
from pictopics.encoders.image_features import ImageFeatures
from pictopics.features.cache import FeatureCache
from pictopics.features.worker import BatchWorker, Job, Outcome, Stored
from pictopics.sources.content import Content
from pictopics.sources.items import Item


@dataclass(frozen=True)
class ReadingJob:
    """The `CachingJob` that gives each stored image's `reading`, which is `read` of its features.

    They are read back from the cache, whose rounding every other use of them sees too.
    """

    inner: Job
    read: Callable[[ImageFeatures], Array]

    @property
    def device(self) -> str:
        return self.inner.device

    @property
    def cache(self) -> FeatureCache:
        return self.inner.cache

    @property
    def is_slow(self) -> bool:
        return self.inner.is_slow

    def look_up(self, item: Item) -> Outcome | Content:
        found = self.inner.look_up(item)
        return found if isinstance(found, Content) else self.with_reading(item, found)

    def with_reading(self, item: Item, outcome: Outcome) -> Outcome:
        if not isinstance(outcome, Stored):
            return outcome
        features = self.cache.require(outcome.cache_key, self.inner.layers, item.id)
        return outcome._replace(reading=self.read(features))

    @contextmanager
    def open_worker(self, device: str | None = None) -> Iterator[BatchWorker]:
        with self.inner.open_worker(device) as worker:
            yield _ReadingWorker(self, worker)


@dataclass(frozen=True)
class _ReadingWorker:
    job: ReadingJob
    inner: BatchWorker

    @property
    def batch_size(self) -> int:
        return self.inner.batch_size

    def __call__(self, items: Sequence[Item]) -> list[Outcome]:
        return list(map(self.job.with_reading, items, self.inner(items)))
