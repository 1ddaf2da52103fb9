"""Telling which of a collection's pictures carry a stamp, from its best place in each."""

from dataclasses import replace

import numpy as np

from pictopics.analysis.marks.search import threshold_of
from pictopics.base.arrays import Array
from pictopics.core.marks import Template

# Two boxes are the same within this share of the picture's sides.
SAME_BOX = 0.008
# A stamp has a usual box if this share of its clear copies have it.
IN_USUAL_BOX = 0.7
# At most about this share of the pictures that lack a stamp fit it best in just that box.
THERE_BY_CHANCE = 0.03
# Of the faint copies that are accepted, at most about this share are expected to be false.
FALSE_SHARE = 0.2


def calibrated(template: Template, scores: Array, boxes: Array) -> Template:
    """Choose the thresholds on a whole collection, where more pictures score well by chance."""
    threshold = threshold_of(scores, template.typical, template.chance)
    template, is_clear = replace(template, threshold=threshold), scores >= threshold
    if not is_clear.any():
        return template
    usual = np.median(boxes[is_clear], axis=0)
    is_there = _are_in(boxes, usual)
    if is_there[is_clear].mean() < IN_USUAL_BOX:
        return template
    faint = np.flatnonzero(~is_clear & (scores > template.chance))
    faint = faint[np.argsort(-scores[faint], kind="stable")]
    n_there, n_elsewhere = np.cumsum(is_there[faint]), np.cumsum(~is_there[faint])
    accepted = faint[is_there[faint] & (THERE_BY_CHANCE * n_elsewhere <= FALSE_SHARE * n_there)]
    if not len(accepted):
        return template
    return replace(template, usual_box=usual, faint_threshold=float(scores[accepted[-1]]))


def carriers(template: Template, scores: Array, boxes: Array) -> Array:
    """Whether each picture carries the stamp."""
    has = scores >= template.threshold
    if template.usual_box is not None:
        has |= (scores >= template.faint_threshold) & _are_in(boxes, template.usual_box)
    return has


def _are_in(boxes: Array, box: Array) -> Array:
    return np.abs(boxes - box).max(axis=1) <= SAME_BOX
