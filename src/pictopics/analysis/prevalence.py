"""How shares of topics or motifs differ by group, change over time, and vary with covariates."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pictopics.analysis.dates import parse_dates, periods_in
from pictopics.analysis.groups import (
    Groups,
    chronological,
    columns_named,
    crossed,
    groups_in,
    numbers_first,
)
from pictopics.analysis.intervals import dispersion, is_too_small, mean_share, regress
from pictopics.base.arrays import Array, row_blocks
from pictopics.base.errors import PictopicsError
from pictopics.base.plurals import count_of
from pictopics.base.progress import Progress, silent
from pictopics.core.level import Level
from pictopics.descriptions.dates import date_columns
from pictopics.descriptions.metadata import Metadata
from pictopics.descriptions.numbers import read_numbers, without_missing
from pictopics.sources.columns import require_column

MAX_GROUPS = 5000
MAX_TERMS = 500
# Beyond this ratio of the design's singular values, rounding errors would decide the result.
MAX_CONDITION = 1e9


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
) -> pd.DataFrame:
    """Shares in the groups of a column, or in the combinations of several.

    With a `period`, a column of dates is grouped by it.
    """
    metadata, progress = view.state.metadata, progress or silent()
    if isinstance(columns, str):
        names = columns_named(metadata.table, columns)
    else:
        names = [require_column(metadata.table, name) for name in columns]
    if not names or len(set(names)) < len(names):
        raise PictopicsError("Name one or more columns to group by, each of them once.")
    dates = date_columns(metadata) if period else []
    if period and not set(names) & set(dates):
        progress.notice(f"`period` is not used, since no dates are in {' or '.join(names)}.")
    groupings = [
        period_groups(metadata, name, period, progress)
        if name in dates
        else groups_in(metadata, name)
        for name in names
    ]
    for name, groups in zip(names, groupings, strict=True):
        _check_varies(name, groups, progress, is_needed=len(names) > 1)
    return group_shares(view, ", ".join(names), crossed(groupings), "group")


def over_time(
    view: Level, column: str | None, period: str | None, progress: Progress | None = None
) -> pd.DataFrame:
    metadata, progress = view.state.metadata, progress or silent()
    column = column or next(iter(date_columns(metadata)), None)
    if column is None:
        raise PictopicsError("No image has a date; give a table with a date column as `metadata`.")
    column = require_column(metadata.table, column)
    periods = period_groups(metadata, column, period, progress)
    _check_varies(column, periods, progress, is_needed=False)
    return group_shares(view, column, periods, "period")


def _check_varies(column: str, groups: Groups, progress: Progress, *, is_needed: bool) -> None:
    """One group by itself still has a share with an interval, which scripts may ask for."""
    if not groups.names:
        raise PictopicsError(f"The column {column!r} is empty for every image; choose another.")
    if len(groups.names) == 1:
        problem = f"The column {column!r} makes only one group, {groups.names[0]!r}"
        if is_needed:
            raise PictopicsError(f"{problem}, so there is nothing to compare; choose another.")
        progress.notice(f"{problem}, so there is nothing to compare it with.")


def period_groups(
    metadata: Metadata, column: str, period: str | None = None, progress: Progress | None = None
) -> Groups:
    periods = periods_in(metadata.cells[column], metadata.date_format, period, progress or silent())
    return Groups.of(periods, chronological)


def regression(
    view: Level,
    covariates: Sequence[str],
    progress: Progress | None = None,
    among: Array | None = None,
) -> pd.DataFrame:
    """The change in a topic's share with each term, the others held fixed.

    A column of numbers is one term, and a column of dates is one term measured in years. Any other
    column has a term for each value except its most common. Images that lack a covariate are left
    out.
    """
    metadata = view.state.metadata
    if not covariates:
        raise PictopicsError("Name one or more columns in `covariates` to regress on.")
    weights, clusters = survey_design(metadata, among)
    columns = [_covariate(metadata, name, progress) for name in covariates]
    rows = pd.concat(columns, axis=1).notna().all(axis=1).to_numpy() & (weights > 0)
    terms = pd.concat([_terms(column[rows]) for column in columns], axis=1)
    values = terms.to_numpy(np.float64)
    if rows.sum() <= terms.shape[1] + 1 or len(set(clusters[rows])) < 2:
        raise PictopicsError("Too few images or clusters have all those columns; name fewer.")
    # Standardised, so that terms on very different scales are solved equally accurately.
    spread = np.where(values.std(axis=0) > 0, values.std(axis=0), np.inf)
    design = np.column_stack([np.ones(len(values)), (values - values.mean(axis=0)) / spread])
    if np.linalg.matrix_rank(design, rtol=1 / MAX_CONDITION) < design.shape[1]:
        raise PictopicsError(
            f"One of {', '.join(covariates)} is constant or follows from the others; leave it out."
        )
    fit = _by_columns(
        view,
        lambda some: regress(
            some[rows], design, weights[rows], clusters[rows], dispersion(some[rows])
        ),
    )
    estimate, error, half = (part[1:] / spread[:, None] for part in fit)
    # A term that depends on one image or cluster gets the widest possible interval, -1 to 1.
    known = np.isfinite(error)
    results = {
        "estimate": estimate,
        "std_error": np.where(known, error, 1.0),
        "low": np.where(known, estimate - half, np.minimum(estimate, -1)),
        "high": np.where(known, estimate + half, np.maximum(estimate, 1)),
    }
    is_small = [_is_rare(term, weights[rows], clusters[rows]) for term in values.T]
    results["n_images"] = np.full(estimate.shape, rows.sum())
    results["too_small"] = np.array(is_small)[:, None] | ~known
    return _long(view, "term", list(terms), results)


def _is_rare(term: Array, weights: Array, clusters: Array) -> bool:
    """Whether a term of yes and no has too few images on one of its sides."""
    sides = (term == 0, term == 1)
    return bool(np.any(sides, axis=0).all()) and any(
        is_too_small(weights[side], clusters[side]) for side in sides
    )


def group_shares(
    view: Level, column: str, groups: Groups, heading: str, among: Array | None = None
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

    def means(shares: Array) -> Array:
        overall = dispersion(shares)
        fits = [
            mean_share(shares[rows], weights[rows], clusters[rows], overall)
            for rows in members.values()
        ]
        return np.stack(fits, axis=1)

    mean, low, high = _by_columns(view, means)
    sizes = np.broadcast_to([[len(rows)] for rows in members.values()], mean.shape)
    is_small = [[is_too_small(weights[rows], clusters[rows])] for rows in members.values()]
    columns = {"share": mean, "low": low, "high": high, "n_images": sizes}
    columns["too_small"] = np.broadcast_to(is_small, mean.shape)
    table = _long(view, heading, list(members), columns)
    if groups.parts:
        parts = pd.DataFrame([groups.parts[name] for name in table[heading]])
        return table.join(parts.rename(columns=lambda position: f"group_{position + 1}"))
    return table


def _by_columns(view: Level, compute: Callable[[Array], ArrayLike]) -> Array:
    """Topics are estimated independently, so a large collection takes a few at a time."""
    blocks = (np.ascontiguousarray(some.T) for some in row_blocks(view.image_shares.T))
    return np.concatenate(list(map(compute, blocks)), axis=-1)


def _long(view: Level, heading: str, keys: list[str], columns: dict[str, Array]) -> pd.DataFrame:
    """Turn arrays of keys x topics into a table with a row for each topic and key."""
    index = {
        view.noun: np.repeat(view.numbers, len(keys)),
        "name": [name for name, _ in view.names for _ in keys],
        heading: keys * len(view),
    }
    return pd.DataFrame(index | {name: values.T.ravel() for name, values in columns.items()})


def _covariate(metadata: Metadata, name: str, progress: Progress | None) -> pd.Series:
    """A column as numbers or text, with NaN where unknown. `C(name)` makes it categories."""
    categorical = name.startswith("C(") and name.endswith(")")
    cells = metadata.table[require_column(metadata.table, name[2:-1] if categorical else name)]
    if not categorical:
        if cells.name in date_columns(metadata) and not cells.str.fullmatch(r"\d{0,4}").all():
            dates = parse_dates(metadata.cells[cells.name], metadata.date_format, progress)
            years = dates.dt.year + dates.dt.day_of_year / 365.25
            return years.rename(f"{cells.name} (per year)")
        if (numbers := read_numbers(cells)) is not None:
            return pd.Series(numbers, name=cells.name)
    return cells.where(without_missing(cells) != "")


def _terms(column: pd.Series) -> pd.DataFrame:
    if column.dtype.kind == "f":
        return column.to_frame()
    values = column.value_counts().index
    if not 1 < len(values) <= MAX_TERMS:
        raise PictopicsError(
            f"The column {column.name!r} has {count_of(len(values), 'different value')} among the "
            f"images used; a covariate needs 2 to {MAX_TERMS}."
        )
    reference, others = values[0], sorted(values[1:], key=numbers_first)
    return pd.DataFrame({f"{column.name}: {v} (against {reference})": column == v for v in others})
