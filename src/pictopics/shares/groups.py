"""The groups that a metadata column makes, by its values or by the periods of its dates."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from pictopics.base.arrays import Array
from pictopics.base.checks import check_choice
from pictopics.base.corpus import Corpus
from pictopics.base.errors import PictopicsError
from pictopics.base.plurals import count_of
from pictopics.base.progress import Progress, silent
from pictopics.metadata.cells import Cell, read_numbers, values_of, without_missing
from pictopics.metadata.dates import Date, read_dates, year_name
from pictopics.metadata.image_table import Metadata
from pictopics.metadata.words import without_entities

FORMS = {"decade": "{}", "year": "{}", "month": "{}-{:02}", "day": "{}-{:02}-{:02}"}
PERIODS = tuple(FORMS)
PERIOD_NAME = r"^(\d{1,4})(?:s|-(\d\d)(?:-(\d\d))?)?( BC)?$"
MIN_PERIODS = 4
# With more inexact dates than this, the default period is the year.
MOST_ROUGH = 0.1

# A column with more different numbers than this is cut into this many ranges.
MOST_NUMBERS, QUANTILES = 20, 4
ROWS_TRIED = 200
CODE_HEADING = re.compile(
    r"(?i)(^|[\W_])(album|batch|box|category|class|cluster|code|folder|group|label|no|reel|roll|"
    r"series|site|volume|wave|zip)([\W_]*(number|num))?\W*$"
)
ID_HEADING = re.compile(r"(?i:(^|[\W_]|object|item|record)id)$|[a-z]I[Dd]$")

Order: TypeAlias = Callable[[str], tuple[float, str]]

SEPARATOR = re.compile(r"[;|]")
JOINER = " / "


def parse_dates(
    cells: pd.Series, date_format: str = "", progress: Progress | None = None
) -> pd.Series:
    """Each cell's first day, or NaT."""
    return _first_days(_read(cells, date_format, progress or silent()), cells.index)


def periods_in(
    cells: pd.Series, date_format: str, period: str | None, progress: Progress
) -> pd.Series:
    """Each cell's period, as text. An inexact date has only a year and a decade."""
    dates = _read(cells, date_format, progress)
    days = _first_days(dates, cells.index)
    is_rough = np.array([bool(each and each.rough) for each in dates])
    if period is None:
        mostly_exact = is_rough.sum() <= MOST_ROUGH * days.count()
        period = _default_period(days) if mostly_exact else "year"
    labels = periods_of(days, period)
    if period in ("decade", "year"):
        return labels
    if is_rough.any():
        progress.notice(f"Left out {count_of(is_rough.sum(), 'image')} with no exact {period}.")
    if n_partial := sum(not (each.rough or getattr(each, period)) for each in dates if each):
        progress.notice(
            f"Counted {count_of(n_partial, 'date')} without a {period} in the first {period} that "
            "is possible; a longer `period` avoids this."
        )
    return labels.where(~is_rough, "")


def periods_of(dates: pd.Series, period: str) -> pd.Series:
    """Each date's decade, year, month or day, as text."""
    check_choice("`period`", period, PERIODS)
    codes, known = pd.factorize(dates)
    form, name_of = FORMS[period], _decade_name if period == "decade" else year_name
    parts = zip(map(name_of, known.year), known.month, known.day, strict=True)
    labels = np.array([*(form.format(*each) for each in parts), ""], object)
    return pd.Series(labels[codes], dates.index, dtype=object)  # No date has the code -1.


def _decade_name(year: int) -> str:
    return f"{year // 10 * 10}s" if year > 0 else f"{(1 - year) // 10 * 10}s BC"


def _default_period(dates: pd.Series) -> str:
    """The longest of year, month and day that splits the dates into several periods."""
    known = dates.dropna().dt
    if known.year.nunique() > 2 or ((known.month == 1) & (known.day == 1)).all():
        return "year"
    return "month" if (12 * known.year + known.month).nunique() >= MIN_PERIODS else "day"


def _read(cells: pd.Series, date_format: str, progress: Progress) -> list[Date | None]:
    found = read_dates(cells, date_format)
    for notice in found.notices:
        progress.notice(notice)
    return found.dates


def _first_days(dates: list[Date | None], index: pd.Index) -> pd.Series:
    # NumPy, unlike Python, has dates before the year 1.
    numbers = {each: number for number, each in enumerate(set(dates))}
    texts = [
        f"{each.year:04}-{each.month or 1:02}-{each.day or 1:02}" if each else "NaT"
        for each in numbers
    ]
    return pd.Series(np.array(texts, "datetime64[s]")[[numbers[each] for each in dates]], index)


@dataclass(frozen=True)
class Groups:
    """`of_image` is (images, groups), and is not zero where an image is in a group.

    For groups made from several columns, `parts` has each name's value in each column. Groups that
    `are_ranges` of a number come lowest first.
    """

    names: list[str]
    of_image: sparse.csr_array
    parts: dict[str, tuple[str, ...]] = field(default_factory=dict)
    are_ranges: bool = False

    @classmethod
    def of(cls, cells: pd.Series, order: Order) -> Self:
        codes, distinct = pd.factorize(cells)
        listed = [_values(cell) for cell in distinct]
        names = sorted({value for values in listed for value in values}, key=order)
        number = {name: i for i, name in enumerate(names)}
        documents = [[number[value] for value in values] for values in listed]
        return cls(names, Corpus.from_documents(documents, len(names)).to_counts()[codes])

    @cached_property
    def _members(self) -> sparse.csr_array:
        return sparse.csr_array(self.of_image.T)

    @property
    def sizes(self) -> Array:
        return np.diff(self._members.indptr)

    def rows(self, group: int) -> Array:
        return self._members.indices[slice(*self._members.indptr[group : group + 2])]

    def of_row(self, row: int) -> list[int]:
        return list(self.of_image.indices[slice(*self.of_image.indptr[row : row + 2])].tolist())


def groups_in(metadata: Metadata, column: str) -> Groups:
    """A cell lists several groups if it is a list, or holds ; or |."""
    cells = metadata.cells[column] if metadata.lists.get(column) else metadata.table[column]
    is_known = without_missing(metadata.table[column]) != ""
    return Groups.of(cells.where(is_known, ""), numbers_first)


def quantities_in(metadata: Metadata, column: str) -> Array | None:
    """The numbers of a column that measures something, such as upvotes, with NaN for empty cells.

    Other columns of numbers make groups as they are: few values, years, ids, labels, and those
    whose heading says that they number boxes or classes.
    """
    cells = metadata.table[column]
    with suppress(PictopicsError):
        if holds_numbers(cells) and (numbers := read_numbers(cells)) is not None:
            values = np.unique(numbers[~np.isnan(numbers)])
            are_years = ((values >= 1500) & (values <= 2100)).all()
            is_named = column == metadata.label or CODE_HEADING.search(column)
            are_codes = (values % 1 == 0).all() and (are_years or is_named)
            if len(values) > MOST_NUMBERS and not are_codes:
                return numbers
    return None


def holds_numbers(cells: pd.Series) -> bool:
    """Whether a sample of the cells are numbers, and not ids."""
    with suppress(PictopicsError):
        sample = cells.iloc[:: len(cells) // ROWS_TRIED + 1]
        return not ID_HEADING.search(str(cells.name)) and read_numbers(sample) is not None
    return False


def groups_or_ranges(metadata: Metadata, column: str) -> Groups:
    """Quantities are cut at their quantiles. Equal numbers are never parted."""
    numbers = quantities_in(metadata, column)
    if numbers is None:
        return groups_in(metadata, column)
    rows = np.flatnonzero(~np.isnan(numbers))
    cuts = np.quantile(numbers[rows], np.arange(1, QUANTILES) / QUANTILES, method="inverted_cdf")
    ranges = np.unique(np.searchsorted(cuts, numbers[rows]), return_inverse=True)[1]
    ends = pd.Series(numbers[rows]).groupby(ranges).agg(["min", "max"]).to_numpy()
    names = [" to ".join(f"{end:.12g}" for end in dict.fromkeys(each)) for each in ends]
    members = sparse.csr_array(
        (np.ones(len(rows), np.int32), (rows, ranges)), (len(numbers), len(names))
    )
    return Groups(names, members, are_ranges=True)


def crossed(groupings: Sequence[Groups]) -> Groups:
    """A group for each combination that some image has, with one group from each grouping."""
    if len(groupings) == 1:
        return groupings[0]
    memberships = (
        pd.DataFrame(dict(zip(("row", position), each.of_image.nonzero(), strict=True)))
        for position, each in enumerate(groupings)
    )
    table = reduce(lambda one, other: one.merge(other, on="row"), memberships)
    found, codes = np.unique(table.drop(columns="row"), axis=0, return_inverse=True)
    values = [
        tuple(each.names[group] for each, group in zip(groupings, combination, strict=True))
        for combination in found
    ]
    names = [JOINER.join(map(_quoted, each)) for each in values]
    shape = groupings[0].of_image.shape[0], len(names)
    of_image = sparse.csr_array((np.ones(len(codes)), (table["row"], codes)), shape)
    return Groups(names, of_image, dict(zip(names, values, strict=True)))


def numbers_first(group: str) -> tuple[float, str]:
    """A sort key that puts whole numbers first, in numeric order."""
    return (int(group) if group.isdecimal() and len(group) < 20 else np.inf), group


def chronological(period: str) -> tuple[float, str]:
    year = int(period.split("-")[0].removesuffix(" BC").removesuffix("s"))
    return (-year - 1 if "BC" in period else year), period


def period_starts(periods: pd.Series) -> pd.Series:
    """Where each period, such as 1970s, 1970-03 or 44 BC, starts, in years. NaN for other text."""
    parts = periods.str.extract(PERIOD_NAME)
    year, month, day = (parts[i].astype(float) for i in range(3))
    year = year.where(parts[3].isna(), -year - 1)
    return year + (month.fillna(1) - 1) / 12 + (day.fillna(1) - 1) / 372


def unbroken_runs(starts: pd.Series) -> pd.Series:
    """Number the runs of a time series, which breaks where several periods in a row are missing."""
    steps = starts.diff()
    return (steps > 3.5 * steps.median()).cumsum()


def _quoted(value: str) -> str:
    """Keep two combinations from sharing a name."""
    return f'"{value}"' if JOINER.strip() in value.split() else value


def _values(cell: Cell) -> Sequence[str]:
    if isinstance(cell, str) and SEPARATOR.search(cell):
        parts = SEPARATOR.split(without_entities(cell))
        return [value for part in parts if (value := part.strip())]
    return values_of(cell)


def period_groups(
    metadata: Metadata, column: str, period: str | None = None, progress: Progress | None = None
) -> Groups:
    periods = periods_in(metadata.cells[column], metadata.date_format, period, progress or silent())
    return Groups.of(periods, chronological)
