"""Work in the background while the workbench goes on answering: the audit, and the index."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from threading import Event, Lock, Thread
from typing import Any, TypeAlias

from pictopics.audit.inspection import uninspected, with_inspection_of
from pictopics.audit.pixel_checks import inspect_remaining
from pictopics.base.errors import ConflictError, PictopicsError, first_line
from pictopics.base.files.atomic import check_writable
from pictopics.base.progress import Advance, KeptNotices
from pictopics.base.runtime import Runtime
from pictopics.server.open_folder import OpenFolder
from pictopics.sources.collect import ImageSource
from pictopics.sources.items import Item
from pictopics.text.index import n_unindexed, with_index, with_index_of
from pictopics.topics.originals import locate_anywhere
from pictopics.topics.state import ModelState

FindItems: TypeAlias = Callable[[], dict[int, Item]]


@dataclass(frozen=True)
class Task:
    """`work` gives a state with its results. `merge` adds those to the model as it is by then."""

    failure: str
    n_left: Callable[[ModelState], int]
    work: Callable[[ModelState, FindItems, Runtime], ModelState]
    merge: Callable[[ModelState, ModelState], ModelState]


TASKS = {
    "inspect": Task(
        "Marks and copies could not be saved",
        lambda state: len(uninspected(state)),
        inspect_remaining,
        with_inspection_of,
    ),
    "index": Task(
        "The index could not be built",
        n_unindexed,
        lambda state, find, runtime: with_index(state, find(), runtime),
        with_index_of,
    ),
}


class _Stopped(BaseException):
    """Ends the job when the workbench closes. As with Ctrl-C, no handler of errors catches it."""


class _PageProgress(KeptNotices):
    """Keeps the present stage and the notices for the page to fetch."""

    def __init__(self, stopped: Event) -> None:
        super().__init__()
        self._stopped = stopped
        self.step: dict[str, Any] = {"title": "Finding the images", "done": 0, "total": 0}

    @contextmanager
    def stage(self, title: str, total: int) -> Iterator[Advance]:
        step: dict[str, Any] = {"title": title, "done": 0, "total": total}

        def advance() -> None:
            if self._stopped.is_set():
                raise _Stopped
            step["done"] += 1

        self.step = step
        yield advance


class Job:
    """Does a task for the images that lack its results, and saves those in the folder."""

    def __init__(
        self, task: Task, folder: OpenFolder, images: ImageSource | None, runtime: Runtime
    ) -> None:
        self._task, self._folder, self._images, self._runtime = task, folder, images, runtime
        self._lock, self._stopped = Lock(), Event()
        self._progress = _PageProgress(self._stopped)
        self._thread: Thread | None = None
        # Images that could not be read are not tried again each time that the view is shown.
        self._tried: set[Hashable] = set()

    def follow(self, *, start: bool) -> dict[str, Any]:
        """The `step` in progress, if any, and `notices`. It never does a needless `start`."""
        with self._lock:
            if not (self._thread and self._thread.is_alive()):
                state = self._folder.current().view.state
                if not self._task.n_left(state):
                    return {"step": None, "notices": []}
                if self._key(state) in self._tried or self._stopped.is_set() or not start:
                    return {"step": None, "notices": self._progress.notices}
                self._tried.add(self._key(state))
                self._progress = _PageProgress(self._stopped)
                self._thread = Thread(target=self._run, args=(state,), daemon=True)
                self._thread.start()
            return {"step": dict(self._progress.step), "notices": []}

    def stop(self) -> None:
        with self._lock:
            self._stopped.set()
        if self._thread:
            self._thread.join()

    def _run(self, state: ModelState) -> None:
        try:
            check_writable(self._folder.path, folder=True)
            self._work(state, replace(self._runtime, progress=self._progress))
        except _Stopped:
            pass
        except (PictopicsError, OSError) as error:
            self._progress.notice(f"{self._task.failure}: {first_line(error)}")
        except Exception as error:
            self._progress.notice(f"The workbench failed ({first_line(error)}); see its terminal.")
            raise

    def _work(self, state: ModelState, runtime: Runtime) -> None:
        task = self._task

        def find() -> dict[int, Item]:
            items, errors = locate_anywhere(state, self._images, runtime)
            for error in errors:
                runtime.progress.notice(error)
            return items

        def merged(now: ModelState) -> ModelState:
            both = task.merge(now, done)
            return both if task.n_left(both) < task.n_left(now) else now

        done = task.work(state, find, runtime)
        self._progress.step = {"title": "Saving", "done": 0, "total": 0}
        while done is not state:
            with suppress(ConflictError):  # A command holds the folder for now.
                self._folder.save_results(merged)
                self._tried.add(self._key(done))
                return
            if self._stopped.is_set():
                return

    def _key(self, state: ModelState) -> Hashable:
        return state.fingerprint, len(state.ids), self._task.n_left(state)
