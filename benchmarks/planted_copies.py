"""The ways in which `leaks.py` copies a picture, and in which it makes different ones alike."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps


def jpeg(image: Image.Image, quality: int = 90) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=int(quality))
    return buffer.getvalue()


def crop(image: Image.Image, rng: np.random.Generator, least: float, most: float) -> Image.Image:
    """Between `least` and `most` of the area, anywhere, with up to a third's change of shape."""
    area, shape = rng.uniform(least, most), (4 / 3) ** rng.uniform(-1, 1)
    across = np.clip((area * shape) ** 0.5, area, 1)
    width, height = round(image.width * across), round(image.height * area / across)
    left, top = rng.integers(image.width - width + 1), rng.integers(image.height - height + 1)
    return image.crop((left, top, left + width, top + height))


def resize(image: Image.Image, rng: np.random.Generator, least: float, most: float) -> Image.Image:
    scale = rng.uniform(least, most)
    size = round(image.width * scale), round(image.height * scale)
    return image.resize(size, Image.Resampling(rng.choice([1, 2, 3])))


def recolour(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    gains = rng.uniform(0.85, 1.15, 3)
    image = Image.fromarray((np.asarray(image) * gains).clip(0, 255).astype(np.uint8))
    image = ImageEnhance.Color(image).enhance(rng.uniform(0, 1.5))
    image = ImageEnhance.Contrast(image).enhance(rng.uniform(0.7, 1.3))
    return ImageEnhance.Brightness(image).enhance(rng.uniform(0.75, 1.2))


def everything(image: Image.Image, rng: np.random.Generator) -> bytes:
    image = recolour(ImageOps.mirror(crop(image, rng, 0.5, 0.9)), rng)
    return jpeg(resize(image, rng, 0.6, 1.2), rng.integers(40, 80))


def stamp(image: Image.Image) -> Image.Image:
    image = image.copy()
    font = ImageFont.load_default(image.width / 7)
    place = image.width / 2, image.height * 0.8
    ImageDraw.Draw(image).text(
        place, "© Stock 24", "white", font, "mm", stroke_width=1, stroke_fill="black"
    )
    return image


def frame(image: Image.Image) -> Image.Image:
    """The picture inside a patterned frame, which takes 42% of the area."""
    pattern = np.random.default_rng(0).integers(0, 256, (24, 24, 3), np.uint8)
    framed = Image.fromarray(pattern).resize(image.size, Image.Resampling.BICUBIC)
    inner = image.resize((round(image.width * 0.76), round(image.height * 0.76)))
    framed.paste(inner, (round(image.width * 0.12), round(image.height * 0.12)))
    return framed


COPIES = {
    "resized": lambda image, rng: jpeg(resize(image, rng, 0.35, 0.8)),
    "recompressed": lambda image, rng: jpeg(image, rng.integers(10, 40)),
    "stretched": lambda image, rng: jpeg(image.resize((200, rng.choice([140, 200])))),
    "recoloured": lambda image, rng: jpeg(recolour(image, rng)),
    "stamped": lambda image, rng: jpeg(stamp(image)),
    "mirrored": lambda image, rng: jpeg(ImageOps.mirror(image)),
    "crop 70-95%": lambda image, rng: jpeg(crop(image, rng, 0.7, 0.95)),
    "crop 50-70%": lambda image, rng: jpeg(crop(image, rng, 0.5, 0.7)),
    "crop 30-50%": lambda image, rng: jpeg(crop(image, rng, 0.3, 0.5)),
    "crop, refilled": lambda image, rng: jpeg(crop(image, rng, 0.5, 0.9).resize(image.size)),
    "all at once": everything,
}
# In pictures of about 200 pixels, these leave little detail.
HARSH_COPIES = {
    "quality 5-10": lambda image, rng: jpeg(image, rng.integers(5, 11)),
    "crop 15-30%": lambda image, rng: jpeg(crop(image, rng, 0.15, 0.3)),
    "small, rough crop": lambda image, rng: jpeg(
        resize(crop(image, rng, 0.5, 0.8), rng, 0.45, 0.6), rng.integers(30, 60)
    ),
}
DECOYS = {"stamp": stamp, "frame": frame}
