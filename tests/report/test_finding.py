"""Search, filters and the way back, in the report."""

from dataclasses import replace

import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.report_size import inflated
from pictopics import load
from tests.colour_words import PALETTE
from tests.report.pages import go, painted, pictured, section, sides, visit


def test_search_covers_titles_and_every_column_whatever_the_accents(report):
    for query, summary in (
        ("ETUDE 27", "1 image matches"),
        ("west", "12 images"),
        ("est", "0 images"),
    ):
        report.get_by_role("searchbox").fill(query)
        report.keyboard.press("Enter")
        expect(section(report, "In the catalogue")).to_contain_text(summary)


def test_a_filter_takes_each_of_a_cells_values_and_holds_on_every_view(report):
    report.get_by_label("Filter by").select_option("genre")
    group = report.get_by_label("Group", exact=True)
    expect(group.locator("option")).to_have_text(["any", "Drama (24)", "War (24)", "Western (12)"])
    group.select_option("Western")
    expect(report.locator("h1")).to_contain_text("in 12 images")
    for view in ("Motifs", "Images", "Audit", "Topics"):
        go(report, view)
        numbers = {int(id_[-7:-4]) for id_ in pictured(report)}
        assert numbers
        assert numbers <= set(range(24, 36)), view
    report.locator("a.card").first.click()
    expect(report.get_by_text("Exemplars", exact=True)).to_be_visible()
    painted(report)
    assert all(int(id_[-7:-4]) >= 24 for id_ in pictured(report))


def test_typing_in_a_menu_picks_that_entry_in_one_step_of_the_history(report):
    visit(report, "?where.genre=")
    # The menu forgets what was typed after a pause, which a slow machine must not cause.
    report.evaluate("Object.defineProperty(Event.prototype, 'timeStamp', {value: 0})")
    before = report.evaluate("history.length")
    report.get_by_label("Group", exact=True).focus()
    for letter in "wes":
        report.keyboard.press(letter)
        painted(report)
    expect(report.get_by_label("Group", exact=True)).to_have_value("Western")
    assert report.evaluate("history.length") == before + 1


@pytest.mark.parametrize("query", ["by=length", "by=__proto__&where.length=1&sort=constructor"])
def test_an_address_with_an_unknown_column_shows_the_first(report, query):
    visit(report, f"groups?{query}")
    expect(report.locator("h1")).to_contain_text("Topic shares by")
    expect(report.locator(".card")).to_have_count(5)


def test_back_restores_the_place_the_length_of_a_list_and_the_focus(page, model, tmp_path):
    page.goto(inflated(model, 200).report(tmp_path / "r.html").as_uri() + "#/images?q=png")
    tiles = page.locator("a.tile")
    tiles.last.scroll_into_view_if_needed()
    page.mouse.wheel(0, 5000)
    tile = tiles.nth(60)
    tile.focus()
    painted(page)
    href, place = tile.get_attribute("href"), page.evaluate("scrollY")
    page.keyboard.press("Enter")
    expect(page.get_by_text("61 of 200")).to_be_visible()
    page.go_back()
    expect(page.locator(":focus")).to_have_attribute("href", href)
    painted(page)
    assert page.evaluate("scrollY") == place > 0


def test_an_image_is_seen_plain_with_its_metadata_on_a_narrow_screen(report, folder):
    report.set_viewport_size({"width": 400, "height": 700})
    row = list(load(folder).image_topics_["image"]).index("green/016.png")
    visit(report, f"image/{row}?of=nothing")
    canvas = report.locator(".stage canvas")
    expect(canvas).to_be_in_viewport(ratio=1)
    canvas.hover()
    left, right = sides(canvas)
    assert [*left, *right] == pytest.approx([30, 190, 60, 25, 25, 25], abs=15)
    for text in ("green/016.png", "Étude no. 16", "Drama", "War", "2017"):
        expect(section(report, "Metadata")).to_contain_text(text)


def test_a_topics_count_is_the_same_everywhere(report, folder):
    for topic, n in enumerate(load(folder).topics_["n_images"][:2]):
        go(report, "Topics")
        card = report.locator(f"a.card[href='#/topic/{topic}']")
        expect(card).to_contain_text(f"{n} images")
        card.click()
        report.get_by_role("link", name=f"See all {n} images").click()
        expect(report.get_by_text(f"{n} images match")).to_be_visible()


def test_renames_survive_an_empty_name_a_double_click_and_a_second_tab(report):
    other = report.context.new_page()
    other.goto(f"{report.url}#/topic/1")
    visit(report, "topic/0")
    report.get_by_label("New name").fill("Meadow")
    report.get_by_role("button", name="Rename", exact=True).dblclick()
    expect(report.locator("#toast")).to_contain_text("Renamed to “Meadow”")
    painted(report)
    report.get_by_label("New name").fill(" ")
    report.keyboard.press("Enter")
    expect(report.locator("#toast")).to_contain_text("Type a name first")
    expect(report.locator("h1")).to_contain_text("Meadow")
    expect(other.locator("#save")).to_have_text("Save 1 rename")
    other.get_by_label("New name").fill("Lake")
    other.keyboard.press("Enter")
    other.get_by_role("button", name="Save 2 renames").click()
    expect(other.locator("#toast")).to_contain_text("Saved as edits.json")


def test_suggested_tags_are_marked_and_found(page, partly_tagged):
    page.goto((partly_tagged / "model/report.html").as_uri() + "#/images?q=snow")
    tile = section(page, "In the suggested tags").locator("a.tile").first
    expect(tile).to_contain_text("suggested: snow")
    tile.click()
    expect(section(page, "Suggested tags")).to_contain_text("snow")
    expect(section(page, "Tags")).to_have_count(0)


def test_names_are_found_and_show_their_doubt_and_their_makers(colour_words, page, model, tmp_path):
    ids = model.name_topics(list(PALETTE)).image_topics_["image"]
    makers = ["Green Studio" if id_.startswith("green/") else "" for id_ in ids]
    model.add_metadata(pd.DataFrame({"file_name": ids, "photographer": makers}))
    text_embeddings = model._view.state.names.embeddings
    names = [name._replace(is_weak=name.word == "green") for name in text_embeddings.motif_names]
    text_embeddings = replace(text_embeddings, motif_names=names)
    model._update(names=replace(model._view.state.names, embeddings=text_embeddings))
    page.goto(model.report(tmp_path / "r.html").as_uri() + "#/images?q=GREEN")
    cards = section(page, "Topics and motifs").locator("a.card")
    expect(cards.filter(has_text="motif").first.locator(".uncertain")).to_contain_text("green")
    cards.filter(has_text="topic").first.click()
    expect(page.locator(".top + .context")).to_have_text("Green Studio (100%)")
    expect(page.locator("h1")).to_contain_text("uncertain name")
    page.get_by_label("New name").fill("Lawn")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("Lawn")
    expect(page.locator("h1 .uncertain")).to_have_count(0)
