"""What the audit has found in a model's pixels, how it is saved, and how pictures are asked for."""

from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
from PIL import Image

from pictopics.audit.marks.mark import Mark, pack_marks, unpack_marks
from pictopics.base.arrays import Array
from pictopics.base.packing import Packer, Unpacker
from pictopics.topics.splitting import as_fitted
from pictopics.topics.state import ModelState, Part

# The searches for marks and for copies both ask for pictures with this longest side.
INSPECTED_SIDE = 320
LISTS_OF_ROWS = ("blanks", "blank_pages", "sideways")


@dataclass(frozen=True)
class Copies:
    """`pairs` has rows of (later image, earlier image), and each other array an entry for each.

    `agreement` is how well the two images' fine detail correlates where they overlap. `overlap` is
    the part of the wider view that the other shows. A pair stands for identical files of both too.
    """

    pairs: Array
    agreement: Array
    overlap: Array
    mirrored: Array

    @classmethod
    def of(cls, records: Array) -> Self:
        """From rows of (image, other, agreement, overlap, mirrored). A pair's first row counts."""
        pairs = np.sort(records[:, :2].astype(np.int64))[:, ::-1]
        pairs, first = np.unique(pairs, axis=0, return_index=True)
        agreement, overlap, mirrored = records[first, 2:].T
        return cls(pairs, agreement, overlap, mirrored.astype(bool))

    @property
    def records(self) -> Array:
        return np.column_stack([self.pairs, self.agreement, self.overlap, self.mirrored])


def pack_copies(out: Packer, copies: Copies) -> None:
    for name, array in vars(copies).items():
        out.array(name, array)


def unpack_copies(source: Unpacker, n_images: int) -> Copies:
    pairs = source.array("pairs", np.int64, None, 2)
    source.require("pairs", ((pairs >= 0) & (pairs < n_images)).all(), "is out of range")
    return Copies(
        pairs,
        source.array("agreement", np.float64, len(pairs)),
        source.array("overlap", np.float64, len(pairs)),
        source.array("mirrored", np.bool_, len(pairs)),
    )


@dataclass(frozen=True)
class Inspection(Part):
    """`inspected` marks the images whose pixels the audit has read, and is None if it read none.

    `copies` were found among those images. `blanks` are the rows of those of one colour,
    `blank_pages` of those of bare paper, and `sideways` of those that are turned. Each is None in a
    model that was inspected before they were looked for. `marks` is None if the pictures have not
    been searched for them, and `marks_sought_by` are the columns in whose classes they were sought.
    """

    SAVED_AS = ("marks", "marks_sought_by", "inspected", "copies", *LISTS_OF_ROWS)

    inspected: Array | None = None
    marks: tuple[Mark, ...] | None = None
    marks_sought_by: tuple[str, ...] = ()
    copies: Copies | None = None
    blanks: Array | None = None
    blank_pages: Array | None = None
    sideways: Array | None = None

    @classmethod
    def of(cls, state: ModelState) -> Self:
        return state.part(cls) or cls()

    def pack(self, out: Packer) -> None:
        if self.marks is not None:
            pack_marks(out.part("marks"), self.marks)
            out.json("marks_sought_by", self.marks_sought_by)
        if self.inspected is not None:
            out.array("inspected", self.inspected)
        if self.copies:
            pack_copies(out.part("copies"), self.copies)
        for name in LISTS_OF_ROWS:
            if (rows := getattr(self, name)) is not None:
                out.array(name, rows)

    @classmethod
    def unpack(cls, source: Unpacker, state: ModelState) -> Self | None:
        n_images, found = len(state.ids), dict[str, Any]()
        if source.has("marks"):
            found["marks"] = unpack_marks(source.part("marks"), n_images)
            found["marks_sought_by"] = tuple(source.texts("marks_sought_by"))
        if state.vision and source.has("inspected"):
            found["inspected"] = source.array("inspected", np.bool_, n_images)
        if state.vision and source.has("copies"):
            found["copies"] = unpack_copies(source.part("copies"), n_images)
        for name in filter(source.has, LISTS_OF_ROWS if state.vision else ()):
            found[name] = rows = source.array(name, np.int64, None)
            source.require(name, ((rows >= 0) & (rows < n_images)).all(), "is out of range")
        return cls(**found) if found else None


def with_findings(state: ModelState, **changes: Any) -> ModelState:
    """`changes` are fields of its `Inspection`."""
    return state.with_part(replace(Inspection.of(state), **changes))


def uninspected(state: ModelState) -> Array:
    """The rows of the images whose pixels the audit has not read."""
    inspected = Inspection.of(state).inspected
    if inspected is None:
        return np.arange(len(state.ids) if state.vision else 0)
    return np.flatnonzero(~inspected)


def with_uninspected_rows(state: ModelState) -> ModelState:
    """For a state that has gained images since its inspection."""
    inspected = Inspection.of(state).inspected
    if inspected is None:
        return state
    return with_findings(state, inspected=np.pad(inspected, (0, len(state.ids) - len(inspected))))


def with_inspection_of(state: ModelState, source: ModelState) -> ModelState:
    """`state` with the marks, copies and blanks of `source`, and without its splits.

    The findings refer to rows. So the state is returned as it is, unless its first rows are the
    images of `source`.
    """
    found, n_images = Inspection.of(source), len(source.ids)
    own, other = state.vision, source.vision
    if found.inspected is None or not (own and other):
        return state
    if (state.ids[:n_images], own.digests[:n_images]) != (source.ids, other.digests):
        return state
    state = as_fitted(state)
    # The thumbnails of findings show one fit's topics.
    thumbnails = as_fitted(source).gallery if state.fingerprint == source.fingerprint else {}
    gallery = state.gallery | {r: t for r, t in thumbnails.items() if r not in state.gallery}
    # The audit may have been given a table that the model does not keep.
    columns = [n for n in found.marks_sought_by if not n or _has_same_column(state, source, n)]
    inspected = np.pad(found.inspected, (0, len(state.ids) - n_images))
    found = replace(found, inspected=inspected, marks_sought_by=tuple(columns))
    return replace(state, gallery=gallery).with_part(found)


def _has_same_column(state: ModelState, other: ModelState, name: str) -> bool:
    own, others = state.metadata.table.get(name), other.metadata.table.get(name)
    return own is not None and others is not None and list(own[: len(others)]) == list(others)


class PictureReader(Protocol):
    def __call__(self, row: int, longest_side: int) -> Image.Image | None:
        """A model's image in RGB, shrunk to fit. None if its file has changed or gone.

        Any thread may call this. Each call reads the file, which may be remote, so ask for a row
        as seldom as possible. Ask in rising order, since a compressed archive is slow to read
        backwards.
        """
