"""A pandas Series that a Python caller gives in place of a metadata column."""

from collections.abc import Sequence

import pandas as pd

from pictopics.base.errors import PictopicsError
from pictopics.base.progress import Progress
from pictopics.descriptions.cells import Cell, text_of
from pictopics.descriptions.matching import ImageIndex
from pictopics.descriptions.metadata import one_row_each


def cells_of_series(
    series: pd.Series, ids: Sequence[str], labels: pd.Index, progress: Progress
) -> list[Cell]:
    """Each image's cell. `labels` is the index of the model's own tables of images.

    The Series is matched by those labels, or by the images' names. If its index only numbers its
    rows, it must have a row for each image, in the model's order.
    """
    pairs = pd.DataFrame({"value": series.astype(object).map(text_of).tolist()})
    is_numbered = pd.api.types.is_integer_dtype(series.index)
    is_plain = labels.equals(pd.RangeIndex(len(ids)))
    if labels.is_unique and labels.isin(series.index).all() and len(series) == len(ids):
        positions = labels.get_indexer(series.index)
        if is_plain and list(ids) != list(map(str, labels)):
            progress.notice("The Series names no images, so row i is taken as the model's image i.")
    elif not is_plain and labels.is_unique and labels.isin(series.index).any():
        positions = labels.get_indexer(series.index)
    elif series.index.equals(labels):
        positions = range(len(ids))
    else:
        matches = ImageIndex(ids, [None] * len(ids)).match(list(map(str, series.index)), None)
        names_files = series.index.name is not None or set(ids) >= set(map(str, series.index))
        if not matches.n_matched or (is_numbered and not names_files):
            raise PictopicsError(
                f"The Series has {len(series):,} rows for {len(ids):,} images, and its index does "
                "not name them; index it by the images' file names, or like `image_topics_`."
            )
        progress.notice(f"The index of the Series: {matches.summary()}.")
        matched = [(row, image) for row, images in matches.by_row().items() for image in images]
        pairs, positions = pairs.iloc[[row for row, _ in matched]], [image for _, image in matched]
    pairs = pairs.set_axis(pd.Index(positions))
    return list(one_row_each(pairs[pairs.index >= 0], len(ids), progress)["value"])
