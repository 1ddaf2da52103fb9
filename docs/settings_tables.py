"""Write the tables of settings in reference.md from their declarations.

Run `python -m docs.settings_tables` after changing a setting. A test checks that it was run.
"""

import re
from pathlib import Path

from pictopics.base.settings import RUNTIME_OPTIONS, SETTINGS

REFERENCE = Path(__file__).with_name("reference.md")
HEADER = "| Option | Argument | Default | Meaning |\n|---|---|---|---|\n"


def row(setting) -> str:
    flags = ", ".join(f"`{flag}`" for flag in setting.flags)
    default = setting.rule or ("none" if setting.default is None else f"`{setting.default}`")
    choices = ", ".join(f"`{choice}`" for choice in setting.choices)
    values = f" One of {choices}." if choices and not setting.types else ""
    return f"| {flags} | `{setting.name}` | {default} | {setting.help}{values} |\n"


def with_current_tables(page: str) -> str:
    tables = (HEADER + "".join(map(row, each.values())) for each in (SETTINGS, RUNTIME_OPTIONS))
    page, found = re.subn(re.escape(HEADER) + r"(\|.*\n)*", lambda _: next(tables), page)
    if found != 2:
        raise ValueError(f"{REFERENCE} should have two tables of settings, but has {found}.")
    return page


if __name__ == "__main__":
    REFERENCE.write_text(with_current_tables(REFERENCE.read_text("utf-8")), "utf-8")
