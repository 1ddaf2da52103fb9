"""A fitted model in memory: its edits and verdicts, and saving it without losing anyone's work."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import RLock
from typing import Any, Self

import pandas as pd

from pictopics.audit.inspection import with_inspection_of
from pictopics.base.checks import check_whole
from pictopics.base.errors import PictopicsError
from pictopics.base.files.guard import MODEL_FILE, claim_folder
from pictopics.base.plurals import count_of
from pictopics.base.progress import Progress
from pictopics.base.runtime import Runtime
from pictopics.display.image_map import with_map
from pictopics.export.catalogue import keep_private_copies
from pictopics.folder.edits import read_edits
from pictopics.folder.files import locked
from pictopics.folder.identity import same_pictures, with_aliases
from pictopics.folder.later_metadata import noting_metadata
from pictopics.metadata.describe import DescriptionOptions
from pictopics.model.inheritance import (
    inherit_from_saved_model,
    merge_saved_changes,
    reviews_under_current_keys,
    saved_model,
)
from pictopics.model.saving import keep_changed_outputs, keep_displaced_edits, load_view, save_model
from pictopics.sources.columns import column_key, find_column
from pictopics.sources.in_memory import is_dataset
from pictopics.sources.rows import labelled
from pictopics.tagging.verdicts import (
    Review,
    Reviews,
    Verdict,
    read_reviews,
    review_of,
    save_reviews,
)
from pictopics.topics.edits import Edit, replayed
from pictopics.topics.splitting import as_fitted, split_edit, view_of
from pictopics.topics.state import ModelState
from pictopics.topics.view import TopicView
from pictopics.validation.samples import Record, append_coding, joined, read_coding

# A change reads the model and then replaces it, so threads take turns. The lock belongs to no one
# model, so that models can be copied and pickled.
CHANGING = RLock()


@dataclass(eq=False)
class WorkingCopy:
    """Everything that a `VisualTopicModel` holds besides its settings.

    Attributes
    ----------
    view : TopicView
        The fit with its edits. It is immutable, and every change replaces it.
    edited : bool
        Whether it has ever had an edit. If not, it takes up any that a folder has for the same fit.
    last_loaded : dict
        For each folder, the model as it was last opened from or saved there. The latest comes last.
    saved_reviews, new_reviews : tuple of Review
        The verdicts on tags that the latest folder had then, and those given since.
    coding : tuple of Record
        The samples and codes that it was opened with, and those since.
    listing : Series or None
        If the images were listed in a DataFrame, their ids under its index.
    image_column : str or None
        The column that listed them, if the user named it.
    """

    view: TopicView
    edited: bool = False
    last_loaded: Mapping[Path, TopicView] = field(default_factory=dict)
    saved_reviews: tuple[Review, ...] = ()
    new_reviews: tuple[Review, ...] = ()
    coding: tuple[Record, ...] = ()
    listing: pd.Series | None = None
    image_column: str | None = None

    @classmethod
    def open(cls, folder: Path) -> Self:
        view = load_view(folder)
        reviews, coding = tuple(read_reviews(folder)[0]), tuple(read_coding(folder))
        return cls(view, bool(view.edits), {folder.resolve(): view}, reviews, coding=coding)

    @classmethod
    def of_new_fit(cls, state: ModelState, earlier: Self | None) -> Self:
        """Verdicts and codes are about pictures, so those of an `earlier` fit are kept."""
        saved, new = (earlier._logged_reviews(), earlier.new_reviews) if earlier else ((), ())
        coding = tuple(earlier.coding_log() if earlier else ())
        if earlier and (saved or new or coding):
            state = with_aliases(earlier.state, state, same_pictures(earlier.state, state))
        return cls(
            view_of(noting_metadata(state), ()), saved_reviews=saved, new_reviews=new, coding=coding
        )

    @property
    def state(self) -> ModelState:
        return self.view.state

    # Changes that leave the topics and the edits as they are.

    def change(self, changed: Callable[[ModelState], ModelState]) -> None:
        with CHANGING:
            if (state := changed(self.state)) is not self.state:
                self.view = TopicView(state, self.view.edits)

    def update(self, **fields: Any) -> None:
        self.change(lambda state: replace(state, **fields))

    def take_names(self, named: ModelState) -> None:
        """`named` is this fit without its splits."""
        with CHANGING:
            state = replace(as_fitted(self.state), names=named.names)
            self.view = view_of(state, self.view.edits)

    def take_inspection(self, inspected: ModelState) -> None:
        with CHANGING:
            self.view = view_of(with_inspection_of(self.state, inspected), self.view.edits)

    # Edits.

    def edit(self, *edits: Edit) -> None:
        with CHANGING:
            self._set_edits([*self.view.edits, *edits])

    def split(self, topic: int, motifs: Sequence[int] | None) -> None:
        with CHANGING:
            self.edit(split_edit(self.view, topic, motifs))

    def undo(self, n: int) -> None:
        check_whole("`n`", n, 0)
        with CHANGING:
            edits = self.view.edits
            if n > len(edits):
                there_are = count_of(len(edits), "edit")
                raise PictopicsError(f"Cannot undo {n}: the model has {there_are}.")
            self._set_edits(edits[: len(edits) - n])

    def apply_edits(self, path: Path) -> None:
        """The report saves only new edits. A folder's own list repeats those already made."""
        edits = read_edits(path, self.state.fingerprint)
        if not MODEL_FILE.fullmatch(path.name):
            with suppress(PictopicsError):  # It may be a renamed copy of a folder's list.
                self.edit(*edits)
                return
        with CHANGING:
            self._set_edits(replayed(edits, self.view.edits, self.state))

    def _set_edits(self, edits: Sequence[Edit]) -> None:
        self.view, self.edited = view_of(self.state, edits), True

    # Verdicts on tags.

    def review(self, ids: Sequence[str], tag: str, verdict: Verdict | None) -> None:
        with CHANGING:
            state = self.state
            if unknown := [id_ for id_ in ids if id_ not in state.row_of]:
                raise PictopicsError(
                    f"The model has no image {unknown[0]!r}; its ids are like {state.ids[0]!r}."
                )
            self.new_reviews += (
                review_of(state, [state.row_of[id_] for id_ in ids], tag, verdict),
            )

    def all_reviews(self) -> tuple[Review, ...]:
        return self._logged_reviews() + self.new_reviews

    def verdicts(self) -> Reviews:
        return Reviews(self.state).after(self.all_reviews())

    def _logged_reviews(self) -> tuple[Review, ...]:
        """The saved verdicts, with any that others have since given in the model's folder."""
        saved = self.saved_reviews
        logged = tuple(read_reviews(list(self.last_loaded)[-1])[0]) if self.last_loaded else ()
        return logged if logged[: len(saved)] == saved else saved + logged

    # Samples and codes.

    def log_coding(self, records: Sequence[Record]) -> None:
        with CHANGING:
            self.coding += tuple(records)

    def coding_log(self) -> list[Record]:
        """With whatever others have since logged in the model's folder."""
        logged = read_coding(list(self.last_loaded)[-1]) if self.last_loaded else []
        return joined(logged, self.coding)

    def save_coding(self, folder: Path) -> None:
        with CHANGING:
            logged, self.coding = read_coding(folder), tuple(self.coding_log())
            append_coding(folder, joined(logged, self.coding)[len(logged) :])

    # Images that are listed in a DataFrame.

    @property
    def image_index(self) -> pd.Index:
        """The index of `image_topics_`."""
        return labelled(pd.DataFrame({"image": self.state.ids}), self.listing).index

    def as_source(self, source: Any) -> Any:
        """If `source` is a table with the fit's `image_column`, that column lists its images."""
        if self.state.vision is None:
            return source
        name = self.image_column
        columns = source if isinstance(source, pd.DataFrame | dict) else None
        columns = getattr(source, "features", None) if is_dataset(source) else columns
        has_it = name and columns is not None and find_column(columns, [column_key(name)])
        return DescriptionOptions(image_column=name if has_it else None).listing(source)

    # Saving.

    def save(self, folder: Path, pictures: bool | None, report: bool, runtime: Runtime) -> None:
        claim_folder(folder)
        with locked(folder), CHANGING:
            place, progress = folder.resolve(), runtime.progress
            last_loaded, view = self.last_loaded.get(place), self.view
            if saved := saved_model(folder, last_loaded, progress):
                view = self._reconciled(saved, last_loaded, folder, progress)
            state = view.state
            if pictures not in (None, state.report_pictures):
                state = replace(state, report_pictures=pictures)
            state = with_map(state)
            self.view, self.edited = view_of(state, view.edits), self.edited or bool(view.edits)
            keep_displaced_edits(self.view, last_loaded, folder, progress)
            save_reviews(folder, self._logged_reviews(), self.new_reviews)
            self.saved_reviews, self.new_reviews = tuple(read_reviews(folder)[0]), ()
            self.save_coding(folder)
            keep_private_copies(state, runtime)
            save_model(self.view, folder, progress, edited=self.edited, report=report)
            others = {path: each for path, each in self.last_loaded.items() if path != place}
            self.last_loaded = others | {place: self.view}

    def _reconciled(
        self, saved: TopicView, last_loaded: TopicView | None, folder: Path, progress: Progress
    ) -> TopicView:
        """This model with the work that `folder` holds. What it cannot take up is copied aside."""
        if last_loaded:
            view, loses_work = merge_saved_changes(self.view, last_loaded, saved, folder), False
        else:
            reviews = [*self._logged_reviews(), *read_reviews(folder)[0], *self.new_reviews]
            is_new = not self.last_loaded
            view, loses_work = inherit_from_saved_model(
                saved, self.view, reviews, folder, progress, is_new=is_new, edited=self.edited
            )
            if loses_work:
                self.new_reviews += reviews_under_current_keys(saved.state, reviews)
        keep_changed_outputs(saved, folder, progress, loses_work=loses_work)
        return view
