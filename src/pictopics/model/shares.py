"""Shares by group and over time, and regressions."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias, cast

import pandas as pd

from pictopics.analysis import prevalence
from pictopics.core.level import LevelName
from pictopics.core.refit import Refit
from pictopics.core.view import TopicView
from pictopics.descriptions.given_groups import cells_of_series
from pictopics.model.base import ModelBase
from pictopics.training.aligned_refits import aligned_refits

if TYPE_CHECKING:
    from pictopics.model.visual_topic_model import VisualTopicModel

Period: TypeAlias = Literal["decade", "year", "month", "day"]


class SharesMethods(ModelBase):
    def shares_by(
        self,
        column: str | pd.Series | Sequence[str | pd.Series],
        *,
        period: Period | None = None,
        weights: str | None = None,
        cluster: str | None = None,
        of: LevelName = "topics",
        refits: int = 0,
    ) -> pd.DataFrame:
        """Compute each topic's mean share in each group of images.

        Parameters
        ----------
        column : str, Series or sequence of these
            The metadata column whose values are the groups. An image counts in each group of a cell
            that is a list or holds ; or |. Several columns give a group for each combination.
            A Series is indexed by the images' names, or like `image_topics_`.
        period : {'decade', 'year', 'month', 'day'}, default=None
            Group a column of dates by this period.
        weights : str, default=None
            A column that weights the images in each group's mean. None keeps the model's choice.
        cluster : str, default=None
            A column whose groups of images may be correlated. None keeps the model's choice.
        of : {'topics', 'motifs'}, default='topics'
            With 'motifs', the rows are motifs, and the first column is motif.
        refits : int, default=0
            Fit the topics again this many times, such as 10, and widen the intervals and p-values
            by how far the results move. With 0, the topics are taken as given.

        Returns
        -------
        DataFrame
            The columns topic, name, group, share, low, high, n_images and too_small, where `low`
            and `high` bound a 95% interval. `difference`, `difference_low`, `difference_high` and
            `p_value` compare the group with all other images, and `p_adjusted` allows for the whole
            table of comparisons (Benjamini-Hochberg). A group that is too small has no p-values.
            With `refits`, the difference holds in `holds_in` of `n_refits`, and the topic recurs
            in `recurs_in`. With several columns, group_1, group_2, ... hold their values.
        """
        view, given = self._with_series(self._surveyed(weights, cluster), column)
        level, progress = view.level(of), self.runtime.progress
        return prevalence.by_group(level, given, period, progress, self._refits(of, refits))

    def shares_over_time(
        self,
        column: str | None = None,
        *,
        period: Period | None = None,
        weights: str | None = None,
        cluster: str | None = None,
        of: LevelName = "topics",
        refits: int = 0,
    ) -> pd.DataFrame:
        """Compute each topic's mean share in each decade, year, month or day.

        Parameters
        ----------
        column : str, default=None
            The column of dates. By default, the first in the metadata, or else the EXIF date.
        period : {'decade', 'year', 'month', 'day'}, default=None
            By default, the longest that gives several periods.
        weights : str, default=None
            A column that weights the images, as in `shares_by`.
        cluster : str, default=None
            A column that groups correlated images, as in `shares_by`.
        of : {'topics', 'motifs'}, default='topics'
            With 'motifs', the rows are motifs, and the first column is motif.
        refits : int, default=0
            The number of refits that measure the fit's own error, as in `shares_by`.

        Returns
        -------
        DataFrame
            The columns of `shares_by`, with period in place of group.
        """
        level, progress = self._surveyed(weights, cluster).level(of), self.runtime.progress
        return prevalence.over_time(level, column, period, progress, self._refits(of, refits))

    def regress(
        self,
        covariates: Sequence[str],
        *,
        weights: str | None = None,
        cluster: str | None = None,
        of: LevelName = "topics",
        refits: int = 0,
    ) -> pd.DataFrame:
        """Fit a linear regression of each topic's share on metadata columns.

        Parameters
        ----------
        covariates : sequence of str
            The columns. `C(name)` treats a column of numbers as categories. A column whose cells
            list several values has a term for each. Images that lack any column are left out.
        weights : str, default=None
            A column that weights the images in the regression. None keeps the model's choice.
        cluster : str, default=None
            A column whose groups of images may be correlated. None keeps the model's choice.
        of : {'topics', 'motifs'}, default='topics'
            With 'motifs', the rows are motifs, and the first column is motif.
        refits : int, default=0
            The number of refits that measure the fit's own error, as in `shares_by`.

        Returns
        -------
        DataFrame
            The columns topic, name, term, estimate, std_error, low, high, n_images, too_small,
            p_value and p_adjusted, and with `refits` also holds_in, recurs_in and n_refits. They
            are explained under `shares_by`.
        """
        level, progress = self._surveyed(weights, cluster).level(of), self.runtime.progress
        names = as_tuple(covariates)
        return prevalence.regression(level, names, progress, refits=self._refits(of, refits))

    def _surveyed(self, weights: str | None, cluster: str | None) -> TopicView:
        state = self.view_.state
        metadata = state.metadata.surveyed(weights, cluster)
        return TopicView(state.updated(metadata=metadata), self.view_.edits)

    def _refits(self, of: str, refits: int) -> Iterator[Refit] | None:
        return aligned_refits(self.view_, of, refits, self.runtime) if refits else None

    def _with_series(
        self, view: TopicView, columns: str | pd.Series | Sequence[str | pd.Series]
    ) -> tuple[TopicView, str | list[str]]:
        """A view whose metadata has each Series as a new column, and the names of `columns`."""
        if isinstance(columns, str):
            return view, columns
        state, names = view.state, []
        cells = state.metadata.cells.copy()
        for column in [columns] if isinstance(columns, pd.Series) else columns:
            if isinstance(column, pd.Series):
                name = "group" if column.name is None else str(column.name)
                while name in cells:
                    name += " (given)"
                labels = cast("VisualTopicModel", self).image_topics_.index
                found = cells_of_series(column, state.ids, labels, self.runtime.progress)
                cells[name], column = pd.Series(found, dtype=object), name
            names.append(str(column))
        state = state.updated(metadata=state.metadata.with_cells(cells))
        return TopicView(state, view.edits), names


def as_tuple(columns: Sequence[str]) -> tuple[str, ...]:
    return (columns,) if isinstance(columns, str) else tuple(columns)
