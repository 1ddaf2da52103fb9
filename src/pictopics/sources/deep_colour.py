"""Colour images of more than 8 bits a channel, which Pillow truncates or cannot open."""

import io
import sys
from collections.abc import Callable

import numpy as np
import tifffile
from PIL import Image, ImageFile

from pictopics.sources.colour import rescale_samples

# With no high byte above this, the samples fit in 14 bits.
DARK = 63


def is_deep_rgb(image: ImageFile.ImageFile) -> bool:
    """Whether Pillow will keep only each sample's high byte. Call this before loading."""
    return bool(image.tile) and _raw_mode(image.tile[0].args).startswith("RGB;16")


def restore_low_bytes(image: Image.Image, reopen: Callable[[], ImageFile.ImageFile]) -> Image.Image:
    """Use all 16 bits where 8 are not enough: for 12-bit samples and transparent colours.

    Twelve bits stored in 16 would come out nearly black. Decoding again with the byte order
    reversed yields the low bytes.
    """
    high, key = np.asarray(image), image.info.get("transparency")
    if high.max() > DARK and key is None:
        return image
    again = reopen()
    again.tile = [tile._replace(args=_reverse_bytes(tile.args)) for tile in again.tile]
    samples = high.astype(np.uint16) << 8 | np.asarray(again)
    restored = Image.fromarray(rescale_samples(samples))
    if key is not None:
        restored.putalpha(Image.fromarray((samples != key).any(axis=2)).convert("L"))
    restored.info["icc_profile"] = image.info.get("icc_profile")
    return restored


def open_wide_tiff(data: bytes, check_size: Callable[[int, int], None]) -> Image.Image | None:
    """The first page of a TIFF whose samples Pillow has no mode for, such as float RGB."""
    if data[:4] not in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
        return None
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        page = file.pages.first
        check_size(page.imagewidth, page.imagelength)
        if page.axes not in ("YX", "YXS", "SYX") or page.samplesperpixel > 4:
            return None
        samples = page.asarray(maxworkers=1)
    if page.axes == "SYX":
        samples = np.moveaxis(samples, 0, -1)
    return Image.fromarray(rescale_samples(samples))


def _raw_mode(args: object) -> str:
    return str(args[0] if isinstance(args, tuple) and args else args)


def _reverse_bytes(args: object) -> str | tuple[object, ...]:
    order = _raw_mode(args)[-1]
    little = order == "L" or (order == "N" and sys.byteorder == "little")
    mode = "RGB;16B" if little else "RGB;16L"
    return (mode, *args[1:]) if isinstance(args, tuple) else mode
