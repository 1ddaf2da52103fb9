"""Writing a model to its folder, and taking up one that was read from there."""

from pathlib import Path

from pictopics.base.files.ownership import claim_folder
from pictopics.base.settings import PathLike
from pictopics.core.view import TopicView
from pictopics.exports.model_folder import keep_displaced_edits, save_model
from pictopics.exports.private_copies import keep_private_copies
from pictopics.exports.refitting import caught_up, succeed
from pictopics.model.base import CHANGING, ModelBase, as_path
from pictopics.store.folder import locked
from pictopics.store.reviews import read_reviews, save_reviews


class SavingMethods(ModelBase):
    def save(self, folder: PathLike, *, pictures: bool | None = None, report: bool = True) -> None:
        """Write the model with its tables and report.

        If saving is interrupted, an older model in the folder stays intact. If the folder holds
        another fit, your names for it pass to the topics that clearly match, and metadata that you
        added is kept. A model with such work on it is first copied to `earlier-models`.

        Parameters
        ----------
        folder : path
            Where to write. `load` opens it again.
        pictures : bool, default=None
            Whether the folder's report contains pictures, now and in later saves. None keeps the
            previous choice, which is True for a new fit in a new folder.
        report : bool, default=True
            If False, the folder has no report until it is next saved.

        Returns
        -------
        None
        """
        self._require_fit()
        folder, progress = as_path(folder), self.runtime.progress
        claim_folder(folder)
        with locked(folder), CHANGING:
            view, seen = self.view_, self._seen
            if seen and folder.resolve() == self._folder:
                view = caught_up(view, seen, folder)
            view = succeed(view, seen, folder, progress, edited=self._edited or bool(view.edits))
            state = view.state
            if pictures not in (None, state.report_pictures):
                state = state.updated(report_pictures=pictures)
            self._set_state(state, list(view.edits) if view.edits or self._edited else None)
            keep_displaced_edits(self.view_, seen, folder, progress)
            n_saved = self._n_reviews_saved
            save_reviews(folder, self._reviews[:n_saved], self._reviews[n_saved:])
            self._n_reviews_saved = len(self._reviews)
            keep_private_copies(state, self.runtime)
            save_model(self.view_, folder, progress, edited=self._edited, report=report)
            self._seen, self._folder = self.view_, folder.resolve()

    def _take_up(self, view: TopicView, folder: Path) -> None:
        """Become the model that was read from `folder`."""
        self.__dict__["_loaded"] = view.state.recipe
        self._set_state(view.state, list(view.edits) or None)
        self._seen, self._folder = view, folder.resolve()
        self._reviews = tuple(read_reviews(folder)[0])
        self._n_reviews_saved = len(self._reviews)
