import numpy as np
import pytest
from PIL import ImageColor

from pictopics.display.appearance import COLOURS, colour_name


@pytest.mark.parametrize("name", sorted(COLOURS))
def test_a_colour_has_its_everyday_name(name):
    samples = {"brown": "saddlebrown", "beige": "tan", "pink": "hotpink", "purple": "darkviolet"}
    assert colour_name(np.array(ImageColor.getrgb(samples.get(name, name)))) == name
