"""Checks of single settings, with messages that name the setting."""

import math
from collections.abc import Collection
from numbers import Integral, Real

from pictopics.base.errors import PictopicsError


def check_whole(name: str, value: object, low: int, high: int = 2**32 - 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise PictopicsError(
            f"{name} must be a whole number from {low} to {high:,}, not {value!r}."
        )


def check_positive(name: str, value: object, *, or_zero: bool = False, high: float = 1e9) -> None:
    number = float(value) if isinstance(value, Real) else math.nan
    if not (1e-12 <= number <= high or (or_zero and number == 0)):
        zero = "0 or " if or_zero else ""
        raise PictopicsError(
            f"{name} must be {zero}a number from 1e-12 to {high:g}, not {value!r}."
        )


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise PictopicsError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
