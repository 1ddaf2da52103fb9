"""Results on standard output."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from pictopics.base.progress import Progress, printable

if TYPE_CHECKING:
    import pandas as pd


def say(text: object) -> None:
    print(printable(str(text)))


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False, default=lambda number: number.tolist()))


def print_table(table: "pd.DataFrame", title: str = "") -> None:
    """Print text aligned left and numbers aligned right. Text is never cut short or parsed."""
    from tabulate import tabulate

    headers = [printable(str(name)) for name in table]
    rows = [*zip(*(_cells(column) for _, column in table.items()), strict=True)]
    sides = ["right" if kind.kind in "fiu" else "left" for kind in table.dtypes] if rows else None
    text = tabulate(
        rows, headers, "plain", colalign=sides, disable_numparse=True, preserve_whitespace=True
    )
    print(f"{printable(title)}\n{text}\n" if title else text)


def _cells(column: "pd.Series") -> list[str]:
    as_text = "{:.3f}".format if column.dtype.kind == "f" else str
    cells = zip(column, column.isna(), strict=True)
    return ["" if missing else printable(as_text(cell)) for cell, missing in cells]


def write_result(table: "pd.DataFrame", path: Path | None, for_spreadsheet: bool = False) -> None:
    """Write a CSV file or workbook, or print the table if there is no `path`.

    Any skipped images are listed in a second file beside the first.
    """
    import pandas as pd

    from pictopics.base.files.csv_files import holds_formulas, write_csv
    from pictopics.exports.sheets import write_sheets

    if path is None:
        print_table(table)
        return
    if path.suffix.lower() == ".xlsx":
        write_sheets({"results": table}, path, Progress())
    else:
        write_csv(table, path, for_spreadsheet=for_spreadsheet)
        if not for_spreadsheet and holds_formulas(table):
            advice = "A spreadsheet would run some cells as formulas; to avoid that, write .xlsx."
            print(advice, file=sys.stderr)
    if not path.is_file() or path.is_relative_to("/dev"):
        return
    say(path)
    listing = path.with_name(f"{path.stem}.skipped.csv")
    if table.attrs.get("skipped") or _is_listing(listing):  # Never leave an outdated list.
        skipped = table.attrs.get("skipped", {}).items()
        write_csv(pd.DataFrame(skipped, columns=["image", "reason"]), listing)
        say(listing)


def _is_listing(path: Path) -> bool:
    return path.is_file() and path.read_bytes().startswith(b"image,reason\n")
