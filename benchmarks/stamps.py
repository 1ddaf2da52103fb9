"""Stamps of several shapes, and putting them on pictures at several sizes and places."""

import io
from typing import NamedTuple

import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont, ImageOps

# A stamp is drawn this tall, and then shrunk.
TALL = 96
QUALITY = 85
ANCHORS = {
    "top left": (0, 0),
    "top right": (1, 0),
    "bottom left": (0, 1),
    "bottom right": (1, 1),
    "bottom": (0.5, 1),
    "centre": (0.5, 0.5),
}


class Stamp(NamedTuple):
    """`height` is a share of the picture's short side, and varies by up to `spread` of itself."""

    shape: str
    height: float
    place: str
    opacity: float = 1.0
    spread: float = 0.0

    def __str__(self) -> str:
        seen = f", {self.opacity:.0%} opaque" * (self.opacity < 1)
        varied = f" +/-{self.spread:.0%}" * (self.spread > 0)
        return f"{self.shape}, {self.height:.0%}{varied}, {self.place}{seen}"


def lettering(text: str, ink: str, ground: str | None = None, family: str = "DejaVu Sans"):
    path = font_manager.findfont(font_manager.FontProperties(family, weight="bold"))
    font = ImageFont.truetype(path, TALL * 0.8)
    tile = Image.new("RGBA", (int(font.getlength(text)) + TALL // 3, TALL), ground or 0)
    ImageDraw.Draw(tile).text((tile.width / 2, TALL / 2), text, ink, font, "mm")
    return tile


def drawn(shape: str, rng: np.random.Generator) -> Image.Image:
    tile, whole = Image.new("RGBA", (TALL, TALL)), (0, 0, TALL - 1, TALL - 1)
    pen, half = ImageDraw.Draw(tile), TALL / 2
    match shape:
        case "watermark":
            return lettering("\N{COPYRIGHT SIGN} stock", "white")
        case "address":
            return lettering("example.org", "black", family="DejaVu Serif")
        case "label":
            return lettering("NEWS", "white", "navy")
        case "date":
            year, month, day = rng.integers([1995, 1, 1], [2015, 13, 29])
            return lettering(f"{year}/{month:02}/{day:02}", "darkorange", family="DejaVu Sans Mono")
        case "disc":
            pen.ellipse(whole, "red")
        case "square":
            pen.rectangle(whole, "white")
        case "triangle":
            pen.regular_polygon((half, half, half), 3, fill="limegreen")
        case "cross":
            pen.line((0, half, TALL, half), "magenta", TALL // 4)
            pen.line((half, 0, half, TALL), "magenta", TALL // 4)
        case "ring":
            pen.ellipse(whole, outline="white", width=TALL // 8)
        case "logo":
            pen.ellipse(whole, "gold", "black", TALL // 12)
            pen.regular_polygon((half, half, half * 0.7), 3, rotation=30, fill="royalblue")
        case "code":
            cells = np.random.default_rng(1).random((6, 6)) < 0.5
            return (
                Image.fromarray(cells).resize(tile.size, Image.Resampling.NEAREST).convert("RGBA")
            )
        case _:
            raise ValueError(f"There is no stamp called {shape}.")
    return tile


def stamped(picture: Image.Image, stamp: Stamp, rng: np.random.Generator) -> Image.Image:
    height = stamp.height * min(picture.size) * (1 + stamp.spread * rng.uniform(-1, 1))
    if stamp.shape == "frame":
        width = max(round(height), 1)
        return ImageOps.expand(ImageOps.crop(picture, width), width, stamp.place)
    tile = drawn(stamp.shape, rng)
    tile = tile.resize((round(tile.width * height / TALL), round(height)), Image.Resampling.LANCZOS)
    tile.putalpha(tile.getchannel("A").point(lambda alpha: alpha * stamp.opacity))
    anchor = rng.random(2) if stamp.place == "anywhere" else ANCHORS[stamp.place]
    margin = round(0.03 * min(picture.size))
    room = np.subtract(picture.size, tile.size) - 2 * margin
    marked = picture.copy()
    marked.paste(tile, tuple((margin + room * anchor).astype(int).tolist()), tile)
    return marked


def as_jpeg(picture: Image.Image) -> bytes:
    saved = io.BytesIO()
    picture.save(saved, "JPEG", quality=QUALITY)
    return saved.getvalue()
