"""Any table of metadata, tags or captions, as a DataFrame whose cells are text or lists of text."""

import datetime
import io
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pictopics.base.errors import PictopicsError, explaining
from pictopics.base.limits import MAX_TABLE_BYTES, check_unpacked_size
from pictopics.descriptions.flickr import read_flickr
from pictopics.sources.delimited import Row, find_header, split_rows
from pictopics.sources.items import NamedItem
from pictopics.sources.parquet_files import read_columns
from pictopics.sources.text_files import decode_text, read_bytes

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".jsonl", ".ndjson", ".json", ".parquet")


def read_table(file: Path | NamedItem) -> pd.DataFrame:
    """Detect the format from the content. No cell is converted to a number or a missing value."""
    data, path = read_bytes(file), file if isinstance(file, Path) else file.path
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise PictopicsError(f"{path} is an old or encrypted Excel file; save it as xlsx or CSV.")
    with explaining(f"Cannot read {path} as a table", "save it again as CSV"):
        if data.startswith(b"PAR1"):
            table = _from_parquet(data)
        elif data.startswith(b"PK\x03\x04"):
            table = _from_rows(_workbook_rows(data), str(path))
        else:
            table = _from_text(decode_text(data), path)
    if table.empty:
        raise PictopicsError(f"{path} has no rows below its header; add some or remove the file.")
    return as_text(table)


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    columns: dict[str, list[Any]] = {}
    for position, name in enumerate(table.columns):
        name = str(name).strip() or f"column_{position + 1}"
        while name in columns:
            name += "_2"
        columns[name] = [_cell(value) for value in table.iloc[:, position]]
    return pd.DataFrame(columns, range(len(table)), dtype=object)


def _cell(value: Any) -> str | list[str]:
    if isinstance(value, str):
        # JSON can hold half of a surrogate pair, which cannot be written as UTF-8.
        return value.strip().encode("utf-8", "replace").decode()
    if isinstance(value, list | tuple | set | np.ndarray):
        return [text for item in value if isinstance(text := _cell(item), str) and text]
    if isinstance(value, Mapping):
        return _cell(value.get("path") or value.get("name"))
    if isinstance(value, bytes) or pd.isna(value):
        return ""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def _from_text(text: str, path: Path) -> pd.DataFrame:
    suffix = path.suffix.lower()
    looks_like_json = text.lstrip().startswith(("{", "[")) and suffix not in (".csv", ".tsv")
    if looks_like_json or suffix in (".json", ".jsonl", ".ndjson"):
        return _from_json(text, path)
    captions = read_flickr(text, str(path))
    return _from_rows(split_rows(text, str(path)), str(path)) if captions is None else captions


def _from_rows(rows: list[Row], name: str) -> pd.DataFrame:
    if not rows:
        return pd.DataFrame()
    first = find_header(rows)
    header = rows[first][1]
    body = [(line, cells) for line, cells in rows[first + 1 :] if cells != header]
    for line, cells in body:
        if any(cell != "" for cell in cells[len(header) :]):
            raise PictopicsError(
                f"{name}, line {line}: {len(cells)} cells under a header of {len(header)}; "
                "put quotes around a cell that holds the separator."
            )
    padded = [(cells + [""] * len(header))[: len(header)] for _, cells in body]
    table = pd.DataFrame(padded, columns=header, dtype=object)
    return table.loc[:, (table.columns != "") | (table != "").any()]


def _workbook_rows(data: bytes) -> list[Row]:
    """The rows of the longest sheet."""
    from openpyxl import load_workbook

    check_unpacked_size(data, MAX_TABLE_BYTES)
    sheets = []
    for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # Some programs store wrong dimensions.
        rows = ([_cell(value) for value in row] for row in sheet.iter_rows(values_only=True))
        sheets.append([(line, cells) for line, cells in enumerate(rows, 1) if any(cells)])
    return max(sheets, key=len)


def _from_parquet(data: bytes) -> pd.DataFrame:
    from pyarrow import parquet

    file = parquet.ParquetFile(io.BytesIO(data))
    return pd.DataFrame(read_columns(file, file.schema_arrow.names), dtype=object)


def _from_json(text: str, path: Path) -> pd.DataFrame:
    """JSON Lines, a list of records, COCO, or a mapping from file names."""
    values, place, decoder = [], 0, json.JSONDecoder()
    gap = re.compile(r"[\s,]*")
    while (found := gap.match(text, place)) and found.end() < len(text):
        try:
            value, place = decoder.raw_decode(text, found.end())
        except json.JSONDecodeError as error:
            raise PictopicsError(f"{path}, line {error.lineno}: {error.msg}; fix it.") from error
        values.append(value)
    only = values[0] if len(values) == 1 else None
    if isinstance(only, dict) and "images" in only and "annotations" in only:
        values = list(_coco_records(only))
    elif isinstance(only, list):
        values = only
    elif isinstance(only, dict) and path.suffix.lower() == ".json":
        values = [
            {"file_name": name} | (value if isinstance(value, dict) else {"annotation": value})
            for name, value in only.items()
        ]
    if not all(isinstance(value, dict) for value in values):
        raise PictopicsError(f"{path} must hold one JSON object for each image.")
    return pd.DataFrame(values, dtype=object)


def _coco_records(document: dict[str, Any]) -> Iterable[dict[str, Any]]:
    records = {str(image["id"]): {"file_name": image["file_name"]} for image in document["images"]}
    categories = {str(each["id"]): each["name"] for each in document.get("categories") or ()}
    for annotation in document["annotations"]:
        key = str(annotation["image_id"])
        # An annotation of an unlisted image stays, to be reported as a row that did not match.
        record = records.setdefault(key, {"file_name": f"image_id {key}"})
        if "caption" in annotation:
            record.setdefault("caption", []).append(annotation["caption"])
        elif str(annotation.get("category_id")) in categories:
            record.setdefault("tags", []).append(categories[str(annotation["category_id"])])
    return records.values()
