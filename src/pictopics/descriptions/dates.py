"""Finding the columns of dates, and reading a whole column in one consistent way."""

import re
from collections import Counter
from dataclasses import dataclass

import pandas as pd

from pictopics.base.errors import PictopicsError
from pictopics.base.plurals import count_of
from pictopics.descriptions.cells import values_of
from pictopics.descriptions.date_forms import YEAR_LAST, Date, first_date_in, plain, read_date
from pictopics.descriptions.metadata import EXIF_DATE, Metadata, is_named
from pictopics.descriptions.numbers import MISSING
from pictopics.sources.columns import column_key

DATE_ENDINGS = ("date", "datetime", "timestamp", "year", "time", "taken", "published", "created")
# Names like created_at, postedOn and dc.date.issued.
DATE_WORDS = re.compile(
    r"date|datum|fecha|issued|(created|posted|taken|published|uploaded)(at|on|utc)"
)
HAS_YEAR = re.compile(
    r"(?<!\d)(1\d|2[01])(\d[\dXu-]|XX|uu|--)|^[1-5]\d{4}\b|\d+[-/. ]+\w+[-/. ]+\d\d"
    r"|^-?\d{9}|\d\W*(BC|B\.C|AD|CE|th c)|^-\d{4}"
)
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:.*)?")
# The time of a frame in its video.
SECONDS = re.compile(r"\d{1,7}\.\d{3}")
NO_DATE = MISSING | {
    *("nat", "unknown", "?", "undated", "no date"),
    *("n.d.", "n.d", "nd", "s.d.", "s.a.", "s.f.", "o.j.", "o.d."),
}
# With more unreadable cells than this, the column is probably in a form that is not known.
MOST_UNREADABLE = 1 / 3


@dataclass(frozen=True)
class Dates:
    """Each image's date or None, and notices of what was assumed or left out."""

    dates: list[Date | None]
    notices: list[str]


def date_columns(metadata: Metadata) -> list[str]:
    """The columns that hold dates. The EXIF date is last, as it is often only that of a scan."""
    ranks = {}
    for name, cells in metadata.table.items():
        key = column_key(name)
        is_usual = key.endswith(DATE_ENDINGS) or key.startswith("date")
        texts = [text for text in cells.unique()[:1000] if not _is_blank(text)]
        if is_named(name, "time") and all(map(SECONDS.fullmatch, texts)):
            continue
        # A name is not enough: "candidate" ends in "date".
        looks = HAS_YEAR.search if is_usual or DATE_WORDS.search(key) else ISO_DATE.fullmatch
        if 2 * sum(bool(looks(text)) for text in texts) > len(texts):
            ranks[name] = (is_named(name, EXIF_DATE), not is_usual)
    return sorted(ranks, key=ranks.__getitem__)


def date_notices(metadata: Metadata, columns: list[str]) -> list[str]:
    """What there is to say about the dates in those of `columns` that hold some."""
    notices = []
    for name in (name for name in date_columns(metadata) if name in columns):
        try:
            notices += read_dates(metadata.cells[name], metadata.date_format).notices
        except PictopicsError as error:
            notices.append(f"No shares over time yet: {error}")
    return notices


def read_dates(cells: pd.Series, date_format: str = "") -> Dates:
    """An image with several dates gets the earliest.

    If the order of day and month is ambiguous, the error asks for `date_format`.
    """
    where = f"the column {cells.name!r}"
    parts = {cell: _parts(cell) for cell in dict.fromkeys(cells)}
    texts = sorted({text for each in parts.values() for text in each})
    day_first, notices = _order_of(texts, where, date_format)
    read = {text: read_date(text, day_first, date_format) for text in texts}
    known = {cell: sorted(set(filter(None, map(read.get, each)))) for cell, each in parts.items()}
    sizes = Counter(cell for cell in cells if parts[cell])

    if wrong := sorted((cell for cell in sizes if not known[cell]), key=parts.__getitem__):
        n_wrong = sum(sizes[cell] for cell in wrong)
        texts = list(dict.fromkeys(parts[cell][0][:40] for cell in wrong))
        examples = ", ".join(map(repr, texts[1:4]))
        others = f" (nor are {len(texts) - 1:,} more, such as {examples})" if examples else ""
        problem = (
            f"{texts[0]!r} in {where} is not a date that can be read{others}; correct or empty "
            "the cell and give the table again as `metadata`, or set `date_format`, such as "
            "%d/%m/%Y."
        )
        if n_wrong > MOST_UNREADABLE * sizes.total():
            if pd.to_numeric(pd.Series(list(sizes)), errors="coerce").notna().all():
                problem += " To follow a number, such as a frame's time, name it in `covariates`."
            raise PictopicsError(problem)
        notices.append(f"Left {count_of(n_wrong, 'image')} undated: {problem}")
    if short := [(text, each.year) for text, each in read.items() if each and each.short]:
        notices.append(
            f"Two-digit years in {where} are taken to lie in the last 100 years, so "
            f"{short[0][0]!r} is in {short[0][1]}; a `date_format` such as %d/%m/19%y sets the "
            "century."
        )
    if rough := [(text, each.year) for text, each in read.items() if each and each.rough]:
        notices.append(
            f"Ranges and inexact dates in {where} count as their first year, so "
            f"{rough[0][0][:40]!r} is {year_name(rough[0][1])}."
        )
    if n_several := sum(n for cell, n in sizes.items() if len(known[cell]) > 1):
        notices.append(
            f"The earliest date is used for {count_of(n_several, 'image')} with several in {where}."
        )
    return Dates([next(iter(known[cell]), None) for cell in cells], notices)


def year_name(year: int) -> str:
    return f"{year:04}" if year > 0 else f"{1 - year} BC"


def _parts(cell: str | tuple[str, ...]) -> list[str]:
    pieces = (piece.strip() for value in values_of(cell) for piece in re.split("[;|]", value))
    return [piece for piece in pieces if not _is_blank(piece)]


def _is_blank(text: str) -> bool:
    # A camera whose clock was never set writes zeros or spaces.
    return text.casefold().strip("[]") in NO_DATE or not text.strip("0:- ")


def _order_of(texts: list[str], where: str, date_format: str) -> tuple[bool, list[str]]:
    """Whether the day comes before the month, and a notice if that was inferred."""
    found = [match for text in texts if (match := YEAR_LAST.fullmatch(first_date_in(plain(text))))]
    days = [match[0] for match in found if int(match[2]) <= 12 < int(match[1]) <= 31]
    months = [match[0] for match in found if int(match[1]) <= 12 < int(match[2]) <= 31]
    if stated := re.search(r"%-?([dm]).*%-?[dm]", date_format):
        against = months if stated[1] == "d" else days
        if against and not date_format.startswith("%y"):
            raise PictopicsError(
                f"{against[0]!r} in {where} does not follow {date_format}; correct the cell, or "
                "change `date_format`."
            )
        return stated[1] == "d", []
    unclear = [match[0] for match in found if int(match[1]) != int(match[2])]
    if date_format in ("%Y", "%y") or not unclear:
        return bool(days), []
    if bool(days) == bool(months):
        raise PictopicsError(
            f"{unclear[0]!r} in {where} could have the day or the month first; "
            "set `date_format` to %d/%m/%Y or %m/%d/%Y."
        )
    first = "day" if days else "month"
    return bool(days), [
        f"Dates in {where} are read with the {first} first, as in {(days or months)[0]!r}; "
        "`date_format` overrides this."
    ]
