"""A user's own encoder, and features that they have already computed."""

import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from pictopics import PictopicsError, load, patch_features
from tests.own_encoder import Colours, quick_model


@pytest.fixture
def paths(photos):
    return sorted(photos.glob("*/*.png"))[::3]


def grids_of(paths):
    return [Colours().encode(np.asarray(Image.open(path))) for path in paths]


def test_features_are_cached_by_name_and_revision(paths, tmp_path):
    encoders = Colours(), Colours(), Colours(revision="2")
    for encoder in encoders:
        quick_model(encoder=encoder, cache=tmp_path).fit(paths)
    assert [encoder.n_calls for encoder in encoders] == [12, 0, 12]


def test_a_saved_model_asks_for_its_encoder(paths, new_photos, run, tmp_path):
    folder, cache = tmp_path / "model", tmp_path / "cache"
    model = quick_model(cache=cache).fit(paths)
    model.save(folder)
    pd.testing.assert_frame_equal(load(folder, cache=cache).transform(paths), model.image_topics_)
    command = "transform", folder, new_photos, "-o", tmp_path / "out.csv", "--cache", cache
    assert "encoder=" in run(*command, status=2).err
    with pytest.raises(PictopicsError, match="give the object itself"):
        load(folder).fit(paths)
    with pytest.raises(PictopicsError, match=r"revision '1'.*revision '2'"):
        load(folder, encoder=Colours(revision="2"))
    again = load(folder, encoder=Colours(), cache=cache).transform(new_photos)
    pd.testing.assert_frame_equal(again, model.transform(new_photos))


def test_given_features_are_the_encoders_and_are_never_stale(paths, photos):
    expected, grids = quick_model().fit(paths).image_topics_, grids_of(paths)
    model = quick_model(encoder=patch_features(paths, np.stack(grids))).fit(paths)
    pd.testing.assert_frame_equal(model.image_topics_, expected)
    # The first image now has the features of one of another topic, and the others have none.
    main = expected.iloc[:, 1:].idxmax(axis=1)
    other = main.index[main != main[0]][0]
    model.set_params(encoder=patch_features(photos, {str(paths[0]): grids[other]}))
    shares = model.transform(paths[:2])
    assert list(shares.attrs["skipped"].values()) == ["no features were given for it"]
    assert list(shares.iloc[:, 1:].idxmax(axis=1)) == [main[other]]


@pytest.mark.parametrize(
    ("result", "complaint"),
    [
        (np.ones((197, 8)), "class token"),
        ([[[1]]], "NumPy"),
        (np.full((2, 2, 2), np.nan), "finite"),
    ],
)
def test_a_wrong_result_is_explained(result, complaint, paths):
    encoder = Colours(name="wrong")
    encoder.encode = lambda pixels: result
    with pytest.raises(PictopicsError, match=complaint):
        quick_model(encoder=encoder).fit(paths)


def test_wrong_calls_are_explained(paths, photos):
    grids = grids_of(paths)
    calls = {
        "method `encode": lambda: quick_model(encoder=len).fit(paths),
        "pooled": lambda: quick_model(features="crop").fit(paths),
        "11 arrays for 12": lambda: patch_features(paths, grids[1:]),
        "no order": lambda: patch_features(photos, grids),
        "last axis": lambda: patch_features(paths[:2], [grids[0], grids[1].T]),
        "keys must be": lambda: patch_features(paths, {"other": grids[0]}),
        "`trim`": lambda: quick_model(encoder=patch_features(paths, grids), trim=True).fit(paths),
    }
    for complaint, call in calls.items():
        with pytest.raises(PictopicsError, match=re.escape(complaint)):
            call()
