"""What every group of methods shares: the settings, the fitted state, and the edits."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from pictopics.base.execution.runtime import Runtime
from pictopics.base.limits import MAX_PIXELS
from pictopics.base.progress import Progress
from pictopics.core.edits import Edit
from pictopics.core.recipe import Settings
from pictopics.core.state import ModelState
from pictopics.core.view import TopicView

PathLike: TypeAlias = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    return Path(path).expanduser()


@dataclass(eq=False, repr=False, kw_only=True)
class ModelBase(Settings, BaseEstimator):
    n_jobs: int | None = None
    device: str = "auto"
    cache: PathLike | None = None
    strict: bool = False
    max_pixels: int = MAX_PIXELS
    ray: str | None = None
    verbose: bool = True

    def __sklearn_is_fitted__(self) -> bool:
        return "_topics" in vars(self)

    @property
    def view_(self) -> TopicView:
        """The fitted state with its edits. Its contents are not a stable interface."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("This model is not fitted yet; call fit first.")
        return self._topics

    @property
    def runtime(self) -> Runtime:
        return Runtime(
            workers=self.n_jobs,
            device=self.device,
            cache=self.cache,
            strict=self.strict,
            max_pixels=self.max_pixels,
            ray=self.ray,
            progress=Progress(self.verbose),
        )

    def _adopt(self, state: ModelState, edits: list[Edit] | None = None) -> None:
        """With `edits` None, the topics have never been edited, here or in a folder."""
        self._topics: TopicView = TopicView(state, edits or ())
        self._edited = edits is not None

    def _update(self, **changes: Any) -> None:
        self._topics = TopicView(replace(self.view_.state, **changes), self.view_.edits)
