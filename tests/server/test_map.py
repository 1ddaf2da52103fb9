"""The map of the images, by mouse, keyboard and touch, in the workbench and in the report."""

import numpy as np
import pytest
from playwright.sync_api import expect

from pictopics import load
from tests.report.pages import check_layout, painted, section, visit


@pytest.fixture(params=["workbench", "report"])
def atlas(request, page, folder):
    if request.param == "workbench":
        request.getfixturevalue("bench")
    else:
        page.goto((folder / "report.html").as_uri())
    visit(page, "map")
    page.locator("canvas[data-shows]").wait_for()
    return page


def points(page, folder):
    """Where each image lies in the window, while the map shows them all."""
    cells, box = load(folder).image_map().set_index("image"), page.locator(".atlas").bounding_box()
    cells -= (cells.max() + cells.min()) / 2
    scale = min(*([box["width"] - 2, box["height"] - 2] / (np.ptp(cells, axis=0) + 3)), 64)
    return cells * scale + [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download their list").click()
    return sorted(download.value.path().read_text().split())


def test_a_click_opens_an_image_and_a_lasso_selects_those_inside(atlas, folder):
    at = points(atlas, folder)
    left, middle = at["x"].min() - 9, at["x"].median() + 5
    top, bottom = at["y"].min() - 9, at["y"].max() + 9
    atlas.get_by_role("button", name="Lasso").click()
    atlas.mouse.move(middle, bottom)
    atlas.mouse.down()
    for corner in [(middle, top), (left, top), (left, bottom)]:
        atlas.mouse.move(*corner)
    atlas.mouse.up()
    inside = sorted(at.index[at["x"] < middle])
    assert downloaded(atlas) == inside
    expect(section(atlas, "Selected images").locator("a.tile")).to_have_count(len(inside))
    atlas.get_by_role("button", name="Lasso").click()
    atlas.mouse.click(*points(atlas, folder).loc["red/003.png"])
    expect(atlas.locator("h1")).to_have_text("Étude no. 3")
    atlas.go_back()
    expect(atlas.get_by_text(f"{len(inside)} images selected")).to_be_visible()


def test_a_filter_and_a_search_light_their_images_and_only_those_are_selected(atlas):
    visit(atlas, "map?where.genre=Western&colour=year")
    expect(atlas.get_by_text("12 images are lit")).to_be_visible()
    assert atlas.locator(".swatches .chip").all_inner_texts() == list(map(str, range(2015, 2021)))
    atlas.get_by_label("Search", exact=True).fill('"no. 17"')
    atlas.keyboard.press("Enter")
    expect(atlas.get_by_text("1 image is lit")).to_be_visible()
    atlas.get_by_role("button", name="Select all in view").click()
    assert downloaded(atlas) == ["blue/017.png"]
    atlas.set_viewport_size({"width": 400, "height": 800})
    check_layout(atlas)


def test_keys_zoom_to_thumbnails_select_and_open(atlas):
    canvas = atlas.get_by_role("application")
    canvas.focus()
    for key in ("ArrowRight", "x", "ArrowLeft", "x", "+", "-"):
        atlas.keyboard.press(key)
    expect(canvas).to_have_attribute("data-shows", "thumbnails")
    expect(atlas.get_by_text("2 images selected")).to_be_visible()
    painted(atlas)
    # No topic's colour is as dark as the night in half of the pictures.
    assert canvas.evaluate(
        """canvas => {
          const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
          const isNight = (i) => [25, 25, 25, 255].every((v, c) => Math.abs(data[i + c] - v) < 4);
          return data.filter((_, i) => i % 4 === 0 && isNight(i)).length > 2000;
        }"""
    )
    atlas.wait_for_timeout(200)
    title = atlas.locator(".preview .name").inner_text()
    atlas.keyboard.press("Enter")
    expect(atlas.locator("h1")).to_have_text(title)


def test_the_selection_becomes_a_tag_and_a_group(bench, folder):
    visit(bench, "map?where.year=2016")
    bench.get_by_role("button", name="Select all in view").click()
    bench.get_by_label("Tag for the selected images").fill("Second year")
    bench.keyboard.press("Enter")
    expect(bench.locator("#toast")).to_contain_text("to 10 images")
    assert len(load(folder).tag_reviews_) == 10
    visit(bench, "map?colour=added_tags")
    assert bench.locator(".swatches .chip").all_inner_texts() == ["(untagged)", "Second year"]
    visit(bench, "images?where.added_tags=Second year")
    expect(bench.locator("a.tile")).to_have_count(10)


def test_fingers_pinch_and_tap(browser, server, folder):
    context = browser.new_context(viewport={"width": 400, "height": 900}, has_touch=True)
    page = context.new_page()
    page.goto(f"{server.url}#/map")
    page.locator("canvas[data-shows]").wait_for()
    x, y = points(page, folder).loc["red/003.png"]
    screen = context.new_cdp_session(page)
    before = page.get_by_role("application").screenshot()
    for kind, apart in (("touchStart", 8), ("touchMove", 16), ("touchMove", 32)):
        fingers = [{"x": x + side * apart, "y": y} for side in (-1, 1)]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert page.get_by_role("application").screenshot() != before
    page.get_by_label("Show the whole map").tap()
    page.touchscreen.tap(*points(page, folder).loc["red/003.png"])  # The page may have scrolled.
    page.locator(".preview a").tap()
    expect(page.locator("h1")).to_have_text("Étude no. 3")
    context.close()
