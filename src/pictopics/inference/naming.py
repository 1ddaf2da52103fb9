"""Naming topics by matching their regions to words, with an image-text model."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from pictopics.base.arrays import unit_rows
from pictopics.base.errors import PictopicsError
from pictopics.base.execution.runtime import Runtime
from pictopics.base.files.digest import content_digest
from pictopics.base.limits import MAX_TAGS
from pictopics.core.state import ModelState
from pictopics.core.thumbnail import Thumbnail
from pictopics.display.showcase import showcases
from pictopics.display.thumbnails import mask_of
from pictopics.encoders.image_text import ImageTextEncoder, TextModel, chosen_text_model
from pictopics.features.text_vectors import cached_vectors, text_vectors
from pictopics.sources.text_files import lines_of, read_text

PROMPT = "a photo of {}."
EXEMPLARS, MEMBERS, NAMES = 2, 4, 3
# Some words match everything a little, so this fraction of a word's mean score is subtracted.
COMMONNESS = 0.5
BACKDROP = (128, 128, 128)


def read_word_list(words: str | os.PathLike[str] | Sequence[str] | None) -> list[str]:
    """The distinct words of a list or a file, or of the built-in list if `words` is None.

    In a file, words are separated by commas or line breaks, and `#` starts a comment line.
    """
    if words is None or isinstance(words, str | os.PathLike):
        path = Path(__file__).with_name("names.txt") if words is None else Path(words).expanduser()
        lines = [line for line in lines_of(read_text(path, 2**22)) if not line.startswith("#")]
        words = [word.strip('" \t') for line in lines for word in line.split(",")]
    distinct = list(dict.fromkeys(filter(None, (str(word).strip() for word in words))))
    if not 0 < len(distinct) <= 4 * MAX_TAGS:
        raise PictopicsError(f"Give from 1 to {4 * MAX_TAGS:,} words to name the topics with.")
    return distinct


def with_names(state: ModelState, runtime: Runtime) -> ModelState:
    """A new fit with generated names, if its settings ask for them."""
    namer = chosen_text_model(state.recipe.text_model)
    if not (state.recipe.naming and namer):
        return state
    return state.updated(generated_names=name_topics(state, read_word_list(None), namer, runtime))


def name_topics(
    state: ModelState, words: list[str], namer: str, runtime: Runtime
) -> list[list[str]]:
    """The best few words for each fitted topic. A topic that is in no thumbnail gets none."""
    state.require_vision()
    model = TextModel.find(namer)
    regions: dict[str, Image.Image] = {}
    by_topic: list[list[str]] = []
    for topic, case in enumerate(showcases(state)):
        rows = dict.fromkeys([*case.exemplars[:EXEMPLARS], *case.members[:MEMBERS]])
        kept = [state.gallery[row] for row in rows if row in state.gallery]
        views = [
            each.image if state.of_whole_pictures else region_view(each, topic) for each in kept
        ]
        keyed = {content_digest(view.tobytes()): view for view in views if view}
        regions |= keyed
        by_topic.append(list(keyed))
    if not regions:
        raise PictopicsError("Naming needs thumbnails, and the model has none; use `redraw` first.")
    word_vectors = text_vectors([PROMPT.format(word) for word in words], model, runtime)
    vectors = cached_vectors("Matching words", regions, ImageTextEncoder.picture, model, runtime)
    shown = [topic for topic, keys in enumerate(by_topic) if keys]
    by_region = (unit_rows(np.stack([vectors[key] for key in by_topic[t]])) for t in shown)
    scores = np.stack([each.mean(axis=0) for each in by_region]) @ word_vectors.T
    scores -= COMMONNESS * scores.mean(axis=0)
    best = dict(zip(shown, np.argsort(-scores, axis=1, kind="stable")[:, :NAMES], strict=True))
    return [[words[word] for word in best.get(topic, [])] for topic in range(state.n_topics)]


def region_view(thumbnail: Thumbnail, topic: int) -> Image.Image | None:
    """The box around a topic's segments, with whatever else is in it faded to grey."""
    mask = Image.fromarray(mask_of(thumbnail.segments, thumbnail.topics == topic))
    box, image = mask.getbbox(), thumbnail.image
    faded = Image.blend(image, Image.new("RGB", image.size, BACKDROP), 0.7)
    return box and Image.composite(image, faded, mask).crop(box)
