"""Reading the sheets that coders have filled in, and finding the sample that they belong to."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd
from openpyxl.utils import get_column_letter

from pictopics.base.errors import PictopicsError
from pictopics.base.files.atomic import as_path
from pictopics.base.progress import Progress
from pictopics.metadata.cells import text_of
from pictopics.metadata.image_index import normal
from pictopics.metadata.tables import reading_table
from pictopics.metadata.words import fold, without_accents
from pictopics.metadata.workbooks import is_workbook, sheets_of
from pictopics.sources.columns import IMAGE_COLUMNS, column_key
from pictopics.sources.delimited import Row, split_rows
from pictopics.sources.text_files import decode_text, read_bytes
from pictopics.topics.state import ModelState
from pictopics.validation.samples import Record, Sample, latest_samples, plain, sample_for

SheetSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame

# An x may be a tick or a cross, so it is no answer.
SPELLINGS = {
    "yes": "yes y 1 true t si s ja j oui sim tak да verdadero vrai wahr vero ✓ ✔",
    "no": "no n 0 false f non nein nee nao nie нет falso faux falsch ✗ ✘",
    "unsure": "unsure u ? maybe unclear uncertain notsure dontknow",
    "": "na n/a nan #n/a null -",
}
ANSWER_OF = {word: answer for answer, words in SPELLINGS.items() for word in words.split()}
CODE_HEADING = re.compile(r"codes?(?:[\W_]+(.+)|(\d+))?", re.IGNORECASE)
SEVERAL = "For several coders, head the columns 'code Ana' and 'code Ben'."
ROWS_ABOVE_HEADER = 10
# A correction changes at most this part of a sheet. Two people seldom agree on so many codes.
MOST_CORRECTED, SELDOM_ALIKE = 0.05, 30


class Entry(NamedTuple):
    """`place` names the cell. `coder` is empty unless the sheet names one."""

    image: str
    coder: str
    answer: str
    place: str


@dataclass(frozen=True)
class Sheet:
    name: str
    stem: str
    entries: list[Entry]


def read_sheet(source: SheetSource, encoding: str | None, progress: Progress) -> Sheet:
    """A sheet has a column of images, and one of codes or several such as "code Ana"."""
    if isinstance(source, pd.DataFrame):
        name, stem = "`codes`", "coder"
        table = source if "image" in source else source.reset_index()
        tables: list[Sequence[Row]] = [
            list(enumerate([list(table), *table.to_numpy(object).tolist()], 1))
        ]
    elif isinstance(source, str | os.PathLike):
        path = as_path(source)
        name, stem, tables = str(path), path.stem, _tables_in(path, encoding, progress)
    else:
        raise PictopicsError("`codes` must be the path of a sheet, a DataFrame or a list of these.")
    found = [list(_entries(rows, name, progress)) for rows in tables]
    filled = [each for each in found if any(entry.answer for entry in each)]
    if not any(found):
        raise PictopicsError(
            f"{name} needs the columns 'image' and 'code', with rows below them. {SEVERAL}"
        )
    if not filled:
        raise PictopicsError(f"{name} has no codes yet; write yes or no in its column 'code'.")
    if filled[1:]:
        raise PictopicsError(f"{name} has codes on several sheets; save each as a file of its own.")
    return Sheet(name, stem, filled[0])


def _tables_in(path: Path, encoding: str | None, progress: Progress) -> list[Sequence[Row]]:
    data = read_bytes(path)
    with reading_table(path):
        if is_workbook(data):
            return [sheet.filled_rows for sheet in sheets_of(data)]
        return [split_rows(decode_text(data, str(path), encoding, progress), str(path))]


def _entries(rows: Sequence[Row], name: str, progress: Progress) -> Iterator[Entry]:
    texts = [(line, [str(text_of(cell)).strip() for cell in cells]) for line, cells in rows]
    for start, (_, headings) in enumerate(texts[:ROWS_ABOVE_HEADER]):  # noqa: B007
        keys = list(map(column_key, headings))
        images = [keys.index(key) for key in ("image", *IMAGE_COLUMNS) if key in keys]
        coders = {
            n: m[1] or m[2] or ""
            for n, h in enumerate(headings)
            if (m := CODE_HEADING.fullmatch(h))
        }
        if images and coders:
            break
    else:
        return
    if "" in coders.values() and (others := [n for n, coder in coders.items() if coder]):
        progress.notice(
            f"{name}: only the column 'code' is read, and not {headings[others[0]]!r}. {SEVERAL}"
        )
        coders = {n: "" for n in coders if n not in others}
    for line, cells in texts[start + 1 :]:
        if cells == headings:
            continue
        if any(cells[len(headings) :]) and not any(cells[n] for n in coders):
            cell = f"{get_column_letter(len(cells))}{line}"
            raise PictopicsError(f"{name}, cell {cell}: this is not under the heading 'code'.")
        cells = cells + [""] * len(headings)
        named = cells[keys.index("coder")] if "coder" in keys else ""
        for column, coder in coders.items():
            place = f"{name}, cell {get_column_letter(column + 1)}{line}"
            answer = _answer(cells[column], place)
            if cells[images[0]]:
                yield Entry(cells[images[0]], coder or named, answer, place)
            elif answer:
                raise PictopicsError(f"{place}: this code has no image beside it.")


def _answer(cell: str, place: str) -> str:
    word = re.sub(r"[.,]0+$|[.!]$|[\s'\u2019\ufe0f]", "", without_accents(cell))
    if word and word not in ANSWER_OF:
        raise PictopicsError(
            f"{place}: {cell[:40]!r} is not yes, no or unsure. Correct it or leave it empty."
        )
    return ANSWER_OF.get(word, "")


def sample_of(
    sheet: Sheet, log: Sequence[Record], question: str | None, state: ModelState
) -> Sample:
    """The latest sample that is exactly the sheet's images, or else that holds them all."""
    latest = sample_for(log, question) if question or not latest_samples(log) else None
    samples = [each for each in log if isinstance(each, Sample)]
    samples = [
        each for each in samples if not latest or fold(each.question) == fold(latest.question)
    ]
    places = [_places(each, state) for each in samples]
    lacking = [[e for e in sheet.entries if _key(e.image, own) not in own] for own in places]
    holding = [n for n, each in enumerate(lacking) if not each]
    if not holding:
        nearest = min(lacking, key=len)
        raise PictopicsError(
            f"{sheet.name} is not a sample of this model: {len(nearest):,} of its "
            f"{len(sheet.entries):,} rows have an image that was not drawn, such as "
            f"{nearest[0].image!r} (beside {nearest[0].place.rpartition(', ')[2]}). Give the model "
            "that the sheet was drawn from, or correct those names."
        )
    n_images = len({each.image for each in sheet.entries})
    chosen = [samples[n] for n in holding]
    chosen = [each for each in chosen if len(each.images) == n_images] or chosen
    sample_for(chosen, None)  # It is an error if they are for different questions.
    return chosen[-1]


def answers_in(sheet: Sheet, sample: Sample, state: ModelState) -> dict[str, dict[int, str]]:
    """The answers of each coder that the sheet names, or of "", by their place in the sample."""
    places, found = _places(sample, state), dict[str, dict[int, str]]()
    for image, coder, answer, place in (each for each in sheet.entries if each.answer):
        if found.setdefault(coder, {}).setdefault(places[_key(image, places)], answer) != answer:
            raise PictopicsError(
                f"{place}: {image} has another code in an earlier row. Keep one of them, or name "
                "the coders in a column 'coder'."
            )
    return found


def likely_coder(
    sheet: Sheet, own: Mapping[int, str], saved: Mapping[str, Mapping[int, str]], progress: Progress
) -> str:
    """Whose are the codes `own`, of a sheet that names no coder? `saved` has each known coder's.

    A corrected sheet under a new name is no second coder, and a second coder's sheet under the
    same name must not replace the first one's.
    """
    stem = name = plain("A coder's name", sheet.stem)
    for known in sorted(saved, key=lambda each: fold(each) != fold(stem)):
        common = own.keys() & saved[known].keys()
        n_changed = sum(own[row] != saved[known][row] for row in common)
        is_like = fold(known) in fold(stem) and n_changed <= max(MOST_CORRECTED * len(common), 1)
        if is_like or (len(common) >= SELDOM_ALIKE and not n_changed):
            if n_changed or fold(known) != fold(stem):
                progress.notice(
                    f"{sheet.name} is taken as a new version of the codes by {known}, and changes "
                    f"{n_changed:,} of them. If it is another person's, give each sheet a `coder`."
                )
            return known
    for number in range(2, len(saved) + 2):
        name = f"{stem} {number}" if fold(name) in map(fold, saved) else name
    progress.notice(
        f"{sheet.name} is taken as the codes of a new coder, {name}. If it is not, give it again "
        "with `coder`, and use `forget_codes`."
    )
    return name


def _places(sample: Sample, state: ModelState) -> dict[str, int]:
    """Each image's place in the sample, under its id then and its id now."""
    now = {normal(state.ids[row]): n for n, row in enumerate(sample.rows_in(state)) if row >= 0}
    return now | {normal(id_): n for n, id_ in enumerate(sample.images)}


def _key(image: str, places: dict[str, int]) -> str:
    """A name that looks like a formula was written with an apostrophe before it."""
    return normal(image) if normal(image) in places else normal(image.removeprefix("'"))
