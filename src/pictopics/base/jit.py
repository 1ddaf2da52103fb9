"""Decorators that compile numerical loops with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def _compile(function: F, **options: Any) -> F:
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No folder for Numba's cache is writable.
        return cast(F, numba.njit(**options)(function))


def kernel(function: F) -> F:
    """Compile at the first call. The function runs on one thread and releases the GIL."""
    return _compile(function)


def vector_kernel(function: F) -> F:
    """Like `kernel`, but sums may be regrouped so that they use vector instructions."""
    return _compile(function, fastmath={"reassoc", "nsz"})
