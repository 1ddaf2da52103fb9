"""A search says which images match, and when none does."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pictopics import load
from pictopics.text import matches

pytestmark = pytest.mark.usefixtures("colour_words")


def matched(table):
    return sorted(table["image"][table["matches"]])


def in_folder(model, name):
    return sorted(id_ for id_ in model.image_topics_["image"] if id_.startswith(name))


@pytest.mark.parametrize("has_index", [False, True])
def test_what_is_shown_matches_and_what_is_absent_does_not(model, photos, has_index):
    model = model.index(photos) if has_index else model
    assert matched(model.search("green", top=0)) == in_folder(model, "green")
    assert model.search("green", top=3).attrs["n_matches"] == 12
    absent = model.search("a walrus", where=True)
    assert (len(absent), absent.attrs["n_matches"], absent["motif"].count()) == (20, 0, 0)


def test_other_images_match_too(model, new_photos):
    assert [id_[:4] for id_ in matched(model.search("blue", new_photos))] == ["blue"] * 4


@pytest.mark.parametrize("has_thumbnails", [True, False])
def test_without_an_index_the_likeliest_are_looked_at(model, monkeypatch, has_thumbnails):
    monkeypatch.setattr("pictopics.text.embeddings.SMALLEST_SAMPLE", 6)
    state = model.name_topics(["red"])._view.state
    known = {state.ids[row] for row in state.names.embeddings.sample_rows}
    if not has_thumbnails:
        model._update(gallery={})
    monkeypatch.setattr("pictopics.text.search.CANDIDATES", 3)
    found = set(matched(model.search("blue", top=0)))
    assert found <= set(in_folder(model, "blue"))
    assert len(found - known) == 3


def test_missing_originals_leave_the_images_that_the_model_knows(new_model, photos, tmp_path):
    images = shutil.copytree(photos, tmp_path / "images")
    model = new_model(cache=tmp_path / "cache").fit(images)
    state = model._view.state
    few = {
        name: getattr(state.names.embeddings, name)[:9]
        for name in ("sample_rows", "sample_vectors")
    }
    names = replace(state.names, embeddings=replace(state.names.embeddings, **few, phrases=None))
    model._update(gallery={}, names=names)
    shutil.rmtree(images)
    assert matched(model.search("blue", top=0)) == sorted(state.ids[:9])


def test_one_high_standing_far_down_the_ranking_is_no_match(monkeypatch):
    def found(standings):
        monkeypatch.setattr(matches, "standings", lambda pictures, *_: pictures)
        return matches.matching_rows(np.arange(len(standings)), np.array(standings), 0, 0).tolist()

    assert found([0.9, 0.2, 0.6, 0.6, 0.1, 0.1, 0.9]) == [0, 1, 2, 3]
    assert found([0.1, 0.1, 0.1, 0.9]) == []
    assert found([0.6, 0.6]) == []
    assert len(found([0.7] * 1500 + [0.1] * 1500)) == 1500


def test_the_command_counts_the_matches_and_makes_them_a_group(run, model_folder, tmp_path):
    assert "No image matches; these are only the nearest" in run("search", model_folder, "elk").err
    result = run("search", model_folder, "red", "--top", 2, "--tag", "Reds")
    assert "At least 12 images match; --top 0" in result.err
    model = load(model_folder)
    assert sorted(model.tag_reviews_["image"]) == in_folder(model, "red")
    run("shares", model_folder, "--by", "added_tags", "-o", tmp_path / "shares.csv")
    sizes = pd.read_csv(tmp_path / "shares.csv").groupby("group")["n_images"].first()
    assert sizes.to_dict() == {"(untagged)": 24, "Reds": 12}
    model.review_tag("red/000.png", "reds", "rejected").save(model_folder)
    assert (
        "to 11 images, but not to the 1" in run("search", model_folder, "red", "--tag", "Reds").err
    )
    assert len(load(model_folder).search("reds", column="added_tags")) == 11


def test_tags_match_if_an_image_has_or_deserves_them(tagged_model):
    assert matched(tagged_model.search("red", top=0)) == in_folder(tagged_model, "red")
    tagged_model.review_tag("blue/002.png", "red")
    assert "blue/002.png" in matched(tagged_model.search("red", top=0))
