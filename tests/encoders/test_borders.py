import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps
from skimage import data

from pictopics.encoders.borders import picture_box


def photo(size=(360, 260)):
    return Image.fromarray(data.chelsea()).resize(size)


def assert_finds(image, truth, slack=4):
    """The box holds none of the border, and loses at most `slack` pixels of the picture."""
    lost = np.subtract(picture_box(image), truth) * [1, 1, -1, -1]
    assert lost.min() >= 0
    assert lost.max() <= slack


@pytest.mark.parametrize("colour", ["black", "white", "ivory", (40, 40, 40)])
@pytest.mark.parametrize("widths", [(3, 3, 3, 3), (30, 10, 20, 45), (40, 0, 40, 0), (9, 9, 9, 0)])
def test_a_plain_border_is_found(colour, widths):
    left, top, *_ = widths
    assert_finds(ImageOps.expand(photo(), widths, colour), (left, top, left + 360, top + 260))


def test_nested_borders_are_all_removed():
    scan = ImageOps.expand(ImageOps.expand(photo(), 18, "black"), 12, "white")
    assert_finds(scan, (30, 30, 390, 290))


def test_sprocket_holes_writing_and_grain_do_not_hide_a_film_edge():
    scan = ImageOps.expand(photo(), 36, (20, 20, 20))
    draw = ImageDraw.Draw(scan)
    for x in range(10, 420, 44):
        draw.rectangle((x, 8, x + 16, 26), "white")
    draw.text((150, 303), "12440-E", "white", font_size=22)
    grain = np.random.default_rng(0).normal(0, 2, (scan.height, scan.width, 1))
    scan = Image.fromarray((np.asarray(scan) + grain).clip(0, 255).astype(np.uint8))
    assert_finds(scan, (36, 36, 396, 296))


@pytest.mark.parametrize("degrees", [-1.5, 0.7])
def test_a_skewed_border_is_found(degrees):
    scan = ImageOps.expand(photo(), 30, "black").rotate(degrees, Image.Resampling.BICUBIC)
    assert_finds(scan, (30, 30, 390, 290), slack=9)


def test_a_large_scan_gets_a_box_in_its_own_pixels():
    assert_finds(ImageOps.expand(photo((1500, 1000)), 100), (100, 100, 1600, 1100), slack=16)


def test_a_sky_inside_a_border_is_kept():
    scene = photo()
    scene.paste("skyblue", (0, 0, 360, 35))
    assert_finds(ImageOps.expand(scene, 12, "black"), (12, 12, 372, 272))


def test_skies_nights_and_plain_backgrounds_are_left_alone():
    sky, cut_out = photo(), Image.new("RGB", (360, 260), "white")
    sky.paste("white", (0, 0, 360, 40))
    ImageDraw.Draw(cut_out).ellipse((30, 20, 330, 240), "red")
    night = Image.fromarray(data.hubble_deep_field())
    for image in (photo(), sky, cut_out, night, Image.fromarray(data.rocket())):
        assert picture_box(image) == (0, 0, *image.size)


@pytest.mark.parametrize("size", [(1, 1), (2000, 3), (48, 448), (48, 48), (300, 200)])
@pytest.mark.parametrize("mode", ["RGB", "L", "RGBA"])
def test_most_of_any_image_is_kept(size, mode):
    image = Image.new(mode, size)
    assert picture_box(image) == (0, 0, *size)
    for step in range(0, min(size) // 2, 4):
        corners = step, step, size[0] - 1 - step, size[1] - 1 - step
        ImageDraw.Draw(image).rectangle(corners, "white" if step % 8 else "black")
    box = picture_box(image)
    assert box.right - box.left > size[0] / 2
    assert box.bottom - box.top > size[1] / 2
