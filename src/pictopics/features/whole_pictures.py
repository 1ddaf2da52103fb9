"""Running a model on whole pictures, on threads or on Ray, with each result kept in the cache."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from PIL import Image

from pictopics.base.arrays import Array
from pictopics.base.errors import PictopicsError, UnreadableImageError
from pictopics.base.files.cache import cache_root
from pictopics.base.runtime import DecodedPictures, Runtime
from pictopics.features.cache import DAMAGED_ENTRY_ERRORS, RECIPE_VERSION, CacheSection
from pictopics.features.extraction import PickDevice, fill_cache
from pictopics.features.feature_set import Record
from pictopics.features.worker import Failed, Outcome, Stored, read_content
from pictopics.sources.content import Content
from pictopics.sources.decode import decoding
from pictopics.sources.items import Collection, Item, Skipped


class PictureReader(Protocol):
    """Turns a picture into an array. It is sent to Ray's workers, so it holds no loaded model."""

    title: str
    longest_side: int
    runs_on_gpu: bool

    def recipe(self, device: str) -> list[object]:
        """All that a result depends on, besides the picture."""

    def open(
        self, device: str, cache: Path
    ) -> AbstractContextManager[Callable[[Image.Image], Array]]:
        """Load the model. Many threads call the function at once."""


def read_pictures(
    collection: Collection, reader: PictureReader, runtime: Runtime
) -> tuple[list[Record], Iterator[Array], list[Skipped]]:
    """The readable images, the result for each, and the others. A stopped run resumes."""
    root = cache_root(runtime.cache).absolute()

    def make_job(pick_device: PickDevice) -> PictureJob:
        device = pick_device(runtime.device) if reader.runs_on_gpu else "cpu"
        cache = ArrayCache(root, [*reader.recipe(device), RECIPE_VERSION])
        return PictureJob(reader, device, cache, runtime.max_pixels, runtime.decoded)

    job, records, tally = fill_cache(collection, make_job, runtime, reader.title)
    return records, map(job.cache.require, records), tally.skipped


class ArrayCache(CacheSection):
    def get(self, key: str) -> Array | None:
        """None if the entry is absent or damaged."""
        for folder in self._folders:
            with suppress(*DAMAGED_ENTRY_ERRORS), (folder / self._name(key)).open("rb") as file:
                return np.load(file, allow_pickle=False)["vector"]
        return None

    def require(self, record: Record) -> Array:
        result = self.get(record.cache_key)
        if result is None:
            raise PictopicsError(
                f"The result for {record.item.id} was removed from the cache; run this again."
            )
        return result

    def put(self, key: str, result: Array) -> None:
        self._write(self._name(key), {"vector": result})

    def _name(self, key: str) -> str:
        return f"{key[:2]}/{key}.npz"


@dataclass(frozen=True)
class PictureJob:
    """The `CachingJob` that gives each picture one array."""

    reader: PictureReader
    device: str
    cache: ArrayCache
    max_pixels: int
    decoded: DecodedPictures | None = None
    is_slow = False

    def look_up(self, item: Item) -> Outcome | Content:
        content = read_content(item)
        if isinstance(content, Failed) or self.cache.get(content.cache_key) is None:
            return content
        return _stored(content, newly_encoded=False)

    @contextmanager
    def open_worker(self, device: str | None = None) -> Iterator["PictureWorker"]:
        opened = self.reader.open(device or self.device, self.cache.root)
        with opened as read, decoding(self.max_pixels):
            yield PictureWorker(self, read)


@dataclass(frozen=True)
class PictureWorker:
    job: PictureJob
    read: Callable[[Image.Image], Array]
    batch_size = 1

    def __call__(self, items: Sequence[Item]) -> list[Outcome]:
        return [self._encode(item) for item in items]

    def _encode(self, item: Item) -> Outcome:
        found, side = self.job.look_up(item), self.job.reader.longest_side
        if not isinstance(found, Content):
            return found
        kept = self.job.decoded and self.job.decoded.get(found.digest, side)
        try:
            image = kept or found.picture(side, self.job.max_pixels).image
        except UnreadableImageError as error:
            return Failed(str(error))
        self.job.cache.put(found.cache_key, self.read(image))
        return _stored(found, newly_encoded=True)


def _stored(content: Content, *, newly_encoded: bool) -> Stored:
    return Stored(content.digest, content.cache_key, 0, False, "", newly_encoded)
