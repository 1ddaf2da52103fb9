"""Reading back a report's data, so that an edit need not compute again what it leaves alone."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from pictopics.base.files.digest import content_digest
from pictopics.base.version import __version__
from pictopics.core.view import TopicView
from pictopics.report.levels import named
from pictopics.report.page import write_page
from pictopics.report.texts import shown

START, END = b'<script id="data" type="application/json">', b"</script>"


def origin_of(view: TopicView, pictures: bool) -> dict[str, str]:
    """What a report's data rests on, apart from the names."""
    state, curation = view.state, view.curation
    facts = {
        "model": (__version__, state.fingerprint, len(state.ids), state.metadata.label, pictures),
        "topics": (curation.parts, sorted(curation.hidden), curation.cuts),
    }
    return {key: content_digest(ascii(each).encode())[:16] for key, each in facts.items()}


def earlier_data(view: TopicView, path: Path) -> dict[str, Any] | None:
    """The data of the report at `path`, if this release wrote it for the same model."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        text = path.read_bytes()
        start = text.index(START) + len(START)
        data = dict(json.loads(text[start : text.index(END, start)]))
        if data["origin"]["model"] == origin_of(view, view.state.report_pictures)["model"]:
            return data
    return None


def differs_only_in_names(view: TopicView, data: dict[str, Any]) -> bool:
    return bool(data["origin"] == origin_of(view, view.state.report_pictures))


def write_with_new_names(view: TopicView, data: dict[str, Any], path: Path) -> None:
    model, names = dict(data["model"]), view.curation.names
    for key, level in (("topics", view), ("motifs", view.motifs)):
        if level:
            model[key] = [each | named(level, column) for column, each in enumerate(model[key])]
    model["hidden"] = [
        each | {"name": shown(names.get(each["number"], ""))} for each in model["hidden"]
    ]
    write_page(path, "explorer.html", data=data | {"model": model}, live=False)
