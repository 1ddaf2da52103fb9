"""A Hugging Face data set as a table of images. The package `datasets` is never imported here."""

import sys
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pictopics.base.errors import PictopicsError, UnreadableImageError
from pictopics.sources.columns import IMAGE_COLUMNS, LISTING, find_column, require_column
from pictopics.sources.items import MemoryItem, reading
from pictopics.sources.parquet import is_metadata, names_of_rows, with_class_names

ROWS_AT_ONCE = 256


@dataclass(frozen=True, slots=True, eq=False)
class DatasetItem:
    """`rows` is the data set's column of images, in Arrow's format. They stay there until read."""

    id: str
    rows: Any
    row: int

    def read(self) -> bytes:
        with reading():
            cell = self.rows[self.row].column(0)[0].as_py()
        if not cell or cell["bytes"] is None:
            raise UnreadableImageError("the row has no image")
        return bytes(cell["bytes"])

    def __reduce__(self) -> tuple[type, tuple[str, bytes]]:
        """A remote worker gets the one image, and not the whole data set."""
        cell = self.rows[self.row].column(0)[0].as_py()
        return MemoryItem, (self.id, (cell and cell["bytes"]) or b"")


def is_dataset(source: object) -> bool:
    """A caller who has a data set has imported its package."""
    package = sys.modules.get("datasets")
    kinds = ("Dataset", "IterableDataset", "DatasetDict", "IterableDatasetDict")
    return isinstance(source, tuple(getattr(package, k) for k in kinds if hasattr(package, k)))


def dataset_table(dataset: Any, image_column: str | None) -> pd.DataFrame:
    """A row for each of the data set's, with its image, its plain values and its classes' names."""
    if isinstance(dataset, dict):
        raise PictopicsError(
            f"The data set has the splits {', '.join(map(str, dataset))}; give one of them, or "
            "join them with datasets.concatenate_datasets."
        )
    datasets = sys.modules["datasets"]
    if isinstance(dataset, datasets.IterableDataset):
        raise PictopicsError(
            "A stream can be read only once, and a fit reads its images again; give "
            "Dataset.from_list(list(stream.take(n))), or the hf:// address of its files."
        )
    features, rows = dataset.features, dataset.with_format("arrow")
    pictures = [name for name, kind in features.items() if isinstance(kind, datasets.Image)]
    column: str | None
    if image_column:
        column = require_column(pd.DataFrame(columns=list(features)), image_column)
    else:
        column = find_column(pictures or features, IMAGE_COLUMNS) or next(iter(pictures), None)
    if column is None:
        raise PictopicsError("The data set has no column of images; name one in `image_column`.")
    images = rows.select_columns([column])
    cells = {LISTING: _images(images) if column in pictures else _values(rows, column)}
    for field in features.arrow_schema:
        kind = features[field.name]
        classes = getattr(getattr(kind, "feature", kind), "names", None)
        if field.name not in (column, LISTING) and (classes or is_metadata(field.type)):
            values, names = _values(rows, field.name), dict(enumerate(classes or ()))
            cells[field.name] = [with_class_names(v, names) for v in values] if names else values
    return pd.DataFrame({name: pd.Series(each, dtype=object) for name, each in cells.items()})


def _values(rows: Any, column: str) -> list[Any]:
    return list(rows.select_columns([column])[:].column(0).to_pylist())


def _images(rows: Any) -> list[DatasetItem | str]:
    """An item for each image that the data set holds, and the path of each that it only names."""
    paths: list[str | None] = []
    is_held: list[bool] = []
    for batch in rows.iter(ROWS_AT_ONCE):
        fields = batch.flatten()
        name = batch.column_names[0]
        paths += fields[f"{name}.path"].to_pylist()
        is_held += fields[f"{name}.bytes"].is_valid().to_pylist()
    return [
        DatasetItem(id_, rows, row) if held or not path else path
        for row, (id_, path, held) in enumerate(
            zip(names_of_rows(paths), paths, is_held, strict=True)
        )
    ]
