"""Letting a single image's pass use several cores, where that changes no bit of its result.

A library may split a sum among its threads, and so round it differently. Whether it does depends on
the shapes and not on the values, so each shape is tried both ways once.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from pictopics.encoders.devices import is_only_user_of_torch

# One image's products are too small for more. With a power of two, each thread's part of a tensor
# is a whole number of vector registers, and no element is left to other, scalar code.
THREADS = (1, 2, 4, 8)


@dataclass
class SpareCores:
    """One encoder's record of which shapes give the same result on so many threads as on one."""

    _is_exact: dict[tuple[int, tuple[int, ...]], bool] = field(default_factory=dict)

    @contextmanager
    def lent(self, cores: int) -> Iterator[None]:
        """Within this, `on_spare_cores` may use that many on the calling thread."""
        token = _lent.set((self, max(n for n in THREADS if n <= cores)))
        try:
            yield
        finally:
            _lent.reset(token)

    def run(self, threads: int, step: Callable[..., Any], tokens: Any, *others: Any) -> Any:
        import torch

        key = threads, tuple(tokens.shape)
        if not (self._is_exact.get(key, True) and is_only_user_of_torch()):
            return step(tokens, *others)
        torch.set_num_threads(threads)
        try:
            result = step(tokens, *others)
        finally:
            torch.set_num_threads(1)
        if key not in self._is_exact:
            spread, result = result, step(tokens, *others)
            self._is_exact[key] = torch.equal(spread, result)
        return result


_lent: ContextVar[tuple[SpareCores, int] | None] = ContextVar("spare cores", default=None)


def on_spare_cores(step: Callable[..., Any], tokens: Any, *others: Any) -> Any:
    """`step(tokens, *others)`, exactly as one thread computes it.

    The step must leave its arguments alone, and an encoder's steps must all run the same
    operations on tokens of the same shape, as the blocks of a transformer do.
    """
    spare, threads = _lent.get() or (None, 1)
    if spare is None or threads == 1:
        return step(tokens, *others)
    return spare.run(threads, step, tokens, *others)
