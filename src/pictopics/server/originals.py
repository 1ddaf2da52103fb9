"""The files of a model's images, wherever they lie now."""

import os
from contextlib import suppress

import numpy as np

from pictopics.base.errors import PictopicsError, UnreadableImageError
from pictopics.base.execution.runtime import Runtime
from pictopics.base.plurals import count_of
from pictopics.core.state import ModelState
from pictopics.features.places import places_of
from pictopics.inference.locating import item_in, locate_by_id, locate_promptly
from pictopics.sources.collect import ImageSource
from pictopics.sources.content import Content
from pictopics.sources.items import Item
from pictopics.sources.names import is_url


class Originals:
    """Looks in `images`, and then where the rest were last seen, as those that were added may be.

    `found` is a mask of the rows. `problem` says which images were not found, if any.
    """

    def __init__(self, state: ModelState, images: ImageSource | None, runtime: Runtime) -> None:
        self._state, causes = state, []
        self._folders, self._items = locate_by_id(state, images, runtime), dict[int, Item]()
        self.found = np.zeros(len(state.ids), bool)
        for _, has in self._folders:
            self.found |= has
        for source in [None] if images is None else [images, None]:
            try:
                if not self.found.all():
                    self._items = locate_promptly(state, source, runtime) | self._items
                    self.found[list(self._items)] = True
            except PictopicsError as error:
                causes.append(str(error))
        for sources in places_of(state.fingerprint, runtime):
            causes += [f"{s} is gone." for s in sources if not (is_url(s) or os.path.lexists(s))]
        self.problem = self._problem(causes)

    def read(self, row: int) -> tuple[Item, Content] | None:
        """None unless a file still holds the very picture that the model saw."""
        id_ = self._state.ids[row]
        files = [item_in(path, id_) for path, has in self._folders if has[row]]
        for item in [*files, self._items[row]] if row in self._items else files:
            with suppress(UnreadableImageError):
                content = Content.of(item)
                if content.digest == self._state.require_vision().digests[row]:
                    return item, content
        return None

    def _problem(self, causes: list[str]) -> str:
        ids = self._state.ids
        missing = [id_ for row, id_ in enumerate(ids) if not self.found[row]]
        if not missing:
            return ""
        some = f"{len(missing):,} of the {count_of(len(ids), 'image')}"
        subject = "The images" if len(missing) == len(ids) else some
        verb = "was" if len(missing) == 1 and len(ids) > 1 else "were"
        return " ".join(
            [
                f"{subject} {verb} not found, such as {missing[0]}.",
                *causes[:1],
                "The small copies that the model holds are shown.",
                "If the files have moved, start again with `images` set to their folder.",
            ]
        )
