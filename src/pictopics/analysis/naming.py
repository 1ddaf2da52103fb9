"""Naming topics by matching their lit regions to words, with an image-text model."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from PIL import Image

from pictopics.arrays import Array
from pictopics.descriptions.text_files import lines_of, read_text
from pictopics.display.showcase import showcases
from pictopics.display.thumbnails import Thumbnail, mask_of
from pictopics.errors import PictopicsError
from pictopics.features.cache import content_digest
from pictopics.features.devices import load_companion, load_model, torch_on_one_thread
from pictopics.features.hub import PREPROCESSOR, TOKENIZER, Checkpoint, find_checkpoint
from pictopics.features.memo import Memo
from pictopics.limits import MAX_TAGS
from pictopics.runtime import Runtime
from pictopics.state import ModelState
from pictopics.vocabulary import unit_rows

NAMING_MODEL = "google/siglip-base-patch16-224"
PROMPT = "a photo of {}."
EXEMPLARS, MEMBERS, NAMES = 2, 4, 3
WORDS_PER_BATCH = 16
# Some words match everything a little, so part of a word's mean score is taken off.
COMMONNESS = 0.5
BACKDROP = (128, 128, 128)


def read_word_list(words: str | os.PathLike[str] | Sequence[str] | None) -> list[str]:
    """In a file, words are on separate lines or have commas between, and `#` starts a comment."""
    if words is None or isinstance(words, str | os.PathLike):
        path = Path(__file__).with_name("names.txt") if words is None else Path(words).expanduser()
        lines = [line for line in lines_of(read_text(path, 2**22)) if not line.startswith("#")]
        words = [word.strip('" \t') for line in lines for word in line.split(",")]
    distinct = list(dict.fromkeys(filter(None, (str(word).strip() for word in words))))
    if not 0 < len(distinct) <= 4 * MAX_TAGS:
        raise PictopicsError(f"Give from 1 to {4 * MAX_TAGS:,} words to name the topics with.")
    return distinct


def find_namer(name: str) -> Checkpoint:
    checkpoint = find_checkpoint(name, files=(PREPROCESSOR, *TOKENIZER))
    if checkpoint.settings().get("model_type") not in ("siglip", "clip"):
        raise PictopicsError(f"{name} is no SigLIP or CLIP model; name one such as {NAMING_MODEL}.")
    return checkpoint


def name_topics(
    state: ModelState, words: list[str], namer: str, runtime: Runtime
) -> list[list[str]]:
    """The best few words for each fitted topic; none for one that no thumbnail shows."""
    state.require_vision()
    checkpoint = find_namer(namer)
    memo = Memo(["image-text", checkpoint.revision], runtime)
    regions: dict[str, Image.Image] = {}
    by_topic: list[list[str]] = []
    for topic, case in enumerate(showcases(state)):
        rows = dict.fromkeys([*case.exemplars[:EXEMPLARS], *case.members[:MEMBERS]])
        views = [region_view(state.gallery[row], topic) for row in rows if row in state.gallery]
        keyed = {content_digest(view.tobytes()): view for view in views if view}
        regions |= keyed
        by_topic.append(list(keyed))
    if not regions:
        raise PictopicsError("The model has no thumbnails to name; run `report --images` first.")
    prompts = [PROMPT.format(word) for word in words]
    batches = [prompts[i : i + WORDS_PER_BATCH] for i in range(0, len(prompts), WORDS_PER_BATCH)]
    texts = {content_digest(repr(batch).encode()): batch for batch in batches}

    opener = partial(_open_embedder, checkpoint, memo.device)
    vectors = memo.results("Matching words", {**texts, **regions}, opener)
    word_vectors = unit_rows(np.concatenate([vectors[key] for key in texts]))
    shown = [topic for topic, keys in enumerate(by_topic) if keys]
    scores = (
        np.stack(
            [
                unit_rows(np.concatenate([vectors[k] for k in by_topic[t]])).mean(axis=0)
                for t in shown
            ]
        )
        @ word_vectors.T
    )
    scores -= COMMONNESS * scores.mean(axis=0)
    best = dict(zip(shown, np.argsort(-scores, axis=1, kind="stable")[:, :NAMES], strict=True))
    return [[words[word] for word in best.get(topic, [])] for topic in range(state.n_topics)]


def region_view(thumbnail: Thumbnail, topic: int) -> Image.Image | None:
    """The box around a topic's segments, with whatever else is in it faded to grey."""
    mask = Image.fromarray(mask_of(thumbnail.segments, thumbnail.topics == topic))
    box, image = mask.getbbox(), thumbnail.image
    faded = Image.blend(image, Image.new("RGB", image.size, BACKDROP), 0.7)
    return box and Image.composite(image, faded, mask).crop(box)


@contextmanager
def _open_embedder(checkpoint: Checkpoint, device: str) -> Iterator[Callable[[Any], Any]]:
    import torch

    from pictopics.features.vit import normaliser

    # Torch's MPS back end is not safe for threads, and this is little work.
    device = "cpu" if device == "mps" else device
    model, normalise = load_model(checkpoint, device), normaliser(checkpoint)
    # From tokenizer.json, since SigLIP's own class would need SentencePiece.
    tokenizer = load_companion(checkpoint, "PreTrainedTokenizerFast")
    side = model.config.vision_config.image_size
    length = model.config.text_config.max_position_embeddings
    turn = Lock()

    def embed(given: Image.Image | list[str]) -> Any:
        with torch.inference_mode():
            if isinstance(given, Image.Image):
                pixels = normalise([given.resize((side, side), Image.Resampling.BICUBIC)])
                output = model.get_image_features(
                    torch.from_numpy(pixels).permute(0, 3, 1, 2).to(device)
                )
            else:
                with turn:  # SigLIP was trained on text padded to full length.
                    tokens = tokenizer(
                        given,
                        padding="max_length",
                        max_length=length,
                        truncation=True,
                        return_tensors="pt",
                    )
                output = model.get_text_features(tokens["input_ids"].to(device))
        vectors: Array = getattr(output, "pooler_output", output).cpu().numpy()
        return vectors.astype(np.float64).round(4).tolist()

    with torch_on_one_thread():
        yield embed
