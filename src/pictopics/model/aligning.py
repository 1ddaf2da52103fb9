"""Matching the topics of two fits."""

import os

import pandas as pd

from pictopics.analysis.alignment import align
from pictopics.base.errors import PictopicsError
from pictopics.base.settings import PathLike
from pictopics.exports.model_folder import load_view
from pictopics.model.base import ModelBase, as_path


class AligningMethods(ModelBase):
    def align(self, *others: ModelBase | PathLike) -> pd.DataFrame:
        """Match this model's topics one to one with those of other models.

        Topics are matched by the Pearson correlation of their shares, over the images that both
        models were fitted on. Images are recognised by their contents, whatever their names.

        Parameters
        ----------
        *others : VisualTopicModel or path
            Fitted models, or their folders.

        Returns
        -------
        DataFrame
            A row for each topic and other model: topic, other (its path, or else "model 1" and so
            on), other_topic and correlation. The last two are missing for a topic that is left
            over because the other model has fewer.
        """
        if not others or not all(isinstance(o, ModelBase | str | os.PathLike) for o in others):
            raise PictopicsError(
                "Give one or more models or folders to align with, each as an argument."
            )
        tables = []
        for number, other in enumerate(others, 1):
            if isinstance(other, ModelBase):
                name, view = f"model {number}", other.view_
            else:
                name, view = str(other), load_view(as_path(other))
            table, n_common = align(self.view_, view, name)
            self.runtime.progress.notice(f"{n_common:,} images are in common with {name}.")
            tables.append(table)
        return pd.concat(tables, ignore_index=True)
