"""Figures for print, drawn without touching Matplotlib's global state."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from pictopics.base.errors import PictopicsError
from pictopics.base.files.guard import writing
from pictopics.base.files.signatures import has_result_contents
from pictopics.display.overlay import COLOURS

SUFFIXES = (".pdf", ".png", ".svg")
DPI = 300
LARGEST_FIGURE = 2**28
PAGE_WIDTH = 7.0
LINE_COLOURS = [tuple(colour) for colour in COLOURS / 255]


def check_figure_path(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise PictopicsError(f"{path} must end in one of {', '.join(SUFFIXES)}.")


def save_figure(figure: Figure, path: Path) -> None:
    with writing(path, is_ours=_is_our_figure) as temporary:
        figure.savefig(temporary, format=path.suffix.lower()[1:], dpi=DPI)


def _is_our_figure(path: Path) -> bool:
    """Whether Matplotlib drew it at exactly our width. Figures carry no mark of their own."""
    with path.open("rb") as file:
        data = file.read(LARGEST_FIGURE)
    points, pixels = round(72 * PAGE_WIDTH), round(DPI * PAGE_WIDTH)
    widths = b"/MediaBox [ 0 0 %d " % points, b'width="%dpt"' % points, b"IHDR" + pixels.to_bytes(4)
    return has_result_contents(path) or (b"Matplotlib" in data and any(w in data for w in widths))


def topic_figure(strips: Sequence[tuple[str, Sequence[Image.Image]]], path: Path) -> None:
    """A titled row of pictures for each topic, all of one height and in their own proportions."""
    title_height, gap, tallest = 0.26, 0.03, 1.2
    ratios = [np.array([image.width / image.height for image in images]) for _, images in strips]
    heights = [min(tallest, (PAGE_WIDTH - gap * len(r)) / max(r.sum(), 1)) for r in ratios]
    page = np.array([PAGE_WIDTH, sum(heights) + title_height * len(strips)])
    figure, top = Figure(figsize=tuple(page)), page[1]
    for (title, images), row, height in zip(strips, ratios, heights, strict=True):
        # Dollar signs in a name must not start a formula.
        figure.text(0.003, (top - title_height + 0.06) / page[1], title, size=9, parse_math=False)
        top, left = top - title_height - height, 0.0
        for image, ratio in zip(images, row, strict=True):
            box = np.array([left, top, ratio * height, height]) / np.tile(page, 2)
            axes = figure.add_axes(tuple(box))
            axes.imshow(image, interpolation="lanczos" if path.suffix == ".png" else "none")
            axes.set_axis_off()
            left += ratio * height + gap
    save_figure(figure, path)
