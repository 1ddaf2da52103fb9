"""Packing and unpacking the marks that were found on a model's images."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from pictopics.core.marks import Mark, MarkKind
from pictopics.store.packing import Packer, Unpacker
from pictopics.store.parts import LARGEST_THUMBNAIL_SIDE


def pack_marks(out: Packer, marks: Sequence[Mark]) -> None:
    out.json("kinds", [mark.kind for mark in marks])
    for number, mark in enumerate(marks):
        part = out.part(str(number))
        part.array("rows", mark.rows.astype(np.int64))
        part.array("boxes", mark.boxes.astype(np.float64))
        part.array("scores", mark.scores.astype(np.float64))
        part.array("picture", mark.picture)


def unpack_marks(source: Unpacker, n_images: int) -> tuple[Mark, ...]:
    kinds = source.json("kinds")
    source.require("kinds", all(kind in get_args(MarkKind) for kind in kinds), "has unknown kinds")
    return tuple(_unpack_mark(source.part(str(n)), kind, n_images) for n, kind in enumerate(kinds))


def _unpack_mark(source: Unpacker, kind: MarkKind, n_images: int) -> Mark:
    rows = source.array("rows", np.int64, None)
    are_rows = len(rows) > 0 and 0 <= rows.min() <= rows.max() < n_images
    source.require("rows", are_rows, "are not the model's images")
    boxes = source.array("boxes", np.float64, len(rows), 4)
    source.require("boxes", ((boxes >= 0) & (boxes <= 1)).all(), "lie outside their images")
    picture = source.array("picture", np.uint8, None, None, 3)
    fits = picture.size > 0 and max(picture.shape) <= LARGEST_THUMBNAIL_SIDE
    source.require("picture", fits, "has the wrong size")
    return Mark(kind, rows, boxes, source.array("scores", np.float64, len(rows)), picture)
