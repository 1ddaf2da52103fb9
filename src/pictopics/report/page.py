"""Filling a template so that it is one offline file."""

import base64
import json
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pictopics.base.files.atomic import replacing


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("pictopics.report"), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["script_data"] = _script_data
    environment.globals["static"] = _static
    return environment.get_template(template).render(values)


def write_page(path: Path, template: str, **values: Any) -> None:
    with replacing(path) as temporary:
        temporary.write_text(render(template, **values), encoding="utf-8", errors="replace")


def as_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _static(name: str) -> Markup:
    return Markup((Path(__file__).parent / "static" / name).read_text(encoding="utf-8"))


def _script_data(data: object) -> Markup:
    """JSON in which no text can close its script element or open a comment."""

    def plain(value: np.generic) -> Any:
        return value.tolist()

    text = json.dumps(
        data, separators=(",", ":"), allow_nan=False, ensure_ascii=False, default=plain
    )
    return Markup(text.replace("<", "\\u003c"))
