import json
import shutil
from pathlib import Path

import numpy as np

from pictopics import load
from tests.pictures import halves


def test_cross_validation_credits_real_tags_and_not_random_ones(new_model, run, tmp_path):
    images, colours, _ = zip(*map(halves, range(48)), strict=True)
    noise = np.random.default_rng(0).integers(8, size=48)
    tags = [[colour, f"box {box}"] for colour, box in zip(colours, noise, strict=True)]
    tags[0].append("once")
    model = new_model().fit(list(images), tags=tags)
    model.save(tmp_path)
    result = json.loads(run("evaluate", tmp_path, "--seeds", 0, "--json").out)
    scores = {row.pop("tag"): row for row in result["tags"]}
    perfect = {"n_images": 16, "n_suggested": 16, "precision": 100, "recall": 100}
    assert scores["red"] == perfect | {"average_precision": 100}
    assert np.mean([scores[f"box {box}"]["average_precision"] for box in range(8)]) < 30
    assert (scores["once"]["recall"], scores["once"]["average_precision"]) == (0, None)
    assert sum(each["n"] for each in result["calibration"]) == 48 * 12

    # The tagger has learned that the boxes cannot be seen, and seldom suggests one.
    fresh = model.annotate([halves(number)[0] for number in range(60, 72)], min_probability=0.5)
    assert fresh["tag"].isin(colours).sum() == 12
    assert fresh["tag"].str.startswith("box").sum() <= 2


def test_scoring_training_images_is_warned_of(
    tagged_model, tagged_photos, new_photos, tmp_path, caplog
):
    tagged_model.evaluate(new_photos)
    assert "trained the model" not in caplog.text
    mixed = shutil.copytree(new_photos, tmp_path / "mixed")
    shutil.copy(tagged_photos / "red/000.png", mixed / "red/120.png")
    tagged_model.evaluate(mixed)
    assert "1 of the 12 test images trained the model, such as red/120.png" in caplog.text


def test_a_released_model_says_that_it_needs_a_new_fit(capsys):
    model = load(Path(__file__).parents[1] / "saved/format-1/tagged")
    assert model.evaluate(n_seeds=0).tags.empty
    assert "not cross-validated" in capsys.readouterr().err
