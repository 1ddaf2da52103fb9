"""The words that names are chosen from, with their image-text vectors."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pictopics.base.arrays import Array, unit_rows
from pictopics.base.errors import PictopicsError
from pictopics.base.execution.runtime import Runtime
from pictopics.base.limits import MAX_TAGS
from pictopics.encoders.image_text import TextModel
from pictopics.features.text_vectors import text_vectors
from pictopics.sources.text_files import lines_of, read_text

PROMPT = "a photo of {}."
FOLDER = Path(__file__).with_name("word_lists")
# A word must have a cosine this much higher than an everyday one to be chosen.
COSTS = {"everyday.txt": 0.0, "particular.txt": 0.018, "wordnet.txt": 0.025}
# The default model's vectors of the built-in words, which scripts/embed-words writes.
SHIPPED_VECTORS = FOLDER / "vectors.npz"


@dataclass(frozen=True)
class WordList:
    """`vectors` is (words, d). Each of `costs` is subtracted from that word's cosine."""

    words: list[str]
    vectors: Array
    costs: Array


def read_word_list(words: str | os.PathLike[str] | Sequence[str]) -> list[str]:
    """The distinct words of a list or a file.

    In a file, words are separated by commas or line breaks, and `#` starts a comment line.
    """
    if isinstance(words, str | os.PathLike):
        text = read_text(Path(words).expanduser(), 2**22)
        lines = [line for line in lines_of(text) if not line.startswith("#")]
        words = [word.strip('" \t') for line in lines for word in line.split(",")]
    distinct = list(dict.fromkeys(filter(None, (str(word).strip() for word in words))))
    if not 0 < len(distinct) <= 4 * MAX_TAGS:
        raise PictopicsError(f"Give from 1 to {4 * MAX_TAGS:,} words to name the topics with.")
    return distinct


def built_in_words() -> dict[str, float]:
    """Each built-in word with its cost."""
    costs: dict[str, float] = {}
    for name, cost in COSTS.items():
        costs |= {word: cost for word in read_word_list(FOLDER / name) if word not in costs}
    return costs


def word_list(costs: dict[str, float], model: TextModel, runtime: Runtime) -> WordList:
    """The words of `costs`. The model reads only those that are neither shipped nor cached."""
    prompts = [PROMPT.format(word) for word in costs]
    vectors = shipped_vectors(model)
    if missing := [prompt for prompt in prompts if prompt not in vectors]:
        vectors |= zip(missing, text_vectors(missing, model, runtime), strict=True)
    stacked = np.stack([vectors[prompt] for prompt in prompts])
    return WordList(list(costs), stacked, np.array(list(costs.values())))


def shipped_vectors(model: TextModel) -> dict[str, Array]:
    """The vector of each built-in word's prompt, or none if they come from other weights."""
    with np.load(SHIPPED_VECTORS, allow_pickle=False) as file:
        if str(file["revision"]) != model.revision:
            return {}
        vectors = unit_rows(file["levels"] * file["steps"] + file["mean"])
        return dict(zip(file["prompts"].tolist(), vectors, strict=True))


def write_shipped_vectors(model: TextModel, runtime: Runtime) -> None:
    """Store each number in one byte, as its distance from the mean of its dimension."""
    prompts = [PROMPT.format(word) for word in built_in_words()]
    vectors = text_vectors(prompts, model, runtime)
    mean = vectors.mean(axis=0)
    steps = np.abs(vectors - mean).max(axis=0) / 127
    levels = np.rint((vectors - mean) / steps).astype(np.int8)
    arrays = {"prompts": np.array(prompts), "mean": mean, "steps": steps, "levels": levels}
    np.savez_compressed(SHIPPED_VECTORS, revision=np.array(model.revision), **arrays)
