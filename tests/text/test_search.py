import numpy as np
import pytest

from pictopics.text.search import best_first, likeness


def test_images_are_ranked_by_their_cosine_with_the_example_whatever_their_length():
    scores = likeness(np.array([2, 0]), np.array([[30, 40], [-1, 0], [4, 3]]))
    assert best_first(scores, 2).tolist() == [2, 0]
    assert scores.tolist() == pytest.approx([0.6, -1, 0.8])
