"""The user's tables, which a model keeps to give them back with its results as added columns."""

import codecs
import csv
import io
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any, Self

import numpy as np
import pandas as pd

from pictopics.base.errors import explaining
from pictopics.base.files.digest import content_digest
from pictopics.base.progress import silent
from pictopics.base.redaction import CREDENTIAL, USER, without_secrets
from pictopics.metadata.cells import text_of
from pictopics.metadata.image_index import ImageIndex
from pictopics.metadata.tables import PARQUET, from_parquet, header_and_body, read_json_or_flickr
from pictopics.metadata.workbooks import Sheet, is_xlsx
from pictopics.sources.columns import column_key
from pictopics.sources.delimited import STATED_DELIMITER, Row, delimiter_of, split_rows
from pictopics.sources.text_files import decode_text

POSITION_COLUMN = re.compile(
    r"(exif)?gps.*|lat|lon|lng|.*latitude|.*longitude|latlo?ng?|coordinates|geodata.*"
)

FULL_PATH = re.compile(r"\s*([/\\~]|[A-Za-z]:[/\\]|file:)")


# The columns that `export --to catalogue` adds.
FIRST = ("main_topic", "main_topic_name", "main_topic_share", "topic_names")
SUGGESTED, REVIEWED = "suggested_tags", "reviewed_tags"
OCR_TEXT = "ocr_text"
IDS, CHECKSUMS = "fitted_images", "fitted_checksums"
# This letter keeps a spreadsheet from taking a checksum for a number.
KEY_MARK = "k"
EXPORTED_NAME = re.compile(
    "|".join([*FIRST, SUGGESTED, REVIEWED, OCR_TEXT, IDS, CHECKSUMS, r"topic_\d{1,3}"])
)
PREFIX = "pictopics_"
# The user may have deleted some of our columns, and may have one or two of the same names.
FEWEST_KINDS = 3


def is_position(column: str) -> bool:
    """Whether the column, or the object that it is a field of, holds GPS positions."""
    parts = [column, *column.split(".")]
    return any(POSITION_COLUMN.fullmatch(column_key(part)) for part in parts)


def without_signature(text: str) -> str:
    """A signed URL is a secret. Other queries carry meaning."""
    is_secret = "://" in text and re.search(f"{CREDENTIAL}|://{USER}", text)
    return without_secrets(text) if is_secret else text


@dataclass(frozen=True)
class Grid:
    """Every row of a table, with any title and blank rows. Cells are values that JSON can hold.

    `header` is the position of the headings among `rows`, and `body` those of the rows that
    `read_table` gives. The other fields say how the file was laid out.
    """

    rows: list[list[Any]]
    header: int
    body: list[int]
    delimiter: str = ","
    newline: str = "\r\n"
    byte_order_mark: bool = True
    sheet: int = 0

    @property
    def headings(self) -> list[str]:
        return [str(text_of(cell)) for cell in self.rows[self.header]]

    def cell(self, row: int, column: int) -> Any:
        cells = self.rows[row]
        return cells[column] if 0 <= column < len(cells) else None


def grid_of_frame(table: pd.DataFrame) -> Grid:
    rows = [list(map(json_value, row)) for row in table.itertuples(index=False, name=None)]
    return Grid([list(map(str, table.columns)), *rows], 0, list(range(1, len(rows) + 1)))


def grid_of_sheet(sheet: Sheet) -> Grid:
    rows = (list(map(json_value, row)) for row in sheet.rows[: sheet.filled_rows[-1][0]])
    return replace(_grid(dict(enumerate(rows, 1)), sheet.filled_rows), sheet=sheet.number)


def grid_of_file(data: bytes, path: Path, encoding: str | None) -> Grid:
    """The file must be one that `read_table` has read, and not a workbook."""
    if data.startswith(PARQUET):
        return grid_of_frame(from_parquet(data))
    text = decode_text(data, str(path), encoding, silent())
    if (table := read_json_or_flickr(text, path)) is not None:
        return grid_of_frame(table)
    delimiter, cleaned = delimiter_of(text), split_rows(text, str(path))
    newline = re.search(r"\r\n|\n", text)
    return replace(
        _grid(_exact_rows(text, delimiter, cleaned), cleaned),
        delimiter=delimiter,
        newline=newline[0] if newline else "\n",
        # The mark tells a spreadsheet that a file which was in another encoding is now UTF-8.
        byte_order_mark=data.startswith(codecs.BOM_UTF8) or text.encode(errors="replace") != data,
    )


def json_value(value: Any) -> Any:
    """The value as JSON can hold it. A date becomes ISO text, and binary data is left out."""
    if isinstance(value, np.ndarray | np.number | np.bool_):
        value = value.tolist()
    if isinstance(value, str | bool | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else text_of(value) or None
    if isinstance(value, Mapping):
        return {str(key): json_value(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(json_value, value))
    return str(value) if isinstance(value, Decimal) else text_of(value) or None


def _exact_rows(text: str, delimiter: str, cleaned: list[Row]) -> dict[int, list[Any]]:
    """The rows by line, with the spaces and blank rows that `cleaned` lacks.

    A row whose quotes only the forgiving reader understands is taken from that reader.
    """
    rows, line = dict(cleaned), 1
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    with suppress(csv.Error):
        for cells in reader:
            stripped = [cell.strip() for cell in cells]
            is_stated = line == 1 and STATED_DELIMITER.match(text)
            if stripped == rows.get(line) or not any(stripped) or is_stated:
                rows[line] = cells
            line = reader.line_num + 1
    return rows


def _grid(by_line: dict[int, list[Any]], cleaned: list[Row]) -> Grid:
    (first, header), body = header_and_body(cleaned)
    # R writes no heading over its row numbers, and gets an empty one.
    by_line[first] = [""] * (len(header) - len(by_line[first])) + by_line[first]
    place = {line: position for position, line in enumerate(sorted(by_line))}
    return Grid([by_line[line] for line in place], place[first], [place[line] for line, _ in body])


@dataclass(frozen=True)
class GivenTable:
    """A table as the user gave it.

    `packed` is a `Grid` as JSON, without GPS positions, signatures and the images' full paths.
    `images` has the ids for each row of the grid that matched, by the cells of `column`, which is
    -1 for a nested field. If anything was left out, `whole` is the digest of the grid with it.
    `file` is the digest of a workbook or Parquet file, which holds more than its cells. `private`
    has those contents by digest; they are never saved in the model's folder. `hidden` names the
    columns that the workbook did not show, and is kept by the metadata.
    """

    name: str
    packed: bytes
    column: int
    images: dict[int, tuple[str, ...]]
    whole: str = ""
    file: str = ""
    private: dict[str, bytes] = field(default_factory=dict, compare=False, repr=False)
    hidden: tuple[str, ...] = field(default=(), compare=False)

    @classmethod
    def of(
        cls,
        source: pd.DataFrame | tuple[Path, bytes],
        encoding: str | None,
        column: str,
        images: Mapping[int, Iterable[str]],
        sheet: Sheet | None = None,
    ) -> Self:
        """`column` and the rows of `images` are those of the table as `read_table` gives it."""
        name, file = "", b""
        if isinstance(source, pd.DataFrame):
            grid = grid_of_frame(source)
        else:
            path, data = source
            name = path.name
            grid = grid_of_sheet(sheet) if sheet else grid_of_file(data, path, encoding)
            file = data if data.startswith(PARQUET) or is_xlsx(data) else b""
        names = [each or f"column_{n}" for n, each in enumerate(grid.headings, 1)]
        position = names.index(column) if column in names else -1
        whole, packed = _packed(grid), _packed(_without_private_cells(grid, position))
        private = [whole if whole != packed else b"", file]
        digests = [content_digest(each) if each else "" for each in private]
        return cls(
            name,
            packed,
            position,
            {grid.body[row]: tuple(sorted(ids)) for row, ids in images.items()},
            whole=digests[0],
            file=digests[1],
            private={key: each for key, each in zip(digests, private, strict=True) if key},
            hidden=tuple(names[n] for n in range(len(names)) if sheet and sheet.hides(n)),
        )

    @cached_property
    def grid(self) -> Grid:
        """This is unpacked only when it is needed, and then checked, as it comes from a file."""
        with explaining("The model's copy of your table is damaged", "give it in `metadata`"):
            grid = Grid(**json.loads(self.packed))
            places = {grid.header, *grid.body, *self.images}
            are_rows = all(isinstance(row, list) for row in grid.rows)
            if not (are_rows and places <= set(range(len(grid.rows)))):
                raise ValueError("it lacks some rows")
            if len(grid.delimiter) != 1 or grid.newline not in ("\n", "\r\n"):
                raise ValueError("its separators are not known")
        return grid

    @property
    def ids(self) -> set[str]:
        return {id_ for ids in self.images.values() for id_ in ids}

    def renamed(self, ids: Mapping[str, str]) -> Self:
        """Give the images other ids. Those that `ids` lacks no longer match."""
        rows = {row: tuple(ids[i] for i in own if i in ids) for row, own in self.images.items()}
        return replace(self, images={row: own for row, own in rows.items() if own})

    def matching(self, ids: Sequence[str]) -> Self:
        """Also match the rows that have no image yet with those of `ids` that have no row."""
        grid, taken = self.grid, self.ids
        rows = [row for row in grid.body if row not in self.images]
        if not rows or taken.issuperset(ids):
            return self
        cells = [text_of(grid.cell(row, self.column)) for row in rows]
        found = ImageIndex(ids, [None] * len(ids)).match(cells, None).by_row()
        new = {rows[n]: {ids[image] for image in images} - taken for n, images in found.items()}
        return replace(self, images=self.images | {n: (*sorted(i),) for n, i in new.items() if i})


def with_later(tables: Sequence[GivenTable], later: Iterable[GivenTable]) -> tuple[GivenTable, ...]:
    """The tables that make up the catalogue, once the `later` ones have been given.

    A new version replaces the old. A table about other images, such as the next box, follows it.
    One that only says more about the same images is not kept.
    """
    kept, later = list(tables), list(later)
    for new in later:
        ids, described = new.ids, set[str]()
        # The sheets of one workbook are all kept, even if they describe the same images.
        sheets = [each for each in later if new.file and each.file == new.file]
        is_sheet = [any(old is each for each in sheets) for old in kept]
        places = [
            n for n, old in enumerate(kept) if not is_sheet[n] and _is_version_of(new, ids, old)
        ]
        kept = [old for n, old in enumerate(kept) if n not in places]
        described.update(*(old.ids for old in kept))
        if places or any(is_sheet) or 2 * len(ids & described) < len(ids):
            kept.insert(places[0] if places else len(kept), new)
    return tuple(kept)


def _is_version_of(new: GivenTable, ids: set[str], old: GivenTable) -> bool:
    before = old.ids
    if 2 * len(ids & before) <= len(before):
        return False
    has_the_name = bool(new.name) and new.name == old.name
    return has_the_name or (ids >= before and set(new.grid.headings) >= set(old.grid.headings))


def _packed(grid: Grid) -> bytes:
    return json.dumps(vars(grid), allow_nan=False, separators=(",", ":")).encode()


def _without_private_cells(grid: Grid, image_column: int) -> Grid:
    positions = [n for n, heading in enumerate(grid.headings) if is_position(heading)]
    rows = [list(map(_without_secrets, row)) for row in grid.rows]
    for row in (rows[each] for each in grid.body):
        for column in positions:
            if column < len(row):
                row[column] = ""
        if 0 <= image_column < len(row):
            row[image_column] = _without_folder(row[image_column])
    return replace(grid, rows=rows)


def _without_secrets(cell: Any) -> Any:
    if isinstance(cell, dict):
        return {key: _without_secrets(each) for key, each in cell.items() if not is_position(key)}
    if isinstance(cell, list):
        return list(map(_without_secrets, cell))
    return without_signature(cell) if isinstance(cell, str) else cell


def _without_folder(cell: Any) -> Any:
    if isinstance(cell, dict):
        return {key: _without_folder(each) for key, each in cell.items()}
    if isinstance(cell, list):
        return list(map(_without_folder, cell))
    return PureWindowsPath(cell).name if isinstance(cell, str) and FULL_PATH.match(cell) else cell


def exported_columns(headings: Sequence[str]) -> dict[str, int]:
    """The position of each column that an export added, by its name without any prefix."""
    for depth in range(max((each.count(PREFIX) for each in headings), default=0), -1, -1):
        prefix = PREFIX * depth
        names = [each[len(prefix) :] if each.startswith(prefix) else "" for each in headings]
        # Ours were put after the user's own.
        start = next((n for n, name in enumerate(names) if name in FIRST), len(names))
        found = {
            name: n for n, name in enumerate(names) if n >= start and EXPORTED_NAME.fullmatch(name)
        }
        if len({name.rstrip("0123456789") for name in found}) >= FEWEST_KINDS:
            return found
    return {}


def free_prefix(names: Iterable[str], headings: Iterable[str]) -> str:
    """If the user has a column named like one of ours, all ours take a prefix."""
    names, taken, prefix = list(names), set(map(column_key, headings)), ""
    while any(column_key(prefix + name) in taken for name in names):
        prefix += PREFIX
    return prefix


def is_reviewed(column: str) -> bool:
    return column_key(column.replace(PREFIX, "")) == column_key(REVIEWED)
