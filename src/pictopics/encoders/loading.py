"""Loading pretrained models with transformers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from pictopics.base.errors import PictopicsError, first_line
from pictopics.encoders.hub import Checkpoint


def load_model(
    checkpoint: Checkpoint, device: str, precision: str = "float32", auto: str = "AutoModel"
) -> Any:
    """Load from the local folder alone, and never run code that came with it."""
    import torch

    with _loading(checkpoint, auto) as from_pretrained:
        model, loading = from_pretrained(
            checkpoint.folder,
            dtype=getattr(torch, precision),
            local_files_only=True,
            output_loading_info=True,
        )
        # A classifier's checkpoint has no pooler, which we never use. Other gaps would be random.
        missing = sorted(key for key in loading["missing_keys"] if "pooler" not in key)
        if missing:
            raise ValueError(f"it has no weights for {missing[0]}")
        return model.to(device).eval()


def load_companion(checkpoint: Checkpoint, auto: str, **options: Any) -> Any:
    """A model's tokenizer or processor, whose files `find_checkpoint` has fetched."""
    with _loading(checkpoint, auto) as from_pretrained:
        return from_pretrained(checkpoint.folder, local_files_only=True, **options)


@contextmanager
def loading_errors(checkpoint: Checkpoint) -> Iterator[None]:
    try:
        yield
    except PictopicsError:
        raise
    except Exception as error:  # Each architecture fails in its own way.
        raise PictopicsError(
            f"Cannot load the model {checkpoint.name} ({first_line(error)}); name another."
        ) from error


@contextmanager
def _loading(checkpoint: Checkpoint, auto: str) -> Iterator[Callable[..., Any]]:
    import transformers
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with loading_errors(checkpoint):
            yield partial(getattr(transformers, auto).from_pretrained, trust_remote_code=False)
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
