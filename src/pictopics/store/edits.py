"""The file of edits in a model folder."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pictopics.base.errors import PictopicsError
from pictopics.core.edits import Edit
from pictopics.core.state import ModelState
from pictopics.sources.text_files import read_text


def edits_as_json(edits: Sequence[Edit], fit: str) -> str:
    document = {"format_version": 1, "fit": fit, "edits": [asdict(edit) for edit in edits]}
    return json.dumps(document, indent=2) + "\n"


def read_edits(path: Path, fit: str) -> list[Edit]:
    """A file of edits, as the model folder and the report write them, for the fit named `fit`."""
    try:
        document: dict[str, Any] = dict(json.loads(read_text(path, 2**24)))
        if document.get("format_version", 1) != 1:
            raise PictopicsError(f"{path} is in a newer format; upgrade pictopics.")
        if document.get("fit", fit) != fit:
            raise PictopicsError(f"{path} was made for another fit, whose topics differ.")
        return [
            Edit(each["action"], tuple(each["topics"]), each.get("name", ""))
            for each in document["edits"]
        ]
    except PictopicsError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise PictopicsError(
            f"{path} is not a file of edits ({error}); mend or remove it."
        ) from error


def edits_path(folder: Path, state: ModelState) -> Path:
    """Named after the fit, so that a new fit in the same folder neither uses nor loses them."""
    return folder / f"edits-{state.fingerprint}.json"


def saved_edits(folder: Path, state: ModelState) -> list[Edit]:
    path = edits_path(folder, state)
    return read_edits(path, state.fingerprint) if path.exists() else []
