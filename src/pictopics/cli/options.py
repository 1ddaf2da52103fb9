"""Arguments that several commands take. Their names are those of the Python interface."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Context, Option

from pictopics.base.errors import PictopicsError

if TYPE_CHECKING:
    from pictopics.model import VisualTopicModel

T = TypeVar("T")

ModelFolder = Annotated[Path, Argument(metavar="DIR", help="A folder that `fit` wrote.")]
# Sources are text, since a Path would spoil a URL.
SOURCE_HELP = "Folders, images, archives, shards or URLs such as s3://bucket/photos."
Sources = Annotated[list[str], Argument(metavar="SOURCE...", help=SOURCE_HELP)]
Output = Annotated[Path, Option("--output", "-o", help="Where to write.")]
OptionalOutput = Annotated[Path | None, Option("--output", "-o", help="Where to write.")]
Images = Annotated[
    list[str] | None, Option("--images", help="The folder that was fitted; once for each source.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Method = Annotated[str, Option(help="blend, or topics for the topic model alone.")]

Metadata = Annotated[
    list[str] | None, Option(help="A table of tags, captions or facts; may be repeated.")
]
TagsColumn = Annotated[str | None, Option(help="The column of tags or captions.")]
LabelColumn = Annotated[str | None, Option(help="The column of classes. Default: label or folder.")]
DateFormat = Annotated[str | None, Option(help="The form of dates, such as %d/%m/%Y.")]
Weights = Annotated[str | None, Option(help="A column of weights for the images.")]
Cluster = Annotated[str | None, Option(help="A column whose groups may be correlated.")]
Counts = Annotated[Path | None, Option(help="Ready-made documents, in place of images.")]
TagCounts = Annotated[Path | None, Option(help="The tags of those documents, as counts.")]
SeedWords = Annotated[Path | None, Option(help="A file of lines like `coast: sea, sand`.")]

Words = Annotated[int | None, Option("--words", help="The size of the visual vocabulary.")]
Focus = Annotated[str | None, Option(help="objects (default), parts or textures.")]
Preset = Annotated[str | None, Option(help="paper or corr-lda-paper: a paper's recipe.")]
Model = Annotated[
    str | None, Option(help="lda, corr-lda, gaussian-corr-lda, gm-lda or gm-mixture.")
]
Encoder = Annotated[str | None, Option(help="A ViT-like model, by hub name or folder.")]
Features = Annotated[str | None, Option(help="pooled (default), crop or sift.")]
Sweeps = Annotated[int | None, Option("--sweeps", help="Gibbs sweeps. Default: 300.")]
Seed = Annotated[int, Option("--seed", help="The same seed gives the same result.")]

Workers = Annotated[int | None, Option("--workers", help="Threads. Default: one for each core.")]
Device = Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.")]
Cache = Annotated[Path | None, Option(help="The feature cache. See `pictopics cache`.")]
Strict = Annotated[bool, Option("--strict", help="Stop at an unreadable file.")]
MaxPixels = Annotated[int | None, Option(help="Skip larger images. Default: 120 million.")]
Ray = Annotated[
    str | None, Option(metavar="ADDRESS", help="Encode on Ray: local, auto or HOST:PORT.")
]
Quiet = Annotated[bool, Option("--quiet", "-q", help="No progress or notices.")]

RUNTIME = ("n_jobs", "device", "cache", "strict", "max_pixels", "ray")


def given(context: Context, *names: str) -> dict[str, Any]:
    """Those of the command's parameters `names` that have a value."""
    values = {name: context.params.get(name) for name in names}
    return {name: value for name, value in values.items() if value not in (None, (), [])}


def runtime_options(context: Context) -> dict[str, Any]:
    return given(context, *RUNTIME) | {"verbose": not context.params.get("quiet")}


def open_model(context: Context, folder: Path) -> "VisualTopicModel":
    from pictopics.model import load

    return load(folder, **runtime_options(context))


@contextmanager
def changing(
    context: Context, folder: Path, pictures: bool | None = None
) -> Iterator["VisualTopicModel"]:
    """Open a model and save it again, with no other writer in between."""
    from pictopics.base.files.atomic import check_writable
    from pictopics.store.folder import locked, read_manifest

    read_manifest(folder)
    check_writable(folder, folder=True)
    with locked(folder):
        model = open_model(context, folder)
        yield model
        model.save(folder, pictures=pictures)


def one_or_all(sources: list[str] | None) -> str | list[str] | None:
    return sources[0] if sources and len(sources) == 1 else sources or None


def listed(text: str | None, convert: Callable[[str], T], option: str) -> list[T]:
    """The values of an option like `--topics 20,40`."""
    try:
        return [convert(part.strip()) for part in (text or "").split(",") if part.strip()]
    except ValueError as error:
        raise PictopicsError(
            f"{option} takes numbers with commas between, not {text!r}."
        ) from error
