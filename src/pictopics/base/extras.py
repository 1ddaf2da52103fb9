"""Optional dependencies."""

import sys
from importlib import import_module
from typing import Any

from pictopics.base.errors import PictopicsError


def import_extra(module: str, extra: str) -> Any:
    """Import `module`, or say how to install the extra that provides it.

    The advice suits any kind of install, since pip finds the extras in the installed copy.
    """
    try:
        return import_module(module)
    except ImportError as error:
        raise PictopicsError(
            f'This needs the {extra} extra; run: "{sys.executable}" -m pip install '
            f'"pictopics[{extra}]"'
        ) from error
