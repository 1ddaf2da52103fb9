"""Tables of shares by group, over time, between two groups and by regression, with a summary."""

import re
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from pictopics.base.arrays import Array
from pictopics.base.errors import PictopicsError
from pictopics.base.plurals import count_of
from pictopics.base.progress import Progress, silent
from pictopics.metadata.cells import read_numbers, without_missing
from pictopics.metadata.dates import date_columns
from pictopics.metadata.image_table import Metadata
from pictopics.shares.estimates import (
    Estimates,
    FitError,
    TwoGroups,
    by_columns,
    difference_interval,
    group_means,
    share_intervals,
    tests,
)
from pictopics.shares.groups import Groups, crossed, groups_in, groups_or_ranges, period_groups
from pictopics.shares.intervals import (
    FEWEST_CLUSTERS,
    FEWEST_IMAGES,
    LEVEL,
    is_too_small,
)
from pictopics.shares.regression import are_independent, term_estimates, terms_of
from pictopics.sources.columns import columns_named, require_column
from pictopics.topics.level import Level
from pictopics.topics.refits import Refit

MAX_GROUPS = 5000
AS_CATEGORIES = re.compile(r"(?<![^,\s])C\(([^()]*)\)")

FINDINGS_LISTED = 5
WEAK = " This topic is weak: it may not come back in another fit."


def survey_design(metadata: Metadata, among: Array | None = None) -> tuple[Array, Array]:
    """Each image's weight and its cluster's code. An image without a cluster forms its own.

    Here and below, `among` is a mask of the images to use. The others get no weight.
    """
    table = metadata.table
    weights, clusters = np.ones(len(table)), np.arange(len(table))
    if metadata.weights:
        numbers = read_numbers(table[metadata.weights])
        if numbers is None or (numbers < 0).any():
            raise PictopicsError(
                f"The column {metadata.weights!r} must hold plain numbers of 0 or more, with a "
                "point for decimals, to serve as weights."
            )
        weights = np.nan_to_num(numbers)
    if metadata.cluster:
        cells = without_missing(table[metadata.cluster])
        clusters = np.where(cells != "", len(table) + pd.factorize(cells)[0], clusters)
    return (weights if among is None else weights * among), clusters


def by_group(
    view: Level,
    columns: str | Sequence[str],
    period: str | None = None,
    progress: Progress | None = None,
    refits: Iterable[Refit] | None = None,
) -> pd.DataFrame:
    """Shares in the groups of a column, or in the combinations of several."""
    name, groups = groups_by(view.state.metadata, columns, period, progress or silent())
    return group_shares(view, name, groups, "group", refits=refits)


def groups_by(
    metadata: Metadata, columns: str | Sequence[str], period: str | None, progress: Progress
) -> tuple[str, Groups]:
    """The columns' names, and the groups that they make. A `period` groups a column of dates.

    A quantity is cut into ranges, unless it is named as `C(name)`.
    """
    table, names, as_categories = metadata.table, [], set()
    for text in [columns] if isinstance(columns, str) else columns:
        if text not in table:
            as_categories |= {require_column(table, each) for each in AS_CATEGORIES.findall(text)}
            text = AS_CATEGORIES.sub(r"\1", text)
        names += (
            columns_named(table, text)
            if isinstance(columns, str)
            else [require_column(table, text)]
        )
    if not names or len(set(names)) < len(names):
        raise PictopicsError("Name one or more columns to group by, each of them once.")
    dates = date_columns(metadata) if period else []
    if period and not set(names) & set(dates):
        progress.notice(f"`period` is not used, since no dates are in {' or '.join(names)}.")
    groupings = [
        period_groups(metadata, name, period, progress)
        if name in dates
        else groups_in(metadata, name)
        if name in as_categories
        else groups_or_ranges(metadata, name)
        for name in names
    ]
    for name, groups in zip(names, groupings, strict=True):
        _check_varies(name, groups)
        if groups.are_ranges:
            progress.notice(
                f"The numbers in {name!r} are cut into {len(groups.names)} ranges with about as "
                f"many images each; C({name}) makes a group of each number."
            )
    return ", ".join(names), crossed(groupings)


def over_time(
    view: Level,
    column: str | None,
    period: str | None,
    progress: Progress | None = None,
    refits: Iterable[Refit] | None = None,
) -> pd.DataFrame:
    metadata, progress = view.state.metadata, progress or silent()
    column = column or next(iter(date_columns(metadata)), None)
    if column is None:
        raise PictopicsError("No image has a date; give a table with a date column as `metadata`.")
    column = require_column(metadata.table, column)
    periods = period_groups(metadata, column, period, progress)
    _check_varies(column, periods)
    return group_shares(view, column, periods, "period", refits=refits)


def _check_varies(column: str, groups: Groups) -> None:
    if not groups.names:
        raise PictopicsError(f"The column {column!r} is empty for every image; choose another.")
    if len(groups.names) == 1:
        raise PictopicsError(
            f"The column {column!r} makes only one group, {groups.names[0]!r}, so there is "
            "nothing to compare; choose another column or, for dates, a shorter `period`."
        )


def regression(
    view: Level,
    covariates: Sequence[str],
    progress: Progress | None = None,
    among: Array | None = None,
    refits: Iterable[Refit] | None = None,
) -> pd.DataFrame:
    """The change in a topic's share with each term, the others held fixed.

    Images that lack a covariate are left out.
    """
    metadata = view.state.metadata
    if not covariates:
        raise PictopicsError("Name one or more columns in `covariates` to regress on.")
    weights, clusters = survey_design(metadata, among)
    terms, rows = terms_of(metadata, covariates, weights > 0, progress)
    values = terms.to_numpy(np.float64)
    if rows.sum() <= terms.shape[1] + 1 or len(set(clusters[rows])) < 2:
        raise PictopicsError("Too few images or clusters have all those columns; name fewer.")
    if not are_independent(values):
        raise PictopicsError(
            f"One of {', '.join(covariates)} is constant or follows from the others; leave it out."
        )
    columns = term_estimates(view.image_shares, values, rows, weights, clusters, refits or ())
    table = long_table(view, ", ".join(covariates), "term", list(terms), columns)
    table.attrs["numbers"] = list(terms.select_dtypes(float))
    table.attrs["n_left_out"] = int((weights > 0).sum() - rows.sum())
    return table


def group_shares(
    view: Level,
    column: str,
    groups: Groups,
    heading: str,
    among: Array | None = None,
    refits: Iterable[Refit] | None = None,
) -> pd.DataFrame:
    """The mean shares in each of the `groups` that `column` makes, with their intervals."""
    weights, clusters = survey_design(view.state.metadata, among)
    usable = np.flatnonzero((weights > 0) @ groups.of_image).tolist()
    members = {groups.names[g]: (rows := groups.rows(g))[weights[rows] > 0] for g in usable}
    if not 0 < len(members) <= MAX_GROUPS:
        raise PictopicsError(
            f"The column {column!r} has {len(members):,} different values; choose one with "
            f"1 to {MAX_GROUPS:,}."
        )
    columns = group_means(view.image_shares, [*members.values()], weights, clusters, refits or ())
    table = long_table(view, column, heading, list(members), columns)
    if groups.parts:
        for position, values in enumerate(zip(*(groups.parts[n] for n in members), strict=True)):
            table[f"group_{position + 1}"] = values * len(view)
    counts = np.array([_by_main(view, rows, weights) for rows in members.values()])
    table["n_main"], table["percent_main"] = (
        counts[:, 0].T.ravel().astype(int),
        counts[:, 1].T.ravel(),
    )
    return table


def _by_main(view: Level, rows: Array, weights: Array) -> tuple[Array, Array]:
    """How many of these images have each column as their largest; and what weighted percentage."""
    main = view.main_columns[rows] + 1
    counts, weighted = (np.bincount(main, each, len(view) + 1) for each in (None, weights[rows]))
    return counts[1:], 100 * weighted[1:] / weighted.sum()


def long_table(
    view: Level, column: str, heading: str, keys: list[str], columns: dict[str, Array]
) -> pd.DataFrame:
    """Turn arrays of keys x topics into a table with a row for each topic and key."""
    index = {
        view.noun: np.repeat(view.numbers, len(keys)),
        "name": [name for name, _ in view.names for _ in keys],
        heading: keys * len(view),
    }
    table = pd.DataFrame(index | {name: values.T.ravel() for name, values in columns.items()})
    table.attrs = {"column": column, "refits": int(np.max(columns.get("n_refits", 0)))}
    table.attrs["cluster"] = view.state.metadata.cluster
    return table


def difference(
    view: Level,
    column: str,
    groups: Groups,
    pair: Sequence[str],
    among: Array | None = None,
    refits: Iterable[Refit] | None = None,
) -> pd.DataFrame:
    """Each topic's share in the first group of `pair`, less its share in the second."""
    chosen = [_group_number(column, groups, name) for name in pair]
    if chosen[0] == chosen[1]:
        raise PictopicsError("Choose two different groups to compare.")
    weights, clusters = survey_design(view.state.metadata, among)
    rows = [(own := groups.rows(group))[weights[own] > 0] for group in chosen]
    for name, own in zip(pair, rows, strict=True):
        if not len(own):
            raise PictopicsError(f"None of these images is in the group {name!r}.")
    one, other = share_intervals(view.image_shares, rows, weights, clusters).swapaxes(0, 1)
    estimator = TwoGroups(rows, weights, clusters)
    correlation = by_columns(view.image_shares, estimator.correlation)
    gap, low, high = difference_interval(one, other, correlation)
    estimates = Estimates.of(view.image_shares, estimator)
    if error := FitError.of(estimates, estimator, refits or ()):
        low = gap - np.hypot(gap - low, error.half_width[0])
        high = gap + np.hypot(high - gap, error.half_width[0])
        estimates = error.added_to(estimates)
    is_small = np.array(any(is_too_small(weights[own], clusters[own]) for own in rows))
    more = tests(estimates.p_value, ~is_small) | (error.columns() if error else {})
    table = pd.DataFrame(
        {
            view.noun: view.numbers,
            "name": [name for name, _ in view.names],
            "group": pair[0],
            "other": pair[1],
            "difference": gap,
            "low": low,
            "high": high,
            "share": one[0],
            "other_share": other[0],
            "n_images": len(rows[0]),
            "other_n_images": len(rows[1]),
            "n_in_both": len(np.intersect1d(rows[0], rows[1])),
            "too_small": bool(is_small),
            **{name: values[0] for name, values in more.items()},
        }
    )
    for prefix, own in zip(("", "other_"), rows, strict=True):
        table[f"{prefix}n_main"], table[f"{prefix}percent_main"] = _by_main(view, own, weights)
    table.attrs = {"column": column, "refits": 0, "cluster": view.state.metadata.cluster}
    return table


def _group_number(column: str, groups: Groups, name: str) -> int:
    if name not in groups.names:
        like = get_close_matches(name, groups.names) or groups.names[:5]
        offer = f"; it has {', '.join(map(repr, like))}" if like else ""
        raise PictopicsError(f"The column {column!r} has no group {name!r}{offer}.")
    return groups.names.index(name)


def leading_findings(table: pd.DataFrame, weak: Collection[int] = ()) -> list[str]:
    """A line on the whole table, and one for each of its clearest findings.

    `weak` has the numbers of the topics that may not come back in another fit.
    """
    noun, _, heading = table.columns[:3]
    tested = table[table["p_adjusted"].notna()]
    found = tested[tested["p_adjusted"] < 1 - LEVEL]
    lines = []
    if heading == "outcome":
        lines.append(table.attrs["compares"])
        if n_left_out := table.attrs["n_left_out"]:
            lines.append(f"Left out {count_of(n_left_out, 'image')} with an empty cell.")
    unit = noun if heading == "outcome" else heading
    if n_small := table.loc[table["too_small"], unit].nunique():
        lines.append(
            f"Marked as too small, and not tested: {count_of(n_small, unit)} with under "
            f"{FEWEST_IMAGES} images or {FEWEST_CLUSTERS} clusters."
        )
        if cluster := table.attrs.get("cluster"):
            lines[-1] += (
                f" The clusters are those of {cluster!r}; if the images in each are unrelated, "
                'give `cluster=""`.'
            )
    if tested.empty:
        return lines
    total = f"{len(found):,} of {count_of(len(tested), 'comparison')}"
    lines.append(f"Adjusted p is below {1 - LEVEL:.2f} in {total}.")
    if "holds_in" in found:
        always = (found["holds_in"] == found["n_refits"]).sum()
        if len(found):
            lines[-1] += f" Holding in every refit: {always:,} of those."
    else:
        lines[-1] += f" This takes the {noun}s as given; `refits=10` allows for the fit's error."
    order = found.sort_values(
        [*(["holds_in"] if "holds_in" in found else []), "p_adjusted"], key=_most_refits_first
    )
    for _, row in order[:FINDINGS_LISTED].iterrows():
        lines.append(f"  {_sentence(row, noun, heading)}" + (WEAK if row[noun] in weak else ""))
    return lines


def _most_refits_first(column: pd.Series) -> pd.Series:
    return -column if column.name == "holds_in" else column


def _sentence(row: pd.Series, noun: str, heading: str) -> str:
    title = f"{noun.capitalize()} {row[noun]}"
    if row["name"] != title:
        title += f" ({row['name']})"
    if heading == "outcome":
        change = (
            f"{row['percent_change']:+.0f}%"
            if "percent_change" in row
            else f"{row['estimate']:+.3g}"
        )
        name = (
            re.sub(r"^ln\((1 \+ )?(.*)\)$", r"\2", row["outcome"])
            if "percent_change" in row
            else row["outcome"]
        )
        claim = f"10 points more of it go with {change} in {name}"
    elif heading == "term":
        claim = f"{100 * row['estimate']:+.2g} points for {row['term']}"
    else:
        others = row["share"] - row["difference"]
        rest = row.get("other", "the other images")
        claim = f"{row['share']:.1%} in {row[heading]}, against {others:.1%} in {rest}"
    p = "p < 0.001" if row["p_adjusted"] < 0.001 else f"p = {row['p_adjusted']:.3f}"
    holds = f"; holds in {row['holds_in']} of {row['n_refits']} refits" if "holds_in" in row else ""
    return f"{title}: {claim} (adjusted {p}{holds})."
