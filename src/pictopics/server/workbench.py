"""An open model folder, with what the server has worked out about it."""

from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from threading import Lock, Thread
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pictopics.base.arrays import Array
from pictopics.base.files.digest import content_digest
from pictopics.base.progress import silent
from pictopics.base.runtime import Runtime
from pictopics.display.showcase import showcases, shown_motif_shares
from pictopics.model.search import searchable
from pictopics.report.columns import Columns
from pictopics.report.queries.charts import usual_charts
from pictopics.report.queries.images import image_entry
from pictopics.report.queries.summary import summary
from pictopics.server.arguments import Arguments
from pictopics.server.cache import SharedCache
from pictopics.server.jobs import TASKS, Job
from pictopics.server.open_folder import OpenFolder, Snapshot
from pictopics.server.pictures import Originals, Pictures
from pictopics.sources.collect import ImageSource
from pictopics.tagging.added_tags import with_added_tags
from pictopics.tagging.verdicts import Reviews, suggestion_table
from pictopics.text.catalogue import Catalogue
from pictopics.topics.state import ModelState
from pictopics.topics.view import TopicView

T = TypeVar("T")

# The first view waits this long to learn whether the images are there, and then assumes so.
# It does not wait for a collection that could not be listed in that time.
SECONDS_FOR_LISTING, MOST_IMAGES_AWAITED = 1.0, 20_000
RANKINGS_KEPT, ANSWERS_KEPT, TABLES_KEPT = 8, 32, 4


class ImageCaches:
    """What belongs to a model's images, and so outlasts every edit."""

    def __init__(
        self,
        state: ModelState,
        folder: Path,
        images: ImageSource | None,
        runtime: Runtime,
        models: Executor,
    ) -> None:
        self.folder, self.runtime, self.models = folder, runtime, models
        self._listing: Future[Originals] = Future()
        self.pictures = Pictures(self._listing, runtime, models)
        self.rankings, self.analysing = SharedCache(RANKINGS_KEPT), Lock()
        # A split replaces the topics' shares, and the old ones must not be kept alive here.
        self._state = replace(state, image_topics=np.empty((len(state.ids), 0)))
        self.columns, self._built = Columns(Reviews(self._state)), SharedCache(TABLES_KEPT)
        # A daemon, so that a slow disk cannot keep the process alive.
        Thread(target=self._list_originals, args=(images,), daemon=True).start()

    def catalogue(self, column: str = "") -> Catalogue:
        if column and column == self.columns.of_added:  # Each verdict changes it.
            return searchable(self._state, self.columns, column)
        key = "catalogue", column
        return self._built.get(key, lambda: searchable(self._state, self.columns, column))

    @property
    def suggestions(self) -> pd.DataFrame:
        return suggestion_table(self._state)

    def key_of(self, row: int) -> str:
        """What the page holds of an image. A new fit may give its row, or its id, to another."""
        vision = self._state.vision
        identity = self._state.ids[row], vision.digests[row] if vision else ""
        return content_digest(ascii(identity).encode())[:16]

    @cached_property
    def row_of_key(self) -> dict[str, int]:
        return {self.key_of(row): row for row in range(len(self._state.ids))}

    @property
    def problem(self) -> str:
        """What to tell the user about images that were not found."""
        return self.pictures.originals.problem if self._is_listed() else ""

    @property
    def has_picture(self) -> Array:
        return self._pictured if self.problem else np.full(len(self._state.ids), self._has_images)

    @property
    def _has_images(self) -> bool:
        return self._state.vision is not None

    @cached_property
    def _pictured(self) -> Array:
        found = self.pictures.originals.found
        return found | np.isin(np.arange(len(found)), list(self._state.gallery))

    @cached_property
    def _waited(self) -> bool:
        seconds = SECONDS_FOR_LISTING * (len(self._state.ids) <= MOST_IMAGES_AWAITED)
        return bool(wait([self._listing], seconds).done)

    def _is_listed(self) -> bool:
        return self._has_images and (self._waited or self._listing.done())

    def _list_originals(self, images: ImageSource | None) -> None:
        try:
            self._listing.set_result(Originals(self._state, images, self.runtime))
        except Exception as error:  # The request that wants a picture reports it.
            self._listing.set_exception(error)


@dataclass(frozen=True)
class RequestContext:
    """The model as one request sees it. `answers` last until the model changes."""

    snapshot: Snapshot
    caches: ImageCaches
    reviews: Reviews
    answers: SharedCache = field(default_factory=lambda: SharedCache(ANSWERS_KEPT))

    @property
    def view(self) -> TopicView:
        return self.snapshot.view

    @property
    def n_images(self) -> int:
        return len(self.view.state.ids)

    @property
    def version(self) -> str:
        """It changes whenever the summary does."""
        moved, n_filters = "-moved" if self.caches.problem else "", len(self.caches.columns.filters)
        return f"{self.snapshot.version}-{len(self.caches.columns.names)}-{n_filters}{moved}"

    def analyse(self, compute: Callable[[TopicView], T]) -> T:
        """Analyses make large arrays, so they take turns, each with a view that is then dropped."""
        with self.caches.analysing:
            return compute(with_added_tags(copy(self.view), self.reviews))

    def passing(self, arguments: Arguments) -> Array | None:
        """A mask of the images that pass the request's filter, or None if it has none."""
        columns = self.caches.columns
        return columns.passing(arguments.conditions(self.caches.columns.filters))

    def entries(self, rows: Array | list[int]) -> list[dict[str, Any]]:
        caches, has_picture = self.caches, self.caches.has_picture
        return [
            image_entry(self.view, caches.columns, row)
            | {"key": caches.key_of(row), "hasPicture": has_picture[row]}
            for row in map(int, rows)
        ]

    def summary(self) -> dict[str, Any]:
        return self.answers.get(self.version, self._summary)

    def _summary(self) -> dict[str, Any]:
        snapshot, view, caches = self.snapshot, self.view, self.caches
        version, n_pictures = self.version, int(caches.has_picture.sum())
        with ThreadPoolExecutor(1) as pool:
            if view.motifs:  # The state keeps these, and their sparse products release the GIL.
                pool.submit(shown_motif_shares, view.motifs)
            charts = usual_charts(view, caches.columns)
            showcases(view.state)
        return summary(view, caches.columns, "all" if n_pictures == self.n_images else "kept") | {
            "version": version,
            "revision": snapshot.revision,
            "contents": snapshot.contents,
            "pictures": f"{snapshot.contents}/{hash(view.state.splits_key)}",
            "lastEdit": snapshot.last_edit,
            "notice": caches.problem,
            "nPictures": n_pictures,
            "nListed": self.n_images,
            "dates": caches.columns.dates,
            "numbers": caches.columns.with_numbers,
            "charts": charts | {"regression": view.state.metadata.covariates},
            "notes": [],
        }


class Workbench:
    def __init__(self, folder: OpenFolder, images: ImageSource | None, runtime: Runtime) -> None:
        self.folder, self._images = folder, images
        self._runtime = replace(runtime, progress=silent())
        # Pretrained models change settings of the whole process, so they take turns.
        self._models = ThreadPoolExecutor(1, "pictopics-models")
        self._lock = Lock()
        self._latest: RequestContext | None = None
        self.jobs = {name: Job(task, folder, images, self._runtime) for name, task in TASKS.items()}

    def context(self) -> RequestContext:
        """The model as its folder has it, with whatever a command has changed."""
        with self._lock:
            snapshot, reviews, latest = self.folder.current(), self.folder.reviews(), self._latest
            if latest is None or latest.snapshot.contents != snapshot.contents:
                caches = ImageCaches(
                    snapshot.view.state, self.folder.path, self._images, self._runtime, self._models
                )
                self._latest = RequestContext(snapshot, caches, reviews)
            elif latest.snapshot.version != snapshot.version:
                self._latest = RequestContext(snapshot, latest.caches, reviews)
            else:
                self._latest = replace(latest, reviews=reviews)
            caches = self._latest.caches
            if latest is None or caches is not latest.caches or reviews is not latest.reviews:
                caches.columns = caches.columns.after(reviews)
            return self._latest

    def close(self) -> None:
        for job in self.jobs.values():
            job.stop()
        self._models.shutdown(wait=False, cancel_futures=True)
        self.folder.close()
