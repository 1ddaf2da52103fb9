"""Encoders that stay loaded between calls, with the threads that run them.

To load an encoder takes far longer than to read one image. Torch also sets up buffers and helper
threads for each thread that calls it, so the passes run on threads that outlive the call.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock

from joblib import cpu_count
from PIL import Image

from pictopics.base.execution.process_wide import after_fork
from pictopics.encoders.assembly import Encoder, open_encoder
from pictopics.encoders.devices import is_only_user_of_torch, torch_on_one_thread
from pictopics.encoders.image_features import ImageFeatures
from pictopics.encoders.spare_cores import SpareCores
from pictopics.encoders.spec import FeatureSpec

# The least recently used is let go. Models with the same features share one.
ENCODERS_KEPT = 2


class _Threads:
    """Each thread starts when it is first needed. Only the one `for_spreading` has helpers."""

    def __init__(self) -> None:
        self.reset()
        after_fork(self.reset)

    def reset(self) -> None:
        self.loading = Lock()
        self.usual = ThreadPoolExecutor(cpu_count(), "pictopics-encoder")
        self.for_spreading = ThreadPoolExecutor(1, "pictopics-encoder")


_threads = _Threads()


@contextmanager
def kept_encoder(spec: FeatureSpec, layers: set[int], device: str, cores: int) -> Iterator[Encoder]:
    """Like `open_encoder`. Each image may use `cores`, unless another call is using torch."""
    if spec.features == "sift":  # It has nothing to load.
        with open_encoder(spec, layers, device) as encoder:
            yield encoder
        return
    with torch_on_one_thread():
        stamps = _stamp(spec.encoder), _stamp(spec.sam_model)
        with _threads.loading:
            encoder, spare = _loaded(spec, frozenset(layers), device, stamps)
        yield _OnKeptThreads(encoder, spare, cores) if device == "cpu" else encoder


@lru_cache(ENCODERS_KEPT)
def _loaded(
    spec: FeatureSpec, layers: frozenset[int], device: str, _stamps: object
) -> tuple[Encoder, SpareCores]:
    with open_encoder(spec, set(layers), device) as encoder:
        return encoder, SpareCores()


def _stamp(model: str) -> frozenset[tuple[str, int, int]]:
    """This changes with the files of a model in a local folder, which is then checked again."""
    folder = Path(model).expanduser()
    files = filter(Path.is_file, folder.iterdir()) if model and folder.is_dir() else ()
    return frozenset((path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files)


@dataclass(frozen=True)
class _OnKeptThreads:
    inner: Encoder
    spare: SpareCores
    cores: int

    @property
    def batch_size(self) -> int:
        return self.inner.batch_size

    def __call__(self, images: Iterable[Image.Image]) -> list[ImageFeatures]:
        """The caller's thread reads the images, so that no kept one holds an archive open."""
        cores = self.cores if is_only_user_of_torch() else 1
        threads = _threads.for_spreading if cores > 1 else _threads.usual
        return threads.submit(self._encode, list(images), cores).result()

    def _encode(self, images: list[Image.Image], cores: int) -> list[ImageFeatures]:
        import torch

        # A thread takes its number from the process at its first use of torch, whatever that is.
        if torch.get_num_threads() != 1:
            torch.set_num_threads(1)
        with self.spare.lent(cores):
            return self.inner(images)
