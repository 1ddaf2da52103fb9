"""Giving a command the options that `base.settings` declares."""

import inspect
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from typer import Context, Option

from pictopics.base.declarations import Declaration
from pictopics.base.settings import RUNTIME_OPTIONS, SETTINGS

Command: TypeAlias = Callable[..., None]

READS_IMAGES = tuple(RUNTIME_OPTIONS)
RUNS_A_MODEL = ("n_jobs", "device", "cache", "verbose")


def takes(*names: str) -> Callable[[Command], Command]:
    """Add the settings and runtime options `names`. `chosen_settings` gives their values."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def call(**arguments: Any) -> None:
            arguments["context"].meta["settings"] = {name: arguments.pop(name) for name in names}
            command(**arguments)

        own = inspect.signature(command).parameters.values()
        added = [_parameter((SETTINGS | RUNTIME_OPTIONS)[name]) for name in names]
        vars(call)["__signature__"] = inspect.Signature([*own, *added])
        return call

    return decorate


def chosen_settings(context: Context) -> dict[str, Any]:
    """The arguments for `VisualTopicModel` or `load` that the user gave as options."""
    chosen = {name: value for name, value in context.meta["settings"].items() if value is not None}
    if "verbose" in chosen:  # Its flag is --quiet.
        chosen["verbose"] = not chosen["verbose"]
    if str(chosen.get("n_topics")).removeprefix("-").isdecimal():
        chosen["n_topics"] = int(chosen["n_topics"])
    return chosen


def _parameter(setting: Declaration) -> inspect.Parameter:
    kind: Any = (
        Path if os.PathLike in setting.types else str if setting.choices else setting.types[0]
    )
    default = "" if kind is bool else setting.rule or setting.default
    words = [setting.type_text[:3].upper()] * len(setting.types) + list(setting.choices)
    option = Option(
        *setting.flags,
        help=("Show no progress or notices." if setting.name == "verbose" else setting.help)
        + ("" if default in ("", None) else f" Default: {default}."),
        metavar="|".join(words) if setting.choices else None,
    )
    return inspect.Parameter(
        setting.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, option],
    )
