"""Comparing a classifier's predictions with the labels."""

import re

import pandas as pd

from pictopics.base.errors import PictopicsError
from pictopics.base.plurals import count_of
from pictopics.descriptions.metadata import Metadata
from pictopics.sources.columns import require_column

WHOLE_NUMBER = re.compile(r"([+-]?)0*(\d+)(?:\.0*)?")
# What tables write for a missing value. A class may have such a name too.
MISSING = ("nan", "na", "n/a", "<na>", "null")
EXAMPLES = 3


def predictions_in(metadata: Metadata, column: str) -> pd.Series:
    column = require_column(metadata.table, column)
    several = [cell for cell in metadata.cells[column] if isinstance(cell, tuple)]
    if several:
        raise PictopicsError(
            f"The column {column!r} has several values for {count_of(len(several), 'image')}, such "
            f"as {_some(set(several[0]))}; give one row, with one predicted class, for each image."
        )
    return metadata.table[column]


def judge(labels: pd.Series, predictions: pd.Series | None) -> pd.DataFrame:
    """The `label`, what was `predicted` and whether that is `wrong`, for the rows that have both.

    Both arguments have a text for each image. A prediction is respelled as the label that it means.
    """
    if predictions is None:
        return pd.DataFrame({"label": [], "predicted": [], "wrong": pd.Series(dtype=bool)})
    name = repr(predictions.name)
    if not labels.name:
        raise PictopicsError("Predictions need labels to be judged by; name a `label_column`.")
    if predictions.name == labels.name and predictions.equals(labels):
        raise PictopicsError(
            f"The labels and the predictions are both {name}; name another `label_column`."
        )
    classes, given = (set(each) - {""} for each in (labels, predictions))
    spelling = _spellings(classes, given)
    table = pd.DataFrame({"label": labels, "predicted": predictions})
    table = table.map(lambda text: spelling.get(text, ""))
    table = table[(table != "").all(axis=1)]
    predicted = set(table["predicted"])
    if not predicted:
        raise PictopicsError(f"No image has both a label in {labels.name!r} and a value in {name}.")
    if len(predicted) == 1:
        raise PictopicsError(
            f"Every value in {name} is {predicted.pop()!r}, so no kind of image can do worse than "
            "another; set `predictions` to the predicted class of each image."
        )
    if not predicted & {spelling[each] for each in classes}:
        raise PictopicsError(
            f"No value in {name} ({_some(predicted)}) is a label in {labels.name!r} "
            f"({_some(classes)}); give predicted classes as the labels spell them, not their "
            "numbers or probabilities, or name another `label_column`."
        )
    return table.assign(wrong=table["label"] != table["predicted"])


def unknown_notice(labels: pd.Series, judged: pd.DataFrame) -> str:
    """A notice if some predictions are no class at all, since they may be misspelt."""
    unknown = judged["predicted"][~judged["predicted"].isin(labels)]
    if unknown.empty:
        return ""
    return (
        f"{len(unknown):,} of the predictions are not among the labels, and count as wrong: "
        f"{_some(set(unknown))}."
    )


def _spellings(classes: set[str], predicted: set[str]) -> dict[str, str]:
    """One spelling for all texts that mean the same class.

    Case and spacing count only where the labels and the predictions both tell two classes apart
    by them, as with the letters "a" and "A".
    """
    usual = {_key(text): text for text in sorted(classes, reverse=True)}
    shared = pd.Series(sorted(classes & predicted), dtype=object)
    distinct = shared[shared.map(_key).duplicated(keep=False)]
    spelling = {text: text for text in distinct if not WHOLE_NUMBER.fullmatch(text)}
    for text in sorted(classes | predicted):
        key = _key(text)
        spelling.setdefault(text, usual.setdefault(key, "" if key in MISSING else text))
    return spelling


def _key(text: str) -> str:
    number = WHOLE_NUMBER.fullmatch(text)
    return number[1].strip("+") + number[2] if number else re.sub(r"[\s_]+", " ", text.casefold())


def _some(values: set[str]) -> str:
    return ", ".join(map(repr, sorted(values)[:EXAMPLES])) + ", ..." * (len(values) > EXAMPLES)
