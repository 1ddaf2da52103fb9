"""Packing and unpacking the marks that were found on a model's images."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from pictopics.core.marks import Mark, MarkKind, Pattern, Template, Whereabouts
from pictopics.store.packing import Packer, Unpacker
from pictopics.store.parts import LARGEST_THUMBNAIL_SIDE

WIDEST_SCALE = 100


def pack_marks(out: Packer, marks: Sequence[Mark]) -> None:
    out.json("kinds", [mark.kind for mark in marks])
    for number, mark in enumerate(marks):
        part = out.part(str(number))
        part.array("rows", mark.rows.astype(np.int64))
        part.array("boxes", mark.boxes.astype(np.float64))
        part.array("scores", mark.scores.astype(np.float64))
        part.array("picture", mark.picture)
        part.json("look", [mark.look])
        if mark.template:
            _pack_template(part.part("template"), mark.template)


def _pack_template(out: Packer, template: Template) -> None:
    pattern, where = template.pattern, template.where
    for name in ("points", "vectors", "size"):
        out.array(name, getattr(pattern, name).astype(np.float32))
    out.array("places", where.places)
    out.array("scales", np.append(where.scales, where.side))
    scores = template.typical, template.chance, template.threshold, template.faint_threshold
    out.array("scores", np.array(scores))
    if template.usual_box is not None:
        out.array("usual_box", template.usual_box)
    if template.ink is not None:
        out.array("ink", template.ink.astype(np.float32))


def _unpack_template(source: Unpacker) -> Template:
    points = source.array("points", np.float32, None, 2)
    vectors = source.array("vectors", np.float32, len(points), 6)
    size = source.array("size", np.float32, 2, positive=True)
    source.require("points", vectors.any() and (np.abs(points) <= size).all(), "are no pattern")
    source.require("size", size.max() <= LARGEST_THUMBNAIL_SIDE, "is too large")
    places = source.array("places", np.float64, 2, 2)
    source.require("places", ((places >= 0) & (places <= 1)).all(), "lie outside the images")
    least, most, side = source.array("scales", np.float64, 3, positive=True)
    source.require("scales", 1 / WIDEST_SCALE < least <= most < WIDEST_SCALE, "are out of range")
    where = Whereabouts(places, np.array([least, most]), side)
    typical, chance, threshold, faint = source.array("scores", np.float64, 4).tolist()
    box = source.array("usual_box", np.float64, 4) if source.has("usual_box") else None
    ink = source.array("ink", np.float32, 3) if source.has("ink") else None
    pattern = Pattern(points, vectors, size)
    return Template(pattern, where, typical, chance, threshold, faint, box, ink)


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
    scores, (look,) = source.array("scores", np.float64, len(rows)), source.texts("look", 1)
    template = _unpack_template(source.part("template")) if source.has("template") else None
    return Mark(kind, rows, boxes, scores, picture, look, template)
