"""The first findings of an audit, as text."""

import shutil
import textwrap
from collections.abc import Callable
from typing import Any

import pandas as pd

from pictopics.audit.explanations import SECTIONS
from pictopics.audit.findings import Audit
from pictopics.audit.labels import MIN_SHORTCUT_STRENGTH
from pictopics.audit.outliers import UNUSUAL
from pictopics.base.progress import printable, reworded

PRINTED = 5
WIDEST = 110


def print_findings(findings: Audit) -> None:
    for name, section in SECTIONS.items():
        table = _worth_printing(name, getattr(findings, name))
        first = list(table[:PRINTED].itertuples())
        looked_for = reworded(findings.looked_for[name])
        none = "not checked" if name in findings.unchecked else "none found"
        print(f"{section.title} ({f'{len(first)} of {len(table):,}' if first else none})")
        _paragraph(f"{looked_for} {section.score}" if first else looked_for, 2)
        for finding in first:
            print()
            _paragraph(HEADINGS[name](finding), 2)
            _paragraph(finding.meaning, 6)
            _paragraph(f"What to do: {finding.advice}", 6)
        print()


def _worth_printing(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """The files also list what is too weak to act on."""
    conditions = {
        "errors": "confident == True and repeats.isna()",
        "shortcuts": f"strength >= {MIN_SHORTCUT_STRENGTH}",
        "outliers": f"score >= {UNUSUAL}",
    }
    return table.query(conditions[name]) if name in conditions and len(table) else table


def _paragraph(text: str, indent: int) -> None:
    """File names are never broken."""
    width, margin = min(shutil.get_terminal_size((WIDEST, 0)).columns, WIDEST), " " * indent
    whole: dict[str, Any] = {"break_long_words": False, "break_on_hyphens": False}
    print(textwrap.indent(textwrap.fill(printable(text), max(width - indent, 20), **whole), margin))


def _title(noun: str, number: int, name: str) -> str:
    title = f"{noun} {number}"
    return title if name.lower() == title.lower() else f"{title} ({name})"


def _mark(each: Any) -> str:
    look = each.look or f"{each.kind}, {each.place}"
    return f"Mark {each.mark} ({look}): strength {each.strength:.2f}"


def _slice(each: Any) -> str:
    images = f'"{each.label}"' if each.label else "Images"
    return (
        f"{each.rank}. {images} {'with' if each.has else 'without'} "
        f"{_title(each.kind, each.number, each.name)}: {each.error_rate:.0%} wrong "
        f"({each.low:.0%} to {each.high:.0%}), adjusted p {each.p_adjusted:.2g}"
    )


def _pair(each: Any) -> str:
    detail = "" if pd.isna(each.agreement) else f"agreement {each.agreement:.2f}, "
    return f"{each.other} and {each.image}: {detail}likeness {each.likeness:.2f}"


def _shortcut(each: Any) -> str:
    kind, number = ("Topic", each.topic) if pd.isna(each.motif) else ("Motif", each.motif)
    return f"{_title(kind, number, each.name)}: strength {each.strength:.2f}"


def _scored_image(each: Any) -> str:
    return f"{each.image}: score {each.score:.2f}"


HEADINGS: dict[str, Callable[[Any], str]] = {
    "marks": _mark,
    "errors": _slice,
    "duplicates": _pair,
    "shortcuts": _shortcut,
    "disagreements": _scored_image,
    "outliers": _scored_image,
    "scans": lambda each: f"{each.image}: {each.kind}",
}
