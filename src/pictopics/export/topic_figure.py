"""The figure of topics: a captioned strip of exemplars for each, in an even grid."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import ceil
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import Image, ImageEnhance, ImageOps
from scipy import ndimage

from pictopics.base.arrays import Array
from pictopics.base.plurals import count_of
from pictopics.base.progress import Progress
from pictopics.display import plots
from pictopics.display.plots import DPI, MARGIN, PAGE_HEIGHT, PAGE_WIDTH, Lettering, Page
from pictopics.lda.metrics import HELD_SHARE
from pictopics.topics.view import TopicView

# For a topic's column, its exemplars, each with a mask of the topic.
Pictures: TypeAlias = Callable[[int], Iterator[tuple[Image.Image, Array]]]

# Topics across the page and pictures of each, from the largest pictures to the smallest.
GRIDS = ((1, 6), (2, 3), (2, 4), (3, 3), (3, 4), (4, 3), (4, 4), (4, 5), (4, 6))
TEXT_SIZES = {1: 8.5, 2: 7.5, 3: 6.5, 4: 5.5}
# A PDF takes another page before its pictures get smaller than this, in square inches.
LEAST_AREA = 0.85
GUTTER, GAP, BELOW = 0.13, 0.02, 0.07
# The tint is not white, so that a topic of white backgrounds still stands out from it.
TINT, TINT_STRENGTH, SATURATION = (168, 188, 218), 0.45, 0.5
OUTLINE, OUTLINE_EDGE = (255, 214, 0), (20, 22, 28)


@dataclass(frozen=True)
class Grid:
    """Lengths are in inches. `aspect` is a picture's width over its height."""

    across: int
    n_pictures: int
    aspect: float

    @property
    def width(self) -> float:
        return (PAGE_WIDTH - 2 * MARGIN + GUTTER) / self.across - GUTTER

    @property
    def picture(self) -> tuple[float, float]:
        width = (self.width + GAP) / self.n_pictures - GAP
        return width, width / self.aspect

    @property
    def text_size(self) -> float:
        return TEXT_SIZES[self.across]

    @property
    def heading(self) -> float:
        return plots.text_height(2, self.text_size) + GAP

    @property
    def height(self) -> float:
        return self.heading + self.picture[1] + BELOW


def draw_topics(
    view: TopicView,
    columns: Sequence[int],
    pictures: Pictures,
    title: str,
    path: Path,
    progress: Progress,
) -> None:
    """A PDF has as many pages as it needs. Other files fit all the topics on one."""
    headings = {column: _heading(view, column) for column in columns}
    lettering = Lettering([title, *(text for heading in headings.values() for text in heading)])
    head = MARGIN + plots.text_height(1.5, 10) * bool(title)
    caption = _caption(view, columns)
    room = PAGE_HEIGHT - head - plots.caption_height(f"{caption} Page 10 of 10.", lettering)
    ratios = [each.shape[2] / each.shape[1] for each in view.state.gallery.values()]
    aspect = float(np.clip(np.median(ratios or [4 / 3]), 2 / 3, 3 / 2))
    grids = [Grid(*each, aspect) for each in GRIDS]
    if plots.has_pages(path):
        grids = [grid for grid in grids if np.prod(grid.picture) >= LEAST_AREA]
    fitting = (grid for grid in grids if ceil(len(columns) / grid.across) * grid.height <= room)
    grid = next(fitting, grids[-1])
    most_rows = int(room / grid.height) if plots.has_pages(path) else len(columns)
    pages = plots.paginated(columns, grid.across, most_rows)

    def drawn(number: int, some: Sequence[int]) -> Page:
        ending = f" Page {number} of {len(pages)}." if len(pages) > 1 else ""
        height = head + ceil(len(some) / grid.across) * grid.height
        page = Page(height, caption + ending, lettering)
        page.write(lettering.fitted(title, 10, PAGE_WIDTH - 0.1), MARGIN, MARGIN, 10)
        for place, column in enumerate(some):
            left = MARGIN + place % grid.across * (grid.width + GUTTER)
            top = head + place // grid.across * grid.height
            _write_heading(page, grid, headings[column], left, top)
            axes = page.axes(left, top + grid.heading, grid.width, grid.picture[1])
            axes.imshow(_strip(pictures(column), grid), aspect="auto", interpolation="none")
            axes.set_axis_off()
        return page

    plots.save_pages(map(drawn, range(1, len(pages) + 1), pages), lettering, path, progress)


def outlined(image: Image.Image, mask: Array, size: tuple[int, int]) -> Image.Image:
    """The picture cropped to `size` around its `mask`, which is outlined. The rest is tinted."""
    centre = np.divide(ndimage.center_of_mass(mask), mask.shape) if mask.any() else (0.5, 0.5)
    image, shape = (
        ImageOps.fit(each, size, centering=(centre[1], centre[0]))
        for each in (image.convert("RGB"), Image.fromarray(mask).convert("L"))
    )
    line = max(1, round(min(size) / 160))
    inside = ndimage.gaussian_filter(np.asarray(shape), 1.5 * line) > 127
    faded = ImageEnhance.Color(image).enhance(SATURATION)
    pixels = np.array(Image.blend(faded, Image.new("RGB", size, TINT), TINT_STRENGTH))
    # A light line with a dark edge shows on any picture.
    pixels[ndimage.binary_dilation(inside, iterations=2 * line + 1)] = OUTLINE_EDGE
    pixels[ndimage.binary_dilation(inside, iterations=2 * line)] = OUTLINE
    pixels[inside] = np.asarray(image)[inside]
    return Image.fromarray(pixels)


def _strip(pictures: Iterator[tuple[Image.Image, Array]], grid: Grid) -> Image.Image:
    width, height = (round(DPI * side) for side in grid.picture)
    strip = Image.new("RGB", (round(DPI * grid.width), height), "white")
    for place, (image, mask) in enumerate(islice(pictures, grid.n_pictures)):
        left = round(DPI * place * (grid.picture[0] + GAP))
        strip.paste(outlined(image, mask, (width, height)), (left, 0))
    return strip


def _heading(view: TopicView, column: int) -> tuple[str, str]:
    """A topic's title, and a line of facts about it."""
    facts = [f"{view.mean_shares[column]:.1%}", count_of(view.n_images[column], "image")]
    if plots.weak_among(view, [column]):
        facts.append("weak")
    if motifs := view.motifs:
        names = (motifs.names[motif] for motif, _ in view.motifs_of_topics[column])
        named = dict.fromkeys(name for name, source in names if source in ("user", "generated"))
        facts.append(", ".join(named))
    return plots.title_of(view, column), " · ".join(filter(None, facts))


def _write_heading(
    page: Page, grid: Grid, heading: tuple[str, str], left: float, top: float
) -> None:
    sizes, colours = (grid.text_size, 0.88 * grid.text_size), (plots.INK, plots.SOFT_INK)
    for line, (text, size, colour) in enumerate(zip(heading, sizes, colours, strict=True)):
        baseline = top + plots.text_height(line + 0.75, grid.text_size)
        fitted = page.lettering.fitted(text, size, grid.width)
        page.write(fitted, left, baseline, size, color=colour, va="baseline")


def _caption(view: TopicView, columns: Sequence[int]) -> str:
    some = f"{len(columns)} of the " if len(columns) < len(view) else ""
    return (
        f"{some}{count_of(len(view), 'topic')} in {count_of(len(view.state.ids), 'image')}. Each "
        "is shown by the images that have most of it, cropped to one shape. Its regions are "
        "outlined, and the rest is tinted blue. Below its name are its share of the collection, "
        f"the number of images of which it covers {HELD_SHARE:.0%} or more, and any named motifs."
        + plots.notes_on(view, columns)
    )
