"""Encoding a collection's images and storing their features in the cache."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from datetime import timedelta
from functools import partial
from typing import TypeAlias, TypeVar

from pictopics.base.errors import NothingReadableError, PictopicsError
from pictopics.base.execution.cluster import connect
from pictopics.base.execution.runtime import Runtime
from pictopics.base.files.cache_root import cache_root
from pictopics.base.plurals import count_of
from pictopics.base.progress import reworded
from pictopics.encoders.devices import choose_device, has_cuda
from pictopics.encoders.spec import FeatureSpec
from pictopics.features.cache import FeatureCache
from pictopics.features.feature_set import FeatureSet, Record
from pictopics.features.forecast import Forecast
from pictopics.features.on_ray import encode_on_ray
from pictopics.features.own_job import own_job
from pictopics.features.watch import SourceWatch
from pictopics.features.worker import CachingJob, Failed, Job, Outcome, Stored
from pictopics.sources.content import Content
from pictopics.sources.items import Collection, Item, Skipped

J = TypeVar("J", bound=CachingJob)
PickDevice: TypeAlias = Callable[[str], str]


def extract(
    collection: Collection,
    spec: FeatureSpec,
    layers: set[int],
    runtime: Runtime,
    advice: str = "",
    *,
    keep_encoder: bool = False,
) -> FeatureSet:
    """Encode the images that the cache lacks. Each is stored at once, so a stopped run resumes.

    `advice` is given if this will take long. A fit does not `keep_encoder` for later calls, since
    its other stages need the memory.
    """
    root = cache_root(runtime.cache).absolute()

    def make_job(pick_device: PickDevice) -> Job:
        device = "cpu" if spec.stays_on_cpu(runtime.device) else pick_device(runtime.device)
        is_alone = len(collection.items) == 1 and runtime.ray is None
        job = Job(
            *(spec, layers, device, FeatureCache(root, spec, device), runtime.max_pixels),
            keeps_encoder=keep_encoder,
            cores=runtime.executor.count if is_alone else 1,
        )
        return own_job(job, runtime.own_encoder) if spec.is_own else job

    job, records, skipped, n_encoded = fill_cache(
        collection, make_job, runtime, "Encoding images", advice
    )
    result = FeatureSet(records, skipped, n_encoded, spec, layers, job.cache, runtime)
    _summarise(result)
    return result


def fill_cache(
    collection: Collection,
    make_job: Callable[[PickDevice], J],
    runtime: Runtime,
    title: str,
    advice: str = "",
) -> tuple[J, list[Record], list[Skipped], int]:
    """Run a job on threads or on Ray.

    Return the job, the readable images, the others, and the number that were not yet cached.
    """
    for notice in collection.notices:
        runtime.progress.notice(notice)
    if runtime.strict and collection.skipped:
        raise _strict_error(collection.skipped[0])
    items = collection.items
    outcomes: dict[int, Outcome] = {}
    watch, forecast = SourceWatch(items), Forecast(len(items), advice, runtime.progress)
    with ExitStack() as stack:
        cluster = None
        if runtime.ray is not None:
            cluster = stack.enter_context(connect(runtime.ray, runtime.n_jobs))
        job = make_job(partial(cluster.device, has_cuda=has_cuda) if cluster else choose_device)
        if cluster:
            arrivals = encode_on_ray(job, items, cluster, runtime.progress)
        else:
            arrivals = _on_threads(job, items, runtime, title)
        for position, outcome in stack.enter_context(closing(arrivals)):
            watch.see(position, outcome)
            forecast.count(was_encoded=isinstance(outcome, Stored) and outcome.newly_encoded)
            if runtime.strict and isinstance(outcome, Failed):
                raise _strict_error(Skipped(items[position].id, outcome.reason))
            outcomes[position] = outcome
    watch.finish(runtime.executor)

    records, skipped = [], list(collection.skipped)
    for position, item in enumerate(items):
        outcome = outcomes[position]
        if isinstance(outcome, Failed):
            skipped.append(Skipped(item.id, reworded(outcome.reason)))
        else:
            records.append(Record(item, *outcome[:5]))
    if not records:
        error = NothingReadableError(
            f"Found no readable image in {count_of(len(items), 'file')} "
            f"({skipped[0].image}: {skipped[0].reason})."
        )
        error.skipped = skipped
        raise error
    n_encoded = sum(isinstance(each, Stored) and each.newly_encoded for each in outcomes.values())
    return job, records, skipped, n_encoded


def _on_threads(
    job: CachingJob, items: Sequence[Item], runtime: Runtime, title: str
) -> Generator[tuple[int, Outcome], None, None]:
    """The encoder is loaded only when an image turns out not to be cached."""
    done = 0
    if not job.cache.is_empty():

        def look_up(item: Item) -> Outcome | None:
            found = job.look_up(item)
            return None if isinstance(found, Content) else found

        with (
            closing(runtime.executor.map(look_up, items)) as results,
            runtime.progress.stage("Reading files", len(items)) as advance,
        ):
            for outcome in results:
                if outcome is None:
                    break
                yield done, outcome
                done += 1
                advance()
    if done < len(items):
        yield from enumerate(_encode(job, items[done:], runtime, title), done)


def _encode(
    job: CachingJob, items: Sequence[Item], runtime: Runtime, title: str
) -> Iterator[Outcome]:
    notice = runtime.progress.notice
    if not job.cache.prepare_to_write():
        notice("The cache is not writable, so new features will not be kept; see `cache`.")
    with job.open_worker() as worker:

        def run(title: str, part: Sequence[Item]) -> Iterator[Outcome]:
            size = min(worker.batch_size, -(-len(part) // runtime.executor.count))
            batches = (part[first : first + size] for first in range(0, len(part), size))
            with closing(runtime.executor.map(worker, batches)) as results:
                outcomes = (outcome for result in results for outcome in result)
                yield from runtime.progress.track(title, outcomes, len(part))

        if job.is_slow:
            trial, items = items[: runtime.executor.count], items[runtime.executor.count :]
            start = time.monotonic()
            yield from run("Timing this recipe", trial)
            each = (time.monotonic() - start) / len(trial)
            left = timedelta(seconds=round(each * len(items)))
            rest = (
                f", so the other {len(items):,} will take about {left}. Ctrl-C stops it, and the "
                "same command resumes"
            )
            notice(f"This recipe takes {each:.1f} s an image here{rest if items else ''}.")
        if items:
            yield from run(title, items)


def _strict_error(skipped: Skipped) -> PictopicsError:
    return PictopicsError(
        f"{skipped.image}: {skipped.reason}. Fix or remove it, or leave out `strict` to skip it."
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
            f"Found {count_of(len(multipage), 'file')} with several pages or frames, such as "
            f"{multipage[0]}; only the first of each is used."
        )
