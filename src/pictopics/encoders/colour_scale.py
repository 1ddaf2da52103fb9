"""The mean and deviation by which a pretrained model's pixels are normalised.

A saved model must go on reading images as it did when it was fitted. So a checkpoint's revision
ends in a mark unless its scale is the plain one: that of preprocessor_config.json, or ImageNet's.
The caches are named by revision, so they too keep the scales apart.
"""

import json
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from pictopics.base.arrays import Array
from pictopics.base.files.digest import content_digest

PREPROCESSOR, PROCESSOR = "preprocessor_config.json", "processor_config.json"
GUESSED = "guessed"

Scale: TypeAlias = tuple[Any, Any]
ReadSettings: TypeAlias = Callable[[str], dict[str, Any]]

IMAGENET: Scale = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
CLIP: Scale = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
HALVES: Scale = 0.5, 0.5
USUAL_SCALES = {"vit": HALVES, "siglip": HALVES, "siglip_vision_model": HALVES, "clip": CLIP}


def scale_of(settings: ReadSettings, mark: str) -> Array:
    """A row of means and a row of deviations, for values from 0 to 1. `settings` reads a file."""
    if mark == GUESSED:
        scale = usual_scale(settings)
    elif mark:
        scale = _stated_scale(settings)
    else:
        scale = _scale_in(settings(PREPROCESSOR))
    return np.array([np.broadcast_to(each, 3) for each in scale], np.float32)


def mark_of(settings: ReadSettings) -> str:
    """A digest of the scale that the files state, or "" if that is the plain one."""
    stated = _stated_scale(settings)
    if stated == _scale_in(settings(PREPROCESSOR)):
        return ""
    return content_digest(json.dumps(stated).encode())[:8]


def usual_scale(settings: ReadSettings) -> Scale:
    return USUAL_SCALES.get(settings("config.json").get("model_type", ""), IMAGENET)


def _stated_scale(settings: ReadSettings) -> Scale:
    """As in transformers, the part of a whole processor's file comes first."""
    stated = settings(PROCESSOR).get("image_processor") or settings(PREPROCESSOR)
    return (0, 1) if stated.get("do_normalize") is False else _scale_in(stated)


def _scale_in(stated: dict[str, Any]) -> Scale:
    return stated.get("image_mean", list(IMAGENET[0])), stated.get("image_std", list(IMAGENET[1]))
