"""Reading the columns of a Parquet file within the limit for a table."""

from typing import Any

from pictopics.base.limits import MAX_TABLE_BYTES

ROWS_AT_ONCE = 512


def read_columns(file: Any, names: list[str]) -> dict[str, list[Any]]:
    """The values of the columns `names`.

    Parquet stores a repeated value once, so the unpacked size is measured in a first pass.
    """
    metadata = file.metadata
    groups = (metadata.row_group(index) for index in range(metadata.num_row_groups))
    chunks = (group.column(index) for group in groups for index in range(group.num_columns))
    wanted = (chunk for chunk in chunks if chunk.path_in_schema.split(".")[0] in names)
    _check(sum(chunk.total_uncompressed_size for chunk in wanted))
    columns: dict[str, list[Any]] = {name: [] for name in names}
    size = 0
    for batch in file.iter_batches(ROWS_AT_ONCE, columns=names, use_threads=False) if names else ():
        _check(size := size + batch.nbytes)
    for batch in file.iter_batches(columns=names, use_threads=False) if names else ():
        for name, values in batch.to_pydict().items():
            columns[name] += values
    return columns


def _check(size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise ValueError(f"it unpacks to more than {MAX_TABLE_BYTES:,} bytes")
