"""Optional dependencies."""

from importlib import import_module
from typing import Any

from pictopics.errors import PictopicsError


def import_extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise PictopicsError(
            f'This needs the {extra} extra; in the pictopics folder, run: pip install ".[{extra}]"'
        ) from error
