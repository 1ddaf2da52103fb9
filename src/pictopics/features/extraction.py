"""Bringing a collection's features into the cache, and streaming them back out."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import NamedTuple, TypeVar

import numpy as np
from PIL import Image

from pictopics.arrays import Array
from pictopics.errors import PictopicsError, UnreadableImageError
from pictopics.features.assembly import Encoder, open_encoder
from pictopics.features.cache import FeatureCache, cache_root, content_digest
from pictopics.features.devices import choose_device
from pictopics.features.spec import FeatureSpec, ImageFeatures
from pictopics.runtime import Runtime
from pictopics.sources.decode import decode, decoding, too_large
from pictopics.sources.items import Collection, Item, Skipped

R = TypeVar("R")

IMAGES_PER_TASK = 16


class Record(NamedTuple):
    """What stays in memory of an image whose features are in the cache."""

    item: Item
    digest: str
    n_segments: int
    multipage: bool
    taken: str


@dataclass(frozen=True)
class FeatureSet:
    """The readable images of a collection, in order. `n_encoded` of them were not cached."""

    records: list[Record]
    skipped: list[Skipped]
    n_encoded: int
    spec: FeatureSpec
    layers: set[int]
    cache: FeatureCache
    runtime: Runtime

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: int) -> ImageFeatures:
        record = self.records[index]
        features = self.cache.get(record.digest, self.layers)
        if features is None:
            raise PictopicsError(
                f"The features of {record.item.id} left the cache during this run; run it again."
            )
        return features

    @property
    def ids(self) -> list[str]:
        return [record.item.id for record in self.records]

    @property
    def n_segments(self) -> Array:
        return np.array([record.n_segments for record in self.records])

    def picture(self, index: int, longest_side: int) -> Image.Image | None:
        """The image again, or None if its file is no longer the one that was encoded."""
        record = self.records[index]
        try:
            data = record.item.read()
            if content_digest(data) == record.digest:
                return decode(data, longest_side, self.runtime.max_pixels).image
        except UnreadableImageError:
            pass
        return None

    def require_picture(self, index: int, longest_side: int) -> Image.Image:
        picture = self.picture(index, longest_side)
        if picture is None:
            id_ = self.records[index].item.id
            raise PictopicsError(f"{id_} changed during this run; run it again.")
        return picture

    def positions_in(self, collection: Collection) -> list[int]:
        """Where each image stood before the unreadable ones were left out."""
        positions = {item.id: position for position, item in enumerate(collection.items)}
        return [positions[id_] for id_ in self.ids]

    def select(self, indices: Sequence[int] | Array) -> "FeatureSet":
        return replace(self, records=[self.records[index] for index in indices])

    def map(self, title: str, work: Callable[[ImageFeatures], R]) -> Iterator[R]:
        """Apply `work` to each image's features in turn, under a progress bar."""

        def run(first: int) -> list[R]:
            return [work(self[i]) for i in range(first, min(first + IMAGES_PER_TASK, len(self)))]

        tasks = self.runtime.executor.map(run, range(0, len(self), IMAGES_PER_TASK))
        results = (result for task in tasks for result in task)
        return self.runtime.progress.track(title, results, len(self))


def extract(
    collection: Collection, spec: FeatureSpec, layers: set[int], runtime: Runtime
) -> FeatureSet:
    """Encode the images that the cache lacks. Each is stored at once, so a stopped run resumes."""
    for notice in collection.notices:
        runtime.progress.notice(notice)
    job = _Extraction(spec, layers, runtime)
    if runtime.strict and collection.skipped:
        raise _strict_error(collection.skipped[0])
    items = collection.items
    outcomes: dict[str, Record | Skipped | None] = {}
    if not job.cache.is_empty():
        outcomes |= job.run("Reading files", job.look_up, items)
    missing = [item for item in items if outcomes.get(item.id) is None]
    if missing:
        outcomes |= job.encode_all(missing)

    ordered = [outcomes[item.id] for item in items]
    records = [outcome for outcome in ordered if isinstance(outcome, Record)]
    skipped = collection.skipped + [each for each in ordered if isinstance(each, Skipped)]
    if not records:
        raise PictopicsError(
            f"None of the {len(items):,} file(s) is a readable image "
            f"({skipped[0].image}: {skipped[0].reason})."
        )
    n_encoded = sum(isinstance(outcomes[item.id], Record) for item in missing)
    result = FeatureSet(records, skipped, n_encoded, spec, layers, job.cache, runtime)
    _summarise(result)
    return result


class _Extraction:
    def __init__(self, spec: FeatureSpec, layers: set[int], runtime: Runtime) -> None:
        self.spec, self.layers, self.runtime = spec, layers, runtime
        self.device = "cpu" if spec.features == "sift" else choose_device(runtime.device)
        self.cache = FeatureCache(cache_root(runtime.cache), spec, self.device)

    def run(
        self, title: str, work: Callable[[Item], Record | None], items: list[Item]
    ) -> Iterator[tuple[str, Record | Skipped | None]]:
        def attempt(item: Item) -> tuple[str, Record | Skipped | None]:
            try:
                return item.id, work(item)
            except UnreadableImageError as error:
                if self.runtime.strict:
                    raise _strict_error(Skipped(item.id, str(error))) from error
                return item.id, Skipped(item.id, str(error))

        results = self.runtime.executor.map(attempt, items)
        return self.runtime.progress.track(title, results, len(items))

    def look_up(self, item: Item) -> Record | None:
        digest = content_digest(item.read())
        features = self.cache.get(digest, self.layers)
        return None if features is None else self._record(item, digest, features)

    def encode_all(self, items: list[Item]) -> dict[str, Record | Skipped | None]:
        if not self.cache.prepare_to_write():
            self.runtime.progress.notice(
                "The cache is not writable, so new features will not be kept; see --cache."
            )
        layers = self.spec.layers_on_the_way_to(self.layers)
        with (
            open_encoder(self.spec, layers, self.device) as encoder,
            decoding(self.runtime.max_pixels),
        ):

            def work(item: Item) -> Record:
                return self._encode(item, encoder)

            slow = self.spec.features == "crop" or self.spec.segmenter == "sam"
            trial = items[: self.runtime.executor.count] if slow else []
            outcomes = self._timed_trial(work, trial, len(items)) if trial else {}
            if len(items) > len(trial):
                outcomes |= self.run("Encoding images", work, items[len(trial) :])
        return outcomes

    def _timed_trial(
        self, work: Callable[[Item], Record], trial: list[Item], total: int
    ) -> dict[str, Record | Skipped | None]:
        start = time.monotonic()
        outcomes = dict(self.run("Timing this recipe", work, trial))
        each = (time.monotonic() - start) / len(trial)
        left = timedelta(seconds=round(each * (total - len(trial))))
        self.runtime.progress.notice(
            f"This recipe takes {each:.1f} s an image here, so the other {total - len(trial):,} "
            f"will take about {left}. Ctrl-C stops it, and the same command resumes."
        )
        return outcomes

    def _encode(self, item: Item, encoder: Encoder) -> Record:
        data = item.read()
        digest = content_digest(data)
        features = self.cache.get(digest, self.layers)  # A copy may have come first.
        if features is None:
            picture = decode(data, self.spec.longest_side, self.runtime.max_pixels)
            features = encoder(picture.image).halved()
            if not all(np.isfinite(vectors).all() for vectors in features.vectors.values()):
                raise UnreadableImageError("the encoder returned NaN; try --precision float32")
            features = replace(
                features, size=picture.size, multipage=picture.multipage, taken=picture.taken
            )
            self.cache.put(digest, features)
        return self._record(item, digest, features)

    def _record(self, item: Item, digest: str, features: ImageFeatures) -> Record:
        if features.size[0] * features.size[1] > self.runtime.max_pixels:
            raise too_large(self.runtime.max_pixels)
        return Record(item, digest, len(features), features.multipage, features.taken)


def _strict_error(skipped: Skipped) -> PictopicsError:
    return PictopicsError(
        f"{skipped.image}: {skipped.reason}. Mend or remove it, or leave out --strict to skip it."
    )


def _summarise(features: FeatureSet) -> None:
    notice = features.runtime.progress.notice
    notice(
        f"Images: {features.n_encoded:,} encoded, {len(features) - features.n_encoded:,} from the "
        f"cache, {len(features.skipped):,} skipped."
    )
    for image, reason in features.skipped[:3]:
        notice(f"Skipped {image}: {reason}.")
    multipage = [record.item.id for record in features.records if record.multipage]
    if multipage:
        notice(
            f"{len(multipage):,} file(s) have several pages or frames, such as {multipage[0]}; "
            "only the first of each is used."
        )
