"""Shares by group and over time, and the regression, for the page's charts."""

from typing import Any

import pandas as pd

from pictopics.analysis.prevalence import by_group, date_columns, over_time, regression
from pictopics.base.errors import PictopicsError
from pictopics.core.view import TopicView
from pictopics.report.images import shown

MAX_COLUMNS = 8
MAX_VALUES = 400
MAX_CELLS = 120_000


class GroupCharts:
    """The data of the charts that fit in the page.

    `groups` and `times` are lists of charts, and `regression` is one chart or None. `notes` say
    what was left out, and why.
    """

    def __init__(self, view: TopicView) -> None:
        self._view, self._cells_left = view, MAX_CELLS
        self.notes: list[str] = []
        metadata, tags = view.state.metadata, view.state.tags
        dates = date_columns(metadata)
        self.times = list(filter(None, map(self._time_chart, dates[:2])))
        unused = {*dates, metadata.weights, tags.column if tags else ""} - {metadata.label}
        columns = sorted(metadata.table, key=lambda name: name != metadata.label)
        columns = [name for name in columns if name not in unused and self._is_grouping(name)]
        self.notes += [self._too_many(name) for name in columns[MAX_COLUMNS:]]
        charts = (
            self._chart(name, by_group(view, name), "group") for name in columns[:MAX_COLUMNS]
        )
        self.groups = list(filter(None, charts))
        self.regression = None
        if metadata.covariates:
            table = regression(view, metadata.covariates)
            self.regression = self._chart(", ".join(metadata.covariates), table, "term")

    def _is_grouping(self, name: str) -> bool:
        cells = self._view.state.metadata.table[name]
        sizes = cells[cells != ""].value_counts()
        if len(sizes) > MAX_VALUES and sizes.mean() >= 3:
            self.notes.append(self._too_many(name))
        return bool(1 < len(sizes) <= MAX_VALUES and sizes.mean() >= 2)

    def _time_chart(self, column: str) -> dict[str, Any] | None:
        try:
            table = over_time(self._view, column, None)
        except PictopicsError as error:
            self.notes.append(f"No chart over time: {error}")
            return None
        return self._chart(column, table, "period") if table["period"].nunique() > 1 else None

    def _chart(self, column: str, table: pd.DataFrame, key: str) -> dict[str, Any] | None:
        """Turn a row for each topic and `key` into topics x keys grids, if there is room left."""
        if len(table) > self._cells_left:
            self.notes.append(self._too_many(column))
            return None
        self._cells_left -= len(table)
        n = len(table) // len(self._view)
        table = table.rename(columns={"share": "value", "estimate": "value"})
        keys, sizes = list(table[key][:n]), list(table["n_images"][:n])
        chart: dict[str, Any] = {"column": column, "keys": list(map(shown, keys)), "sizes": sizes}
        for name in ("value", "low", "high"):
            chart[name] = table[name].to_numpy().reshape(-1, n).round(4)
        return chart | ({"raw": keys} if key == "group" else {})

    @staticmethod
    def _too_many(name: str) -> str:
        return f"The page has no room for {shown(name)!r}; `pictopics shares` gives its table."
