"""A model such as SigLIP, which puts pictures and text in one vector space."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

import numpy as np
from PIL import Image

from pictopics.base.arrays import Array
from pictopics.base.errors import PictopicsError
from pictopics.encoders.colour_scale import PREPROCESSOR
from pictopics.encoders.devices import torch_on_one_thread
from pictopics.encoders.hub import TOKENIZER, Checkpoint, find_checkpoint
from pictopics.encoders.loading import load_companion, load_model

NAMING_MODEL = "google/siglip-base-patch16-224"


def find_namer(name: str) -> Checkpoint:
    checkpoint = find_checkpoint(name, files=(PREPROCESSOR, *TOKENIZER))
    if checkpoint.settings().get("model_type") not in ("siglip", "clip"):
        raise PictopicsError(f"{name} is not SigLIP or CLIP; name a model such as {NAMING_MODEL}.")
    return checkpoint


@contextmanager
def open_embedder(checkpoint: Checkpoint, device: str) -> Iterator[Callable[[Any], Any]]:
    import torch

    from pictopics.encoders.vit import normaliser

    # Torch's MPS back end is not safe for threads, and this is little work.
    device = "cpu" if device == "mps" else device
    model, normalise = load_model(checkpoint, device), normaliser(checkpoint)
    # From tokenizer.json, since SigLIP's own class would need SentencePiece.
    tokenizer = load_companion(checkpoint, "PreTrainedTokenizerFast")
    side = model.config.vision_config.image_size
    length = model.config.text_config.max_position_embeddings
    # SigLIP was trained on text padded to full length.
    padding = {"padding": "max_length", "max_length": length, "truncation": True}
    lock = Lock()

    def embed(given: Image.Image | list[str]) -> Any:
        with torch.inference_mode():
            if isinstance(given, Image.Image):
                pixels = normalise([given.resize((side, side), Image.Resampling.BICUBIC)])
                batch = torch.from_numpy(pixels).permute(0, 3, 1, 2)
                output = model.get_image_features(batch.to(device))
            else:
                with lock:
                    tokens = tokenizer(given, **padding, return_tensors="pt")
                output = model.get_text_features(tokens["input_ids"].to(device))
        vectors: Array = getattr(output, "pooler_output", output).cpu().numpy()
        return vectors.astype(np.float64).round(4).tolist()

    with torch_on_one_thread():
        yield embed
