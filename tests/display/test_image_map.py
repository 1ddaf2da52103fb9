import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree

from pictopics import VisualTopicModel, load
from pictopics.display.image_map import ImageMap, settled


def themed_counts(n):
    kinds = np.arange(n) % 4
    return np.random.default_rng(0).poisson(
        0.1 + 3 * (np.arange(40) // 10 == kinds[:, None])
    ), kinds


@pytest.mark.parametrize("n_landmarks", [400, 100])
def test_each_image_has_a_cell_of_its_own_among_its_kind(n_landmarks, monkeypatch):
    monkeypatch.setattr("pictopics.display.image_map.FEWEST_LANDMARKS", n_landmarks)
    counts, kinds = themed_counts(400)
    cells = VisualTopicModel(n_topics=4, verbose=False).fit_counts(counts).image_map()[["x", "y"]]
    assert not cells.duplicated().any()
    near = KDTree(cells).query(cells, 5)[1]
    assert (kinds[near] == kinds[:, None]).mean() > 0.95


def test_added_images_and_edits_move_no_image(model_folder, new_photos):
    model = load(model_folder, verbose=False)
    before = model.image_map()
    model.merge([0, 1]).add(new_photos)
    model.save(model_folder)
    after = load(model_folder).image_map()
    pd.testing.assert_frame_equal(after[: len(before)], before)
    assert not after[["x", "y"]].duplicated().any()
    assert len(load(model_folder)._view.state.part(ImageMap).cells) == len(before) + 12
    cells, colours = after[["x", "y"]], after["image"].str.partition("/")[0].to_numpy()
    nearest = KDTree(cells[:36]).query(cells[36:])[1]
    assert (colours[nearest] == colours[36:]).mean() > 0.7


@pytest.mark.parametrize("n", [2, 100])
def test_identical_documents_are_laid_out(n):
    model = VisualTopicModel(n_topics=2, verbose=False).fit_counts(np.ones((n, 5), int))
    assert len(model.image_map()[["x", "y"]].drop_duplicates()) == n


def test_a_crowd_settles_in_a_disc_around_its_place():
    cells = settled(np.tile([5.2, -3.0], (1000, 1)))
    assert len(np.unique(cells, axis=0)) == 1000
    assert np.hypot(*(cells - [5, -3]).T).max() < np.sqrt(1000 / np.pi) + 1
