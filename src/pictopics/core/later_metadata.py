"""Telling the metadata that a fit read from what the user added or corrected afterwards."""

from dataclasses import replace
from typing import Any

import pandas as pd

from pictopics.base.files.digest import content_digest
from pictopics.core.state import ModelState
from pictopics.descriptions.metadata import Metadata

RECORD = "metadata_at_fit"
CHOICES = ("label", "date_format", "weights", "cluster", "covariates")


def noting_metadata(state: ModelState) -> ModelState:
    """Record digests of a new fit's metadata, from which later changes can be recognised."""
    record = [{"columns": _digests(state.metadata), "choices": _choices(state.metadata)}]
    return state.updated(findings=state.findings | {RECORD: record})


def later_changes(old: ModelState, new: ModelState) -> tuple[list[str], list[str]]:
    """The columns and the choices of `old` that have changed since its fit.

    A model that has no record of its fit is compared with `new`.
    """
    then = _at_fit(old, new)
    return (
        [name for name, now in _digests(old.metadata).items() if then["columns"].get(name) != now],
        [name for name, now in _choices(old.metadata).items() if then["choices"].get(name) != now],
    )


def with_later_changes(old: ModelState, new: ModelState) -> tuple[Metadata, list[str]]:
    """The metadata of `new` with the later changes of `old`, and the columns that those bring.

    Where the two fits read different values, those of the new fit are the more recent, and stay.
    """
    (columns, choices), then = later_changes(old, new), _at_fit(old, new)
    read = _digests(new.metadata)
    unchanged = then["columns"].items() if RECORD in old.findings else ()
    columns = [name for name in columns if name not in read or (name, read[name]) in unchanged]
    rows = _same_images(old, new)
    if not (rows >= 0).any():
        return new.metadata, []
    carried = old.metadata.cells[columns].reindex(rows).fillna("").reset_index(drop=True)
    order = new.metadata.table.columns.union(carried.columns, sort=False)
    kept = new.metadata.cells.drop(columns=columns, errors="ignore")
    table = pd.concat([kept, carried], axis=1)[order]
    made = _choices(new.metadata)
    values: dict[str, Any] = {
        name: getattr(old.metadata, name)
        for name in choices
        if made[name] == then["choices"].get(name)
    }
    # An image that lacks a value would drop out of every analysis that uses the column.
    if (rows < 0).any() or not set(old.metadata.table) <= set(table):
        values = {}
    return replace(new.metadata.with_cells(table), **values), columns


def _at_fit(old: ModelState, new: ModelState) -> dict[str, Any]:
    return (old if RECORD in old.findings else noting_metadata(new)).findings[RECORD][0]


def _same_images(old: ModelState, new: ModelState) -> pd.Series:
    """For each image of `new`, the row in `old` with the same id and contents, or -1."""

    def keys(state: ModelState) -> list[tuple[str, str]]:
        return list(
            zip(state.ids, state.vision.digests if state.vision else state.ids, strict=True)
        )

    rows = {key: row for row, key in enumerate(keys(old))}
    return pd.Series([rows.get(key, -1) for key in keys(new)])


def _digests(metadata: Metadata) -> dict[str, str]:
    return {
        name: content_digest(ascii(list(cells)).encode()) for name, cells in metadata.table.items()
    }


def _choices(metadata: Metadata) -> dict[str, str]:
    return {name: repr(getattr(metadata, name)) for name in CHOICES}
