import numpy as np
import pytest
from PIL import Image, ImageDraw
from skimage import data

from pictopics import VisualTopicModel
from pictopics.audit.scans import is_blank_page
from tests.pictures import scene


def test_shaded_paper_with_a_few_lines_is_blank_and_a_picture_is_not():
    shade = np.linspace(130, 200, 300)[None, :, None] * np.ones((200, 1, 3))
    paper = Image.fromarray(shade.astype(np.uint8))
    ImageDraw.Draw(paper).line([150, 20, 150, 180], "black")
    assert is_blank_page(paper)
    for y in range(20, 180, 10):
        ImageDraw.Draw(paper).text(
            (10, y), "a long letter that fills the whole of the card", "black"
        )
    assert not is_blank_page(paper)
    assert not is_blank_page(scene(0))


@pytest.mark.real_models
def test_photographs_on_their_side_are_found_and_upright_ones_are_not(tmp_path):
    for name in ("astronaut", "coffee", "camera", "rocket"):
        picture = Image.fromarray(getattr(data, name)())
        picture.save(tmp_path / f"{name}.png")
        picture.rotate(90, expand=True).save(tmp_path / f"turned-{name}.png")
    scans = VisualTopicModel(n_topics=2, verbose=False).fit(tmp_path).audit().scans
    assert {"turned-astronaut.png", "turned-coffee.png"} <= set(scans["image"])
    assert scans["image"].str.startswith("turned").all()
    assert set(scans["kind"]) == {"sideways"}
