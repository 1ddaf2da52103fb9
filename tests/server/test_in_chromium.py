"""The workbench as a user meets it. `page` fails on console errors and on outside requests."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

from pictopics import load
from tests.pictures import COLOURS, write_halves
from tests.report.pages import (
    NASTY,
    VIEWS,
    check_layout,
    go,
    painted,
    pictured,
    section,
    sides,
    visit,
)


def saved(page, text):
    expect(page.locator("#toast")).to_contain_text(f"{text}. Saved.")
    painted(page)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def downloaded(page, control):
    with page.expect_download() as saving:
        control.click()
    return saving.value.path()


def test_every_view_fits_a_narrow_window(bench):
    bench.set_viewport_size({"width": 400, "height": 800})
    for view in [*VIEWS, "Tags"]:
        go(bench, view)
        check_layout(bench)
    for address in ("topic/0", "motif/0", "split/0", "image/40", "images?tag=red"):
        visit(bench, address)
        check_layout(bench)
    visit(bench, "groups?by=year")
    expect(bench.locator("h1")).to_have_text("Topic shares by year")
    visit(bench, "groups?by=genre&one=War&other=Drama")
    expect(bench.locator(".ranking > .panel")).to_contain_text("12 are in both")
    check_layout(bench)
    visit(bench, "regression?on0=genre&where.folder=red")
    expect(bench.locator(".card .rows")).to_have_count(5)


def test_every_image_is_reached_by_scrolling_and_a_selection_is_downloaded(bench, folder):
    ids = load(folder)._view.state.ids
    bench.set_viewport_size({"width": 600, "height": 600})
    go(bench, "Images")
    expect(bench.locator("a.tile")).to_have_count(48)
    bench.locator("a.tile").last.scroll_into_view_if_needed()
    expect(bench.locator("a.tile")).to_have_count(60)
    painted(bench)
    assert pictured(bench) == ids
    bench.locator(".tick").nth(50).click()
    bench.locator(".tick").nth(52).click(modifiers=["Shift"])
    path = downloaded(bench, bench.get_by_role("button", name="Download their list"))
    assert path.read_text().split() == ids[50:53]
    bench.locator("a.tile").nth(51).click()
    with bench.expect_popup() as opening:
        bench.get_by_role("link", name="Open the original").click()
    expect(opening.value.locator("img")).to_have_js_property("naturalWidth", 64)
    bench.go_back()
    expect(bench.get_by_text("3 images selected")).to_be_visible()
    expect(bench.locator("a.tile").nth(51)).to_be_focused()
    visit(bench, "images?where.genre=Western&where.folder=red")
    path = downloaded(bench, bench.get_by_role("button", name="Download the list"))
    assert path.read_text().split() == [f"red/{n:03d}.png" for n in (12, 27, 42, 57)]


def test_more_like_an_image_or_a_region_and_search_by_tags(bench, folder):
    row = load(folder)._view.state.ids.index("green/004.png")
    visit(bench, f"image/{row}")
    bench.keyboard.press("m")
    expect(bench.locator("h1")).to_have_text("Images like this one")
    painted(bench)
    assert all(id_.startswith("green/") for id_ in pictured(bench.locator(".tiles"))[:4])
    bench.go_back()
    canvas = bench.locator(".stage canvas")
    box = canvas.bounding_box()
    corners = [
        {"x": x * box["width"], "y": y * box["height"]} for x, y in ((0.02, 0.1), (0.4, 0.9))
    ]
    canvas.drag_to(canvas, source_position=corners[0], target_position=corners[1])
    expect(bench.locator("h1")).to_have_text("Images with a region like this")
    painted(bench)
    assert all(id_.startswith("green/") for id_ in pictured(bench.locator(".tiles"))[:8])
    bench.keyboard.press("/")
    bench.keyboard.type("Blue\n")
    expect(section(bench, "In the pictures")).to_contain_text("20 images match")
    painted(bench)
    assert all(id_.startswith("blue/") for id_ in pictured(section(bench, "In the pictures"))[:10])
    expect(section(bench, "In the catalogue")).to_contain_text("20 images match")


def test_rename_merge_hide_and_undo_reach_the_folder_at_once(bench, folder):
    visit(bench, "topic/2")
    bench.get_by_label("New name").fill(NASTY)
    bench.get_by_role("button", name="Rename", exact=True).dblclick()
    saved(bench, f"Renamed to “{NASTY}”")
    check_layout(bench)
    assert pd.read_csv(folder / "topics.csv")["name"][2] == NASTY
    go(bench, "Topics")
    for topic in (0, 1):
        bench.get_by_label(f"Select topic {topic}").check()
    press(bench, "Merge")
    saved(bench, "into topic 0")
    visit(bench, "topic/4")
    press(bench, "Hide")
    saved(bench, "Hid topic 4")
    expect(bench.locator("a.card")).to_have_count(3)
    assert load(folder).edits_ == [f"rename 2 to {NASTY!r}", "merge 0, 1", "hide 4"]
    press(bench, "Undo")
    saved(bench, "Undid “hide 4”")
    bench.keyboard.press("Control+z")
    saved(bench, "Undid “merge 0, 1”")
    assert list(load(folder).topics_["topic"]) == [0, 1, 2, 3, 4]


def test_a_split_is_seen_first_and_a_motif_can_be_moved(bench, folder, run):
    run("edit", folder, "--merge", "0,1,2")
    before = load(folder).image_topics_
    visit(bench, "topic/0")
    bench.get_by_role("link", name="Split…").click()
    halves = bench.locator(".half")
    expect(halves).to_have_count(2)
    painted(bench)
    assert all(pictured(half.locator(".tiles")) for half in halves.all())
    n_new = halves.last.locator(".part").count()
    mover = bench.locator(".part button:enabled").first
    label, is_leaving = mover.get_attribute("aria-label"), mover.inner_text() == "Move →"
    mover.click()
    expect(halves.last.locator(".part")).to_have_count(n_new + (1 if is_leaving else -1))
    assert len(load(folder).edits_) == 1
    press(bench, "Split into these two")
    saved(bench, "into topics 0 and 5")
    assert (int(label.split()[-1]) in load(folder)._view.edits[-1].motifs) == is_leaving
    visit(bench, "topic/5")
    assert pictured(section(bench, "Exemplars"))
    press(bench, "Undo")
    expect(bench.locator("#toast")).to_contain_text("Undid")
    assert load(folder).image_topics_.equals(before)


def test_two_tabs_and_a_command_keep_each_others_work(bench, server, folder, run):
    other = bench.context.new_page()
    other.goto(f"{server.url}#/topic/1")
    other.get_by_label("New name").fill("Second")
    visit(bench, "topic/1")
    bench.get_by_label("New name").fill("First")
    bench.keyboard.press("Enter")
    saved(bench, "“First”")
    other.keyboard.press("Enter")
    expect(other.locator("#toast")).to_contain_text("Your change was not saved")
    expect(other.get_by_label("New name")).to_have_value("Second")
    expect(other.locator("h1")).to_contain_text("First")
    other.close()
    bench.get_by_label("New name").fill("Third")
    run("edit", folder, "--rename", "3=Command")
    bench.keyboard.press("Enter")
    saved(bench, "“Third”")
    assert list(load(folder).topics_["name"][[1, 3]]) == ["Third", "Command"]


def test_an_open_page_shows_the_images_that_a_command_adds(bench, folder, run, tmp_path):
    write_halves(tmp_path / "box", range(120, 123))
    run("add", folder, tmp_path / "box")
    expect(bench.locator("h1")).to_have_text("5 topics in 63 images")
    visit(bench, "image/62")
    expect(bench.get_by_role("link", name="Open the original")).to_be_visible()


def test_any_words_find_pictures_and_light_the_match(colour_words, bench):
    bench.keyboard.press("/")
    bench.keyboard.type("a GREEN wall\n")
    found = section(bench, "In the pictures")
    expect(found).to_contain_text("At least 20 images match")
    painted(bench)
    assert all(id_.startswith("green/") for id_ in pictured(found)[:10])
    tile = found.locator("a.tile canvas").first
    ground, green = sorted(sides(tile), key=lambda colour: colour[1] - colour[0])
    assert green == pytest.approx(COLOURS["green"], abs=20)
    assert ground[2] - ground[0] > 4  # Black and white are neutral, and the dimming is bluish.
    tile.click()
    expect(bench.get_by_label("Highlight")).to_have_value("match")


def test_tags_reviewed_by_keyboard_make_a_catalogue_that_fit_reads(
    bench, new_model, partly_tagged, tmp_path
):
    go(bench, "Tags")
    bench.get_by_role("link", name="Review image by image").click()
    suggested = bench.locator(".suggestion b")
    accepted, first = suggested.first.inner_text(), pictured_large(bench)
    painted(bench)
    bench.keyboard.type("ruat")
    bench.keyboard.type(f"Ships, sailing; ={NASTY[:28]}\n")
    bench.keyboard.press("Escape")
    bench.keyboard.press("ArrowRight")
    expect(bench.locator(".stage canvas")).not_to_have_attribute("aria-label", first)
    visit(bench, "images?q=sailing&in=catalogue")
    assert pictured(bench) == [first]
    visit(bench, "images?tag=green")
    second, third = pictured(bench)[:2]
    bench.keyboard.type("ra")
    go(bench, "Tags")
    expect(bench.get_by_text("with 5 corrections")).to_be_visible()
    check_layout(bench)
    path = downloaded(bench, bench.get_by_role("button", name="Download the catalogue"))
    table = shutil.copy(path, tmp_path / "catalogue.csv")
    refit = new_model(n_chains=0).fit(partly_tagged / "images", metadata=table, min_count=1)
    state = refit._view.state
    tags = {
        id_: {state.tags.names[t] for t in own}
        for id_, own in zip(state.ids, state.tags.corpus, strict=True)
    }
    assert tags[first] == {accepted, "ships, sailing", f"={NASTY[:28]}"}
    assert (tags[second], tags[third], tags["red/000.png"]) == (set(), {"green"}, {"red", "night"})


def pictured_large(page):
    return page.locator(".stage canvas").get_attribute("aria-label")


def test_it_says_when_the_images_have_moved_and_shows_what_it_holds(
    page, start, new_model, tmp_path
):
    write_halves(tmp_path / "box", range(200, 206))
    new_model(n_topics=2).fit(tmp_path / "box").save(tmp_path / "model")
    (tmp_path / "box").rename(tmp_path / "elsewhere")
    server = start(tmp_path / "model", None)
    page.allowed.append(server.url.split("?")[0])
    page.goto(f"{server.url}#/images")
    expect(page.locator(".warning")).to_contain_text("--images")
    painted(page)
    assert len(pictured(page)) == 6
    tab = page.context.browser.new_page()
    tab.goto(server.url.replace("?", "original/0?"))
    assert tab.inner_text("body").startswith("This image's file was not found")
    tab.close()
    page.locator("a.tile").first.click()
    expect(page.locator(".stage canvas")).to_be_visible()
    expect(page.get_by_role("link", name="Open the original")).to_have_count(0)
    page.close()


def test_the_audit_judges_a_chosen_column_of_predictions(start, folder, page):
    model = load(folder, verbose=False)
    labels = model.metadata_["folder"]
    guesses = labels.where(labels != "red", "blue").rename("guess")
    model.add_metadata(guesses.reset_index()).save(folder)
    url = start(folder).url
    page.allowed.append(url.split("?")[0])
    page.goto(f"{url}#/audit")
    page.get_by_label("Predictions", exact=True).select_option("year")
    expect(page.locator(".warning")).to_contain_text("No value in 'year'")
    page.get_by_label("Predictions", exact=True).select_option("guess")
    errors = section(page, "Where predictions go wrong")
    expect(errors).to_contain_text("Of 60 predictions, 20 went wrong")
    painted(page)
    assert {name.split("/")[0] for name in pictured(errors)} == {"red"}
    page.close()
