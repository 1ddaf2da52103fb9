"""Telling the metadata that a fit read from what the user added or corrected afterwards."""

import re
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


def findings_with_corrections(state: ModelState, metadata: Metadata) -> dict[str, Any]:
    """The findings, with what the fit read in each cell that `metadata` changes."""
    if RECORD not in state.findings:
        return state.findings
    record, before = state.findings[RECORD][0], state.metadata.table
    originals = dict(record.get("originals", {}))
    for name in record["columns"].keys() & set(before) & set(metadata.table):
        changed = before[name][before[name] != metadata.table[name]]
        first_changes = {state.ids[row]: cell for row, cell in changed.items()}
        originals[name] = first_changes | originals.get(name, {})
    return state.findings | {RECORD: [record | {"originals": originals}]}


def later_changes(old: ModelState, new: ModelState) -> tuple[list[str], list[str]]:
    """The columns and the choices of `old` that have changed since its fit.

    A model that has no record of its fit is compared with `new`.
    """
    then = _at_fit(old, new)
    return (
        [name for name, now in _digests(old.metadata).items() if then["columns"].get(name) != now],
        [name for name, now in _choices(old.metadata).items() if then["choices"].get(name) != now],
    )


def with_later_changes(old: ModelState, new: ModelState) -> tuple[Metadata, list[str], list[str]]:
    """The metadata of `new` with the later changes of `old`; what was kept; and what was not.

    Where the two fits read different values, those of the new fit are the more recent, and stay.
    """
    (columns, choices), then = later_changes(old, new), _at_fit(old, new)
    rows, cells = _same_images(old, new), new.metadata.cells.to_dict("list")
    if not (rows >= 0).any():
        return new.metadata, [], [*columns, *choices]
    kept: list[str] = []
    lost: list[str] = []
    for name in columns:
        earlier = old.metadata.cells[name].reindex(rows).fillna("").tolist()
        if name in cells:
            originals = then.get("originals", {}).get(name, {})
            for row, (id_, text) in enumerate(zip(new.ids, new.metadata.table[name], strict=True)):
                if rows[row] >= 0 and originals.get(id_) == text:
                    cells[name][row] = earlier[row]
        now = cells.setdefault(name, earlier)
        is_whole = all(now[row] == earlier[row] for row in rows.index[rows >= 0])
        (kept if is_whole else lost).append(name)
    values: dict[str, Any] = {}
    for name in choices:
        value = getattr(old.metadata, name)
        named = {"date_format": [], "covariates": value}.get(name, [value] * bool(value))
        is_possible = all(re.sub(r"^C\((.*)\)$", r"\1", each) in cells for each in named)
        if is_possible and _choices(new.metadata)[name] == then["choices"].get(name):
            values[name] = value
        (kept if name in values else lost).append(f"the choice of {name.replace('_', ' ')}")
    table = pd.DataFrame(cells, range(len(rows)), dtype=object)
    if kept and not new.metadata.given:
        values["given"] = old.metadata.given
    return replace(new.metadata.with_cells(table), **values), kept, lost


def _at_fit(old: ModelState, new: ModelState) -> dict[str, Any]:
    return (old if RECORD in old.findings else noting_metadata(new)).findings[RECORD][0]


def _same_images(old: ModelState, new: ModelState) -> pd.Series:
    """For each image of `new`, the row in `old` with the same id, or -1.

    The contents must be the same too, unless most are and a few files have merely been saved again.
    """
    by_id = {id_: row for row, id_ in enumerate(old.ids)}
    rows = pd.Series([by_id.get(id_, -1) for id_ in new.ids])
    before, now = contents_of(old), contents_of(new)
    same = pd.Series([row >= 0 and before[row] == now[place] for place, row in rows.items()])
    return rows if new.vision and 2 * same.sum() > (rows >= 0).sum() else rows.where(same, -1)


def contents_of(state: ModelState) -> list[str]:
    """A digest of each image or, in a model of counts, of each document."""
    if state.vision:
        return state.vision.digests
    return [content_digest(document.tobytes()) for document in state.corpus]


def _digests(metadata: Metadata) -> dict[str, str]:
    return {
        name: content_digest(ascii(list(cells)).encode()) for name, cells in metadata.table.items()
    }


def _choices(metadata: Metadata) -> dict[str, str]:
    return {name: repr(getattr(metadata, name)) for name in CHOICES}
