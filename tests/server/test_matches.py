"""The page tells matches from the nearest images, and builds the index in the background."""

import shutil
from threading import Event

import pandas as pd
import pytest
from playwright.sync_api import expect

from pictopics import load
from pictopics.features.vectors import picture_vectors
from pictopics.text.index import n_unindexed
from tests.report.pages import go, section, visit

pytestmark = pytest.mark.usefixtures("colour_words")


@pytest.fixture
def folder(partly_tagged, tmp_path):
    return shutil.copytree(partly_tagged / "model", tmp_path / "model")


def test_only_matches_are_counted_lit_downloaded_and_tagged(bench, folder, client):
    visit(bench, "images?q=something green&in=text")
    expect(bench.get_by_text("At least 20 images match")).to_be_visible()
    expect(bench.locator(".nearest a.tile")).to_have_count(40)
    nearest = client.get("api/search", params={"q": "something green", "in": "text", "nearest": 1})
    assert not any(image["lit"] for image in nearest.json()["images"])
    with bench.expect_download() as download:
        bench.get_by_role("button", name="Download the list").click()
    names = download.value.path().read_text().split()
    assert [name[:5] for name in names] == ["green"] * 20
    bench.get_by_placeholder("Tag them all").fill("Verde")
    bench.keyboard.press("Enter")
    expect(bench.locator("#toast")).to_contain_text("to 20 images")
    assert sorted(load(folder).tag_reviews_["image"]) == sorted(names)


def test_an_absent_thing_has_no_match_and_the_index_is_built_meanwhile(bench, folder, monkeypatch):
    gate = Event()
    monkeypatch.setattr(
        "pictopics.text.index.picture_vectors", lambda *a: gate.wait(60) and picture_vectors(*a)
    )
    visit(bench, "images?q=a walrus")
    pictures = section(bench, "In the pictures")
    expect(pictures).to_contain_text("No image was found that matches")
    expect(bench.get_by_role("button", name="Download the list")).to_have_count(0)
    bench.get_by_role("button", name="Build the index").click()
    expect(bench.get_by_role("progressbar", name="Building the index")).to_be_visible()
    go(bench, "Topics")
    load(folder).rename(0, "Meanwhile").save(folder)
    visit(bench, "images?q=a walrus")
    gate.set()
    expect(pictures).to_contain_text("No image matches")
    saved = load(folder)
    assert (n_unindexed(saved._view.state), saved.topics_["name"][0]) == (0, "Meanwhile")


def test_a_topics_typical_words_lead_to_its_images(start, folder, page):
    model = load(folder, verbose=False)
    ids = model.image_topics_["image"]
    notes = [f"{id_.split('/')[0]} thing{chr(97 + n % 20)}" for n, id_ in enumerate(ids)]
    model.add_metadata(pd.DataFrame({"image": ids, "note": notes})).save(folder)
    typical = model.typical_words("note").iloc[0]
    page.allowed.append((url := start(folder).url).split("?")[0])
    page.goto(f"{url}#/topic/{typical['topic']}")
    section(page, "Typical words").get_by_role("link", name=typical["word"]).click()
    expect(page.get_by_text(f"{typical['n_images']} images match")).to_be_visible()
    page.close()
