"""An encoder as a user would write it, which is also the quickest way to fit images in a test."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from pictopics import VisualTopicModel


@dataclass
class Colours:
    name: str = "colours"
    revision: str = "1"
    n_calls: int = 0

    def encode(self, pixels):
        self.n_calls += 1
        return np.asarray(Image.fromarray(pixels).resize((5, 8), Image.Resampling.BOX)) / 255


def quick_model(**settings):
    usual = {"n_topics": 3, "n_words": 8, "n_segments": 12, "n_sweeps": 20}
    return VisualTopicModel(**usual | {"encoder": Colours(), "verbose": False} | settings)
