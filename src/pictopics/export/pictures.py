"""Exports that are pictures: topics' masks, and figures for print."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from pictopics.base.arrays import Array
from pictopics.base.errors import PictopicsError
from pictopics.base.files.guard import check_output_folder, claim_folder, path_below, writing
from pictopics.base.runtime import Runtime
from pictopics.display.outlines import enlarge
from pictopics.display.showcase import visible_showcases
from pictopics.display.thumbnails import mask_of
from pictopics.features.feature_set import FeatureSet
from pictopics.sources.collect import ImageSource
from pictopics.sources.decode import decoding
from pictopics.topics.originals import find_originals
from pictopics.topics.view import TopicView

OUTLINE_SIDE = 768
FIGURE_IMAGES, FIGURE_TOPICS = 6, 50


def write_masks(
    view: TopicView,
    members: pd.DataFrame,
    source: ImageSource | None,
    folder: Path,
    runtime: Runtime,
) -> None:
    """Write `topic_N/a/b.jpg.mask.png` for each row of `members`.

    A mask is white where the topic is, and has the size of the upright image.
    """
    if source is None:
        raise PictopicsError("Masks need the pictures; set `images` to the folder that was fitted.")
    if members.empty:
        raise PictopicsError("No image has that much of those topics; lower `min_share`.")
    check_output_folder(folder)
    features, rows = find_originals(view.state, source, list(members.index.unique()), runtime)
    claim_folder(folder)

    def write(index: int) -> None:
        numbers = members.loc[[rows[index]], "topic"]
        _, masks = _masks(view, features, index, [view.column(number) for number in numbers])
        for number, mask in zip(numbers, masks, strict=True):
            path = path_below(folder, f"topic_{number}/{view.state.ids[rows[index]]}.mask.png")
            with writing(path, durable=False) as temporary:
                full = Image.fromarray(mask).convert("L")
                full.resize(features[index].size, Image.Resampling.NEAREST).save(temporary, "PNG")

    with decoding(runtime.max_pixels):
        written = runtime.executor.map(write, range(len(rows)))
        list(runtime.progress.track("Writing masks", written, len(rows)))


def write_figure(
    view: TopicView,
    columns: Sequence[int],
    source: ImageSource | None,
    title: str | None,
    path: Path,
    runtime: Runtime,
) -> None:
    """Draw exemplars of each topic, with its segments outlined.

    The pictures come from `source` if it is given, and otherwise from the model's thumbnails.
    """
    from pictopics.display import plots  # Slow to import.
    from pictopics.export import topic_figure  # Slow to import.

    plots.check_figure_path(path)
    view.state.require_vision()
    if len(columns) > FIGURE_TOPICS and not plots.has_pages(path):
        raise PictopicsError(
            f"One page holds up to {FIGURE_TOPICS} topics; choose some with `topics=[...]`, or "
            "write a PDF, which has as many pages as it needs."
        )
    cases, gallery = visible_showcases(view), view.state.gallery
    wanted = {column: cases[column].exemplars[:FIGURE_IMAGES].tolist() for column in columns}
    originals: dict[int, int] = {}
    if source is not None:
        rows = sorted({row for rows in wanted.values() for row in rows})
        features, rows = find_originals(view.state, source, rows, runtime)
        originals = {row: index for index, row in enumerate(rows)}

    def picture(row: int, column: int) -> tuple[Image.Image, Array]:
        if row in originals:
            image, masks = _masks(view, features, originals[row], [column])
            return image, masks[0]
        thumbnail = gallery[row]
        chosen = view.segments_in(column, thumbnail.topics)
        return thumbnail.image, mask_of(thumbnail.segments, chosen)

    def pictures_of(column: int) -> Iterator[tuple[Image.Image, Array]]:
        return (
            picture(row, column) for row in wanted[column] if row in originals or row in gallery
        )

    with decoding(runtime.max_pixels):
        topic_figure.draw_topics(view, columns, pictures_of, title or "", path, runtime.progress)


def _masks(
    view: TopicView, features: FeatureSet, index: int, columns: Sequence[int]
) -> tuple[Image.Image, list[Array]]:
    image, picture = features[index], features.require_picture(index, OUTLINE_SIDE)
    segments = np.stack([enlarge(labels, picture) for labels in image.segments])
    probabilities = view.state.reader.segment_topics(image)

    def segments_of(column: int) -> Array:
        """A topic that comes first in no segment gets those in which it comes closest."""
        chosen = view.segments_in(column, probabilities.argmax(axis=1))
        own = probabilities[:, view.parts[column]].sum(axis=1)
        return chosen if chosen.any() else own >= np.sort(own)[-max(1, round(own.sum()))]

    return picture, [mask_of(segments, segments_of(column)) for column in columns]
