"""Storing how a fit was made."""

from dataclasses import asdict
from typing import Any

from pictopics.core.provenance import Provenance
from pictopics.store.packing import Packer, Unpacker


def pack_provenance(out: Packer, provenance: Provenance) -> None:
    out.json("provenance", asdict(provenance))


def unpack_provenance(source: Unpacker, manifest: dict[str, Any]) -> Provenance:
    """Of a model without a record, only the version that saved it is known."""
    if not source.has("provenance"):
        version = str(manifest.get("written_by", "")).removeprefix("pictopics ")
        return Provenance({"pictopics": version} if version else {})
    stored = source.json("provenance")
    arguments = stored["arguments"]
    if arguments is not None:
        arguments = {name: list(map(str, values)) for name, values in arguments.items()}
    versions = {name: str(version) for name, version in stored["versions"].items()}
    return Provenance(
        versions, arguments, tuple(map(str, stored["objects"])), str(stored["device"])
    )
