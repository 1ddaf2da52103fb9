"""The difference between two groups, and figures of shares."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pictopics.analysis.differences import difference
from pictopics.analysis.prevalence import groups_by
from pictopics.base.errors import PictopicsError
from pictopics.base.settings import PathLike
from pictopics.core.level import LevelName
from pictopics.model.base import as_path
from pictopics.model.shares import Period, SharesMethods


class ChartingMethods(SharesMethods):
    def compare_groups(
        self,
        column: str | pd.Series | Sequence[str | pd.Series],
        group: str,
        other: str,
        *,
        period: Period | None = None,
        weights: str | None = None,
        cluster: str | None = None,
        of: LevelName = "topics",
        refits: int = 0,
    ) -> pd.DataFrame:
        """Compute how much more of each topic one group of images has than another.

        Parameters
        ----------
        column : str, Series or sequence of these
            The metadata column whose values are the groups, as in `shares_by`.
        group : str
            The first group, named as in the table of `shares_by`, such as "Comedy / 1970s".
        other : str
            The group whose shares are subtracted. The two may have images in common.
        period : {'decade', 'year', 'month', 'day'}, default=None
            Group a column of dates by this period, to compare "2010s" with "1970s".
        weights : str, default=None
            A column that weights the images, as in `shares_by`.
        cluster : str, default=None
            A column that groups correlated images, as in `shares_by`.
        of : {'topics', 'motifs'}, default='topics'
            With 'motifs', the rows are motifs, and the first column is motif.
        refits : int, default=0
            Allow for the fit's own error by this many refits, as in `shares_by`.

        Returns
        -------
        DataFrame
            The columns topic, name, group, other, difference, low, high, share, other_share,
            n_images, other_n_images, n_in_both, too_small, p_value and p_adjusted, and with
            `refits` also holds_in, recurs_in and n_refits. `low` and `high` bound a 95% interval of
            the difference.
        """
        view, columns = self._with_series(self._surveyed(weights, cluster), column)
        metadata, progress = view.state.metadata, self.runtime.progress
        name, groups = groups_by(metadata, columns, period, progress, must_vary=True)
        pair = str(group), str(other)
        return difference(view.level(of), name, groups, pair, refits=self._refits(of, refits))

    def plot_shares(
        self,
        table: pd.DataFrame,
        path: PathLike,
        *,
        topics: Sequence[int] = (),
        title: str | None = None,
    ) -> Path:
        """Draw a table of shares for print, 7 inches wide, with its intervals and a caption.

        Parameters
        ----------
        table : DataFrame
            What `shares_by`, `shares_over_time`, `compare_groups` or `regress` returned, or some
            of its rows.
        path : path
            The file to write, which ends in .pdf, .svg or .png. A PDF may take several pages.
        topics : sequence of int, default=()
            The topics or motifs to draw, in this order. Empty means all.
        title : str, default=None
            By default, one that names the columns.

        Returns
        -------
        Path
            The file that was written.
        """
        from pictopics.display import plots, share_figure  # Slow to import.

        plots.check_figure_path(as_path(path))
        share_figure.kind_of(table)
        level = self.view_.level("motifs" if "motif" in table else "topics")
        if missing := set(topics) - set(table[level.noun]):
            raise PictopicsError(f"There is no {level.noun} {min(missing)} in the table to draw.")
        if len(topics):
            table = pd.concat(table[table[level.noun] == each] for each in dict.fromkeys(topics))
        share_figure.draw_shares(level, table, title, as_path(path), self.runtime.progress)
        return as_path(path)
