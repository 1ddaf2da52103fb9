"""Shares by group and over time, and the regression, for the page's charts."""

from typing import Any

import pandas as pd

from pictopics.analysis.prevalence import by_group, date_columns, over_time, regression
from pictopics.base.errors import PictopicsError
from pictopics.core.view import TopicView
from pictopics.report.images import shown

MOST_COLUMNS = 8
MOST_VALUES = 400
MOST_CELLS = 120_000


class GroupCharts:
    """`notes` say what was left out, and why."""

    def __init__(self, view: TopicView) -> None:
        self._view, self._cells_left = view, MOST_CELLS
        self.notes: list[str] = []
        metadata, tags = view.state.metadata, view.state.tags
        dates = date_columns(metadata)
        self.times = [chart for column in dates[:2] for chart in self._time(column)]
        unused = {*dates, metadata.weights, tags.column if tags else ""} - {metadata.label}
        columns = sorted(metadata.table, key=lambda name: name != metadata.label)
        columns = [name for name in columns if name not in unused and self._is_grouping(name)]
        self.notes += [self._too_many(name) for name in columns[MOST_COLUMNS:]]
        self.groups = [
            chart
            for column in columns[:MOST_COLUMNS]
            for chart in self._chart(column, by_group(view, column), "group", "share")
        ]
        self.regression = None
        if metadata.covariates:
            table = regression(view, metadata.covariates)
            name = ", ".join(metadata.covariates)
            self.regression = next(iter(self._chart(name, table, "term", "estimate")), None)

    def _is_grouping(self, name: str) -> bool:
        cells = self._view.state.metadata.table[name]
        sizes = cells[cells != ""].value_counts()
        if len(sizes) > MOST_VALUES and sizes.mean() >= 3:
            self.notes.append(self._too_many(name))
        return bool(1 < len(sizes) <= MOST_VALUES and sizes.mean() >= 2)

    def _time(self, column: str) -> list[dict[str, Any]]:
        try:
            table = over_time(self._view, column, None)
        except PictopicsError as error:
            self.notes.append(f"No chart over time: {error}")
            return []
        return (
            self._chart(column, table, "period", "share") if table["period"].nunique() > 1 else []
        )

    def _chart(
        self, column: str, table: pd.DataFrame, key: str, value: str
    ) -> list[dict[str, Any]]:
        if len(table) > self._cells_left:
            self.notes.append(self._too_many(column))
            return []
        self._cells_left -= len(table)
        n = len(table) // len(self._view)
        grids = {
            name: table[source].to_numpy().reshape(-1, n).round(4)
            for name, source in (("value", value), ("low", "low"), ("high", "high"))
        }
        keys = list(table[key][:n])
        chart = {
            "column": column,
            "keys": list(map(shown, keys)),
            "sizes": list(table["n_images"][:n]),
        }
        return [chart | grids | ({"raw": keys} if key == "group" else {})]

    @staticmethod
    def _too_many(name: str) -> str:
        return f"The page has no room for {shown(name)!r}; `pictopics shares` gives its table."
