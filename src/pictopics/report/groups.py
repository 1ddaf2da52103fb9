"""Shares by group and over time, and the regression, for the page's charts."""

from collections.abc import Sequence
from math import isqrt
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pictopics.analysis.differences import correlations, difference
from pictopics.analysis.groups import Groups
from pictopics.analysis.prevalence import group_shares, regression, survey_design
from pictopics.base.arrays import Array
from pictopics.base.errors import PictopicsError
from pictopics.core.small_groups import FEWEST_IMAGES
from pictopics.core.view import TopicView
from pictopics.report.columns import Columns
from pictopics.report.texts import shown

MAX_COLUMNS = 8
MAX_VALUES = 400
MAX_CELLS = 120_000
# A chart of overlapping groups holds up to this many correlations, for comparing any two of them.
MAX_CORRELATIONS = 15_000
DECIMALS = 5
YEARS_IN = {"decade": 10, "year": 1, "month": 1 / 12}


def group_chart(
    view: TopicView, columns: Columns, name: str, among: Array | None = None
) -> dict[str, Any]:
    return _grids(view, name, group_shares(view, name, columns.groups(name), "key", among))


def time_chart(
    view: TopicView, columns: Columns, name: str, period: str = "", among: Array | None = None
) -> dict[str, Any]:
    """By `period` if the column has that one, and otherwise by its usual period."""
    periods = columns.periods(name)
    period = period if period in periods else next(iter(periods))
    chart = _grids(view, name, group_shares(view, name, periods[period], "key", among))
    trend = _trend(view, name, periods, among)
    return chart | {"period": period, "periods": list(periods), "trend": trend}


def difference_chart(
    view: TopicView,
    columns: Columns,
    name: str,
    period: str,
    pair: Sequence[str],
    among: Array | None = None,
) -> dict[str, Any]:
    """`pair` names two groups as the page shows them."""
    groups = (period and columns.periods(name).get(period)) or columns.groups(name)
    in_full = {shown(each): each for each in groups.names}
    table = difference(view, name, groups, [in_full.get(each, each) for each in pair], among)
    return _change(table, "difference") | {"nBoth": table["n_in_both"].iloc[0]}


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


def _trend(
    view: TopicView, name: str, periods: dict[str, Groups], among: Array | None
) -> dict[str, Any] | None:
    """The slope of each topic's share over time, by the longest unit that the dates span."""
    try:
        table = regression(view, [name], among=among)
    except PictopicsError:
        return None
    if len(table) != len(view):  # The regression did not read the column as dates.
        return None
    spanned = [unit for unit, groups in periods.items() if len(groups.names) > 2]
    per = next((unit for unit in YEARS_IN if unit in spanned), "month")
    table[["estimate", "low", "high"]] *= YEARS_IN[per]
    table["too_small"] |= table["n_images"] < FEWEST_IMAGES
    facts = {"per": per, "years": YEARS_IN[per], "size": table["n_images"].iloc[0]}
    return _change(table, "estimate") | facts


def _change(table: pd.DataFrame, value: str) -> dict[str, Any]:
    """From a table with a row for each topic."""
    values, low, high = table[[value, "low", "high"]].to_numpy().T.round(DECIMALS)
    return {"value": values, "low": low, "high": high, "small": table["too_small"].any()}


def _grids(view: TopicView, column: str, table: pd.DataFrame) -> dict[str, Any]:
    """Turn a row for each topic and key into grids of topics x keys."""
    n = len(table) // len(view)
    table = table.rename(columns={"share": "value", "estimate": "value"})
    keys, sizes = list(map(shown, table["key"][:n])), list(table["n_images"][:n])
    chart: dict[str, Any] = {"column": column, "keys": keys, "sizes": sizes}
    chart["small"] = table["too_small"].to_numpy()[:n]
    for name in ("value", "low", "high"):
        chart[name] = table[name].to_numpy().reshape(-1, n).round(DECIMALS)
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
                charts = [time_chart(view, columns, name, each) for each in columns.periods(name)]
            except PictopicsError as error:
                self.notes.append(f"No chart over time: {error}")
            else:
                for chart in charts:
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
        for chart in self.of_kind["groups"]:
            self._add_overlaps(chart, view, columns.groups(chart["column"]))
        for chart in self.of_kind["time"]:
            self._add_overlaps(chart, view, columns.periods(chart["column"])[chart["period"]])

    @property
    def columns(self) -> dict[str, list[str]]:
        return {
            kind: list(dict.fromkeys(chart["column"] for chart in charts))
            for kind, charts in self.of_kind.items()
        }

    def _add_overlaps(self, chart: dict[str, Any], view: TopicView, groups: Groups) -> None:
        """Add what the page needs to compare two groups that share images or clusters.

        An overlap is the groups' places in the chart, their number of images in common, and each
        topic's correlation. Without room for every pair, only the largest groups are `comparable`.
        """
        weights, clusters = survey_design(view.state.metadata)
        members = sparse.csr_array((groups.of_image != 0).multiply(weights[:, None] > 0), dtype=int)
        members.eliminate_zeros()
        members = members[:, np.flatnonzero(members.sum(axis=0))]
        rows, places = members.nonzero()
        chart["overlaps"] = []
        if pd.Series(places).groupby(clusters[rows]).nunique().max() == 1:
            return
        # A cell of a chart takes as much room as three correlations.
        n_pairs = min(MAX_CORRELATIONS, 3 * self._cells_left) // len(view)
        most = max(isqrt(2 * n_pairs), 2)
        kept = np.sort(np.argsort(-np.array(chart["sizes"]), kind="stable")[:most])
        chart["comparable"] = [chart["keys"][place] for place in kept]
        largest = Groups(chart["comparable"], members[:, kept])
        found = correlations(view.image_shares, largest, weights, clusters).round(3)
        in_both = (largest.of_image.T @ largest.of_image).toarray()
        for i, j in zip(*np.triu(found.any(axis=0) | (in_both > 0), 1).nonzero(), strict=True):
            chart["overlaps"].append([kept[i], kept[j], in_both[i, j], found[:, i, j]])
        self._cells_left -= min(len(chart["overlaps"]) * len(view) // 3, self._cells_left)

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
