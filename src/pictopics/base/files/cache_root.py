"""Where pictopics keeps what it can make again."""

import json
import os
from pathlib import Path

import platformdirs

from pictopics.base.files.digest import content_digest


def cache_root(chosen: str | os.PathLike[str] | None = None) -> Path:
    default = os.environ.get("PICTOPICS_CACHE") or platformdirs.user_cache_dir("pictopics")
    return Path(chosen or default).expanduser()


def section_name(kind: str, recipe: object) -> str:
    """The folder for one recipe. Clearing the cache removes only folders named like this."""
    return f"{kind}-{content_digest(json.dumps(recipe, sort_keys=True).encode())[:16]}"
