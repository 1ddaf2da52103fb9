"""The public sample files of each format, against other decoders and against each other."""

import cv2
import numpy as np
import pytest
from PIL import Image
from skimage import data

from pictopics import load
from pictopics.sources.decode import decode
from tests.pictures import encoded

# How a camera held in each EXIF orientation stores the upright picture.
STORED = [None, "FLIP_LEFT_RIGHT", "ROTATE_180", "FLIP_TOP_BOTTOM", "TRANSPOSE", "ROTATE_90"]
STORED += ["TRANSVERSE", "ROTATE_270"]


def pixels_of(path, side=None):
    return np.asarray(decode(path.read_bytes(), side).image, float)


def test_pngsuite_is_what_opencv_reads(shared):
    paths = sorted((shared / "formats/pngsuite").glob("*.png"))
    assert len(paths) > 150
    wrong = []
    for path in paths:
        raw = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
        raw = np.atleast_3d(raw / np.iinfo(raw.dtype).max)
        colour, alpha = raw[:, :, 2::-1], raw[:, :, 3:] if raw.shape[2] == 4 else 1
        found, expected = pixels_of(path), 255 * (colour * alpha + 1 - alpha)
        # OpenCV ignores a transparent grey, which is white here.
        keyed = (found == 255) & path.name.startswith(("tbbn0", "tbwn0"))
        if np.abs(found - expected)[~keyed].max() > 2:
            wrong.append(path.name)
    assert wrong == []


@pytest.mark.parametrize(
    ("reference", "others"),
    [
        ("pillow/hopper.png", "pillow/hopper.*"),
        ("pillow/hopper.png", "pillow/hopper_[lo]*"),
        ("pillow/flower.jpg", "pillow/flower.webp"),
        ("pillow/pil_sample_rgb.jpg", "pillow/pil_sample_cmyk.jpg"),
        ("exif-orientation/Landscape_1.jpg", "exif-orientation/Landscape*"),
        ("exif-orientation/Portrait_1.jpg", "exif-orientation/Portrait*"),
    ],
)
def test_one_picture_in_many_formats(shared, reference, others):
    expected = pixels_of(shared / "formats" / reference, 48)
    paths = list((shared / "formats").glob(others))
    assert max(np.abs(pixels_of(path, 48) - expected).mean() for path in paths) < 6


@pytest.mark.parametrize(
    ("name", "corners"),
    [
        ("L_8", [[0, 0, 0], [0, 0, 0], [255, 255, 255], [255, 255, 255]]),
        ("RGB_8", [[0, 0, 255], [0, 255, 255], [255, 0, 0], [255, 255, 0]]),
        ("RGB_10", [[0, 0, 255], [255, 0, 0], [0, 255, 255], [255, 255, 0]]),
        ("RGBA_8", [[0, 0, 255], [255, 255, 255], [255, 0, 0], [255, 255, 255]]),
    ],
)
def test_the_heif_gradients_have_their_corners(shared, name, corners):
    found = pixels_of(shared / f"formats/heif/{name}__128x128.heif")[::127, ::127]
    assert np.abs(found.reshape(4, 3) - corners).max() < 10


def spread(model, source):
    """The most of an image's topics that differs from the first image's."""
    shares = model.transform(source).iloc[:, 1:].to_numpy()
    return np.abs(shares - shares[0]).sum(axis=1).max() / 2


def test_the_eight_orientations_get_nearly_the_same_topics(demo_folder):
    upright, files = Image.fromarray(data.astronaut()[:360]), []
    for orientation, turn in enumerate(STORED, 1):
        exif = Image.Exif()
        exif[0x0112] = orientation
        stored = upright.transpose(Image.Transpose[turn]) if turn else upright
        files.append(encoded(stored, "JPEG", exif=exif, quality=92))
    assert spread(load(demo_folder, verbose=False), files) < 0.15


@pytest.mark.parametrize("name", ["Landscape", "Portrait"])
def test_so_do_those_of_the_samples(shared, demo_folder, name):
    paths = sorted((shared / "formats/exif-orientation").glob(f"{name}_[1-8].jpg"))
    assert spread(load(demo_folder, verbose=False), paths) < 0.15
