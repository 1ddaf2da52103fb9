"""Exports meant for spreadsheets, in which no user's text may become a formula."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pictopics.base.errors import PictopicsError
from pictopics.base.files.csv_files import write_csv
from pictopics.base.files.guard import write_text, writing
from pictopics.core.view import TopicView

MAX_ROWS = 1_048_575


def topic_files(view: TopicView, columns: Sequence[int], min_share: float) -> pd.DataFrame:
    """The images in which each topic has `min_share` or more, indexed by their rows."""
    parts = []
    for column in columns:
        shares = view.image_topics[:, column]
        rows = np.argsort(-shares, kind="stable")[: int((shares >= min_share).sum())]
        cells = {
            "topic": view.numbers[column],
            "name": view.names[column][0],
            "image": [view.state.ids[row] for row in rows],
            "share": shares[rows],
        }
        parts.append(pd.DataFrame(cells, index=rows))
    return pd.concat(parts)


def write_file_list(table: pd.DataFrame, path: Path) -> None:
    """Write CSV for a spreadsheet or, to a `.txt` file, one unaltered id per line for scripts."""
    if path.suffix.lower() != ".txt":
        write_csv(table, path, for_spreadsheet=True)
        return
    ids = list(table["image"].unique())
    if any("\n" in id_ or "\r" in id_ for id_ in ids):
        raise PictopicsError("An image's name holds a line break; export the list as .csv.")
    write_text(path, "".join(f"{id_}\n" for id_ in ids))


def write_workbook(view: TopicView, path: Path) -> None:
    images = view.image_table(view.state.ids, view.image_topics)
    images = pd.concat([images, view.state.metadata.table], axis=1)
    write_sheets({"topics": view.topic_table(), "images": images}, path)


def write_sheets(tables: dict[str, pd.DataFrame], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if max(map(len, tables.values())) > MAX_ROWS:
        raise PictopicsError("There are more rows than a sheet can hold; write CSV or Parquet.")
    book = Workbook(write_only=True)
    for title, table in tables.items():
        sheet = book.create_sheet(title)
        for values in [table.columns, *table.itertuples(index=False)]:
            row = list(values)
            for place, value in enumerate(row):
                if isinstance(value, str):
                    row[place] = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
                    row[place].data_type = "s"
            sheet.append(row)
    with writing(path) as temporary:
        book.save(temporary)
