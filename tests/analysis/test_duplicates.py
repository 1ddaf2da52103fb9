import numpy as np
import pandas as pd
import pytest

from pictopics.analysis.audit import image_findings
from pictopics.analysis.duplicates import duplicates
from pictopics.core.view import TopicView
from tests.states import state_of, vision_of


def two_images(cosine):
    whole = [[2, 0], [3 * cosine, 3 * np.sqrt(1 - cosine**2)]]
    return state_of([[1, 0], [1, 0]], vision=vision_of(whole))


def test_near_duplicates_begin_at_a_cosine_of_0_96():
    labels = pd.Series(["a", "a"])
    assert duplicates(two_images(0.959), labels).empty
    (pair,) = duplicates(two_images(0.961), labels).itertuples()
    assert (pair.image, pair.other, pair.same_file, pair.across) == ("1", "0", False, False)
    assert pair.likeness == pytest.approx(0.961)


def test_remembered_duplicates_follow_a_change_of_labels():
    view = TopicView(two_images(1.0))
    for labels, across in ((["a", "a"], False), (["a", "b"], True)):
        *_, pairs = image_findings(view, pd.Series(labels))
        assert pairs["across"].tolist() == [across]
