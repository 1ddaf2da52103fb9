"""Choosing torch's device and its number of threads."""

import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata

from pictopics.base.errors import PictopicsError


def choose_device(device: str) -> str:
    """Resolve "auto" to CUDA, else Apple's MPS, else the CPU; check any other name.

    Torch is imported only if needed: that takes seconds, and a fit on cached features needs none.
    """
    if not isinstance(device, str) or not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", device):
        raise PictopicsError(f"`device` must be auto, cpu, cuda, cuda:N or mps, not {device!r}.")
    cpu_build = platform.system() != "Darwin" and metadata.version("torch").endswith("+cpu")
    if device == "cpu" or (device == "auto" and cpu_build):
        return "cpu"
    import torch

    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present = ["cuda", *present] if torch.cuda.is_available() else []
    present += ["mps"] if torch.backends.mps.is_available() else []
    if device == "auto":
        return present[0] if present else "cpu"
    if device not in present:
        raise PictopicsError(f'The device {device} is not available here; use `device="auto"`.')
    return device


@contextmanager
def torch_on_one_thread() -> Iterator[None]:
    """Our own threads run in parallel. Enter this before they start, so they inherit the limit."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
