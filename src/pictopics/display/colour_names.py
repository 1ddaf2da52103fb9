"""The everyday name of a colour."""

from colorsys import rgb_to_hsv

from pictopics.base.arrays import Array

# Each name holds up to this hue, in degrees.
HUES = {
    15: "red",
    45: "orange",
    65: "yellow",
    170: "green",
    260: "blue",
    300: "purple",
    345: "pink",
}


def colour_name(rgb: Array) -> str:
    """`rgb` has three numbers from 0 to 255."""
    hue, saturation, value = rgb_to_hsv(*rgb / 255)
    if value < 0.22:
        return "black"
    if saturation < 0.18:
        return "white" if value > 0.72 else "grey"
    name = next((name for limit, name in HUES.items() if 360 * hue < limit), "red")
    is_dull = value < 0.7 or saturation < 0.55
    if name == "orange" and is_dull:
        return "brown" if value < 0.65 else "beige"
    return name
