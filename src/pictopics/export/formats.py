"""Exporting a model: checking the options, and writing the chosen format."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from pictopics.audit.findings import Audit
from pictopics.base.checks import check_choice, check_positive
from pictopics.base.errors import PictopicsError
from pictopics.base.files.atomic import check_writable
from pictopics.base.files.guard import write_text, writing
from pictopics.base.redaction import without_secrets
from pictopics.base.runtime import Runtime
from pictopics.export.catalogue import catalogue_of
from pictopics.export.catalogue_files import write_catalogue
from pictopics.export.fiftyone import write_dataset
from pictopics.export.pictures import write_figure, write_masks
from pictopics.export.tables import topic_files, write_file_list, write_workbook
from pictopics.metadata.describe import DescriptionOptions
from pictopics.report.methods import ENCODER, as_markdown, methods
from pictopics.report.provenance import PLACEHOLDERS, Provenance, remembered_paths
from pictopics.sources.collect import ImageSource
from pictopics.sources.counts import WRITABLE, Counts, write_counts
from pictopics.sources.names import is_url
from pictopics.tagging.verdicts import Reviews
from pictopics.topics.members import MEMBER_SHARE
from pictopics.topics.view import TopicView

FORMATS: tuple[str, ...] = (*WRITABLE, "npz", "parquet", "xlsx", "catalogue", "fiftyone")
FORMATS += ("files", "masks", "figure", "methods")


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    """The arguments of `VisualTopicModel.export`, with what it needs of the model."""

    tags: bool = False
    topics: Sequence[int] = ()
    min_share: float = MEMBER_SHARE
    images: ImageSource | None = None
    reviews: Reviews
    tables: DescriptionOptions = field(default_factory=DescriptionOptions)
    all_images: bool = False
    predictions: str | pd.Series | None = None
    title: str | None = None
    audit: Callable[..., Audit]
    validations: Iterable[str] = ()


def export(view: TopicView, to: str, path: Path, options: ExportOptions, runtime: Runtime) -> None:
    check_choice("`to`", to, FORMATS)
    check_positive("`min_share`", options.min_share, or_zero=True)
    check_writable(path, folder=to in ("masks", "fiftyone"))
    if options.tags and to not in WRITABLE:
        raise PictopicsError(f"`tags` works only with these formats: {', '.join(WRITABLE)}.")
    if options.title and to != "figure":
        raise PictopicsError("`title` works only with the format figure.")
    if to != "catalogue" and (options.tables.tables or options.all_images):
        raise PictopicsError("`metadata` and `all_images` work only with the format catalogue.")
    if to != "fiftyone" and options.predictions is not None:
        raise PictopicsError("`predictions` works only with the format fiftyone.")
    state = view.state
    columns = [view.column(number) for number in options.topics] or list(range(len(view)))
    if to in WRITABLE:
        _write_documents(view, to, path, options.tags)
    elif to == "npz":
        _write_arrays(view, path)
    elif to == "parquet":
        with writing(path) as temporary:
            view.image_table(state.ids, view.image_topics).to_parquet(temporary, index=False)
    elif to == "xlsx":
        write_workbook(view, options.reviews, path, runtime.progress)
    elif to == "catalogue":
        catalogue = catalogue_of(
            view,
            options.reviews,
            runtime,
            options.tables,
            all_images=options.all_images,
            as_workbook=path.suffix.lower() == ".xlsx",
        )
        write_catalogue(catalogue, path, runtime.progress)
    elif to == "methods":
        write_methods(view, options.images, list(options.validations), path, runtime)
    elif to == "fiftyone":
        audit = partial(options.audit, predictions=options.predictions, images=options.images)
        write_dataset(view, options.reviews, audit, options.images, path, runtime)
    elif to == "files":
        write_file_list(topic_files(view, columns, options.min_share), path)
    elif to == "masks":
        members = topic_files(view, columns, options.min_share)
        write_masks(view, members, options.images, path, runtime)
    else:
        write_figure(view, columns, options.images, options.title, path, runtime)


def _write_documents(view: TopicView, to: str, path: Path, of_tags: bool) -> None:
    state = view.state
    if of_tags:
        tags = state.require_tags()
        corpus, names = tags.corpus, tags.names
    else:
        corpus, names = state.corpus, [f"word_{word}" for word in range(state.corpus.n_words)]
    write_counts(Counts(corpus.to_counts(), state.ids, names), to, path)
    if of_tags and to != "csv":
        write_text(path.with_name(f"{path.name}.vocab"), "".join(f"{name}\n" for name in names))


def _write_arrays(view: TopicView, path: Path) -> None:
    state = view.state
    arrays = {
        "topic_word": view.topic_word,
        "topics": np.array(view.numbers),
        "image_topics": view.image_topics,
        "images": np.array(state.ids),
    }
    if state.vision:
        arrays["word_vectors"] = state.vision.word_vectors
    if state.tags:
        arrays |= {"topic_tag": view.topic_tag, "tags": np.array(state.tags.names)}
    with writing(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def write_methods(
    view: TopicView,
    images: ImageSource | None,
    validations: list[str],
    path: Path,
    runtime: Runtime,
) -> None:
    """The command in the file has the paths that this machine knows, or else `images`."""
    state = view.state
    paths = {name: [each] for name, each in remembered_paths(state, runtime).items()}
    paths[ENCODER] = [str(state.recipe.encoder)]
    if images is not None:
        given = images if isinstance(images, list | tuple) else [images]
        if not all(isinstance(each, str | os.PathLike) for each in given):
            raise PictopicsError("For the methods, `images` takes the paths that were fitted.")
        first, *others = (Provenance.of(state).arguments or {}).get("source") or [
            PLACEHOLDERS["source"]
        ]
        paths |= {first: list(map(str, given))} | {other: [] for other in others}
    typed = {name: list(map(_as_typed, each)) for name, each in paths.items()}
    write_text(path, as_markdown(methods(view, typed, validations)))


def _as_typed(place: str) -> str:
    """Relative to the current folder if it is inside that, so as not to publish a home folder."""
    if is_url(place):
        return without_secrets(place)
    path = Path(place).expanduser()
    text = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    return f"./{text}" if text.startswith(("-", "~")) else text
