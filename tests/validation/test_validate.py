"""From a blind sample to its results, with sheets as people save them."""

import re
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

from pictopics import PictopicsError, load, serve
from tests.pictures import write_halves
from tests.report.pages import check_layout, go, painted, section

QUESTION = "Is it red?"


@pytest.fixture
def folder(partly_tagged, tmp_path):
    return shutil.copytree(partly_tagged / "model", tmp_path / "coded")


def red_topics(model):
    shares = model.image_topics_.set_index("image")
    related = shares.corrwith(pd.Series(shares.index.str.startswith("red"), shares.index))
    return [int(name.removeprefix("topic_")) for name in related.index[related > 0.3]]


def filled(sheet):
    return sheet.assign(code=["yes" if id_.startswith("red") else "no" for id_ in sheet["image"]])


@pytest.fixture
def model(folder):
    return load(folder, verbose=False)


@pytest.fixture
def sheet(model, folder):
    drawn = model.draw_sample(40, topics=red_topics(model), question=QUESTION)
    model.save(folder, report=False)
    return filled(drawn)


def agreement(table):
    return pd.DataFrame(table.attrs["agreement"]).set_index(["between", "measure"])["value"]


def test_the_commands_go_from_a_sample_to_a_figure_and_the_methods(run, folder, model, tmp_path):
    path, out = tmp_path / "ana.csv", tmp_path / "shares.csv"
    command = ["validate", folder, "--topic", ",".join(map(str, red_topics(model))), "--sample", 40]
    run(*command, "--question", QUESTION, "-o", path)
    blank = pd.read_csv(path)
    assert (list(blank), len(blank), blank["code"].count()) == (["image", "code"], 40, 0)
    filled(blank).to_csv(path, index=False)
    assert "Refusing to overwrite" in run(*command, "-o", path, status=2).err
    options = ["--by", "genre", "-o", out, "--figure", tmp_path / "f.svg", "--title", "Reds"]
    said = run("validate", folder, "--codes", path, *options).out
    assert all(word in said for word in ("auc", "precision", "recall", "kappa", "would halve"))
    shares = pd.read_csv(out)
    assert list(shares) == ["group", "share", "low", "high"]
    assert list(shares["group"]) == ["all", "Drama", "War", "Western"]
    assert (shares["low"] <= 1 / 3).all() & (shares["high"] >= 1 / 3).all()
    assert "Reds" in (tmp_path / "f.svg").read_text()
    assert set(load(folder).codes_["coder"]) == {"ana"}
    run("export", folder, "--to", "methods", "-o", tmp_path / "m.md")
    methods = (tmp_path / "m.md").read_text()
    assert f'1 coder answered the question "{QUESTION}" for a random sample of 40' in methods
    assert "arXiv:2301.09633" in methods


def test_a_larger_sample_holds_the_smaller_and_a_coder_keeps_their_codes(model, sheet):
    model.validate(sheet, coder="Ana")
    larger = model.draw_sample(50, coder="ana")
    assert dict(larger[larger["code"] != ""].to_numpy()) == dict(sheet.to_numpy())
    assert not model.draw_sample(50, coder="Ben")["code"].any()
    assert set(model.draw_sample(40, random_state=1)["image"]) != set(sheet["image"])


def test_each_image_is_drawn_with_the_probability_that_the_estimate_assumes(model):
    model.review_tag(rare := ["red/000.png", "red/003.png", "blue/002.png"], "rare")
    drawn = pd.concat(model.draw_sample(20, tag="rare", random_state=n) for n in range(200))
    rates = drawn["image"].value_counts() / 200
    assert (rates[rare] == 1).all()
    assert rates.drop(rare).between(17 / 57 - 0.12, 17 / 57 + 0.12).all()
    assert drawn.index[drawn["image"].isin(rare)].to_series().mean() == pytest.approx(9.5, abs=1)
    sheet = drawn[-20:].assign(code=lambda each: each["image"].isin(rare))
    assert model.validate(sheet)["share"][0] == pytest.approx(3 / 60, abs=0.01)


def spelled(yes, no):
    return lambda sheet: sheet.assign(code=sheet["code"].map({"yes": yes, "no": no}))


@pytest.mark.parametrize(
    ("change", "write"),
    [
        (spelled("Y", "N"), lambda t, p: t.to_csv(p, index=False, sep=";")),
        (spelled("Sí", "no "), lambda t, p: t.to_csv(p, index=False, encoding="cp1252")),
        (spelled(1.0, 0.0), lambda t, p: t[::-1].to_csv(p)),
        (spelled(True, False), lambda t, p: t.to_excel(p, startrow=2, engine="openpyxl")),
        (spelled(1, 0), lambda t, p: t.to_csv(p, sep="\t", encoding="utf-16")),
        (
            lambda t: t.assign(image=t["image"].str.replace("/", "\\"), Notes="a, b"),
            lambda t, p: p.write_text("Coding\n\n" + t.to_csv(index=False).replace("\n", "\n,,\n")),
        ),
    ],
)
def test_a_sheet_as_people_save_it_gives_the_same_result(model, sheet, change, write, tmp_path):
    write(change(sheet), tmp_path / "sheet.xlsx")
    pd.testing.assert_frame_equal(model.validate(tmp_path / "sheet.xlsx"), model.validate(sheet))
    assert model.codes_["coder"].nunique() == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(code=["yes", "x", *t["code"][2:]]), "cell B3: 'x' is not yes, no or"),
        (lambda t: t.assign(image=["", *t["image"][1:]]), "cell B2: this code has no image"),
        (lambda t: pd.concat([t, t[:1].assign(code="?")]), "cell B42: .* has another code"),
        (
            lambda t: t.assign(image="other/" + t["image"]),
            "not a sample of this model: 40 of its 40",
        ),
        (lambda t: t.assign(code=""), "has no codes yet"),
        (lambda t: t.rename(columns={"code": "answer"}), "needs the columns 'image' and 'code'"),
    ],
)
def test_a_faulty_sheet_is_refused_whole(model, sheet, change, message, tmp_path):
    change(sheet).to_csv(tmp_path / "sheet.csv", index=False)
    with pytest.raises(PictopicsError, match=message):
        model.validate(tmp_path / "sheet.csv")
    assert model.codes_.empty


def test_too_few_codes_are_kept_and_another_model_refuses_the_sheet(
    run, folder, sheet, model_folder, tmp_path
):
    sheet[:5].to_csv(path := tmp_path / "few.csv", index=False)
    assert "Only 5 of the sample's 40" in run("validate", folder, "--codes", path, status=2).err
    assert len(load(folder).codes_) == 5
    assert (
        "No sample has been drawn" in run("validate", model_folder, "--codes", path, status=2).err
    )


def test_several_coders_are_compared_and_their_differences_listed(model, sheet):
    other = sheet.assign(
        code=[{"yes": "no", "no": "yes"}[sheet["code"][0]], "?", *sheet["code"][2:]]
    )
    table = model.validate([sheet, other], coder=["Ana", "Ben"])
    assert 0.85 < agreement(table)["Ana and Ben", "kappa"] < 1
    assert 0.85 < agreement(table)["all coders", "alpha"] < 1
    assert sheet["image"][0] in [each["image"] for each in table.attrs["differences"]]
    wide = sheet.rename(columns={"code": "code Ana"}).assign(code_Ben=other["code"])
    for same in (model.validate(), model.validate(wide)):
        pd.testing.assert_series_equal(agreement(same), agreement(table))


def test_codes_follow_their_pictures_through_edits_additions_and_a_new_fit(
    model, sheet, folder, partly_tagged, new_model, tmp_path
):
    before = model.validate(sheet)
    model.hide(*red_topics(model))
    write_halves(tmp_path / "more", range(200, 206))
    model.add(tmp_path / "more")
    pd.testing.assert_frame_equal(model.validate(), before, atol=0.01)
    assert "Left out: 6 images" in " ".join(model.validate().attrs["notes"])
    model.save(folder, report=False)
    shutil.copytree(partly_tagged / "images", tmp_path / "moved/box")
    new_model(n_topics=7, random_state=3).fit(tmp_path / "moved").save(folder, report=False)
    again = load(folder, verbose=False)
    assert sorted(again.codes_["image"]) == sorted("box/" + sheet["image"])
    for table in (again.validate(), again.validate(sheet)):
        assert agreement(table)["model and coders", "auc"] > 0.95
        assert table["low"][0] <= 1 / 3 <= table["high"][0]


def test_a_motif_a_tag_and_a_search_stand_in_for_the_topic(model, sheet, colour_words):
    reds = model.image_motifs_.query("image.str.startswith('red')").iloc[:, 1:].mean()
    lift = reds / model.image_motifs_.iloc[:, 1:].mean()
    with pytest.raises(PictopicsError, match="first use `index`"):
        model.validate(sheet, search="red")
    for concept in ({"motifs": int(lift.argmax())}, {"tag": "RED"}, {"search": "something red"}):
        assert agreement(model.index().validate(sheet, **concept)).iloc[0] > 0.7
    assert agreement(model.validate(sheet, tag="blue")).iloc[0] < 0.5


def test_a_sample_without_codes_is_named_and_stops_no_export(run, folder, sheet, tmp_path):
    assert "has a code yet" in run("validate", folder, status=2).err
    run("export", folder, "--to", "methods", "-o", tmp_path / "m.md")
    assert QUESTION not in (tmp_path / "m.md").read_text()


def test_a_corrected_sheet_is_no_second_coder_and_a_second_coder_replaces_none(
    run, folder, sheet, tmp_path
):
    def coders_after(name, n_changed):
        changed = sheet.assign(code=["?"] * n_changed + list(sheet["code"][n_changed:]))
        changed.assign(code_notes="hard").to_csv(tmp_path / name, index=False)
        run("validate", folder, "--codes", tmp_path / name)
        codes = load(folder).codes_
        return dict((codes["code"] == "unsure").groupby(codes["coder"]).sum())

    assert coders_after("ana.csv", 0) == {"ana": 0}
    assert coders_after("ana (1).csv", 1) == {"ana": 1}
    assert coders_after("ben.csv", 2) == {"ana": 1, "ben": 2}
    assert coders_after("ana.csv", 8) == {"ana": 1, "ben": 2, "ana 2": 8}
    run("validate", folder, "--forget", "Ana 2")
    assert set(load(folder).codes_["coder"]) == {"ana", "ben"}
    assert "by ana and ben" in run("validate", folder, "--forget", "Eve", status=2).err


def test_a_larger_sample_keeps_the_seed_and_a_smaller_one_names_the_unused_codes(model):
    sheet = filled(model.draw_sample(30, topics=red_topics(model), random_state=7))
    model.validate(sheet)
    assert set(sheet["image"]) < set(model.draw_sample(40)["image"])
    model.draw_sample(25)
    assert "Not used: the codes of 5 images" in " ".join(model.validate().attrs["notes"])


def test_a_merged_topic_is_followed_however_unlike_it_has_become(model):
    *others, last = [int(name.removeprefix("topic_")) for name in model.image_topics_.columns[1:]]
    model.validate(filled(model.draw_sample(40, topics=last)))
    model.merge([last, *others[:-1]])
    assert f"This checks topic {others[0]}" in model.validate().attrs["notes"][0]


def test_two_questions_are_told_apart(model, sheet):
    model.draw_sample(30, tag="blue", question="Is it blue?")
    assert model.validate(sheet).attrs["question"] == QUESTION
    with pytest.raises(PictopicsError, match="has 2 questions"):
        model.validate()
    assert model.validate(question="RED").attrs["question"] == QUESTION


def test_the_workbench_draws_codes_by_keyboard_and_gives_the_librarys_results(model, folder, page):
    with serve(folder, browser=False, verbose=False) as server:
        page.allowed.append(server.url.split("?")[0])
        page.goto(server.url)
        go(page, "Validate")
        for number in red_topics(model):
            page.locator(f".choices input[value='{number}']").check()
        page.get_by_label("Question").fill(question := "Is it <b>red</b>?")
        page.get_by_label("Images to code").fill("24")
        page.get_by_role("button", name="Draw the sample").click()
        page.get_by_label("Your name").fill("Ana")
        page.keyboard.press("Enter")
        sheet = filled(load(folder).draw_sample(24))
        keys = ["u", "ArrowLeft", *(code[0] for code in sheet["code"])]
        for place, key in zip([1, 2, *range(1, 25)], keys, strict=True):
            expect(page.locator(".progress")).to_contain_text(f"Image {place}.")
            painted(page)
            assert not re.search(r"%|\.png|Étude", page.inner_text("main"))
            page.keyboard.press(key)
        page.get_by_role("link", name="See the results").click()
        expect(page.locator("h1")).to_have_text(question)
        page.get_by_label("By", exact=True).select_option("genre")
        expect(section(page, "Corrected shares").locator(".row")).to_have_count(4)
        saved = load(folder, verbose=False)
        assert dict(saved.codes_[["image", "code"]].to_numpy()) == dict(sheet.to_numpy())
        expect(section(page, "For your methods")).to_contain_text(saved.validate().attrs["methods"])
        page.set_viewport_size({"width": 400, "height": 800})
        check_layout(page)
        page.close()
