"""Names and edits."""

from collections.abc import Sequence
from typing import Self

import pandas as pd

from pictopics.analysis.relations import merge_steps
from pictopics.base.checks import check_whole
from pictopics.base.errors import PictopicsError
from pictopics.base.settings import PathLike
from pictopics.core.edits import Edit
from pictopics.encoders.image_text import NAMING_MODEL
from pictopics.inference.naming import name_topics, read_word_list
from pictopics.model.base import ModelBase, as_path
from pictopics.store.edits import read_edits


class CurationMethods(ModelBase):
    """Edits reach every table, the report and `transform`. `save` stores them beside the fit."""

    def name_topics(
        self, words: PathLike | Sequence[str] | None = None, *, namer: str = NAMING_MODEL
    ) -> Self:
        """Name each topic by the three `words` that an image-text model matches best to it.

        `words` is a list, a file with one to a line, or None for the built-in list.
        """
        names = name_topics(self.view_.state, read_word_list(words), namer, self.runtime)
        self._update(generated_names=names)
        return self

    @property
    def edits_(self) -> list[str]:
        return [str(edit) for edit in self.view_.edits]

    def rename(self, topic: int, name: str) -> Self:
        return self._edit(Edit("rename", (topic,), name))

    def merge(self, topics: Sequence[int], name: str = "") -> Self:
        """The merged topic takes the lowest of the numbers, and the sum of the shares."""
        return self._edit(Edit("merge", tuple(topics), name))

    def hide(self, *topics: int) -> Self:
        """Shares become shares of the topics that are left."""
        return self._edit(Edit("hide", topics))

    def show(self, *topics: int) -> Self:
        return self._edit(Edit("show", topics))

    def apply_edits(self, path: PathLike) -> Self:
        """Apply a file of edits, such as the renames saved from the report."""
        return self._edit(*read_edits(as_path(path), self.view_.state.fingerprint))

    def undo(self, n: int = 1) -> Self:
        check_whole("The number of edits to undo", n, 0)
        edits = list(self.view_.edits)
        if n > len(edits):
            raise PictopicsError(f"There are {len(edits)} edit(s) to undo, not {n}.")
        self._adopt(self.view_.state, edits[: len(edits) - n])
        return self

    def hierarchy(self) -> pd.DataFrame:
        """Steps that join the topics into one tree, most alike first: left, right, likeness."""
        return merge_steps(self.view_)

    def _edit(self, *edits: Edit) -> Self:
        self._adopt(self.view_.state, [*self.view_.edits, *edits])
        return self
