"""Switching off the thread pools of BLAS and OpenMP, also when calls from several threads overlap.

Most libraries have a limit for each thread. OpenBLAS has one for the process, and threadpoolctl
lets only the thread that set it lift it.
"""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from queue import SimpleQueue
from threading import Thread
from typing import cast

from threadpoolctl import ThreadpoolController

from pictopics.base.execution.interrupts import uninterrupted
from pictopics.base.execution.process_wide import SharedSetting


@lru_cache(1)
def _libraries(_n_modules: int) -> ThreadpoolController:
    """To find them takes longer than a small job, and only an import loads another."""
    return ThreadpoolController()


def limit_this_thread() -> AbstractContextManager[object]:
    """The limit starts at once. It ends with the thread, or with a `with` block."""
    return cast(AbstractContextManager[object], _libraries(len(sys.modules)).limit(limits=1))


class _Keeper(Thread):
    """Holds the process's limit on behalf of all callers, since any of them may leave last."""

    def __init__(self) -> None:
        super().__init__(name="pictopics-limits", daemon=True)
        self._is_set, self._may_end = SimpleQueue[None](), SimpleQueue[None]()

    def run(self) -> None:
        try:
            with limit_this_thread():
                self._is_set.put(None)
                self._may_end.get()
        finally:
            self._is_set.put(None)

    def __enter__(self) -> None:
        with uninterrupted():
            self.start()
            self._is_set.get()

    def __exit__(self, *_: object) -> None:
        self._may_end.put(None)
        if not sys.is_finalizing():  # By then, no other thread runs.
            with uninterrupted():
                self.join()


_process_limit = SharedSetting(_Keeper)


@contextmanager
def libraries_on_one_thread() -> Iterator[None]:
    with _process_limit.held(), limit_this_thread():
        yield
