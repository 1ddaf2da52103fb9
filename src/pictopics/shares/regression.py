"""The terms of a regression on metadata columns, and their estimates."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from pictopics.base.arrays import Array
from pictopics.base.errors import PictopicsError
from pictopics.base.plurals import count_of
from pictopics.base.progress import Progress
from pictopics.metadata.cells import read_numbers, without_missing
from pictopics.metadata.dates import date_columns
from pictopics.metadata.image_table import Metadata
from pictopics.shares.estimates import Estimates, FitError, tests
from pictopics.shares.groups import Groups, groups_in, numbers_first, parse_dates
from pictopics.shares.intervals import dispersion, is_too_small, regress
from pictopics.sources.columns import require_column
from pictopics.topics.refits import Refit

MAX_TERMS = 500
# Beyond this ratio of the design's singular values, rounding errors would decide the result.
MAX_CONDITION = 1e9


def terms_of(
    metadata: Metadata, covariates: Sequence[str], usable: Array, progress: Progress | None
) -> tuple[pd.DataFrame, Array]:
    """The terms, and a mask of their images: the `usable` ones that have every covariate.

    A column of numbers is one term, and a column of dates is one term measured in years. A column
    whose cells list several values has a term for each. Any other has a term for each value except
    its most common.
    """
    columns = [_covariate(metadata, name, progress) for name in covariates]
    rows = pd.concat(columns, axis=1).notna().all(axis=1).to_numpy() & usable
    terms = []
    for name, column in zip(covariates, columns, strict=True):
        listed = None
        if column.dtype.kind == "f":
            listed = column[rows].to_frame()
        elif not _is_forced(name):
            listed = _listed_terms(column[rows], groups_in(metadata, str(column.name)), rows)
        terms.append(_categories(column[rows]) if listed is None else listed)
    return pd.concat(terms, axis=1), rows


def are_independent(values: Array) -> bool:
    """Whether no term is constant, or follows from the others."""
    design, _ = standardised(values)
    return bool(np.linalg.matrix_rank(design, rtol=1 / MAX_CONDITION) == design.shape[1])


def term_estimates(
    shares: Array,
    values: Array,
    rows: Array,
    weights: Array,
    clusters: Array,
    refits: Iterable[Refit] = (),
) -> dict[str, Array]:
    """The columns of a regression's table, each (terms, topics). `values` are those of `rows`."""
    design, spread = standardised(values)
    weights, clusters = weights[rows], clusters[rows]
    freedom = len(np.unique(clusters)) - 1
    root = np.sqrt(weights / weights.mean())
    # Each term's variance, if every image's residual had a variance of 1.
    unit_variance = ((np.linalg.pinv(design * root[:, None]) * root)[1:] ** 2).sum(
        axis=1
    ) / spread**2

    def estimator(some: Array, guarded: bool) -> list[Array]:
        some = some[rows]
        borrowed = dispersion(some) if guarded else np.zeros(some.shape[1])
        fit = regress(some, design, weights, clusters, borrowed)
        estimate, error = (part[1:] / spread[:, None] for part in fit[:2])
        residual = np.average((some - design @ fit[0]) ** 2, axis=0, weights=weights)
        return [estimate, error**2, np.full_like(error, freedom), np.outer(unit_variance, residual)]

    estimates = Estimates.of(shares, estimator)
    if error := FitError.of(estimates, estimator, refits):
        estimates = error.added_to(estimates)
    estimate, half = estimates.value, estimates.half_width
    # A term that depends on one image or cluster gets the widest possible interval, -1 to 1.
    known = np.isfinite(half)
    is_small = np.array([[_is_rare(term, weights, clusters)] for term in values.T]) | ~known
    return {
        "estimate": estimate,
        "std_error": np.where(known, np.sqrt(estimates.variance), 1.0),
        "low": np.where(known, estimate - half, np.minimum(estimate, -1)),
        "high": np.where(known, estimate + half, np.maximum(estimate, 1)),
        "n_images": np.full(estimate.shape, len(values)),
        "too_small": is_small,
        **tests(estimates.p_value, ~is_small),
        **(error.columns() if error else {}),
    }


def standardised(values: Array) -> tuple[Array, Array]:
    """A design, and each term's scale. Terms on very different scales are solved equally well."""
    spread = np.where(values.std(axis=0) > 0, values.std(axis=0), np.inf)
    return np.column_stack([np.ones(len(values)), (values - values.mean(axis=0)) / spread]), spread


def _is_rare(term: Array, weights: Array, clusters: Array) -> bool:
    """Whether there are too few images, or for a term of yes and no, too few on one side."""
    is_binary = np.isin(term, (0, 1)).all()
    sides = (term == 0, term == 1) if is_binary else (slice(None),)
    return any(is_too_small(weights[side], clusters[side]) for side in sides)


def _is_forced(name: str) -> bool:
    return name.startswith("C(") and name.endswith(")")


def _covariate(metadata: Metadata, name: str, progress: Progress | None) -> pd.Series:
    """A column as numbers or text, with NaN where unknown. `C(name)` makes it categories."""
    cells = metadata.table[require_column(metadata.table, name[2:-1] if _is_forced(name) else name)]
    if not _is_forced(name):
        if cells.name in date_columns(metadata) and not cells.str.fullmatch(r"\d{0,4}").all():
            dates = parse_dates(metadata.cells[cells.name], metadata.date_format, progress)
            years = dates.dt.year + dates.dt.day_of_year / 365.25
            return years.rename(f"{cells.name} (per year)")
        if (numbers := read_numbers(cells)) is not None:
            return pd.Series(numbers, name=cells.name)
    return cells.where(without_missing(cells) != "")


def _listed_terms(column: pd.Series, groups: Groups, rows: Array) -> pd.DataFrame | None:
    """None if no cell lists several values, or if the values' effects cannot be told apart."""
    listed = groups.of_image[np.flatnonzero(rows)] > 0
    # A value that every image has, as under a filter for it, has no absence to be set against.
    used = np.flatnonzero(~np.isin(listed.sum(axis=0), (0, len(column))))
    if not (listed.sum(axis=1) > 1).any() or not 0 < len(used) <= min(MAX_TERMS, len(column) - 2):
        return None
    values = listed[:, used].toarray()
    # Values that only occur together, such as two rare genres of one film, share a term.
    together: dict[bytes, list[int]] = {}
    for place, images in enumerate(values.T):
        together.setdefault(images.tobytes(), []).append(place)
    values = values[:, [places[0] for places in together.values()]]
    joined = (" and ".join(groups.names[g] for g in used[places]) for places in together.values())
    names = [f"{column.name}: {each} (against its absence)" for each in joined]
    return pd.DataFrame(values, column.index, names) if are_independent(values) else None


def _categories(column: pd.Series) -> pd.DataFrame:
    values = column.value_counts().index
    if not 1 < len(values) <= MAX_TERMS:
        raise PictopicsError(
            f"The column {column.name!r} has {count_of(len(values), 'different value')} among the "
            f"images used; a covariate needs 2 to {MAX_TERMS}."
        )
    reference, others = values[0], sorted(values[1:], key=numbers_first)
    return pd.DataFrame({f"{column.name}: {v} (against {reference})": column == v for v in others})
