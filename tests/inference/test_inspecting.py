import shutil
from pathlib import Path

import pytest

from pictopics import PictopicsError, load
from pictopics.store.folder import save_state

SAVED = Path(__file__).parents[1] / "saved"


@pytest.fixture
def uninspected(model_folder):
    """A folder as release 0.1.0 would have left it, but for its format."""
    state = load(model_folder).view_.state
    save_state(state.updated(inspected=None), model_folder, lambda staging: None)
    return model_folder


def test_a_fit_and_an_addition_inspect_their_images(model, new_photos, tmp_path):
    assert model.view_.state.inspected.tolist() == [True] * 36
    model.add(new_photos)
    model.save(tmp_path / "grown", report=False)
    assert load(tmp_path / "grown").view_.state.inspected.tolist() == [True] * 48


def test_without_its_images_an_old_model_says_what_was_not_looked_for(run, tmp_path):
    folder = shutil.copytree(SAVED / "format-1/plain", tmp_path / "old")
    before = (folder / "manifest.json").read_bytes()
    notices = run("audit", folder).err
    assert "were not looked for" in notices
    assert "--images" in notices
    assert (folder / "manifest.json").read_bytes() == before


def test_the_images_are_found_where_they_were_last_seen(run, uninspected):
    assert "were not looked for" not in run("audit", uninspected).err


def test_findings_from_given_images_are_saved(run, uninspected, photos, tmp_path):
    moved = shutil.copytree(photos, tmp_path / "moved")
    (moved / "red/000.png").unlink()
    empty = "--cache", tmp_path / "cache"
    run("audit", uninspected, "--images", moved, *empty)
    shutil.rmtree(moved)
    assert "1 of the 36 images" in run("audit", uninspected, *empty).err
    assert not list((tmp_path / "cache").rglob("*.npz"))


def test_other_images_are_refused(model, new_photos):
    with pytest.raises(PictopicsError, match="were not found"):
        model.audit(images=new_photos)
