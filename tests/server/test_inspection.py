"""The Audit view looks for marks and copies in the background, and saves them in the folder."""

import shutil
import time
from threading import Event

import pytest
from PIL import ImageOps
from playwright.sync_api import expect

from pictopics import load
from pictopics.audit.inspection import Inspection, uninspected
from pictopics.sources.content import picture_again
from tests.pictures import scene
from tests.report.pages import section


@pytest.fixture
def copied(new_model, tmp_path):
    """A model that was never audited, and its images, of which one mirrors another."""
    (images := tmp_path / "images").mkdir()
    for number, picture in enumerate([*map(scene, range(8)), ImageOps.mirror(scene(5))]):
        picture.save(images / f"{number}.png")
    new_model().fit(images).save(tmp_path / "copied")
    return tmp_path / "copied", images


@pytest.fixture
def gate(monkeypatch):
    """The audit's reading of the pictures waits until this is set."""
    opened = Event()

    def waiting(*arguments):
        assert opened.wait(60)
        return picture_again(*arguments)

    monkeypatch.setattr("pictopics.audit.pixel_checks.picture_again", waiting)
    yield opened
    opened.set()


def finished(client):
    while (answer := client.post("api/job", json={"name": "inspect", "start": 1}).json())["step"]:
        time.sleep(0.05)
    return answer


def test_the_view_shows_progress_and_then_the_copies(start, copied, gate, page):
    folder, _ = copied
    page.goto(f"{(folder / 'report.html').as_uri()}#/audit")
    for title in ("Marks", "Leaks and duplicates"):
        expect(section(page, title)).to_contain_text("run pictopics audit on the model")
        expect(section(page, title)).not_to_contain_text("None found")

    url = start(*copied).url
    page.allowed.append(url.split("?")[0])
    page.goto(f"{url}#/audit")
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(section(page, "Marks")).to_contain_text("still being read")
    gate.set()
    expect(section(page, "Leaks and duplicates")).to_contain_text("mirror")
    expect(page.get_by_role("progressbar")).to_have_count(0)
    expect(section(page, "Marks")).to_contain_text("None found")
    assert Inspection.of(load(folder)._view.state).copies.pairs.tolist() == [[8, 5]]
    page.close()


def test_changes_made_meanwhile_are_kept(start, connect, copied, gate, run, tmp_path):
    folder, _ = copied
    client = connect(start(*copied).url)
    assert client.post("api/job", json={"name": "inspect", "start": 1}).json()["step"]
    run("edit", folder, "--rename", "0=Mine")
    ImageOps.mirror(scene(2)).save(tmp_path / "later.png")
    run("add", folder, tmp_path / "later.png")
    gate.set()
    assert finished(client)["notices"] == []
    model = load(folder)
    assert model.topics_["name"][0] == "Mine"
    assert Inspection.of(model._view.state).copies.pairs.tolist() == [[8, 5], [9, 2]]


def test_a_changed_file_is_not_tried_for_ever(start, connect, copied):
    folder, images = copied
    scene(30).save(images / "3.png")
    client = connect(start(*copied).url)
    finished(client)
    assert uninspected(load(folder)._view.state).tolist() == [3]
    assert "1 of the 9 images" in client.get("api/audit").json()["notLookedFor"]


def test_if_the_given_folder_is_lost_the_remembered_one_is_read(start, connect, copied, tmp_path):
    folder, images = copied
    given = shutil.copytree(images, tmp_path / "given")
    client = connect(start(folder, given).url)
    client.get("api/model")
    shutil.rmtree(given)
    finished(client)
    assert not len(uninspected(load(folder)._view.state))


def test_stopping_the_workbench_ends_the_search(start, connect, copied, monkeypatch):
    server = start(*copied)

    def until_stopped(*arguments):
        assert server._bench.jobs["inspect"]._stopped.wait(60)
        return picture_again(*arguments)

    monkeypatch.setattr("pictopics.audit.pixel_checks.picture_again", until_stopped)
    assert connect(server.url).post("api/job", json={"name": "inspect", "start": 1}).json()["step"]
    server.stop()
    assert Inspection.of(load(copied[0])._view.state).inspected is None
