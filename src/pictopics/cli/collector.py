"""Sparing Python's garbage collector its searches of objects that last as long as the command."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def making_lasting_objects() -> Iterator[None]:
    """For imports and the opening of a model, of which the searches took a third."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.unfreeze()  # All objects are now in the oldest generation, which is seldom searched.
        if was_enabled:
            gc.enable()
