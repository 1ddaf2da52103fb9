"""Distinguishing our output folders from the user's own folders, which we never overwrite."""

import json
import os
from pathlib import Path

from pictopics.base.errors import PictopicsError
from pictopics.base.files.atomic import check_writable

MARKER = ".pictopics"
MANIFEST = "manifest.json"
REPORT = "report.html"
FORMAT_NAME = "pictopics-model"
LARGEST_MANIFEST = 2**24
# A file browser leaves these in a folder that the user thinks of as empty.
FILE_BROWSER_FILES = frozenset([".DS_Store", "Thumbs.db", "desktop.ini"])


def is_our_output(folder: Path) -> bool:
    is_marked = os.path.isfile(folder / MARKER)  # noqa: PTH113 (Path's raises on a denied folder)
    return is_marked or holds_model(folder)  # A copy of a model may have lost its hidden marker.


def holds_model(folder: Path) -> bool:
    try:
        with (folder / MANIFEST).open("rb") as file:
            return bool(json.loads(file.read(LARGEST_MANIFEST))["format"] == FORMAT_NAME)
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return False


def check_output_folder(folder: Path) -> None:
    check_writable(folder, folder=True)
    if not folder.exists() or is_our_output(folder):
        return
    if any(path.name not in FILE_BROWSER_FILES for path in folder.iterdir()):
        raise PictopicsError(
            f"{folder} holds files that pictopics did not write; name a new or empty folder."
        )


def claim_folder(folder: Path) -> None:
    """Mark `folder` as output, so that it can be written again and is never read as a source."""
    check_output_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).touch()


def path_below(folder: Path, name: str) -> Path:
    """Where the output for the image id `name` goes. The path is always inside `folder`."""
    parts = [part for part in name.split("/") if part]
    path = folder.joinpath(*parts)
    if ".." in parts or not _resolved(path).is_relative_to(_resolved(folder)):
        raise PictopicsError(f"The output for {name} would fall outside {folder}.")
    return path


def _resolved(path: Path) -> Path:
    """On Windows, `resolve` can keep a prefix if another thread makes the folder meanwhile."""
    text = str(path.resolve())
    return Path(text.replace("\\\\?\\UNC\\", "\\\\", 1).removeprefix("\\\\?\\"))
