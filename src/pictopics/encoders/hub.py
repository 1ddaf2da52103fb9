"""Finding a pretrained model's files, on this disk first and then on the Hugging Face hub."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pictopics.base.errors import PictopicsError, explaining

WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin")
PREPROCESSOR = "preprocessor_config.json"
TOKENIZER = ("tokenizer.json", "tokenizer_config.json")


@dataclass(frozen=True)
class Checkpoint:
    """A model's folder. `revision` is its commit on the hub, or a digest of a local folder."""

    name: str
    folder: Path
    revision: str

    def settings(self, file_name: str = "config.json") -> dict[str, Any]:
        path = self.folder / file_name
        try:
            return dict(json.loads(path.read_bytes())) if path.exists() else {}
        except (ValueError, TypeError) as error:
            raise PictopicsError(f"{path} is damaged; download {self.name} again.") from error

    @property
    def n_layers(self) -> int:
        config = self.settings()
        vision = config.get("vision_config", config)
        # SigLIP and CLIP leave out of the file whatever has its default value.
        defaults = config.get("model_type") in ("siglip", "clip")
        if not defaults and not ("num_hidden_layers" in vision and "patch_size" in vision):
            raise PictopicsError(
                f"{self.name} is not a vision transformer; name one such as facebook/dinov2-small."
            )
        return int(vision.get("num_hidden_layers", 12))


def find_checkpoint(
    name: str, revision: str = "", files: Sequence[str] = (PREPROCESSOR,)
) -> Checkpoint:
    """`name` is a folder or a hub id. Fetch its weights, and those of `files` that it has."""
    if Path(name).expanduser().is_dir():
        return _local(name, revision)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    advice = "check its name and your connection, or name a folder that holds it"
    with explaining(f"Cannot download the model {name}", advice):
        folder = _fetch(name, "config.json", revision or "main", required=True).parent
        for file_name in files:
            _fetch(name, file_name, folder.name)
        cached = [file_name for file_name in WEIGHTS if (folder / file_name).exists()]
        weights = (_fetch(name, file_name, folder.name) for file_name in cached or WEIGHTS)
        found = next((path for path in weights if path.exists()), None)
        if found is None:
            raise FileNotFoundError("it has no PyTorch weights")
        if found.suffix == ".json":
            for shard in set(json.loads(found.read_bytes())["weight_map"].values()):
                _fetch(name, shard, folder.name, required=True)
    return Checkpoint(name, folder, folder.name)


def _fetch(name: str, file_name: str, revision: str, *, required: bool = False) -> Path:
    """Use the network only if the hub's cache has no answer. An optional file may not exist."""
    from huggingface_hub import _CACHED_NO_EXIST, hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    cached = try_to_load_from_cache(name, file_name, revision=revision)
    if isinstance(cached, str):
        return Path(cached)
    absent = Path(os.devnull, file_name)
    if cached is _CACHED_NO_EXIST and not required:
        return absent
    try:
        return Path(hf_hub_download(name, file_name, revision=revision))
    except RemoteEntryNotFoundError:
        if required:
            raise
        return absent


def _local(name: str, expected: str) -> Checkpoint:
    folder = Path(name).expanduser().resolve()
    if not (folder / "config.json").is_file():
        raise PictopicsError(f"{name} has no config.json; name a folder made by save_pretrained.")
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.suffix in (".safetensors", ".bin") or path.name in ("config.json", PREPROCESSOR):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    revision = "sha256:" + digest.hexdigest()[:32]
    if expected and expected != revision:
        raise PictopicsError(
            f"The files in {name} are not those that the model was fitted with; "
            "restore them or fit again."
        )
    return Checkpoint(str(folder), folder, revision)
