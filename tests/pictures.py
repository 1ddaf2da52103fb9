"""Small pictures whose themes are known: a red, green or blue half beside a black or white one."""

import io

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

COLOURS = {"red": (220, 30, 30), "green": (30, 190, 60), "blue": (40, 60, 230)}
GROUNDS = {"night": (25, 25, 25), "snow": (235, 235, 235)}


def halves(number, size=(64, 48)):
    """A picture, its colour and its ground. The colour is on the left in even-numbered ones."""
    colour, ground = list(COLOURS)[number % 3], list(GROUNDS)[number // 6 % 2]
    pixels = np.empty((size[1], size[0], 3))
    pixels[:, : size[0] // 2], pixels[:, size[0] // 2 :] = COLOURS[colour], GROUNDS[ground]
    pixels += np.random.default_rng(number).normal(0, 5, pixels.shape)
    pixels = pixels[:, ::-1] if number % 2 else pixels
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), colour, ground


def write_halves(folder, numbers, *, tagged=False):
    """Each goes in a sub-folder named after its colour. Returns their table."""
    rows = []
    for number in numbers:
        image, colour, ground = halves(number)
        name = f"{colour}/{number:03d}.png"
        (folder / colour).mkdir(parents=True, exist_ok=True)
        image.save(folder / name)
        rows.append({"file_name": name, "tags": f"{colour}, {ground}", "ground": ground})
    table = pd.DataFrame(rows)
    if tagged:
        table.to_csv(folder / "metadata.csv", index=False)
    return table


def encoded(image, form="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, form, **options)
    return buffer.getvalue()


def scene(number, size=(200, 150)):
    """A picture with detail at every scale, which no other number shares."""
    rng, pixels = np.random.default_rng(number), np.full((size[1], size[0], 3), 128.0)
    for side in (4, 10, 25, 60):
        coarse = Image.fromarray(rng.integers(0, 256, (side, side, 3), np.uint8))
        pixels += (np.array(coarse.resize(size, Image.Resampling.BICUBIC)) - 128.0) / 3
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def lettered(text):
    picture = Image.new("RGB", (480, 360), "white")
    ImageDraw.Draw(picture).text((30, 150), text, "black", font_size=44)
    return picture
