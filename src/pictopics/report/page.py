"""Filling a template so that it is one offline file."""

import base64
import json
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pictopics.base.files.guard import write_text


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("pictopics.report"), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["script_data"] = _script_data
    environment.globals["static"] = _static
    return environment.get_template(template).render(values)


def write_page(path: Path, template: str, **values: Any) -> None:
    write_text(path, render(template, **values), is_report=template == "explorer.html")


def as_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _static(name: str) -> Markup:
    return Markup((Path(__file__).parent / "static" / name).read_text(encoding="utf-8"))


def as_json(data: object) -> str:
    options: dict[str, Any] = {"separators": (",", ":"), "allow_nan": False, "ensure_ascii": False}
    return json.dumps(data, default=lambda numpy_value: numpy_value.tolist(), **options)


def _script_data(data: object) -> Markup:
    """JSON in which no text can close its script element or open a comment."""
    return Markup(as_json(data).replace("<", "\\u003c"))
