"""Where pictopics keeps what it can make again."""

import os
from pathlib import Path

import platformdirs


def cache_root(chosen: str | os.PathLike[str] | None = None) -> Path:
    default = os.environ.get("PICTOPICS_CACHE") or platformdirs.user_cache_dir("pictopics")
    return Path(chosen or default).expanduser()
