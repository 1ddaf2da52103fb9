"""Shares by group and over time, and the regression, for the page's charts."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from pictopics.analysis.prevalence import group_shares, period_groups, regression
from pictopics.base.arrays import Array
from pictopics.base.errors import PictopicsError
from pictopics.core.view import TopicView
from pictopics.report.columns import Columns
from pictopics.report.texts import shown

MAX_COLUMNS = 8
MAX_VALUES = 400
MAX_CELLS = 120_000


def group_chart(
    view: TopicView, columns: Columns, name: str, among: Array | None = None
) -> dict[str, Any]:
    return _grids(view, name, group_shares(view, name, columns.groups(name), "key", among))


def time_chart(view: TopicView, name: str, among: Array | None = None) -> dict[str, Any]:
    periods = period_groups(view.state.metadata, name)
    return _grids(view, name, group_shares(view, name, periods, "key", among))


def regression_chart(
    view: TopicView, covariates: Sequence[str], among: Array | None = None
) -> dict[str, Any]:
    table = regression(view, covariates, among=among).rename(columns={"term": "key"})
    return _grids(view, ", ".join(covariates), table)


def usual_charts(view: TopicView, columns: Columns) -> dict[str, list[str]]:
    """The columns that a topic's page charts, for each kind of chart."""
    tags, metadata = view.state.tags, view.state.metadata
    unused = {*columns.dates, tags.column if tags else ""} - {metadata.label}
    return {
        "groups": [name for name in columns.groupings if name not in unused],
        "time": [name for name in columns.dates[:2] if len(columns.groups(name).names) > 1],
    }


def _grids(view: TopicView, column: str, table: pd.DataFrame) -> dict[str, Any]:
    """Turn a row for each topic and key into grids of topics x keys."""
    n = len(table) // len(view)
    table = table.rename(columns={"share": "value", "estimate": "value"})
    keys, sizes = list(map(shown, table["key"][:n])), list(table["n_images"][:n])
    chart: dict[str, Any] = {"column": column, "keys": keys, "sizes": sizes}
    for name in ("value", "low", "high"):
        chart[name] = table[name].to_numpy().reshape(-1, n).round(4)
    return chart


class ReportCharts:
    """The charts that fit in a report: a list of each kind. `notes` say what was left out."""

    def __init__(self, view: TopicView, columns: Columns) -> None:
        self._cells_left = MAX_CELLS
        self.notes: list[str] = []
        self.of_kind: dict[str, list[dict[str, Any]]] = {"groups": [], "time": [], "regression": []}
        usual = usual_charts(view, columns)
        for name in columns.dates[:2]:
            try:
                chart = time_chart(view, name)
            except PictopicsError as error:
                self.notes.append(f"No chart over time: {error}")
            else:
                if len(chart["keys"]) > 1:
                    self._add("time", chart)
        for name in usual["groups"]:
            is_full = len(self.of_kind["groups"]) == MAX_COLUMNS
            if is_full or len(columns.groups(name).names) > MAX_VALUES:
                self._leave_out(name)
            else:
                self._add("groups", group_chart(view, columns, name))
        if covariates := view.state.metadata.covariates:
            self._add("regression", regression_chart(view, covariates))

    def _add(self, kind: str, chart: dict[str, Any]) -> None:
        if chart["value"].size > self._cells_left:
            self._leave_out(chart["column"])
        else:
            self._cells_left -= chart["value"].size
            self.of_kind[kind].append(chart)

    def _leave_out(self, name: str) -> None:
        self.notes.append(
            f"The page has no room for {shown(name)!r}; `pictopics shares` gives its table."
        )
