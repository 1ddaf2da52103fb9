"""Postcards: the catalogue, tags and search answer for the object, from its front."""

import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from pictopics import load
from tests.media import write_pages
from tests.pictures import COLOURS
from tests.report.pages import section, visit

pytestmark = pytest.mark.usefixtures("colour_words")
N_CARDS = 12
FRONTS = [f"{n:02}.tif#page={1 + n % 2}" for n in range(N_CARDS)]
BACKS = [f"{n:02}.tif#page={2 - n % 2}" for n in range(N_CARDS)]


def page_of(colour, noise, seed):
    pixels = np.random.default_rng(seed).normal(colour, noise, (12, 16, 3)).clip(0, 255)
    return Image.fromarray(pixels.astype(np.uint8)).resize((64, 48), Image.Resampling.NEAREST)


@pytest.fixture(scope="module")
def cards(build_once, new_model):
    def fill(root):
        (root / "cards").mkdir()
        for n in range(N_CARDS):
            sides = [page_of(list(COLOURS.values())[n % 3], 30, n), page_of((235, 235, 235), 1, n)]
            write_pages(root / f"cards/{n:02}.tif", sides[:: -1 if n % 2 else 1])
        table = pd.DataFrame({"file": [f"{n:02}.tif" for n in range(N_CARDS)]})
        table = table.assign(title=[f"Card {n}" for n in table.index], tags=["Rojo", *"b" * 11])
        model = new_model(n_topics=4, all_pages=True, n_chains=1)
        model.fit(root / "cards", metadata=table).save(root / "model")

    return build_once("cards", fill)


@pytest.fixture
def folder(cards, tmp_path):
    return shutil.copytree(cards / "model", tmp_path / "model")


@pytest.fixture
def model(folder):
    return load(folder, verbose=False)


@pytest.mark.parametrize("query", ["snow", "Rojo", FRONTS[0]])
def test_no_back_is_a_result(model, query):
    assert sorted(model.search(query, top=0)["image"]) == FRONTS


def test_a_back_finds_backs_and_its_words_find_its_front(model):
    assert set(model.search(BACKS[0], top=N_CARDS)["image"]) == set(BACKS)
    assert list(model.search('"card 3"', by="catalogue")["image"]) == [FRONTS[3]]
    assert list(model.search(BACKS[3], by="catalogue")["image"]) == [FRONTS[3]]


def test_the_catalogue_has_the_topics_of_the_fronts(model, tmp_path):
    model.export("catalogue", tmp_path / "out.csv")
    fronts = model.image_topics_.set_index("image").loc[FRONTS]
    assert np.allclose(pd.read_csv(tmp_path / "out.csv")[fronts.columns], fronts, atol=1e-6)


def test_a_verdict_holds_for_the_object(model):
    model.review_tag(FRONTS[0], "Rojo", "rejected")
    assert model.search("Rojo", column="tags").empty


def test_headings_with_prompts_are_kept_reviewed_and_exported(run, cards, folder, tmp_path):
    """One card has the tag Rojo, which must not keep the heading from the other red ones."""
    out, terms = tmp_path / "out.csv", tmp_path / "terms.csv"
    export = ["export", folder, "--to", "catalogue", "-o", out]
    terms.write_text("Encabezado;English\nRojo;red\nMorsa;walrus\n", "utf-8")
    command = ["annotate", folder, cards / "cards", "--terms", terms, "--min-probability", 0.002]
    assert "Kept 4 suggestions for 4 images" in run(*command, "--keep").err
    load(folder).review_tag(FRONTS[3], "Rojo", "accepted").save(folder)
    run(*export)
    table = pd.read_csv(out, keep_default_na=False)
    assert list(table.index[table["suggested_tags"].str.contains("Rojo")]) == [6, 9]
    assert list(table.index[table["reviewed_tags"].str.contains("Rojo")]) == [0, 3]


def test_kept_headings_follow_a_new_fit_and_an_empty_column_says_why(
    run, cards, folder, new_model, tmp_path
):
    model = load(folder, verbose=False)
    model.annotate(cards / "cards", terms={"Azul": "blue"}, min_probability=0.002, keep=True)
    model.save(folder)
    new_model(n_topics=3, all_pages=True).fit(cards / "cards", tags=False).save(folder)
    model = load(folder, verbose=False)
    assert list(model._fitted.verdicts().open_suggestions()["image"]) == FRONTS[2::3]
    model.review_tag(FRONTS[2::3], "Azul", "rejected").save(folder)
    said = run("export", folder, "--to", "catalogue", "-o", tmp_path / "out.csv").err
    assert "suggested_tags is empty. Every suggested tag has been reviewed" in said


def test_the_page_shows_the_sides_together_and_the_audit_finds_the_blank_ones(model, folder, page):
    scans = model.audit().scans
    assert (sorted(scans["image"]), set(scans["kind"])) == (BACKS, {"blank"})
    model.save(folder)
    page.goto((folder / "report.html").as_uri())
    visit(page, 'images?q="card 3"')
    expect(page.locator("a.tile")).to_have_count(1)
    page.locator("a.tile", has_text="2 sides").click()
    page.get_by_role("group", name="Sides").get_by_role("link", name="back").click()
    expect(page.locator(".fields")).to_contain_text(BACKS[3])
    visit(page, "audit")
    page.get_by_text("Blank backs", exact=True).click()
    expect(section(page, "Blank and sideways scans").locator(".tick")).to_have_count(N_CARDS)
