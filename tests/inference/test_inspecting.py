import shutil
from pathlib import Path
from threading import Event

import numpy as np
import pandas as pd
import pytest
from PIL import ImageOps

from pictopics import PictopicsError, load
from pictopics.server.originals import Originals
from pictopics.sources.content import picture_again
from pictopics.store.folder import save_state
from tests.pictures import scene
from tests.web import serving

SAVED = Path(__file__).parents[1] / "saved"


@pytest.fixture
def uninspected(model_folder):
    """A folder as release 0.1.0 would have left it, but for its format."""
    state = load(model_folder).view_.state
    save_state(state.updated(inspected=None, copies=None), model_folder, lambda staging: None)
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


def test_copies_outlive_the_images_and_follow_an_addition(new_model, tmp_path):
    for split in ("train", "test", "later"):
        (tmp_path / "set" / split).mkdir(parents=True)
    for number in range(8):
        scene(number).save(tmp_path / f"set/train/{number}.png")
    scene(2).crop((50, 0, 200, 110)).save(tmp_path / "set/test/crop.jpg")
    new_model().fit(tmp_path / "set").save(tmp_path / "model", report=False)
    shutil.rmtree(tmp_path / "set")

    ImageOps.mirror(scene(5)).save(tmp_path / "mirror.jpg")
    model = load(tmp_path / "model", verbose=False)
    model.add(tmp_path / "mirror.jpg")  # It is compared with the thumbnails.
    pairs = model.audit().duplicates
    assert {(pair.image, pair.other, pair.kind) for pair in pairs.itertuples()} == {
        ("train/2.png", "test/crop.jpg", "cropped"),
        ("mirror.jpg", "train/5.png", "mirrored"),
    }


@pytest.fixture
def served(new_model, tmp_path, own_cache):
    """A server, from which the `model` in `tmp_path` was fitted. `mirror.jpg` copies an image."""
    (tmp_path / "site").mkdir()
    for number in range(8):
        scene(number).save(tmp_path / f"site/{number}.png")
    ImageOps.mirror(scene(5)).save(tmp_path / "mirror.jpg")
    table = pd.DataFrame({"image": [f"{n}.png" for n in range(8)], "box": ["a", "b"] * 4})
    with serving(tmp_path / "site") as server:
        model = new_model().fit(f"{server.url}/", metadata=table)
        model.save(tmp_path / "model", report=False)
        server.requests.clear()
        yield server


def add_the_mirror(run, folder):
    """The notices. However the earlier images are read, the copy must be found."""
    notices = run("add", folder / "model", folder / "mirror.jpg", "--no-report").err
    pairs = load(folder / "model", verbose=False).audit().duplicates
    assert pairs[["image", "other"]].to_numpy().tolist() == [["mirror.jpg", "5.png"]]
    return notices


def test_an_addition_says_which_server_it_reads(run, served, tmp_path):
    notices = add_the_mirror(run, tmp_path)
    assert f"Looking for the model's images at {served.url}/." in notices
    assert "Going on without" not in notices
    assert "/5.png" in served.requests


def test_a_failing_server_is_tried_only_twice(run, served, tmp_path):
    served.fault = lambda request: 503
    expected = f"Going on without the images at {served.url} (503 Service Unavailable)."
    assert expected in run("audit", tmp_path / "model", "--label-column", "box").err
    assert served.requests == ["/"] * 4  # Each try is a HEAD and then a GET.
    assert expected in add_the_mirror(run, tmp_path)


def test_a_failing_server_does_not_hold_up_an_old_model_s_audit(run, served, tmp_path):
    state = load(tmp_path / "model").view_.state
    save_state(state.updated(inspected=None, copies=None), tmp_path / "model", lambda staging: None)
    served.fault = lambda request: 503
    notices = run("audit", tmp_path / "model").err
    assert f"Going on without the images at {served.url}" in notices
    assert "were not looked for" in notices
    assert served.requests == ["/"] * 4


def test_a_failing_server_does_not_hold_up_the_workbench(served, tmp_path):
    model = load(tmp_path / "model", verbose=False)
    assert Originals(model.view_.state, None, model.runtime).found.all()
    served.requests.clear()
    served.fault = lambda request: 503
    assert "were not found" in Originals(model.view_.state, None, model.runtime).problem
    assert served.requests == ["/"] * 4


def test_one_audit_asks_a_failing_server_once_for_all_its_checks(run, served, tmp_path):
    state = load(tmp_path / "model").view_.state
    partly = state.updated(inspected=np.arange(8) > 0)
    save_state(partly, tmp_path / "model", lambda staging: None)
    served.fault = lambda request: 503
    notices = run("audit", tmp_path / "model", "--label-column", "box").err
    assert notices.count("Going on without") == 1
    assert served.requests == ["/"] * 4


@pytest.mark.usefixtures("own_cache")
def test_a_remembered_archive_that_is_damaged_is_named(new_model, photos, tmp_path, caplog):
    archive = Path(shutil.make_archive(tmp_path / "photos", "zip", photos))
    model = new_model().fit(archive)
    archive.write_bytes(archive.read_bytes()[:100])
    with caplog.at_level("INFO", "pictopics"):
        assert not Originals(model.view_.state, None, model.runtime).found.any()
    assert "photos.zip: the archive cannot be read" in caplog.text


def test_a_silent_server_is_not_waited_for(run, served, tmp_path, monkeypatch):
    monkeypatch.setattr("pictopics.sources.stores.SECONDS_TO_ANSWER", 0.2)
    released = Event()
    served.fault = lambda request: released.wait(60) and 404
    try:
        notices = add_the_mirror(run, tmp_path)
    finally:
        released.set()
    assert f"Going on without the images at {served.url} (no answer in time)." in notices


def test_a_fit_survives_a_full_disk_for_sketches(new_model, photos, monkeypatch):
    def refuse(shelf, sketch):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("pictopics.analysis.copies.sketches.Shelf.append", refuse)
        model = new_model().fit(photos)
    assert model.view_.state.inspected is None
    model.audit()
    assert model.view_.state.inspected.all()


def test_marks_and_copies_share_one_reading_of_the_pictures(new_model, photos, monkeypatch):
    read = []

    def counting(item, *others):
        read.append(item.id)
        return picture_again(item, *others)

    monkeypatch.setattr("pictopics.analysis.marks.finding.groups_to_search", lambda *_: [])
    monkeypatch.setattr("pictopics.inference.inspecting.picture_again", counting)
    model = new_model().fit(photos)
    assert sorted(read) == sorted(model.view_.state.ids)
