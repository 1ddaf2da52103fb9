"""The options and arguments that several commands take, named as in the Python interface."""

import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypeVar

from typer import Argument, Context, Option

from pictopics.base.errors import ConflictError, PictopicsError
from pictopics.base.files.guard import check_result_file
from pictopics.base.settings import MEDIA_SETTINGS, RUNTIME_OPTIONS, SETTINGS, Declaration

if TYPE_CHECKING:
    from pictopics.model.visual_topic_model import VisualTopicModel

Command: TypeAlias = Callable[..., None]

READS_IMAGES = tuple(RUNTIME_OPTIONS)
READS_NEW_IMAGES = (*MEDIA_SETTINGS, *READS_IMAGES)
READS_TABLES = ("metadata", "image_column", "encoding")
RUNS_A_MODEL = ("n_jobs", "device", "cache", "verbose")

# Options that commands pass on unchanged, as the arguments of the same names: (type, help).
METADATA_OPTIONS: dict[str, tuple[Any, str]] = {
    "exclude": (list[str], "Leave out files or folders, as masks or '*.png'; may be repeated."),
    "metadata": (list[str], "A table of tags, captions or other facts; may be repeated."),
    "image_column": (str, "The column that names the images. Default: the one that matches."),
    "encoding": (str, "The encoding of text files, such as cp1250. Default: detected."),
    "tags_column": (list[str], "The column of tags or captions; repeat it for one-hot columns."),
    "tags_as": (
        str,
        "tags or sentences; or how tags are listed: commas, semicolons, spaces or hashtags.",
    ),
    "min_count": (int, "Drop tags that are on fewer images."),
    "label_column": (str, "The column of classes. Default: label or folder."),
    "date_format": (str, "The format of dates, such as %d/%m/%Y."),
    "columns": (list[str], "Columns to put in the report, as a,b. Default: only those it needs."),
    "weights": (str, "A column of weights for the images."),
    "cluster": (str, "A column whose groups may be correlated."),
}

T = TypeVar("T")

ModelFolder = Annotated[Path, Argument(metavar="DIR", help="A folder that `fit` wrote.")]
# Sources are strings, since a Path would collapse the two slashes of a URL.
SOURCE_HELP = "Folders, images, videos, PDFs, archives, shards or URLs such as s3://bucket/photos."
Sources = Annotated[list[str], Argument(metavar="SOURCE...", help=SOURCE_HELP)]
Output = Annotated[Path, Option("--output", "-o", help="Where to write.")]
OptionalOutput = Annotated[Path | None, Option("--output", "-o", help="Where to write.")]
Images = Annotated[
    list[str] | None, Option("--images", help="The folder that was fitted; once for each source.")
]
NoReport = Annotated[bool, Option("--no-report", help="Write no page; `report` does so later.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Method = Annotated[str, Option(help="blend, or topics for the topic model alone.")]
Of = Annotated[str, Option("--of", help="topics or motifs.")]

Period = Annotated[str | None, Option(help="decade, year, month or day.")]
Reposts = Annotated[
    str | None, Option(help="once or cluster: how to count the copies that `audit` has found.")
]
Figure = Annotated[Path | None, Option(help="Also draw it, as .pdf, .svg or .png.")]
Title = Annotated[str | None, Option(help="The figure's title.")]

Counts = Annotated[Path | None, Option(help="Ready-made documents, in place of images.")]
TagCounts = Annotated[Path | None, Option(help="The tags of those documents, as counts.")]
SeedWords = Annotated[Path | None, Option(help="A file of lines like `coast: sea, sand`.")]
Predictions = Annotated[
    str | None,
    Option(metavar="COLUMN", help="A classifier's predicted classes, to find its errors."),
]


def with_options(*names: str) -> Callable[[Command], Command]:
    """Add the options `names`. `chosen_settings` and `chosen_metadata` give their values."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def call(**arguments: Any) -> None:
            values = {name: value for name in names if (value := arguments.pop(name)) is not None}
            arguments["context"].meta["chosen"] = values
            _refuse_to_overwrite_inputs(arguments | values)
            command(**arguments)

        own = inspect.signature(command).parameters.values()
        vars(call)["__signature__"] = inspect.Signature([*own, *map(_parameter, names)])
        return call

    return decorate


def chosen_metadata(context: Context) -> dict[str, Any]:
    """The values of those `METADATA_OPTIONS` that the user gave."""
    return {key: value for key, value in context.meta["chosen"].items() if key in METADATA_OPTIONS}


def chosen_settings(context: Context) -> dict[str, Any]:
    """The arguments for `VisualTopicModel` or `load` that the user gave as options."""
    given = context.meta["chosen"]
    chosen = {name: given[name] for name in SETTINGS | RUNTIME_OPTIONS if name in given}
    if "verbose" in chosen:  # Its flag is --quiet.
        chosen["verbose"] = not chosen["verbose"]
    if str(chosen.get("n_topics")).removeprefix("-").isdecimal():
        chosen["n_topics"] = int(chosen["n_topics"])
    with suppress(KeyError, ValueError):
        chosen["frame_every"] = float(chosen["frame_every"].removesuffix("s"))
    return chosen


def _refuse_to_overwrite_inputs(arguments: dict[str, Any]) -> None:
    """An input may look just like a result, so the guard on writes alone would not save it."""
    output = arguments.pop("output", None)
    if output is None or not output.is_file():
        return
    given = (
        v for value in arguments.values() for v in (value if isinstance(value, list) else [value])
    )
    paths = (each for each in given if isinstance(each, str | Path))
    if any(os.path.realpath(path) == os.path.realpath(output) for path in paths):
        raise PictopicsError(f"{output} is also an input, and would be lost; name another file.")


def _parameter(name: str) -> inspect.Parameter:
    if name in METADATA_OPTIONS:
        kind, option = METADATA_OPTIONS[name][0], Option(help=METADATA_OPTIONS[name][1])
    else:
        kind, option = _setting_option((SETTINGS | RUNTIME_OPTIONS)[name])
    hint: Any = Annotated[kind | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)


def _setting_option(setting: Declaration) -> tuple[Any, Any]:
    kind = Path if os.PathLike in setting.types else str if setting.choices else setting.types[0]
    default = "" if kind is bool else setting.rule or setting.default
    words = [each.__name__.upper() for each in setting.types] + list(setting.choices)
    return kind, Option(
        *setting.flags,
        help=("Show no progress or notices." if setting.name == "verbose" else setting.help)
        + ("" if default in ("", None) else f" Default: {default}."),
        metavar="|".join(words) if setting.choices else None,
    )


def check_outputs(output: Path | None, figure: Path | None, title: str | None) -> None:
    """Refuse a table or a figure that could not be written, before any time is spent on it."""
    if title and not figure:
        raise PictopicsError("--title needs --figure FILE.")
    if figure:
        from pictopics.display.plots import check_figure_path

        check_figure_path(figure)
        if output and output.resolve() == figure.resolve():
            raise PictopicsError("Give -o and --figure different files.")
    if output:
        check_result_file(output)


def output_option(help: str) -> Any:
    return Option("--output", "-o", help=help)


def given(context: Context, *names: str) -> dict[str, Any]:
    """Those of the command's parameters `names` that have a value."""
    values = {name: context.params.get(name) for name in names}
    return {name: value for name, value in values.items() if value not in (None, (), [])}


def open_model(context: Context, folder: Path) -> "VisualTopicModel":
    from pictopics.model.visual_topic_model import load

    chosen = chosen_settings(context)
    return load(folder, **{name: chosen[name] for name in READS_NEW_IMAGES if name in chosen})


@contextmanager
def locked_model(context: Context, folder: Path) -> Iterator["VisualTopicModel"]:
    """Open a model, and keep others from changing its folder meanwhile."""
    from pictopics.base.files.atomic import check_writable
    from pictopics.folder.files import locked, read_manifest

    read_manifest(folder)
    check_writable(folder, folder=True)
    with locked(folder):
        yield open_model(context, folder)


@contextmanager
def changing_model(
    context: Context, folder: Path, pictures: bool | None = None
) -> Iterator["VisualTopicModel"]:
    """Open a model and save it afterwards, holding the folder's lock in between."""
    with locked_model(context, folder) as model:
        yield model
        model.save(folder, pictures=pictures)


def run_on_model(
    context: Context, folder: Path, work: Callable[["VisualTopicModel"], T], *, save: bool = True
) -> T:
    """Others can change the model during long `work`. If that clashes, it is done again in turn."""
    from pictopics.base.files.atomic import check_writable

    model = open_model(context, folder)
    if not save:
        return work(model)
    check_writable(folder, folder=True)
    result = work(model)
    with suppress(ConflictError):
        model.save(folder)
        return result
    with changing_model(context, folder) as model:
        return work(model)


def one_or_all(sources: list[str] | None) -> str | list[str] | None:
    """A single source by itself, several as a list, or None if there are none."""
    return sources[0] if sources and len(sources) == 1 else sources or None


def listed(text: str | None, convert: Callable[[str], T], option: str) -> list[T]:
    """The values of an option like `--topics 20,40`."""
    try:
        return [convert(part.strip()) for part in (text or "").split(",") if part.strip()]
    except ValueError as error:
        raise PictopicsError(f"{option} takes numbers such as 3,7, not {text!r}.") from error
