"""Matching the named columns of a table of counts to those that a model was fitted on."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pictopics.base.errors import PictopicsError
from pictopics.base.plurals import count_of
from pictopics.sources.count_files import Counts


@dataclass(frozen=True)
class ColumnNames:
    """The headers of a fit's counts and of its tag counts. A matrix has none."""

    words: list[str] | None = None
    tags: list[str] | None = None


def are_names(header: Sequence[str] | None) -> bool:
    """False if the columns are only numbered in order, as by pandas or by `export`."""
    numbers = [name.removeprefix("word_") for name in header or ()]
    return numbers != [str(number) for number in range(len(numbers))]


def in_order(counts: Counts, header: Sequence[str], wanted: Sequence[str]) -> Counts | None:
    """`counts`, whose columns are called `header`, with its columns in the order of `wanted`.

    None if the names differ, or if they repeat and are in another order.
    """
    found, expected = _plain(header), _plain(wanted)
    if found == expected:
        return counts
    columns = {name: column for column, name in enumerate(found)}
    if len(columns) < len(found) or sorted(found) != sorted(expected):
        return None
    matrix = counts.matrix[:, [columns[name] for name in expected]].sorted_indices()
    return replace(counts, matrix=matrix, names=list(wanted))


def mismatch(
    argument: str, header: Sequence[str], wanted: Sequence[str], origin: str
) -> PictopicsError:
    """The error for names that `in_order` could not match. `origin` is where `wanted` came from."""
    found, expected = Counter(_plain(header)), Counter(_plain(wanted))
    faults = {
        "missing": [name for name in expected if name not in found],
        "unknown": [name for name in found if name not in expected],
        "repeated": [name for name, n in (found | expected).items() if n > 1],
    }
    causes = "; ".join(
        f"{count_of(len(names), 'name')} {fault}, such as {names[0]!r}"
        for fault, names in faults.items()
        if names
    )
    return PictopicsError(
        f"The columns of {argument} do not match {origin} ({causes}). Give the same columns, in "
        "any order, or give a matrix without names to match them by position."
    )


def _plain(names: Sequence[str]) -> list[str]:
    """A CSV file loses the spaces around a name, and may compose its accents another way."""
    return [unicodedata.normalize("NFC", name).strip() for name in names]
