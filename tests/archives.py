"""Writing archives and shards from a mapping of names to bytes."""

import io
import json
import tarfile
import zipfile

import pyarrow as pa
from pyarrow import parquet

IMAGE = pa.struct({"bytes": pa.binary(), "path": pa.string()})


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def write_tar(path, files):
    with tarfile.open(path, f"w:{path.suffix[1:].removeprefix('tar')}") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def write_parquet(path, cells, columns=None, classes=()):
    """As Hugging Face's datasets writes it. `cells` are (bytes, path)."""
    features = {"image": {"_type": "Image"}, "label": {"names": classes, "_type": "ClassLabel"}}
    table = pa.table({"image": pa.array(cells, IMAGE)} | (columns or {}))
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    parquet.write_table(table.replace_schema_metadata(about), path, row_group_size=2)
    return path
