"""Outcomes, ranges of a number, counts by main topic, reposts, and marks in figures."""

import shutil
from copy import copy

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from pictopics import PictopicsError, VisualTopicModel, load, serve
from tests.pictures import scene
from tests.report.pages import go

N = 400


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    rates = rng.dirichlet([0.15] * 8, N).repeat(5, axis=1)
    return VisualTopicModel(n_topics=8, verbose=False).fit_counts(rng.poisson(12 * rates + 0.02))


def with_columns(model, **columns):
    table = pd.DataFrame({"image": model.image_topics_["image"], **columns})
    return copy(model).add_metadata(table)


def test_the_estimate_is_that_of_weighted_least_squares(fitted):
    rng, share = np.random.default_rng(1), fitted.image_topics_["topic_2"].to_numpy()
    age, weights = share + rng.normal(size=N), rng.integers(1, 4, N)
    votes = np.rint(np.exp(3 + 2 * share + 0.5 * age + rng.normal(0, 0.5, N)))
    model = with_columns(fitted, votes=votes, age=age.round(6), weight=weights)
    table = model.regress_outcome("votes", ["age"], log=True, weights="weight")
    root, design = np.sqrt(weights), np.column_stack([share, age, np.ones(N)])
    slope = np.linalg.lstsq(design * root[:, None], np.log(votes) * root)[0][0]
    assert table.loc[2, ["estimate", "percent_change"]].tolist() == pytest.approx(
        [slope / 10, 100 * np.expm1(slope / 10)], rel=1e-4
    )
    assert table["low"][2] < 0.2 < table["high"][2]
    assert table["p_adjusted"].idxmin() == 2
    assert "less of the other topics" in table.attrs["compares"]
    refitted = model.regress_outcome("votes", ["age"], log=True, weights="weight", refits=2)
    assert (refitted["std_error"] >= table["std_error"]).all()
    assert refitted["holds_in"][2] == 2


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"log": True}, {"log": True, "cluster": "set"}])
def test_without_an_effect_few_tables_have_a_finding(fitted, options):
    rng, found = np.random.default_rng(2), []
    sets = fitted._view.main_columns.argsort(kind="stable").argsort() // 5
    for _ in range(150):
        votes = np.rint(rng.lognormal(4, 2, N))[sets if "cluster" in options else np.arange(N)]
        table = with_columns(fitted, votes=votes, set=sets).regress_outcome("votes", **options)
        found.append((table["p_adjusted"] < 0.05).any())
    assert np.mean(found) <= 0.05


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["a", "b"], "does not hold numbers"),
        ([-3, 5], "has -3, which has no log"),
        ([7, 7], "constant"),
    ],
)
def test_an_unusable_outcome_is_refused(fitted, cells, message):
    with pytest.raises(PictopicsError, match=message):
        with_columns(fitted, votes=cells * (N // 2)).regress_outcome("votes", log=True)


def test_a_quantity_is_cut_into_quartiles_and_codes_are_not(fitted):
    n = np.arange(N)
    model = with_columns(fitted, votes=n**2, box=n // 5, age=18 + n % 50, site_id=n, year=1600 + n)
    sizes = model.shares_by("votes").groupby("group", sort=False)["n_images"].first()
    names = ["0 to 9801", "10000 to 39601", "40000 to 89401", "90000 to 159201"]
    assert sizes.to_dict() == dict.fromkeys(names, 100)
    counts = {
        by: model.shares_by(by)["group"].nunique() for by in ("box", "site_id", "year", "C(votes)")
    }
    assert model.shares_by("age")["group"].nunique() == 4
    assert counts == {"box": 80, "site_id": N, "year": N, "C(votes)": N}


def test_tables_count_the_images_by_their_main_topic(fitted):
    model = with_columns(fitted, side=["left"] * 100 + ["right"] * 300).merge([0, 1])
    main = model.image_topics_.iloc[:, 1:].idxmax(axis=1).str[6:].astype(int)
    assert list(model.topics_["n_main"]) == list(main.value_counts().sort_index())
    expected = pd.crosstab(main, np.arange(N) >= 100)
    assert list(model.shares_by("side")["n_main"]) == list(expected.to_numpy().ravel())
    compared = model.compare_groups("side", "left", "right")
    assert list(compared["other_percent_main"]) == pytest.approx(list(expected[True] / 3))


def test_a_figure_stars_just_the_differences_that_pass_adjustment(fitted, tmp_path, monkeypatch):
    stars = []
    monkeypatch.setattr("pictopics.shares.figure._star", lambda axes, x, *_: stars.extend(x))
    share = fitted.image_topics_["topic_0"]
    model = with_columns(fitted, side=np.where(share > 0.2, "a", "b"), votes=(100 * share).round(2))
    for table in (model.shares_by("side"), model.regress_outcome("votes", log=True)):
        stars.clear()
        text = model.plot_shares(table, tmp_path / "f.svg", title="Mine").read_text()
        assert 0 < len(stars) == (table["p_adjusted"] < 0.05).sum() < len(table)
        assert "Mine" in text


def test_reposts_count_once_or_as_a_cluster(new_model, tmp_path):
    for number in range(24):
        scene(number if number < 20 else 0).resize((200 - number, 150)).save(
            tmp_path / f"{number:02}.png"
        )
    table = pd.DataFrame({"image": [f"{n:02}.png" for n in range(24)], "side": ["a", "b"] * 12})
    table["date"] = [f"{2024 - n}-01-15" for n in range(24)]
    model = new_model().fit(tmp_path, metadata=table)
    with pytest.raises(PictopicsError, match="run `audit` first"):
        model.shares_by("side", reposts="once")
    model.audit()
    kept = model.image_topics_.drop([0, 20, 21, 22]).groupby(table["side"])["topic_0"]
    once = model.shares_by("side", reposts="once")[:2]
    assert list(once["n_images"]) == [9, 11]
    assert list(once["share"]) == pytest.approx(list(kept.mean()))
    model.add_metadata(table.assign(set=[n if n < 20 else 0 for n in range(24)]))
    clustered = model.shares_by("side", reposts="cluster")
    pd.testing.assert_frame_equal(clustered, model.shares_by("side", cluster="set"))


def test_the_command_and_the_workbench_give_the_same_outcome(run, partly_tagged, tmp_path, page):
    folder = shutil.copytree(partly_tagged / "model", tmp_path / "model")
    model = load(folder, verbose=False)
    shares = model.image_topics_
    votes = np.rint(10 + 500 * shares["topic_0"]) + np.arange(60) % 7
    model.add_metadata(shares[["image"]].assign(votes=votes)).save(folder)
    said = run("shares", folder, "--outcome", "votes", "--log", "-o", tmp_path / "o.csv").err
    assert "10 points more of it go with +" in said
    with serve(folder, browser=False, verbose=False) as server:
        page.allowed.append(server.url.split("?")[0])
        page.goto(server.url)
        go(page, "Regression")
        page.get_by_role("link", name="How a number goes").click()
        page.get_by_label("Scale").select_option("1")
        expect(page.get_by_text("difference in ln(votes)")).to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the table").click()
        shown = pd.read_csv(download.value.path()).sort_values("topic")["estimate"]
        page.close()
    assert list(shown) == pytest.approx(list(pd.read_csv(tmp_path / "o.csv")["estimate"]), abs=1e-4)
