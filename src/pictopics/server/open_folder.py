"""A model folder that stays open, and saves each change at once, while others change it too."""

import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock, RLock, Timer
from typing import Self

from pictopics.base.errors import ConflictError, PictopicsError, first_line
from pictopics.base.files.atomic import as_path, check_writable
from pictopics.base.files.digest import content_digest
from pictopics.base.files.guard import MANIFEST, REPORT
from pictopics.base.progress import Progress, silent
from pictopics.base.settings import PathLike
from pictopics.folder.edits import edits_path
from pictopics.folder.files import locked, save_files
from pictopics.model.saving import (
    keep_changed_outputs,
    load_view,
    notice_busy,
    outputs_are_due,
    save_edits,
    write_slow_outputs,
)
from pictopics.tagging.verdicts import (
    REVIEWS,
    Reviews,
    Verdict,
    append_reviews,
    read_reviews,
    review_of,
)
from pictopics.topics.edits import Edit
from pictopics.topics.splitting import split_edit, view_of
from pictopics.topics.state import ModelState
from pictopics.topics.view import TopicView

LOCK_SECONDS = 2.0
QUIET_SECONDS = 3.0
# The report of a larger model would slow the answers for long, so it waits for `close`.
MOST_IMAGES_REWRITTEN_MEANWHILE = 10_000
CHANGED = "{} was changed in another tab or by a command, so your change was not saved."


@dataclass(frozen=True)
class Snapshot:
    """The model at one moment. `contents` changes with its arrays, and not with its edits."""

    view: TopicView
    contents: str

    @classmethod
    def of(cls, view: TopicView) -> Self:
        return cls(view, view.state.stored_as)

    @cached_property
    def revision(self) -> str:
        """An id of the fit and its edits."""
        return self.revision_after(len(self.view.edits))

    @property
    def version(self) -> str:
        return f"{self.revision}-{self.contents}"

    @property
    def last_edit(self) -> str:
        return str(self.view.edits[-1]) if self.view.edits else ""

    def revision_after(self, n_edits: int) -> str:
        history = [self.view.state.fingerprint, *map(vars, self.view.edits[:n_edits])]
        return f"{n_edits}.{content_digest(json.dumps(history).encode())[:16]}"

    def check_unchanged(self, subject: Edit, seen: str) -> None:
        """Refuse an edit unless the edits since the revision `seen` all concern other things."""
        count = seen.partition(".")[0]
        if not (count.isdecimal() and len(count) < 10 and self.revision_after(int(count)) == seen):
            raise ConflictError(CHANGED.format("The model"))
        if any(subject.touches(edit) for edit in self.view.edits[int(count) :]):
            noun = "motif" if subject.action == "rename-motif" else "topic"
            raise ConflictError(CHANGED.format(f"That {noun}"))


class OpenFolder:
    """Any thread may call any method. `seen` is the `revision` on which the user decided."""

    def __init__(
        self,
        path: PathLike,
        progress: Progress | None = None,
        *,
        quiet_seconds: float | None = QUIET_SECONDS,
    ) -> None:
        """The report is written again after `quiet_seconds` without an edit, or at `close`."""
        self.path, self._progress = as_path(path), progress or silent()
        self._quiet_seconds = quiet_seconds
        self._reading, self._rewriting = RLock(), Lock()
        self._timer: Timer | None = None
        self._stamp: object = None
        self._has_new_verdicts = False  # Time stamps can be too coarse to tell.
        self._snapshot = Snapshot.of(load_view(self.path))
        self._numberings: dict[str, tuple[int, int]] = {}
        self._reviews, self._reviews_end = Reviews(self._snapshot.view.state), 0
        self._reviews_stamp: tuple[str, tuple[int, ...]] = ("", ())
        self.current()
        self.reviews()
        self._rewrite_later()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def current(self) -> Snapshot:
        with self._reading:
            state = self._snapshot.view.state
            # The stamp is taken first, so that a change during the reading is seen next time.
            stamp = _stamp(self.path / MANIFEST), _stamp(edits_path(self.path, state))
            if stamp != self._stamp:
                self._adopt(load_view(self.path, self._snapshot.view))
                self._stamp = stamp
            return self._snapshot

    def edit(self, edit: Edit, seen: str) -> Snapshot:
        def edited(now: Snapshot) -> Sequence[Edit]:
            now.check_unchanged(edit, seen)
            return [*now.view.edits, edit]

        return self._change(edited)

    def split(self, topic: int, motifs: Sequence[int] | None, seen: str) -> Snapshot:
        """Move `motifs` to a new topic, as `propose_split` shows."""

        def edited(now: Snapshot) -> Sequence[Edit]:
            now.check_unchanged(Edit("rename", (topic,)), seen)
            return [*now.view.edits, split_edit(now.view, topic, motifs)]

        return self._change(edited)

    def undo(self, seen: str) -> Snapshot:
        def edited(now: Snapshot) -> Sequence[Edit]:
            if seen != now.revision:
                raise ConflictError(CHANGED.format("The model"))
            if not now.view.edits:
                raise PictopicsError("There is no edit to undo.")
            return now.view.edits[:-1]

        return self._change(edited)

    def save_results(self, add: Callable[[ModelState], ModelState]) -> None:
        """Save what `add` makes of the model as it is now, unless that is the very same state."""
        with self._holding() as now:
            if (state := add(now.view.state)) is not now.view.state:
                self._save(view_of(state, now.view.edits), now)
        self._rewrite_later()

    def reviews(self) -> Reviews:
        with self._reading:
            now, file = self.current(), _stamp(self.path / REVIEWS)
            contents, earlier = self._reviews_stamp
            if (now.contents, file) != (contents, earlier):
                has_grown = file[:1] == earlier[:1] and file[1:2] > earlier[1:2]
                is_same_log = has_grown and now.contents == contents
                new, end = read_reviews(self.path, self._reviews_end if is_same_log else 0)
                start = self._reviews if is_same_log else Reviews(now.view.state)
                self._reviews, self._reviews_end = start.after(new), end
                self._reviews_stamp = now.contents, file
            # The state from before a split is let go, since it has its own copy of the shares.
            if self._reviews.state is not now.view.state:
                self._reviews = replace(self._reviews, state=now.view.state)
            return self._reviews

    def review(self, rows: Sequence[int], tag: str, verdict: Verdict | None, contents: str) -> None:
        """`contents` is that of the snapshot in which the user saw `rows`."""
        check_writable(self.path, folder=True)
        now = self.current()
        state = now.view.state
        if contents != now.contents:
            n_rows, numbering = self._numberings.get(contents, (0, None))
            if _numbering(state, n_rows) != numbering:
                raise ConflictError(CHANGED.format("The model"))
        append_reviews(self.path, [review_of(state, rows, tag, verdict)])
        self._has_new_verdicts = (self.path / REPORT).exists()
        self._rewrite_later()

    def write_outputs(self) -> None:
        """Write the report and the table of shares, if changes have left them out of date."""
        with self._rewriting, TemporaryDirectory() as scratch:
            if not self._outputs_are_due():
                return
            check_writable(self.path, folder=True)
            self._has_new_verdicts = False
            now, reviews = self.current(), self.reviews()

            def copy(staging: Path) -> None:
                for path in Path(scratch).iterdir():
                    shutil.copyfile(path, staging / path.name)

            # The lock is not held meanwhile. Whoever changes the model sees to the files again.
            failure = write_slow_outputs(now.view, reviews, Path(scratch), silent())
            with suppress(ConflictError), self._holding() as latest:
                if latest.version == now.version:
                    keep_changed_outputs(latest.view, self.path, self._progress)
                    notice_busy(save_files(self.path, copy), self.path, self._progress)
            if failure:
                raise failure

    def close(self) -> None:
        with self._reading:
            self._quiet_seconds = None
            if self._timer:
                self._timer.cancel()
        if self._outputs_are_due():
            self._progress.notice("Your edits are saved. Writing the report again, to show them.")
        self._try_writing_outputs()

    def _outputs_are_due(self) -> bool:
        return self._has_new_verdicts or outputs_are_due(self.path)

    @contextmanager
    def _holding(self) -> Iterator[Snapshot]:
        with locked(self.path, LOCK_SECONDS):
            self._stamp = None  # Time stamps can be coarse, and a change must not rest on one.
            yield self.current()

    def _change(self, edited: Callable[[Snapshot], Sequence[Edit]]) -> Snapshot:
        check_writable(self.path, folder=True)
        with self._holding() as now:
            snapshot = self._save(view_of(now.view.state, edited(now)), now)
        self._rewrite_later()
        return snapshot

    def _save(self, view: TopicView, now: Snapshot) -> Snapshot:
        """Call this while holding the folder, in which `view` replaces `now`."""
        save_edits(view, now.view, self.path, self._progress)
        with self._reading:
            return self._adopt(view)

    def _adopt(self, view: TopicView) -> Snapshot:
        before = self._snapshot
        if view is not before.view:
            self._snapshot, state = Snapshot.of(view), before.view.state
            if self._snapshot.contents != before.contents:
                n_rows = len(state.ids)
                self._numberings[before.contents] = n_rows, _numbering(state, n_rows)
        return self._snapshot

    def _rewrite_later(self) -> None:
        with self._reading:
            if self._timer:
                self._timer.cancel()
            is_small = len(self._snapshot.view.state.ids) <= MOST_IMAGES_REWRITTEN_MEANWHILE
            if is_small and self._quiet_seconds is not None and self._outputs_are_due():
                self._timer = Timer(self._quiet_seconds, self._try_writing_outputs)
                self._timer.daemon = True
                self._timer.start()

    def _try_writing_outputs(self) -> None:
        try:
            self.write_outputs()
        except (PictopicsError, OSError) as error:
            self._progress.notice(f"The report could not be written again: {first_line(error)}.")


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _numbering(state: ModelState, n_rows: int) -> int:
    """What stays the same for as long as the first rows mean the same images."""
    return hash((state.fingerprint, *state.ids[:n_rows]))
