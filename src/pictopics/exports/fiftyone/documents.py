"""The JSON of FiftyOne's own format, `fiftyone.types.FiftyOneDataset`, written without FiftyOne."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from pictopics.base.files.digest import content_digest

Document: TypeAlias = dict[str, Any]

# Later releases of FiftyOne migrate a data set of this version as they import it.
VERSION = "1.0.0"
FIELD_TYPES = "fiftyone.core.fields."
BUILT_IN = ("id", "filepath", "tags", "metadata", "created_at", "last_modified_at")

_LABEL = {"id": "ObjectId", "tags": "[String]"}
_NAMED = _LABEL | {"label": "String", "confidence": "Float"}
# The members of each kind of embedded document. A kind in brackets is a list.
EMBEDDED = {
    "ImageMetadata": {"size_bytes": "Int", "mime_type": "String"}
    | dict.fromkeys(["width", "height", "num_channels"], "Int"),
    "Classification": _NAMED | {"logits": "Vector"},
    "Classifications": {"classifications": "[Classification]", "logits": "Vector"},
    "Segmentation": _LABEL | {"mask": "Array", "mask_path": "String"},
    "Detection": _NAMED | {"bounding_box": "[Float]", "mask": "Array", "index": "Int"},
    "Detections": {"detections": "[Detection]"},
}


@dataclass(frozen=True)
class Field:
    """`kind` is a key of `EMBEDDED` or a plain type, and `values` are by the model's rows."""

    kind: str
    description: str
    values: Mapping[int, Any]


def classification(label: str, confidence: float | None = None) -> Document:
    return {"_cls": "Classification", "tags": [], "label": label, "confidence": confidence}


def classifications(labels: Sequence[Document]) -> Document:
    return {"_cls": "Classifications", "classifications": list(labels)}


def detection(label: str, left: float, top: float, right: float, bottom: float) -> Document:
    box = [float(each) for each in (left, top, right - left, bottom - top)]
    return {"_cls": "Detection", "tags": [], "attributes": {}, "label": label, "bounding_box": box}


def segmentation(path: str) -> Document:
    return {"_cls": "Segmentation", "tags": [], "mask_path": path}


def saved_view(name: str, description: str, stage: str, **arguments: Any) -> Document:
    document = {"_cls": f"fiftyone.core.stages.{stage}", "kwargs": list(arguments.items())}
    slug = name.lower().replace(" ", "-")
    stages = [json.dumps(document)]
    return {"name": name, "slug": slug, "description": description, "view_stages": stages}


def dataset(fields: Mapping[str, Field], **others: Any) -> Document:
    """The contents of metadata.json. `fields` must have all of `BUILT_IN` but the ids and dates."""
    hidden = {
        "id": "ObjectId",
        "_media_type": "String",
        "_rand": "Float",
        "_dataset_id": "ObjectId",
    }
    hidden |= {"created_at": "DateTime", "last_modified_at": "DateTime"}
    schema = [_schema(n, kind) | {"read_only": kind == "DateTime"} for n, kind in hidden.items()]
    schema += [_schema(n, f.kind) | {"description": f.description} for n, f in fields.items()]
    return {"version": VERSION, "media_type": "image", "sample_fields": schema, **others}


def samples(fields: Mapping[str, Field], rows: Sequence[int], seed: str) -> Iterator[Document]:
    """The entries of samples.json. Their ids follow from `seed`, so that an export repeats."""
    prefix = content_digest(seed.encode())[:8]
    for row in rows:
        sample = {name: each.values[row] for name, each in fields.items() if row in each.values}
        # FiftyOne shuffles by this number, which it expects between 0.999 and 1.
        draw = int(content_digest(f"{seed} {row}".encode())[:12], 16) / 16**12
        sample |= {"_media_type": "image", "_rand": 0.999 + draw / 1000}
        ids = (f"{prefix}{row:08x}{number:08x}" for number in range(2**32))
        yield {"_id": {"$oid": next(ids)}} | _with_ids(sample, ids)


def _with_ids(value: Any, ids: Iterator[str]) -> Any:
    if isinstance(value, list):
        return [_with_ids(each, ids) for each in value]
    if not isinstance(value, dict):
        return value
    own = {"_id": {"$oid": next(ids)}} if "id" in EMBEDDED.get(value.get("_cls", ""), ()) else {}
    return own | {key: _with_ids(each, ids) for key, each in value.items()}


def _schema(name: str, kind: str) -> Document:
    inner = kind.strip("[]")
    field_type = f"{FIELD_TYPES}{'EmbeddedDocument' if inner in EMBEDDED else inner}Field"
    schema: Document = {"name": name, "db_field": "_id" if name == "id" else name}
    if inner == kind:
        schema["ftype"] = field_type
    else:
        schema |= {"ftype": f"{FIELD_TYPES}ListField", "subfield": field_type}
    if inner in EMBEDDED:
        module = "metadata" if inner == "ImageMetadata" else "labels"
        schema["embedded_doc_type"] = f"fiftyone.core.{module}.{inner}"
        schema["fields"] = [_schema(*member) for member in EMBEDDED[inner].items()]
    return schema
