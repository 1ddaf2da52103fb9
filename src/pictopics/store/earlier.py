"""Keeping a copy of a model that a save is about to replace."""

import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

from pictopics.base.files.guard import MODEL_FILE
from pictopics.base.files.ownership import MARKER

EARLIER = "earlier-models"
UNFINISHED = ".pictopics-copying"


def keep_earlier(folder: Path) -> Path:
    """Copy the model in `folder` to a new folder below it. Call this while holding the lock.

    The files are copied as they are, so the model need not be one that this release can open.
    """
    partial = folder / EARLIER / UNFINISHED
    shutil.rmtree(partial, ignore_errors=True)
    try:
        partial.mkdir(parents=True)
        for path in folder.iterdir():
            if path.is_file() and (MODEL_FILE.fullmatch(path.name) or path.name == MARKER):
                shutil.copy2(path, partial)
    except OSError:  # Half a copy would keep a full disk full.
        shutil.rmtree(partial, ignore_errors=True)
        with suppress(OSError):
            partial.parent.rmdir()
        raise
    places = (folder / EARLIER / str(number) for number in count(1))
    return partial.rename(next(place for place in places if not place.exists()))
