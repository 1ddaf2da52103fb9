"""Writing a table that arrives in batches of rows, without holding them all."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from pictopics.base.files.csv_files import csv_options
from pictopics.base.files.guard import writing

# A Parquet file's index has an entry for each column of each group, and is held in memory.
CELLS_PER_ROW_GROUP = 2**18


def stream_csv(tables: Iterable[pd.DataFrame], path: Path, *, has_return: bool) -> None:
    """`has_return` says whether any text may hold a carriage return, which changes all quoting."""
    with writing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        for number, table in enumerate(tables):
            table.to_csv(file, header=not number, **csv_options(has_return))


def stream_parquet(tables: Iterable[pd.DataFrame], path: Path) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    with writing(path) as temporary, temporary.open("wb") as file, ExitStack() as stack:
        writer = None
        for table in _row_groups(tables):
            group = pa.Table.from_pandas(table, preserve_index=False)
            writer = writer or stack.enter_context(
                ParquetWriter(file, group.schema, use_dictionary=False)
            )
            writer.write_table(group)


def _row_groups(tables: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    waiting: list[pd.DataFrame] = []
    for table in tables:
        waiting.append(table)
        if sum(each.size for each in waiting) >= CELLS_PER_ROW_GROUP:
            yield pd.concat(waiting)
            waiting.clear()
    if waiting:
        yield pd.concat(waiting)
