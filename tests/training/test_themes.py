"""The default fit finds what appears together, and the sampler and the tags have a say in it."""

import numpy as np
import pytest
from PIL import Image
from skimage import data

from pictopics import VisualTopicModel
from pictopics.topics.matching import match_topics
from pictopics.training.soft_documents import novelty, specificity

# Each theme joins two unlike kinds, and those that look most alike are in different themes.
THEMES = [
    (data.brick, data.chelsea),
    (data.grass, data.coffee),
    (data.gravel, data.astronaut),
    (data.coins, data.hubble_deep_field),
]
N_COLLAGES, SIDE = 120, 84


def shares_of(model):
    return model.image_topics_.drop(columns="image").to_numpy()


@pytest.fixture(scope="module")
def collages():
    """Pictures with the four kinds of two themes, and their true shares."""
    rng = np.random.default_rng(0)
    photos = [[Image.fromarray(load()).convert("RGB") for load in theme] for theme in THEMES]
    images, shares = [], np.zeros((N_COLLAGES, len(THEMES)))
    for row in shares:
        chosen = rng.choice(len(THEMES), 2, replace=False)
        row[chosen] = 0.5
        images.append(collage := Image.new("RGB", (2 * SIDE, 2 * SIDE)))
        kinds = [photo for theme in chosen for photo in photos[theme]]
        for quarter, photo in zip(rng.permutation(4), kinds, strict=True):
            side = rng.uniform(0.5, 0.9) * min(photo.size)
            left, top = rng.uniform(0, np.subtract(photo.size, side))
            tile = photo.resize((SIDE, SIDE), box=(left, top, left + side, top + side))
            collage.paste(tile, (quarter % 2 * SIDE, quarter // 2 * SIDE))
    return images, shares


def test_the_default_fit_finds_planted_themes_and_motifs_keep_their_kinds_apart(collages):
    images, truth = collages
    model = VisualTopicModel(len(THEMES), verbose=False).fit(images)
    assert match_topics(truth, shares_of(model))[1].min() > 0.93
    assert model.topics_["recurrence"].min() > 0.9
    assert model.topics_["motifs"].str.split().str.len().min() >= 2


def test_the_sampler_moves_the_topics_from_their_start(collages):
    one, many = (
        VisualTopicModel(8, n_sweeps=n, verbose=False).fit(collages[0]).view_ for n in (1, 300)
    )
    assert match_topics(one.image_topics, many.image_topics)[1].mean() < 0.98
    assert many.state.trace[-1, 1] > 0.98 * many.state.trace[0, 1]


@pytest.mark.parametrize("seeded", [False, True])
def test_tags_move_the_topics_toward_what_they_say(collages, seeded):
    # Two topics must pair the four themes, and only the tags favour one way to do that.
    images, truth = collages
    for first, second in ([0, 1], [2, 3]), ([0, 2], [1, 3]), ([0, 3], [1, 2]):
        tags = [["this" if k in first else "that" for k in np.flatnonzero(row)] for row in truth]
        seeds = {"A": ["this"], "B": ["that"]} if seeded else None
        wanted = np.column_stack([truth[:, side].sum(axis=1) for side in (first, second)])
        model = VisualTopicModel(2, n_chains=0, verbose=False)
        model.fit(images, tags=tags, seed_words=seeds)
        assert match_topics(wanted, shares_of(model))[1].min() > 0.9
        assert model.topics_["recurrence"].notna().all()


@pytest.mark.parametrize(
    "settings",
    [{"focus": "parts"}, {"focus": "textures"}, {"focus": "scenes"}, {"n_topics": "auto"}],
)
def test_every_focus_and_auto_blend_their_words_and_get_a_recurrence(new_model, photos, settings):
    model = new_model(**settings).fit(photos, tags=False)
    assert model.view_.state.vision.blender
    assert model.topics_["recurrence"].between(0, 1).all()


def test_an_image_with_many_look_alikes_counts_for_less():
    rng = np.random.default_rng(0)
    fronts, backs = rng.normal(size=(50, 64)), 1 + rng.normal(0, 0.2, (50, 64))
    weights = novelty(np.vstack([fronts, backs]), rng)
    assert weights[:50].min() > 0.8
    assert weights[50:].max() < 0.1


def test_a_word_counts_for_less_the_more_evenly_it_is_spread():
    counts = np.column_stack([np.ones(20), np.arange(20) < 10, np.arange(20) < 2])
    everywhere, in_half, in_few = specificity(counts)
    assert 0 < everywhere < in_half < in_few
