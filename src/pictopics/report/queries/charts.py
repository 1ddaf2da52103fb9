"""Shares by group and over time, and the regression, for the page's charts."""

from collections.abc import Sequence
from itertools import combinations
from math import ceil, comb, isqrt
from typing import Any

import numpy as np
import pandas as pd

from pictopics.base.arrays import Array
from pictopics.base.errors import PictopicsError
from pictopics.metadata.dates import date_columns
from pictopics.report.columns import DATES_CHARTED, GROUPINGS_CHARTED, Columns
from pictopics.report.texts import shown
from pictopics.shares.groups import Groups, period_starts, unbroken_runs
from pictopics.shares.intervals import FEWEST_IMAGES, LEVEL
from pictopics.shares.outcomes import outcome_table
from pictopics.shares.prevalence import difference, group_shares, regression
from pictopics.topics.view import TopicView

MAX_GROUPS = 400
MAX_CELLS = 120_000
# A report compares this many pairs of groups, or fewer if that would read too many shares.
MAX_PAIRS, MAX_SHARES_READ = 150, 50_000_000
# A pair's groups take as long to gather as the shares of this many topics.
LEAST_TOPICS = 30
# For each topic, a pair takes the room of this many cells of a chart.
CELLS_OF_A_PAIR = 3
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
    starts = period_starts(pd.Series(chart["keys"]))
    joined = starts[~chart["small"]]
    return chart | {
        "period": period,
        "periods": list(periods),
        "starts": starts.round(4).tolist(),
        "runs": [list(run.index) for _, run in joined.groupby(unbroken_runs(joined))],
        "trend": _trend(view, name, periods, among),
    }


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
    """The topics are ranked by their strongest term, in standard errors."""
    table = regression(view, covariates, among=among)
    chart = _grids(view, ", ".join(covariates), table.rename(columns={"term": "key"}))
    by_topic, terms = chart["value"].shape, table["term"][: len(chart["keys"])]
    strength = (table["estimate"].abs() / table["std_error"]).mask(table["too_small"]).fillna(0)
    is_number = terms.isin(table.attrs["numbers"]).to_numpy()
    dates = date_columns(view.state.metadata)
    units = ("(per year)" if term in dates else "(per unit)" for term in terms)
    return chart | {
        "byContrast": np.argsort(-strength.to_numpy().reshape(by_topic).max(axis=1), kind="stable"),
        "p": [_rounded_p(row) for row in table["p_adjusted"].to_numpy().reshape(by_topic)],
        "clear": (table["p_adjusted"] < 1 - LEVEL).to_numpy().reshape(by_topic),
        "isNumber": is_number,
        "units": [
            unit if number and term in view.state.metadata.table else ""
            for term, unit, number in zip(terms, units, is_number, strict=True)
        ],
        "nLeftOut": table.attrs["n_left_out"],
    }


def outcome_chart(
    view: TopicView, name: str, covariates: Sequence[str], log: bool, among: Array | None
) -> dict[str, Any]:
    table = outcome_table(view, name, covariates, log=log, among=among)
    return _change(table.assign(too_small=False), "estimate") | {
        "untested": table["too_small"].to_numpy(),
        "outcome": table["outcome"].iloc[0],
        "compares": table.attrs["compares"],
        "size": table["n_images"].iloc[0],
        "nLeftOut": table.attrs["n_left_out"],
    }


def usual_charts(view: TopicView, columns: Columns) -> dict[str, list[str]]:
    """The columns that a topic's page charts, for each kind of chart."""
    tags, metadata = view.state.tags, view.state.metadata
    of_tags = {columns.of_tags, tags.column if tags else ""} - {*(metadata.in_pages or ())}
    unused = {*columns.dates, *of_tags} - {metadata.label}
    dates = columns.dates[:DATES_CHARTED]
    return {
        "groups": [name for name in columns.groupings if name not in unused],
        "time": [name for name in dates if len(columns.groups(name).names) > 1],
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
    return _change(table, "estimate") | {"per": per, "size": table["n_images"].iloc[0]}


def _change(table: pd.DataFrame, value: str) -> dict[str, Any]:
    """From a table with a row for each topic."""
    values, low, high = table[[value, "low", "high"]].to_numpy().T.round(DECIMALS)
    is_small, p_values = table["too_small"].any(), table["p_adjusted"]
    return {
        "value": values,
        "low": low,
        "high": high,
        "p": _rounded_p(p_values.to_numpy()),
        "direction": np.sign(table[value].to_numpy()).astype(int)
        * (p_values.to_numpy() < 1 - LEVEL)
        * (not is_small),
        "small": is_small,
    }


def _rounded_p(p_values: Array) -> list[float | None]:
    return [None if np.isnan(p) else float(f"{p:.3g}") for p in p_values]


def _reversed(change: dict[str, Any]) -> dict[str, Any]:
    negated = {"value": "value", "low": "high", "high": "low", "direction": "direction"}
    return change | {name: -change[other] for name, other in negated.items()}


def _grids(view: TopicView, column: str, table: pd.DataFrame) -> dict[str, Any]:
    """Turn a row for each topic and key into grids of topics x keys."""
    n = len(table) // len(view)
    table = table.rename(columns={"share": "value", "estimate": "value"})
    keys, sizes = list(map(shown, table["key"][:n])), list(table["n_images"][:n])
    chart: dict[str, Any] = {"column": column, "keys": keys, "sizes": sizes}
    chart["small"] = table["too_small"].to_numpy()[:n]
    for name in ("value", "low", "high"):
        chart[name] = table[name].to_numpy().reshape(-1, n).round(DECIMALS)
    # The topics, by the widest gap between two of their intervals. Small groups do not count.
    low, high = (chart[name][:, ~chart["small"]] for name in ("low", "high"))
    gaps = low.max(axis=1, initial=-1) - high.min(axis=1, initial=2)
    chart["byContrast"] = np.argsort(-gaps, kind="stable")
    return chart


def _add_differences(chart: dict[str, Any], view: TopicView, columns: Columns, most: int) -> int:
    """Compare the chart's largest groups in up to `most` pairs, and return their number."""
    n_groups, keys = (1 + isqrt(1 + 8 * most)) // 2, chart["keys"]
    kept = sorted(np.argsort(-np.array(chart["sizes"]), kind="stable")[:n_groups].tolist())
    chart["comparable"], chart["differences"] = [keys[place] for place in kept], {}
    column, period = chart["column"], chart.get("period", "")
    for i, j in combinations(kept, 2):
        try:
            change = difference_chart(view, columns, column, period, (keys[i], keys[j]))
        except PictopicsError as error:  # Two long names may be shown alike.
            chart["differences"] |= {
                f"{a},{b}": {"problem": str(error)} for a, b in [(i, j), (j, i)]
            }
        else:
            chart["differences"] |= {f"{i},{j}": change, f"{j},{i}": _reversed(change)}
    return len(chart["differences"]) // 2


class ReportCharts:
    """The charts that fit in a report: a list of each kind. `notes` say what was left out."""

    def __init__(self, view: TopicView, columns: Columns) -> None:
        self._cells_left = MAX_CELLS
        self.notes: list[str] = []
        self.of_kind: dict[str, list[dict[str, Any]]] = {"groups": [], "time": [], "regression": []}
        usual = usual_charts(view, columns)
        for name in columns.dates[:DATES_CHARTED]:
            try:
                charts = [time_chart(view, columns, name, each) for each in columns.periods(name)]
            except PictopicsError as error:
                self.notes.append(f"No chart over time: {error}")
            else:
                for chart in charts:
                    if len(chart["keys"]) > 1:
                        self._add("time", chart)
        for name in usual["groups"]:
            is_chosen = name in (view.state.metadata.in_pages or ())
            is_full = len(self.of_kind["groups"]) >= GROUPINGS_CHARTED and not is_chosen
            if is_full or len(columns.groups(name).names) > MAX_GROUPS:
                self._leave_out(name)
            else:
                self._add("groups", group_chart(view, columns, name))
        if covariates := view.state.metadata.covariates:
            self._add("regression", regression_chart(view, covariates))
        # The charts of few groups get every pair, and the others share what is left.
        charts = sorted(self.of_kind["groups"] + self.of_kind["time"], key=lambda c: len(c["keys"]))
        n_pairs = min(
            MAX_PAIRS, MAX_SHARES_READ // (len(view.state.ids) * max(len(view), LEAST_TOPICS))
        )
        n_pairs = min(n_pairs, self._cells_left // (CELLS_OF_A_PAIR * len(view)))
        for done, chart in enumerate(charts):
            sharing = 1 if comb(len(chart["keys"]), 2) <= n_pairs else len(charts) - done
            n_pairs -= _add_differences(chart, view, columns, ceil(n_pairs / sharing))

    @property
    def columns(self) -> dict[str, list[str]]:
        return {
            kind: list(dict.fromkeys(chart["column"] for chart in charts))
            for kind, charts in self.of_kind.items()
        }

    def _add(self, kind: str, chart: dict[str, Any]) -> None:
        if chart["value"].size > self._cells_left:
            self._leave_out(chart["column"])
        else:
            self._cells_left -= chart["value"].size
            self.of_kind[kind].append(chart)

    def _leave_out(self, name: str) -> None:
        self.notes.append(
            f"The page has no room to chart {shown(name)!r}; `pictopics shares` gives its table."
        )
