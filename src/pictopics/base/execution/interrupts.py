"""Waiting for threads in a way that Ctrl-C cannot break.

Python raises `KeyboardInterrupt` between any two steps of the main thread. Inside the locking code
of `concurrent.futures`, that gives an unrelated error, or leaves a lock held so that the run hangs.
"""

import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from queue import SimpleQueue
from threading import current_thread, main_thread
from typing import TypeVar

R = TypeVar("R")


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put Ctrl-C off until the end of a short block."""
    handler = signal.getsignal(signal.SIGINT)
    if current_thread() is not main_thread() or not callable(handler):
        yield
        return
    pressed = []
    signal.signal(signal.SIGINT, lambda *arguments: pressed.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if pressed:
            handler(*pressed[0])


def start(pool: Executor, work: Callable[[], R]) -> Callable[[], R]:
    """Submit `work`, and return a function that waits for its result. Call that only once."""
    finished: SimpleQueue[Future[R]] = SimpleQueue()  # Written in C, so safe to interrupt.
    with uninterrupted():
        pool.submit(work).add_done_callback(finished.put)

    def result() -> R:
        future = finished.get()
        with uninterrupted():
            return future.result()

    return result
