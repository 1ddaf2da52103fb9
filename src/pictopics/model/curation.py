"""A user's edits."""

from collections.abc import Sequence
from typing import Self

import pandas as pd

from pictopics.analysis.relations import merge_steps
from pictopics.base.checks import check_whole
from pictopics.base.errors import PictopicsError
from pictopics.base.plurals import count_of
from pictopics.base.settings import PathLike
from pictopics.core.edits import Edit
from pictopics.model.base import CHANGING, ModelBase, as_path
from pictopics.store.edits import read_edits


class CurationMethods(ModelBase):
    """Edits apply to every table, the report and `transform`. `save` stores them with the fit."""

    @property
    def edits_(self) -> list[str]:
        """A description of each edit so far, oldest first."""
        return [str(edit) for edit in self.view_.edits]

    def rename(self, topic: int, name: str) -> Self:
        """Give a topic a name of your own.

        Parameters
        ----------
        topic : int
            The topic's number.
        name : str
            At most 200 characters. An empty name restores the automatic one.

        Returns
        -------
        self
        """
        return self._edit(Edit("rename", (topic,), name))

    def rename_motif(self, motif: int, name: str) -> Self:
        """Give a motif a name of your own.

        Parameters
        ----------
        motif : int
            The motif's number.
        name : str
            At most 200 characters. An empty name restores the automatic one.

        Returns
        -------
        self
        """
        self.view_.require_motifs()
        return self._edit(Edit("rename-motif", (motif,), name))

    def merge(self, topics: Sequence[int], name: str = "") -> Self:
        """Merge topics into one, which takes the lowest number and the sum of the shares.

        Parameters
        ----------
        topics : sequence of int
            The numbers of two or more topics.
        name : str, default=''
            The merged topic's name. By default, the name that you gave to the lowest-numbered part
            that has one.

        Returns
        -------
        self
        """
        return self._edit(Edit("merge", tuple(topics), name))

    def hide(self, *topics: int) -> Self:
        """Hide topics. The shares of the others are rescaled to sum to 1.

        Parameters
        ----------
        *topics : int
            The topics' numbers. At least one topic must stay visible.

        Returns
        -------
        self
        """
        return self._edit(Edit("hide", topics))

    def show(self, *topics: int) -> Self:
        """Show hidden topics again.

        Parameters
        ----------
        *topics : int
            The topics' numbers.

        Returns
        -------
        self
        """
        return self._edit(Edit("show", topics))

    def apply_edits(self, path: PathLike) -> Self:
        """Apply a file of edits, such as the renames saved from the report.

        Parameters
        ----------
        path : path
            A JSON file of edits that were made for this fit.

        Returns
        -------
        self
        """
        return self._edit(*read_edits(as_path(path), self.view_.state.fingerprint))

    def undo(self, n: int = 1) -> Self:
        """Undo the latest edits.

        Parameters
        ----------
        n : int, default=1
            How many to undo.

        Returns
        -------
        self
        """
        check_whole("`n`", n, 0)
        with CHANGING:
            edits = list(self.view_.edits)
            if n > len(edits):
                there_are = count_of(len(edits), "edit")
                raise PictopicsError(f"Cannot undo {n}: the model has {there_are}.")
            self._set_state(self.view_.state, edits[: len(edits) - n])
        return self

    def hierarchy(self) -> pd.DataFrame:
        """Join the topics into a tree by similarity, to suggest merges.

        Returns
        -------
        DataFrame
            A row for each join, most similar first. `left` and `right` list the topics in the two
            branches, and `likeness` is their mean cosine similarity.
        """
        return merge_steps(self.view_)

    def _edit(self, *edits: Edit) -> Self:
        with CHANGING:
            self._set_state(self.view_.state, [*self.view_.edits, *edits])
        return self
