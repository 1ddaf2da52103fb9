"""Parsing dates in their common written forms, and grouping them by year, month or day."""

import re
import warnings

import pandas as pd

from pictopics.base.checks import check_choice
from pictopics.base.errors import PictopicsError

PERIODS = {"year": "%Y", "month": "%Y-%m", "day": "%Y-%m-%d"}
YEAR_FIRST = re.compile(r"(\d{4})(?:[-:/.](\d{1,2})(?:[-:/.](\d{1,2}))?)?(?:\.0)?(?:[ T].*)?")
COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:[T_ ]?\d{4,6}Z?)?")
YEAR_LAST = re.compile(r"(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(\d{4}|\d\d)(?:[ T,].*)?")
SERIAL = re.compile(r"\d{5}(?:[.,]\d+)?")
HAS_YEAR = re.compile(r"(?<!\d)(1\d|2[01])\d\d|^[1-5]\d{4}\b|\d+[-/. ]+\w+[-/. ]+\d\d")
NO_DATE = frozenset(
    ["", "na", "n/a", "nan", "nat", "none", "null", "unknown", "-", "?", "undated", "no date"]
) | {"n.d.", "n.d", "nd", "s.d.", "s.a.", "s.f.", "o.j.", "o.d."}
SPREADSHEET_EPOCH = pd.Timestamp("1899-12-30")
MIN_PERIODS = 4


def parse_dates(cells: pd.Series, date_format: str = "") -> pd.Series:
    """Parse a column of text, giving NaT for empty cells.

    If the order of day and month is ambiguous, the error asks for `date_format`.
    """
    texts = [text for text in cells.unique() if not _is_blank(text)]
    day_first = None if date_format else _day_first(texts, str(cells.name))
    parsed, wrong = {}, []
    for text in texts:
        try:
            parsed[text] = _parse(text, date_format, day_first)
        except (ValueError, OverflowError):
            wrong.append(text[:40])
    if wrong:
        others = f" (nor are {len(wrong) - 1:,} more, such as {wrong[1:5]})" if wrong[1:] else ""
        form = "" if date_format else ", or set `date_format` to its format, such as %d/%m/%Y"
        raise PictopicsError(
            f"{wrong[0]!r} in the column {cells.name!r} is not a date that can be read{others}; "
            f"correct or empty the cell and give the table again as `metadata`{form}."
        )
    return pd.Series([parsed.get(text) for text in cells], cells.index, dtype="datetime64[s]")


def look_like_dates(cells: pd.Series) -> bool:
    """Whether most cells could hold a year. A name is not enough: "candidate" ends in "date"."""
    texts = [text for text in cells.unique()[:1000] if not _is_blank(text)]
    return 2 * sum(bool(HAS_YEAR.search(text)) for text in texts) > len(texts)


def periods_of(dates: pd.Series, period: str | None = None) -> pd.Series:
    """Each date's year, month or day, as text.

    Without `period`, use the longest of the three that splits the dates into several periods.
    """
    if period is not None:
        check_choice("`period`", period, PERIODS)
        return dates.dt.strftime(PERIODS[period]).fillna("")
    known = dates.dropna()
    bare_years = ((known.dt.month == 1) & (known.dt.day == 1)).all()
    for name in PERIODS:
        labels = periods_of(dates, name)
        enough = labels[labels != ""].nunique() >= MIN_PERIODS
        if enough or bare_years or (name == "year" and known.dt.year.nunique() > 2):
            break
    return labels


def _is_blank(text: str) -> bool:
    # A camera whose clock was never set writes zeros or spaces.
    return text.casefold() in NO_DATE or not text.strip("0:- ")


def _day_first(texts: list[str], column: str) -> bool | None:
    found = [match for text in texts if (match := YEAR_LAST.fullmatch(text))]
    day_first = any(int(match[1]) > 12 for match in found)
    month_first = any(int(match[2]) > 12 for match in found)
    unclear = [match[0] for match in found if int(match[1]) != int(match[2])]
    if day_first == month_first and unclear:
        raise PictopicsError(
            f"{unclear[0]!r} in the column {column!r} could have the day or the month first; "
            "set `date_format` to %d/%m/%Y or %m/%d/%Y."
        )
    return day_first


def _parse(text: str, date_format: str, day_first: bool | None) -> pd.Timestamp:
    found = YEAR_FIRST.fullmatch(text) or COMPACT.fullmatch(text)
    if found and (not date_format.startswith("%Y") or re.match(r"\d{4}:", text)):
        return pd.Timestamp(*(int(part or 1) for part in found.groups()))
    if date_format:
        return pd.to_datetime(text, format=date_format, exact=False).tz_localize(None)
    if SERIAL.fullmatch(text):
        return SPREADSHEET_EPOCH + pd.Timedelta(days=int(text[:5]))
    if not (YEAR_LAST.fullmatch(text) or re.search(r"\d{4}|\d+\W+[^\W\d]{3,}\W+\d\d", text)):
        raise ValueError("no year")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # pandas warns when it infers a format.
        return pd.to_datetime(text, dayfirst=bool(day_first)).tz_localize(None)
