import io
import struct
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from pictopics.base.errors import UnreadableImageError
from pictopics.sources.decode import decode, decoding, readable_formats
from pictopics.sources.items import MemoryItem
from tests.pictures import encoded, halves

RED, WHITE = [220, 30, 30], [255, 255, 255]
RAMP = np.tile(np.linspace(0, 1, 16), (4, 1))


def pixels(data):
    return np.asarray(decode(data, None).image).astype(int)


def png(width, height, depth, colour_type, rows):
    def chunk(name, body):
        return (
            struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
        )

    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    body = zlib.compress(b"".join(b"\0" + row for row in rows))
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", body) + chunk(b"IEND", b"")
    )


def tiff(samples):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, samples, photometric="rgb" if samples.ndim == 3 else "minisblack")
    return buffer.getvalue()


# What a camera stores, for each EXIF orientation, of an upright picture.
STORED = {
    1: lambda a: a,
    2: lambda a: a[:, ::-1],
    3: lambda a: a[::-1, ::-1],
    4: lambda a: a[::-1],
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: np.rot90(a),
    7: lambda a: a[::-1, ::-1].swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


@pytest.mark.parametrize("form", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", STORED)
def test_orientation_is_applied(orientation, form):
    upright = np.zeros((64, 96, 3), np.uint8)
    upright[:32, :32] = 255
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = encoded(Image.fromarray(STORED[orientation](upright)), form, exif=exif)
    picture = decode(data, 48)
    assert (picture.size, picture.image.size) == ((96, 64), (48, 32))
    assert np.abs(np.asarray(picture.image) - upright[::2, ::2].astype(int)).mean() < 5
    assert pixels(MemoryItem("0", Image.open(io.BytesIO(data))).read())[5, 5].min() > 240


@pytest.mark.parametrize(
    "data",
    [
        encoded(Image.fromarray((RAMP * 65535).astype(np.uint16))),
        encoded(Image.fromarray((RAMP * 4095).astype(np.uint16))),
        tiff(RAMP.astype(np.float32)),
        tiff((RAMP * 900 - 300).astype(np.float32)),
        tiff(np.dstack([RAMP] * 3).astype(np.float32)),
        tiff((np.dstack([RAMP] * 3) * 4095).astype(np.uint16)),
        png(16, 4, 16, 2, [row.tobytes() for row in (np.dstack([RAMP] * 3) * 4095).astype(">u2")]),
    ],
    ids=["16", "12 in 16", "float", "wide float", "float RGB", "12-bit RGB TIFF", "12-bit RGB PNG"],
)
def test_deep_samples_are_rescaled(data):
    assert np.abs(pixels(data) - 255 * RAMP[:, :, None]).max() <= 1


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_transparency_becomes_white(mode):
    logo = Image.new("RGBA", (8, 8), (0, 0, 0, 0))
    logo.putpixel((1, 1), (0, 0, 0, 255))
    result = pixels(encoded(logo.convert(mode)))
    assert (result[0, 0].tolist(), result[1, 1].tolist()) == (WHITE, [0, 0, 0])


@pytest.mark.parametrize(("mode", "form"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("LAB", "TIFF")])
def test_other_colour_spaces_become_srgb(mode, form):
    image = Image.new("RGB", (16, 16), tuple(RED)).convert(mode)
    assert pixels(encoded(image, form))[8, 8] == pytest.approx(RED, abs=6)


def test_a_profile_is_applied_and_a_broken_one_ignored():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    image = Image.new("RGB", (4, 4), tuple(RED))
    assert pixels(encoded(image, icc_profile=swapped))[0, 0] == pytest.approx(RED[::-1], abs=2)
    assert pixels(encoded(image, icc_profile=b"not a profile"))[0, 0].tolist() == RED


@pytest.mark.parametrize("form", ["HEIF", "AVIF", "WEBP", "TIFF", "GIF", "BMP", "MPO", "PPM"])
def test_formats_are_read_by_content(form):
    readable_formats()
    assert pixels(encoded(halves(0)[0], form))[10, 10] == pytest.approx(RED, abs=25)


def test_only_the_first_page_is_read():
    data = encoded(halves(0)[0], "TIFF", save_all=True, append_images=[halves(2)[0]])
    assert decode(data, None).multipage
    assert pixels(data)[10, 10] == pytest.approx(RED, abs=25)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not an image"),
        (encoded(halves(0)[0], "EPS"), "not an image"),
        (encoded(halves(0, (400, 300))[0], "JPEG")[:2500], "damaged"),
        (png(60_000, 60_000, 8, 0, [b"\0"]), "`max_pixels`"),
        (png(12_000, 12_000, 8, 0, [b"\0"]), "`max_pixels`"),
    ],
    ids=["empty", "html", "eps", "cut", "enormous", "large"],
)
def test_unusable_files_get_a_reason(data, reason):
    with decoding(120_000_000), pytest.raises(UnreadableImageError, match=reason):
        decode(data, 448)


def test_the_pixel_limit_can_be_raised_and_is_put_back(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    with decoding(10_000):
        assert decode(encoded(halves(0)[0]), None, 10_000).size == (64, 48)
    assert Image.MAX_IMAGE_PIXELS == 100


def test_calls_that_overlap_keep_the_limit_up_until_the_last_ends(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    filters, first, second = list(warnings.filters), decoding(5_000), decoding(10_000)
    with ThreadPoolExecutor(1) as other_thread:
        first.__enter__()
        other_thread.submit(second.__enter__).result()
        first.__exit__(None, None, None)
        assert Image.MAX_IMAGE_PIXELS == 10_000
        other_thread.submit(second.__exit__, None, None, None).result()
    assert (Image.MAX_IMAGE_PIXELS, warnings.filters) == (100, filters)


def test_a_transparent_colour_of_16_bits_is_matched_in_full():
    samples = np.array([[[256, 0, 0], [257, 0, 0], [65535, 0, 0]]], ">u2")
    key = b"tRNS" + samples[0, 0].tobytes()
    data = png(3, 1, 16, 2, [samples.tobytes()])
    data = data[:33] + struct.pack(">I", 6) + key + struct.pack(">I", zlib.crc32(key)) + data[33:]
    assert pixels(data).tolist() == [[WHITE, [1, 0, 0], [255, 0, 0]]]


def test_every_sample_format_decodes(shared):
    paths = [path for path in (shared / "formats").rglob("*.*") if "LICENSE" not in path.name]
    assert len(paths) > 100
    with decoding(120_000_000):
        assert {decode(path.read_bytes(), 128).image.mode for path in paths} == {"RGB"}
    turned = [decode(p.read_bytes(), 48).image for p in paths if p.name.startswith("Landscape")]
    assert np.abs(np.diff(np.array(turned, int), axis=0)).mean() < 4
