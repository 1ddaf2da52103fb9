"""The figure of a table of shares: by group, over time, between two groups, or of a regression.

A panel's table has the columns key, value, low, high, too_small and is_clear. Values are fractions.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any, TypeAlias, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy
from numpy.typing import ArrayLike

from pictopics.base.errors import PictopicsError
from pictopics.base.plurals import count_of
from pictopics.base.progress import Progress
from pictopics.display import plots
from pictopics.display.plots import (
    INK,
    LINE_COLOURS,
    MARGIN,
    PAGE_HEIGHT,
    PAGE_WIDTH,
    SOFT_INK,
    Lettering,
)
from pictopics.shares.groups import period_starts, unbroken_runs
from pictopics.shares.intervals import FEWEST_IMAGES, LEVEL, too_few
from pictopics.topics.level import Level
from pictopics.topics.view import TopicView

Panel: TypeAlias = tuple[str, pd.DataFrame]

# For each number of panels across the page, the size of their text in points.
TEXT_SIZES = {1: 8.0, 2: 8.0, 3: 7.0, 4: 6.5, 5: 6.0, 6: 5.5}
ACROSS_ON_MANY_PAGES = 4
# A PNG or SVG may be this many pages long.
LONGEST = 4
GUTTER, GREY, RULE = 0.17, "#8a8f9e", "#e4e4e4"
MARKERS = "osD^v<>p"
# Ink takes the place of yellow, which is too faint for a thin line.
COLOURS = [*LINE_COLOURS[:6], INK, GREY]

MOST_ROWS = 60
# For each kind of table, the column that marks it and the column of its values.
KINDS = {
    "other": "difference",
    "term": "estimate",
    "outcome": "estimate",
    "period": "share",
    "group": "share",
}


@dataclass(frozen=True)
class Sheet:
    """What the panels of a figure share. `keys` has a label for each key, in their order.

    Unless it `shows_all`, the wide intervals of small groups run off the chart, or they would
    fill it.
    """

    title: str
    axis: str
    caption: str
    keys: Mapping[str, str]
    is_change: bool = False
    shows_all: bool = False


def draw_rows(sheet: Sheet, panels: Sequence[Panel], path: Path, progress: Progress) -> None:
    """A row for each key. The tables also have `scale`; panels with the same value share one."""
    lettering = _lettering(sheet, panels)
    everything = pd.concat([table for _, table in panels])
    everything["too_small"] &= not sheet.shows_all

    def layout(across: int) -> _Layout:
        size = TEXT_SIZES[across]
        widest = max(lettering.width(label, size) for label in sheet.keys.values())
        row = plots.text_height(1.4 if across <= 2 else 0.94, size)
        labels = min(widest + 0.1, 2.8 if across <= 2 else 1.7)
        return _Layout(across, row * len(sheet.keys), labels, 0, panels, lettering)

    def draw(page: plots.Page, axes: Axes, table: pd.DataFrame, grid: _Layout, top: float) -> None:
        _rows(axes, table, list(sheet.keys))
        axes.set_xlim(_limits(everything[everything["scale"] == table["scale"].iloc[0]]))
        axes.xaxis.set_major_locator(_ticks(4 if grid.across > 2 else 7))
        if sheet.is_change:
            axes.axvline(0, color=SOFT_INK, linewidth=0.6, zorder=1)
        if (len(page.figure.axes) - 1) % grid.across == 0:
            for row, label in enumerate(sheet.keys.values()):
                text = lettering.shortened(label, grid.size, grid.labels - 0.08)
                middle = top + (row + 0.5) * grid.plot_height / len(sheet.keys)
                page.write(text, grid.labels - 0.03, middle, grid.size, ha="right", va="center")

    _draw_pages(sheet, panels, layout, draw, [], path, progress)


def draw_lines(
    sheet: Sheet, panels: Sequence[Panel], lines: Sequence[str], path: Path, progress: Progress
) -> None:
    """Values over time. The tables also have `x`, in years, and `line`, which is one of `lines`."""
    lettering = _lettering(sheet, panels, *lines)
    places = pd.concat([table for _, table in panels]).groupby("key")["x"].first().sort_values()
    spare = 0.04 * (np.ptp(places) or 1)

    def layout(across: int) -> _Layout:
        return _Layout(across, min(2.6, 4.1 / across), 0, 0.22, panels, lettering)

    def draw(page: plots.Page, axes: Axes, table: pd.DataFrame, grid: _Layout, top: float) -> None:
        for number, line in enumerate(lines):
            _line(axes, table[table["line"] == line].sort_values("x"), number, len(lines))
        axes.set(ylim=_limits(table), xlim=(places.iloc[0] - spare, places.iloc[-1] + spare))
        axes.yaxis.set_major_locator(_ticks(4))
        label = lettering.width(places.index[-1], grid.size) + 0.1
        shown = _spaced(places, (np.ptp(places) + 2 * spare) * label / grid.plot_width)
        axes.set_xticks(shown.to_numpy(), list(shown.index))

    _draw_pages(sheet, panels, layout, draw, lines if len(lines) > 1 else [], path, progress)


class _Layout:
    """Lengths are in inches. `labels` is left of a row of panels, and `inset` left of each one."""

    def __init__(
        self,
        across: int,
        plot_height: float,
        labels: float,
        inset: float,
        panels: Sequence[Panel],
        lettering: Lettering,
    ) -> None:
        self.across, self.plot_height, self.labels, self.inset = across, plot_height, labels, inset
        self.size, self.lettering = TEXT_SIZES[across], lettering
        self.width = (PAGE_WIDTH - MARGIN - labels) / across
        self.plot_width = self.width - GUTTER - inset
        self.title_width = self.width - inset - 0.05
        widest = max(lettering.width(title, self.size) for title, _ in panels)
        self.title_lines = 1 + (widest > self.title_width)
        self.heading = plots.text_height(self.title_lines, self.size) + 0.03
        self.height = self.heading + plot_height + plots.text_height(1, self.size) + 0.09


def _draw_pages(
    sheet: Sheet,
    panels: Sequence[Panel],
    layout: Callable[[int], _Layout],
    draw: Callable[[plots.Page, Axes, pd.DataFrame, _Layout, float], None],
    legend: Sequence[str],
    path: Path,
    progress: Progress,
) -> None:
    """Use the largest panels that fit on one page. Failing that, take more pages or a long one."""
    grids = [layout(across) for across in TEXT_SIZES if min(len(panels), 2) <= across]
    lettering, head = grids[0].lettering, 0.42 + 0.14 * ceil(len(legend) / 4)
    room = PAGE_HEIGHT - head - plots.caption_height(f"{sheet.caption} Page 10 of 10.", lettering)
    fitting = (grid for grid in grids if ceil(len(panels) / grid.across) * grid.height <= room)
    grid = next(fitting, None) or layout(min(ACROSS_ON_MANY_PAGES, len(panels)))
    pages = plots.paginated(panels, grid.across, int(room / grid.height))
    if not plots.has_pages(path):
        if len(pages) > LONGEST:
            raise PictopicsError(
                f"This figure takes {len(pages)} pages; write a PDF, or choose with `topics=[...]`."
            )
        pages = [panels]

    def drawn(number: int, some: Sequence[Panel]) -> plots.Page:
        caption = sheet.caption + (f" Page {number} of {len(pages)}." if len(pages) > 1 else "")
        page = plots.Page(head + ceil(len(some) / grid.across) * grid.height, caption, lettering)
        page.write(lettering.fitted(sheet.title, 10, PAGE_WIDTH - 0.1), MARGIN, MARGIN, 10)
        page.write(sheet.axis, MARGIN, 0.22, 7.5, color=SOFT_INK)
        _write_legend(page, legend)
        for place, (title, table) in enumerate(some):
            left = MARGIN + grid.labels + place % grid.across * grid.width + grid.inset
            top = head + place // grid.across * grid.height + grid.heading
            text = lettering.fitted(title, grid.size, grid.title_width, grid.title_lines)
            page.write(text, left, top - 0.02, grid.size, va="bottom")
            axes = page.axes(left, top, grid.plot_width, grid.plot_height)
            axes.spines[["top", "right", "left"]].set_visible(False)
            axes.spines["bottom"].set(color=SOFT_INK, linewidth=0.5)
            axes.tick_params(labelsize=grid.size, length=1.5, width=0.5, pad=1.5, colors=SOFT_INK)
            draw(page, axes, table, grid, top)
        return page

    plots.save_pages(map(drawn, range(1, len(pages) + 1), pages), lettering, path, progress)


def _rows(axes: Axes, table: pd.DataFrame, keys: list[str]) -> None:
    for is_small, some in table.groupby("too_small"):
        y, colour = list(map(keys.index, some["key"])), GREY if is_small else COLOURS[0]
        axes.hlines(y, 100 * some["low"], 100 * some["high"], color=colour, linewidth=0.9)
        fill = "white" if is_small else colour
        axes.plot(100 * some["value"], y, "o", color=colour, mfc=fill, ms=2.8, mew=0.6)
    clear = table[table["is_clear"]]
    _star(axes, 100 * clear["high"], list(map(keys.index, clear["key"])), INK, (3.5, 0))
    axes.hlines(range(len(keys)), -1e3, 1e3, color=RULE, linewidth=0.4, zorder=0)
    axes.set(ylim=(len(keys) - 0.5, -0.5), yticks=[])


def _line(axes: Axes, table: pd.DataFrame, number: int, n_lines: int) -> None:
    colour, marker = COLOURS[number], MARKERS[number]
    small, rest = table[table["too_small"]], table[~table["too_small"]]
    for _, run in rest.groupby(unbroken_runs(rest["x"])):
        ends, shade = (100 * run["low"], 100 * run["high"]), 0.22 / n_lines**0.5
        width = 2 if len(run) == 1 else 0
        axes.fill_between(run["x"], *ends, color=colour, alpha=shade, linewidth=width)
        size = 2.4 if len(table) <= 20 or len(run) == 1 else 0
        axes.plot(run["x"], 100 * run["value"], marker=marker, color=colour, lw=0.8, ms=size, mew=0)
    axes.plot(small["x"], 100 * small["value"], marker, color=colour, mfc="white", ms=2, mew=0.4)
    clear = table[table["is_clear"]]
    _star(axes, clear["x"], 100 * clear["value"], colour, (0, 4))
    axes.grid(axis="y", color=RULE, linewidth=0.4)
    axes.set_axisbelow(True)


def _star(axes: Axes, x: ArrayLike, y: ArrayLike, colour: Any, offset: tuple[float, float]) -> None:
    """`offset` is in points."""
    moved = offset_copy(axes.transData, cast(Figure, axes.figure), *offset, units="points")
    axes.plot(
        x, y, marker=(6, 2, 0), ls="", color=colour, ms=3.2, mew=0.5, transform=moved, clip_on=False
    )


def _limits(table: pd.DataFrame) -> tuple[float, float]:
    """In percent. They hold the values, and the intervals of all but small groups."""
    sure = table[~table["too_small"]]
    ends = pd.concat([table["value"], sure["low"], sure["high"]])
    least, most = 100 * min(ends.min(), 0), 100 * max(ends.max(), 0)
    spare = 0.05 * (most - least or 1)
    return (least - spare if least else 0), most + spare


def _ticks(most: int) -> MaxNLocator:
    return MaxNLocator(most, steps=[1, 2, 5, 10])


def _spaced(places: pd.Series, gap: float) -> pd.Series:
    """As many of the places as are at least `gap` apart, and round years if those will do."""
    gap = next((step for step in (5, 10, 20, 50, 100) if step / 2.5 < gap <= step), gap)
    if gap >= 5 and (is_round := places % gap == 0).sum() > 1:
        return places[is_round]
    kept = [0]
    for position, x in enumerate(places):
        if x - places.iloc[kept[-1]] >= gap:
            kept.append(position)
    return places.iloc[kept]


def _write_legend(page: plots.Page, lines: Sequence[str]) -> None:
    for number, line in enumerate(lines):
        left, middle = MARGIN + number % 4 * PAGE_WIDTH / 4, 0.44 + number // 4 * 0.14
        sample = Line2D([left, left + 0.1, left + 0.2], [middle] * 3, transform=page.inches)
        sample.set(color=COLOURS[number], marker=MARKERS[number], markevery=[1], ms=3, lw=0.9)
        page.figure.add_artist(sample)
        text = page.lettering.fitted(line, 7, PAGE_WIDTH / 4 - 0.35)
        page.write(text, left + 0.25, middle, 7, va="center", color=INK)


def _lettering(sheet: Sheet, panels: Sequence[Panel], *more: str) -> Lettering:
    titles = (title for title, _ in panels)
    return Lettering([sheet.title, sheet.caption, *sheet.keys.values(), *titles, *more])


def plot_shares(
    view: TopicView,
    table: pd.DataFrame,
    topics: Sequence[int],
    title: str | None,
    path: Path,
    progress: Progress,
) -> None:
    """See `VisualTopicModel.plot_shares`."""
    plots.check_figure_path(path)
    if "n_codes" in table and len(table):
        _draw_corrected(table, title, path, progress)
        return
    kind_of(table)  # This refuses any other table.
    level = view.level("motifs" if "motif" in table else "topics")
    if missing := set(topics) - set(table[level.noun]):
        raise PictopicsError(f"There is no {level.noun} {min(missing)} in the table to draw.")
    if len(topics):
        table = pd.concat(table[table[level.noun] == each] for each in dict.fromkeys(topics))
    draw_shares(level, table, title, path, progress)


def _draw_corrected(table: pd.DataFrame, title: str | None, path: Path, progress: Progress) -> None:
    table = table.assign(
        key=[f"{n}" for n in range(len(table))], value=table["share"], is_clear=False, scale=""
    )
    n_silent = int((is_silent := table["n_codes"] < 2).sum())
    keys, left_out = _largest(table[~is_silent], "key", MOST_ROWS, progress)
    table = table[table["key"].isin(keys)]
    labels = {each.key: f"{each.group} ({each.n_codes:,} coded)" for each in table.itertuples()}
    question, column = table.attrs.get("question"), table.attrs.get("column")
    caption = f"Coders were asked: {question} " * bool(title and question)
    caption += "Shares are the model's, corrected with the codes. Lines are 95% intervals"
    caption += f" for the share {table.attrs['scope']}." if "scope" in table.attrs else "."
    caption += f" Hollow points have under {FEWEST_IMAGES} codes." * bool(table["too_small"].any())
    caption += f" Not shown: {count_of(n_silent, 'group')} with under two." * bool(n_silent)
    axis = "Images that a coder would say yes to, in percent" + f", by {column}" * bool(column)
    usual = question or "Corrected shares"
    sheet = Sheet(title or usual, axis, caption + left_out, labels, shows_all=True)
    draw_rows(sheet, [("", table)], path, progress)


def kind_of(table: pd.DataFrame) -> str:
    kind = next((name for name in KINDS if name in table), "")
    needed = {KINDS.get(kind), "low", "high", "n_images"}
    if table.empty or not needed <= set(table) or not {"topic", "motif"} & set(table):
        raise PictopicsError(
            "`table` must have rows from shares_by, shares_over_time, compare_groups, regress, "
            "regress_outcome or validate."
        )
    return kind


def draw_shares(
    level: Level, table: pd.DataFrame, title: str | None, path: Path, progress: Progress
) -> None:
    kind, of = kind_of(table), level.noun.capitalize()
    columns = table.attrs.get("column", "")
    shortage = too_few(table.attrs.get("cluster", level.state.metadata.cluster))
    numbers = {number: level.column(number) for number in table[level.noun].unique()}
    weak = plots.weak_among(level, list(numbers.values()))
    titles = {
        str(number): plots.title_of(level, column) + (" (weak)" if column in weak else "")
        for number, column in numbers.items()
    }
    ending = _intervals_note(table, level.noun) + plots.notes_on(level, list(numbers.values()))
    table = table.assign(
        key=table[kind].astype(str),
        value=table[KINDS[kind]],
        subject=table[level.noun].astype(str),
        too_small=table.get("too_small", False),
        is_clear=table.get("p_adjusted", np.nan) < 1 - LEVEL,
    )
    if table["is_clear"].any():
        against = " from all other images" * (kind in ("group", "period"))
        ending += f" * marks a difference{against} with an adjusted p below {1 - LEVEL:.2f}."
    if kind in ("other", "term", "outcome"):
        axis = f"{'Difference' if kind == 'other' else 'Change'} in share, in percentage points"
        if kind == "outcome":
            axis, ends = (
                f"Difference in {columns or table['key'].iloc[0]}",
                ["value", "low", "high"],
            )
            is_log = "percent_change" in table
            table[ends] = np.expm1(table[ends].clip(upper=50)) if is_log else table[ends] / 100
            axis += f"{', in percent,' * is_log} for 10 points more of the {level.noun}"
            table["key"] = ""
            ending += " Logarithms are drawn as changes in percent." * is_log
        usual, caption, panels = _changes(table, kind, columns, level.noun, shortage)
        order = pd.concat(rows["key"] for _, rows in panels)
        if len(titles) > MOST_ROWS:
            raise PictopicsError(f"Choose up to {MOST_ROWS} {level.noun}s with `topics=[...]`.")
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
            caption += f" Hollow points have {shortage}."
        draw_lines(Sheet(title, axis, caption, {}), by_subject(timed), lines, path, progress)
    else:
        keys, left_out = _largest(table, "key", MOST_ROWS, progress)
        table = table[table["key"].isin(keys)].assign(scale=table["subject"])
        groups = table.drop_duplicates("key")[["key", "n_images", "too_small"]].to_numpy()
        labels = {key: f"{key} ({n:,}){'†' * small}" for key, n, small in groups}
        caption = f"The number of images follows each group.{left_out}{scales} Lines are{ending}"
        if table["too_small"].any():
            caption += f" † {shortage[0].upper()}{shortage[1:]}."
        draw_rows(Sheet(title, axis, caption, labels), by_subject(table), path, progress)


def _changes(
    table: pd.DataFrame, kind: str, columns: str, noun: str, shortage: str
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
            f"{first['other_n_images']:,}, with {first['n_in_both']:,} in both."
        )
    elif kind == "outcome":
        title = f"Each {noun}'s association with {columns or first['outcome']}"
        caption = (
            f"{table.attrs.get('compares', '')} There are {first['n_images']:,} images.".strip()
        )
    else:
        title = f"Regression of {noun} shares" + (f" on {columns}" if columns else "")
        caption = f"Each term's effect with the others held fixed, in {first['n_images']:,} images."
    if table["too_small"].any():
        caption += f" Hollow points have {shortage}."
    # Terms are named "column: value". Those of different columns have different units.
    table = table.assign(key=table["subject"], panel=terms, scale=terms.str.split(": ").str[0])
    if table["scale"].nunique() > 1:
        caption += " Each covariate has its own scale."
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
    ways: Sequence[tuple[str, str | None]] = [("key", None)] if kind == "period" else []
    if "group_2" in table and "group_3" not in table:
        ways = [("group_2", "group_1"), ("group_1", "group_2")]
    for time, line in ways:
        keys = table[time].astype(str)
        x = period_starts(keys)
        # Other whole numbers, such as ratings, are not years.
        if x.notna().all() and (kind == "period" or keys.str.match(r"\d{4}").any()):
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
