import re

import numpy as np
import pytest
from PIL import Image

from pictopics.base.progress import silent
from pictopics.export.topic_figure import OUTLINE, draw_topics, outlined


def no_pictures(column):
    return iter(())


def test_the_rest_of_a_picture_keeps_half_its_contrast_and_the_topic_all_of_it():
    stripes = np.tile(np.repeat(np.uint8([0, 255]), 10), (200, 10))
    mask = np.tile(np.arange(200) < 100, (200, 1))
    drawn = np.asarray(outlined(Image.fromarray(stripes), mask, (200, 200)))
    assert (drawn[:, :95, 0] == stripes[:, :95]).all()
    assert np.ptp(drawn[:, 110:, 1]) > 127
    assert OUTLINE in map(tuple, drawn[100, 98:104])


def test_fifty_topics_take_one_png_page_or_several_of_a_pdf(model, tmp_path):
    columns = [0, 1] * 25
    draw_topics(model._view, columns, no_pictures, "", tmp_path / "f.png", silent())
    with Image.open(tmp_path / "f.png") as figure:
        assert figure.width == 2100
        assert figure.height <= 9.5 * 300
    draw_topics(model._view, columns, no_pictures, "", tmp_path / "f.pdf", silent())
    boxes = re.findall(rb"/MediaBox \[ 0 0 (\S+) (\S+) \]", (tmp_path / "f.pdf").read_bytes())
    widths, heights = np.array(boxes).astype(float).T / 72
    assert len(boxes) > 1
    assert widths == pytest.approx(7)
    assert heights.max() <= 9.5
    assert sorted(path.name for path in tmp_path.glob("f*")) == ["f.pdf", "f.png"]
