"""Letting a single image's pass use several cores, where that changes no bit of its result.

A library may split a sum among its threads, and so round it differently. Whether it does depends on
the shapes and not on the values, so each shape is tried both ways once.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from time import perf_counter, thread_time
from typing import Any, NamedTuple

from pictopics.encoders.devices import is_only_user_of_torch

# One image's products are too small for more. With a power of two, each thread's part of a tensor
# is a whole number of vector registers, and no element is left to other, scalar code.
THREADS = (1, 2, 4, 8)
# On a busy machine, threads that wait for each other are far slower than one alone. So the seconds
# that they save or lose are summed, within these bounds, and they are used while the sum is above
# zero. Each step on one thread adds a share of its time, so that they are tried again now and then.
LEAST_GAIN, MOST_GAIN, SHARE_FOR_RETRYING = -1.0, 0.1, 0.03


class Trial(NamedTuple):
    """Whether several threads gave one thread's result, and the seconds of work that one needed."""

    is_exact: bool
    seconds: float


@dataclass
class SpareCores:
    """One encoder's record of when it is safe, and worth while, to use several threads."""

    _trials: dict[Hashable, Trial] = field(default_factory=dict)
    _gain: float = MOST_GAIN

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

        key = threads, *(getattr(each, "shape", None) for each in (tokens, *others))
        trial, start = self._trials.get(key), thread_time()
        if self._gain <= 0 or (trial and not trial.is_exact) or not is_only_user_of_torch():
            result = step(tokens, *others)
            self._count(SHARE_FOR_RETRYING * (thread_time() - start))
            return result
        start = perf_counter()
        torch.set_num_threads(threads)
        try:
            result = step(tokens, *others)
        finally:
            torch.set_num_threads(1)
        seconds = perf_counter() - start
        if trial is None:
            start = thread_time()
            spread, result = result, step(tokens, *others)
            trial = self._trials[key] = Trial(torch.equal(spread, result), thread_time() - start)
        self._count(trial.seconds - seconds)
        return result

    def _count(self, seconds: float) -> None:
        self._gain = min(max(self._gain + seconds, LEAST_GAIN), MOST_GAIN)


_lent: ContextVar[tuple[SpareCores, int] | None] = ContextVar("spare cores", default=None)


def on_spare_cores(step: Callable[..., Any], tokens: Any, *others: Any) -> Any:
    """`step(tokens, *others)`, exactly as one thread computes it.

    The step must leave its arguments alone, and an encoder's steps must all run the same
    operations on arguments of the same shapes, as the blocks of a transformer do.
    """
    spare, threads = _lent.get() or (None, 1)
    if spare is None or threads == 1:
        return step(tokens, *others)
    return spare.run(threads, step, tokens, *others)
