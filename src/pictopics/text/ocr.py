"""Reading the text in a model's pictures into a column of its metadata."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from pictopics.base.arrays import Array
from pictopics.base.errors import PictopicsError, explaining, import_extra
from pictopics.base.plurals import count_of
from pictopics.base.runtime import Runtime
from pictopics.features.feature_set import Record
from pictopics.features.whole_pictures import read_pictures
from pictopics.folder.later_metadata import with_metadata
from pictopics.metadata.given_table import OCR_TEXT
from pictopics.sources.collect import ImageSource
from pictopics.sources.columns import spelled_as
from pictopics.sources.items import Collection, Item
from pictopics.topics.originals import find_items, unchanged, with_id
from pictopics.topics.state import ModelState

# The finding by which a model remembers that its images are to be read.
RECORD = "ocr"
SETTINGS = {
    "Global.log_level": "critical",
    # Each picture has a thread of its own.
    "EngineConfig.onnxruntime.intra_op_num_threads": 1,
    "EngineConfig.onnxruntime.inter_op_num_threads": 1,
}
# RapidOCR enlarges a picture until its short side is 736 pixels. Strips are padded to this shape.
MOST_OBLONG = 4


@dataclass(frozen=True)
class TextReader:
    """The `PictureReader` that gives a picture's text in UTF-8, with its lines in reading order."""

    version: str
    title = "Reading text"
    longest_side = 2000  # RapidOCR shrinks anything larger.
    runs_on_gpu = False

    def recipe(self, device: str) -> list[object]:
        return ["rapidocr", self.version]

    @contextmanager
    def open(self, device: str, cache: Path) -> Iterator[Callable[[Image.Image], Array]]:
        engine = import_extra("rapidocr", "ocr").RapidOCR(params=SETTINGS)

        def read(picture: Image.Image) -> Array:
            least = max(picture.size) // MOST_OBLONG
            page = Image.new("RGB", (max(picture.width, least), max(picture.height, least)))
            page.paste(picture)
            with explaining("RapidOCR failed", "check that the ocr extra is installed whole"):
                lines = getattr(engine(page), "txts", None) or ()
            return np.frombuffer(" ".join(" ".join(lines).split()).encode(), np.uint8)

        yield read


def text_column(state: ModelState) -> str:
    """The name of the column that `ocr` has filled, or "" if it never ran."""
    name = _heading(state)
    return name if RECORD in state.findings and name in state.metadata.table else ""


def with_text(state: ModelState, source: ImageSource | None, runtime: Runtime) -> ModelState:
    """See `VisualTopicModel.ocr`."""
    state.require_vision()
    reader, rows = _reader(), np.flatnonzero(_cells(state) == "").tolist()
    found = find_items(state, source, range(len(state.ids)), runtime) if rows else {}
    items = {row: found[row] for row in rows if row in found}
    state = _with_text_of(state, items, len(rows), reader, runtime)
    n_with_text = int((_cells(state) != "").sum())
    images = count_of(len(state.ids), "image")
    runtime.progress.notice(
        f"{n_with_text:,} of the {images} have text, in the column {text_column(state)!r}. The "
        "cells of the others are empty."
        if n_with_text
        else f"No text was found in the {images}, so the column {OCR_TEXT!r} is empty."
    )
    return state


def with_text_of_added(
    state: ModelState, items: Mapping[int, Item], runtime: Runtime
) -> ModelState:
    """Read the images that join a model in which `ocr` has run. They join even if it fails."""
    if RECORD not in state.findings:
        return state
    cells = _cells(state)
    unread = {row: with_id(item, state.ids[row]) for row, item in items.items() if not cells[row]}
    try:
        return _with_text_of(state, unread, len(unread), _reader(), runtime)
    except PictopicsError as error:
        runtime.progress.notice(f"The new images' text was not read; use `ocr` later. {error}")
        return state


def _reader() -> TextReader:
    import_extra("rapidocr", "ocr")
    return TextReader(version("rapidocr"))


def _heading(state: ModelState) -> str:
    """The column's name, as the model's table spells it."""
    return spelled_as([OCR_TEXT], state.metadata.table)[0]


def _cells(state: ModelState) -> Array:
    return np.array(state.metadata.table.get(_heading(state), [""] * len(state.ids)), object)


def _with_text_of(
    state: ModelState,
    items: Mapping[int, Item],
    n_wanted: int,
    reader: TextReader,
    runtime: Runtime,
) -> ModelState:
    records, texts = list[Record](), list[str]()
    if items:
        records, arrays, _ = read_pictures(Collection(list(items.values())), reader, runtime)
        texts = [each.tobytes().decode() for each in arrays]
    name, cells = _heading(state), state.metadata.cells
    column = cells[name].tolist() if name in cells else [""] * len(cells)
    for position, row in unchanged(state, records, n_wanted, runtime).items():
        column[row] = texts[position]
    cells = cells.assign(**{name: pd.Series(column, cells.index, object)})
    state = with_metadata(state, state.metadata.with_cells(cells))
    return replace(state, findings=state.findings | {RECORD: [{"rapidocr": reader.version}]})
