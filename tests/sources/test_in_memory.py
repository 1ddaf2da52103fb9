import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageSequence

from pictopics import PictopicsError
from pictopics.base.errors import UnreadableImageError
from pictopics.sources.collect import collect

FRAMES = np.random.default_rng(0).integers(0, 256, (5, 40, 60, 3), dtype=np.uint8)


def contents(source):
    return [item.read() for item in collect(source).items]


def saved(pixels, kind="PNG", **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


def test_an_open_file_is_not_split_into_lines():
    file = io.BytesIO(data := saved(FRAMES[0]))
    with pytest.raises(PictopicsError, match="open file; give its path, or its bytes"):
        collect(file)
    assert contents(file.read()) == [data]


@pytest.mark.parametrize("kind", ["TIFF", "GIF", "PNG"])
def test_the_frames_of_one_file_are_separate_images(kind):
    others = [Image.fromarray(frame) for frame in FRAMES[1:]]
    data = saved(FRAMES[0], kind, save_all=True, append_images=others)
    copies = [frame.copy() for frame in ImageSequence.Iterator(Image.open(io.BytesIO(data)))]
    found = contents(ImageSequence.Iterator(Image.open(io.BytesIO(data))))
    assert found == contents(copies)
    assert len(set(found)) == len(FRAMES)


@pytest.mark.parametrize("share", [np.asarray, np.ndarray.view, Image.fromarray])
def test_a_refilled_buffer_gives_each_of_its_images(share):
    def refill():
        buffer = np.empty((40, 60), np.uint8)
        for frame in FRAMES:
            buffer[:] = frame[..., 0]
            yield share(buffer)

    assert contents(refill()) == contents(list(FRAMES[..., 0]))


def test_files_may_be_closed_once_yielded_and_a_damaged_one_is_only_skipped(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    files = [saved(FRAMES[0]), saved(FRAMES[1])[:900], saved(FRAMES[2], exif=exif)]

    def opened():
        for data in files:
            (tmp_path / "image.png").write_bytes(data)
            with Image.open(tmp_path / "image.png") as image:
                yield image

    plain, damaged, turned = collect(opened()).items
    assert [plain.read(), turned.read()] == contents([FRAMES[0], np.rot90(FRAMES[2], -1)])
    assert damaged.id == "1"
    with pytest.raises(UnreadableImageError, match="truncated"):
        damaged.read()


@pytest.mark.parametrize("wrap", [list, tuple, lambda images: pd.DataFrame({"image": images})])
def test_one_lazy_image_given_many_times_can_be_read_by_many_threads(wrap):
    pixels = np.tile(FRAMES[0], (20, 20, 1))
    items = collect(wrap([Image.open(io.BytesIO(saved(pixels)))] * 8)).items
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda item: item.read(), items)) == contents([pixels]) * 8


@pytest.mark.parametrize("channels", [3, 4])
def test_channels_first_are_never_taken_for_grey_images(channels):
    pixels = np.moveaxis(FRAMES[:channels, ..., 0], 0, -1)
    first = np.moveaxis(pixels, -1, 0)
    with pytest.raises(PictopicsError, match=r"channels first.*\[array\].*list\(array\)"):
        collect(first)
    assert contents([first]) == contents(pixels)
    assert len(contents(list(first))) == channels


def test_batches_are_split_along_their_first_axis():
    assert contents(FRAMES.transpose(0, 3, 1, 2)) == contents(FRAMES) == contents(list(FRAMES))
    assert len(contents(FRAMES[..., 0])) == len(FRAMES)
