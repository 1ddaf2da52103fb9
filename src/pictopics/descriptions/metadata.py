"""One row of metadata for each image: from its folders, its EXIF date and the user's tables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from pictopics.base.progress import Progress
from pictopics.sources.columns import column_key, require_column
from pictopics.sources.names import series_of

# Model folders get shared, so GPS positions are never stored in them.
POSITION_COLUMN = re.compile(
    r"(exif)?gps.*|lat|lon|lng|.*latitude|.*longitude|latlo?ng?|coordinates"
)


@dataclass(frozen=True)
class Metadata:
    """Every cell is text, and empty where nothing is known.

    `label` names the class column. Analyses weight the images by the column `weights` and let
    those that share a value of `cluster` be correlated. The report regresses on `covariates`.
    """

    table: pd.DataFrame
    label: str = ""
    date_format: str = ""
    weights: str = ""
    cluster: str = ""
    covariates: tuple[str, ...] = ()

    def select(self, positions: Sequence[int]) -> "Metadata":
        return replace(self, table=self.table.iloc[list(positions)].reset_index(drop=True))

    def adding(self, columns: pd.DataFrame) -> "Metadata":
        """New values replace old ones of the same column, and empty cells change nothing."""
        table = self.table.copy()
        for name in (name for name in columns if any(columns[name])):
            new = pd.Series(columns[name].to_numpy(), dtype=object)
            table[name] = new.where(new != "", table.get(name, ""))
        return replace(self, table=table)

    def without(self, cells: pd.DataFrame) -> "Metadata":
        """Empty the cells in the rows and columns of `cells`."""
        table = self.table.copy()
        table.loc[cells.index.unique(), table.columns.intersection(cells.columns)] = ""
        return replace(self, table=table)

    def labelled(self, named: str | None) -> "Metadata":
        """Use the column `named` as the label. None keeps the current one."""
        return replace(self, label=require_column(self.table, named)) if named else self

    def surveyed(self, weights: str | None, cluster: str | None) -> "Metadata":
        """Set the weight and cluster columns. None keeps the current one, and "" removes it."""
        named = {"weights": weights, "cluster": cluster}
        columns: dict[str, Any] = {
            role: name and require_column(self.table, name)
            for role, name in named.items()
            if name is not None
        }
        return replace(self, **columns)

    @property
    def labels(self) -> pd.Series | None:
        """Each image's class, or None if there are fewer than two classes."""
        if not self.label or self.table[self.label].replace("", None).nunique() < 2:
            return None
        return self.table[self.label]


def from_folders(ids: Sequence[str], several_sources: bool) -> pd.DataFrame:
    """`source`, `folder` (the innermost) and `top_folder` (the outermost), where they vary."""
    folders = [id_.split("/")[:-1] for id_ in ids]
    series = series_of({part for parts in folders for part in parts})
    folders = [[series.get(part, part) for part in parts] for parts in folders]
    columns = {}
    if several_sources:
        columns["source"] = [parts[0] if parts else "" for parts in folders]
        folders = [parts[1:] for parts in folders]
    columns["folder"] = [parts[-1] if parts else "" for parts in folders]
    columns["top_folder"] = [parts[0] if len(parts) > 1 else "" for parts in folders]
    varying = {name: values for name, values in columns.items() if len(set(values)) > 1}
    return pd.DataFrame(varying, index=range(len(ids)), dtype=object)


def one_row_each(rows: pd.DataFrame, n_images: int, progress: Progress) -> pd.DataFrame:
    """Where an image has several rows, its distinct values are joined with semicolons."""
    columns = {}
    for name in rows:
        if POSITION_COLUMN.fullmatch(column_key(name)):
            progress.notice(f"The column {name!r} is left out: a model holds no GPS data.")
            continue
        values: list[dict[str, None]] = [{} for _ in range(n_images)]
        for position, cell in rows[name].items():
            values[position] |= dict.fromkeys([cell] if isinstance(cell, str) else cell)
        columns[name] = ["; ".join(filter(None, each)) for each in values]
    return pd.DataFrame(columns, index=range(n_images), dtype=object)
