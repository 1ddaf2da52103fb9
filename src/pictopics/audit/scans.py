"""Scans that are blank, or that lie on their side."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import scipy
from PIL import Image
from scipy.special import softmax

from pictopics.audit.inspection import INSPECTED_SIDE, Inspection, PictureReader
from pictopics.base.arrays import Array, row_blocks, unit_rows
from pictopics.base.progress import silent
from pictopics.base.runtime import Runtime
from pictopics.sources.collect import collect
from pictopics.topics.sides import sides_of
from pictopics.topics.state import ModelState
from pictopics.topics.transform import observe_images

# A logistic regression from the default encoder's vector of a picture to its number of quarter
# turns, which scripts/fit-turns writes.
TURN_WEIGHTS = Path(__file__).with_name("turns.npz")
SUSPECT, UPRIGHT = 0.5, 0.8
PICTURES_AT_ONCE = 32

# Ink is what differs from its surroundings by this many levels, so that shadows are not ink.
SIDE, MARGIN, SURROUNDINGS, INK = 128, 8, 15, 12
MOST_INK, DARKEST_PAPER, MOST_SHADING = 0.06, 100, 32


def is_blank_page(picture: Image.Image) -> bool:
    """Whether a picture is of bare paper, with at most a few printed lines or words."""
    grey = np.asarray(picture.convert("L").resize((SIDE, SIDE), Image.Resampling.BILINEAR), float)
    inside = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
    if grey[inside].mean() < DARKEST_PAPER or grey[inside].std() > MOST_SHADING:
        return False
    is_ink = np.abs(grey - scipy.ndimage.uniform_filter(grey, SURROUNDINGS)) > INK
    return bool(is_ink[inside].mean() < MOST_INK)


def can_tell_turns(state: ModelState) -> bool:
    vision = state.require_vision()
    with np.load(TURN_WEIGHTS) as file:
        known = str(file["revision"]), int(file["layer"])
    return (vision.features.revision, vision.vocabulary.layer) == known


def find_sideways(
    state: ModelState, rows: Array, read_picture: PictureReader, runtime: Runtime
) -> list[int]:
    """Those of `rows` that look turned, and that look upright when they are turned by a quarter.

    The second look needs the encoder. Without it, one upright photograph in ten would be listed.
    """
    vision, rows = state.require_vision(), sides_of(state).without_backs(rows)
    if not (len(rows) and can_tell_turns(state)):
        return []
    suspects = rows[_turns(vision.class_token[rows])[:, 1::2].sum(axis=1) > SUSPECT].tolist()
    quiet, found = replace(runtime, progress=silent(), ray=None), []
    starts = range(0, len(suspects), PICTURES_AT_ONCE)
    for start in runtime.progress.track("Turning pictures", starts, len(starts)) if starts else ():
        some = suspects[start : start + PICTURES_AT_ONCE]
        pictures = {row: each for row in some if (each := read_picture(row, INSPECTED_SIDE))}
        if not pictures:
            continue
        turned = [each.rotate(by, expand=True) for each in pictures.values() for by in (90, 270)]
        seen = observe_images(state, collect(turned, quiet), quiet)
        tokens = [seen[n].class_token[vision.vocabulary.layer] for n in range(len(turned))]
        for row, both in zip(pictures, _turns(np.array(tokens)).reshape(-1, 2, 4), strict=True):
            if both[:, 0].max() > UPRIGHT and both[:, 1::2].sum(axis=1).max() < SUSPECT:
                found.append(row)
    return found


def _turns(class_tokens: Array) -> Array:
    """Each picture's probability of 0, 1, 2 and 3 quarter turns."""
    with np.load(TURN_WEIGHTS) as file:
        weights, intercepts = file["weights"], file["intercepts"]
    blocks = (unit_rows(each.astype(np.float32)) @ weights for each in row_blocks(class_tokens))
    return np.asarray(softmax(np.vstack(list(blocks)) + intercepts, axis=1))


def scan_table(state: ModelState) -> pd.DataFrame:
    """The columns image, kind and is_back, by row. Sideways scans come first, and backs last."""
    found, is_back = Inspection.of(state), sides_of(state).is_back

    def listed(kind: str, rows: Iterable[int] | None) -> list[tuple[int, str, str, bool]]:
        return [(row, state.ids[row], kind, is_back[row]) for row in ([] if rows is None else rows)]

    records = listed("sideways", found.sideways) + listed("blank", found.blank_pages)
    table = pd.DataFrame(records, columns=["row", "image", "kind", "is_back"])
    return table.set_index("row").rename_axis(None).sort_values("is_back", kind="stable")
