"""A model saved in any released format opens, whole, and gives the answers that it gave then."""

from pathlib import Path

import pandas as pd
import pytest

from pictopics import load
from pictopics.store.layout import FORMAT_VERSION

FOLDERS = [Path(__file__).parent / f"format-{n}" for n in range(1, FORMAT_VERSION + 1)]
pytestmark = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


def assert_as_saved(table, path, tolerance):
    saved = pd.read_csv(path, dtype={"image": str, "exemplar": str}, keep_default_na=False)
    pd.testing.assert_frame_equal(table[saved.columns], saved, check_dtype=False, atol=tolerance)


@pytest.mark.parametrize("name", ["plain", "tagged"])
def test_a_saved_model_opens(folder, name, tmp_path):
    model = load(folder / name, verbose=False)
    assert_as_saved(model.topics_, folder / name / "topics.csv", 1e-8)
    assert_as_saved(model.image_topics_, folder / name / "image_topics.csv", 1e-8)
    assert_as_saved(model.transform(folder / "probe.png"), folder / f"{name}-transform.csv", 1e-3)
    assert {"album", "year"} <= set(model.metadata_)
    assert model.report(tmp_path / "r.html").read_text("utf-8").count('"webp":') == 12


def test_a_saved_tagger_answers(folder):
    model = load(folder / "tagged", verbose=False)
    assert_as_saved(
        model.annotate(folder / "probe.png", top=0), folder / "tagged-annotate.csv", 1e-3
    )
    assert_as_saved(model.search("cat", top=0), folder / "tagged-search.csv", 1e-6)
    assert_as_saved(model.regions(folder / "probe.png"), folder / "tagged-regions.csv", 0.01)
