"""Results on standard output."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from pictopics.base.progress import printable

if TYPE_CHECKING:
    import pandas as pd


def say(text: object) -> None:
    print(printable(str(text)))


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False, default=lambda number: number.tolist()))


def print_table(table: "pd.DataFrame", title: str = "") -> None:
    """Text to the left and numbers to the right, never cut short."""
    columns = []
    for name in table:
        kind = table[name].dtype.kind
        cells = [
            "" if cell != cell else f"{cell:.3f}" if kind == "f" else printable(str(cell))
            for cell in table[name]
        ]
        width = max(map(len, [printable(str(name)), *cells]))
        pad = str.rjust if kind in "fiu" else str.ljust
        columns.append([pad(cell, width) for cell in [printable(str(name)), *cells]])
    if title:
        say(title)
    for row in zip(*columns, strict=True):
        print("  ".join(row).rstrip())
    if title:
        print()


def write_result(table: "pd.DataFrame", path: Path | None, for_spreadsheet: bool = False) -> None:
    """To a CSV file or workbook, with any skipped images listed beside it, or else as a table."""
    import pandas as pd

    from pictopics.base.files.csv_files import holds_formulas, write_csv
    from pictopics.exports.sheets import write_sheets

    if path is None:
        print_table(table)
        return
    if path.suffix.lower() == ".xlsx":
        write_sheets({"results": table}, path)
    else:
        write_csv(table, path, for_spreadsheet=for_spreadsheet)
        if not for_spreadsheet and holds_formulas(table):
            advice = "A spreadsheet would run some of this text as formulas; for one, write .xlsx."
            print(advice, file=sys.stderr)
    if not path.is_file() or path.is_relative_to("/dev"):
        return
    say(path)
    listing = path.with_name(f"{path.stem}.skipped.csv")
    if table.attrs.get("skipped") or _is_listing(listing):  # An older list would mislead.
        skipped = table.attrs.get("skipped", {}).items()
        write_csv(pd.DataFrame(skipped, columns=["image", "reason"]), listing)
        say(listing)


def _is_listing(path: Path) -> bool:
    return path.is_file() and path.read_bytes().startswith(b"image,reason\n")
