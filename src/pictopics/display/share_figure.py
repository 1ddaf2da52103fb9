"""The figure of a table of shares: by group, over time, between two groups, or of a regression."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pictopics.base.errors import PictopicsError
from pictopics.base.plurals import count_of
from pictopics.base.progress import Progress
from pictopics.core.level import Level
from pictopics.core.small_groups import too_few
from pictopics.display import plots
from pictopics.display.panels import MARKERS, Panel, Sheet, draw_lines, draw_rows

MOST_ROWS = 60
PERIOD = r"^(\d{1,4})(?:s|-(\d\d)(?:-(\d\d))?)?( BC)?$"
# For each kind of table, the column that marks it and the column of its values.
KINDS = {"other": "difference", "term": "estimate", "period": "share", "group": "share"}


def kind_of(table: pd.DataFrame) -> str:
    kind = next((name for name in KINDS if name in table), "")
    needed = {KINDS.get(kind), "low", "high", "n_images"}
    if table.empty or not needed <= set(table) or not {"topic", "motif"} & set(table):
        raise PictopicsError(
            "`table` must have rows from shares_by, shares_over_time, compare_groups or regress."
        )
    return kind


def draw_shares(
    level: Level, table: pd.DataFrame, title: str | None, path: Path, progress: Progress
) -> None:
    kind, of = kind_of(table), level.noun.capitalize()
    columns = table.attrs.get("column", "")
    lack = too_few(table.attrs.get("cluster", level.state.metadata.cluster))
    numbers = {number: level.column(number) for number in table[level.noun].unique()}
    weak = plots.weak_among(level, list(numbers.values()))
    titles = {
        str(number): plots.title_of(level, column) + " (weak)" * (column in weak)
        for number, column in numbers.items()
    }
    ending = _intervals_note(table, level.noun) + plots.notes_on(level, list(numbers.values()))
    table = table.assign(
        key=table[kind].astype(str),
        value=table[KINDS[kind]],
        subject=table[level.noun].astype(str),
        too_small=table.get("too_small", False),
    )
    if kind in ("other", "term"):
        usual, caption, panels = _changes(table, kind, columns, level.noun, lack)
        order = pd.concat(rows["key"] for _, rows in panels)
        if len(titles) > MOST_ROWS:
            raise PictopicsError(f"Choose up to {MOST_ROWS} {level.noun}s with `topics=[...]`.")
        axis = f"{'Difference' if kind == 'other' else 'Change'} in share, in percentage points"
        sheet = Sheet(title or usual, axis, caption + ending, {k: titles[k] for k in order}, True)
        draw_rows(sheet, panels, path, progress)
        return

    def by_subject(rows: pd.DataFrame) -> list[Panel]:
        return [(titles[str(key)], own) for key, own in rows.groupby("subject", sort=False)]

    title = title or f"{of} shares {'over time' if kind == 'period' else f'by {columns or kind}'}"
    axis, scales = "Mean share of an image, in percent", " Each panel has its own scale."
    if (timed := _timed(table, kind)) is not None:
        lines, left_out = _largest(timed, "line", len(MARKERS), progress)
        timed = timed[timed["line"].isin(lines)]
        sizes = " to ".join(dict.fromkeys(f"{n:,}" for n in timed["n_images"].agg(["min", "max"])))
        caption = f"Each point has {sizes} images.{left_out}{scales} Bands are{ending}"
        if timed["too_small"].any():
            caption += f" Hollow points have {lack}."
        draw_lines(Sheet(title, axis, caption, {}), by_subject(timed), lines, path, progress)
    else:
        keys, left_out = _largest(table, "key", MOST_ROWS, progress)
        table = table[table["key"].isin(keys)].assign(scale=table["subject"])
        groups = table.drop_duplicates("key")[["key", "n_images", "too_small"]].to_numpy()
        labels = {key: f"{key} ({n:,}){'†' * small}" for key, n, small in groups}
        caption = f"The number of images follows each group.{left_out}{scales} Lines are{ending}"
        if table["too_small"].any():
            caption += f" † {lack[0].upper()}{lack[1:]}."
        draw_rows(Sheet(title, axis, caption, labels), by_subject(table), path, progress)


def _changes(
    table: pd.DataFrame, kind: str, columns: str, noun: str, lack: str
) -> tuple[str, str, list[Panel]]:
    """The title, the start of the caption, and a panel for each term with a row for each topic."""
    first, terms = table.iloc[0], table["key"]
    if kind == "other":
        one, other = first["group"], first["other"]
        title, terms = (
            f"{one} compared with {other}",
            pd.Series(f"{one} minus {other}", table.index),
        )
        caption = (
            f"{one} has {count_of(first['n_images'], 'image')} and {other} has "
            f"{first['other_n_images']:,}; {first['n_in_both']:,} are in both."
        )
    else:
        title = f"Regression of {noun} shares" + f" on {columns}" * bool(columns)
        caption = f"Each term's effect with the others held fixed, in {first['n_images']:,} images."
    if table["too_small"].any():
        caption += f" Hollow points have {lack}."
    # Terms are named "column: value". Those of different columns have different units.
    table = table.assign(key=table["subject"], panel=terms, scale=terms.str.split(": ").str[0])
    caption += " Each covariate has its own scale." * (table["scale"].nunique() > 1)
    if terms.nunique() == 1:
        table = table.sort_values(["too_small", "value"], ascending=[True, False])
    panels = [(str(term), rows) for term, rows in table.groupby("panel", sort=False)]
    return title, f"{caption} Lines are", panels


def _intervals_note(table: pd.DataFrame, noun: str) -> str:
    if "n_refits" in table:
        refits = count_of(int(table["n_refits"].max()), "refit")
        return f" 95% intervals, which allow for the sample of images and for the fit ({refits})."
    return f" 95% intervals, which treat the images as a sample and the {noun}s as given."


def _timed(table: pd.DataFrame, kind: str) -> pd.DataFrame | None:
    """The table with each row's `x` and `line`, if it is over time or has a time and a group."""
    ways: Sequence[tuple[str, str | None]] = [("key", None)] * (kind == "period")
    if "group_2" in table and "group_3" not in table:
        ways = [("group_2", "group_1"), ("group_1", "group_2")]
    for time, line in ways:
        keys = table[time].astype(str)
        parts = keys.str.extract(PERIOD)
        # Other whole numbers, such as ratings, are not years.
        if parts[0].notna().all() and (kind == "period" or keys.str.match(r"\d{4}").any()):
            year, month, day = (parts[i].astype(float).fillna(1) for i in range(3))
            x = year.where(parts[3].isna(), -year - 1) + (month - 1) / 12 + (day - 1) / 372
            return table.assign(key=keys, x=x, line=table[line].astype(str) if line else "")
    return None


def _largest(
    table: pd.DataFrame, column: str, most: int, progress: Progress
) -> tuple[list[str], str]:
    """The `most` largest groups of a column, in their order, and a note if there are more."""
    sizes = table.groupby(column, sort=False)["n_images"].sum()
    if len(sizes) <= most:
        return list(sizes.index), ""
    progress.notice(f"The figure shows the {most} largest of {len(sizes):,} groups.")
    kept = sizes.index[sizes.rank(method="first", ascending=False) <= most]
    return list(kept), f" These are the {most} largest of {len(sizes):,} groups."
