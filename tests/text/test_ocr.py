"""The text in pictures, read by the real RapidOCR, whose models come with it."""

import shutil
import sys

import pandas as pd
import pytest

from pictopics import PictopicsError, load
from pictopics.text import ocr
from tests.pictures import halves, lettered

TEXTS = {"a.png": "HARBOUR LIGHTS", "b.png": "Old mill 1907", "c.png": "=SUM of all", "d.png": ""}


@pytest.fixture(scope="module")
def signs(build_once, new_model):
    def fill(root):
        (root / "images").mkdir()
        for name, text in TEXTS.items():
            (lettered(text) if text else halves(0)[0]).save(root / "images" / name)
        new_model(n_topics=2).fit(root / "images").save(root / "model")

    return build_once("signs", fill)


@pytest.fixture
def folder(signs, tmp_path):
    return shutil.copytree(signs / "model", tmp_path / "model")


def test_the_text_is_read_searched_and_exported(run, folder, tmp_path):
    assert "3 of the 4 images have text" in run("ocr", folder).err
    model = load(folder, verbose=False)
    assert model.metadata_["ocr_text"].to_dict() == TEXTS
    assert list(model.search('"harbour lights"', column="ocr_text")["image"]) == ["a.png"]
    model.export("catalogue", tmp_path / "out.csv")
    cells = pd.read_csv(tmp_path / "out.csv", keep_default_na=False)["ocr_text"]
    assert list(cells) == ["HARBOUR LIGHTS", "Old mill 1907", "'=SUM of all", ""]


def test_even_text_that_recurs_stays_out_of_the_report(model, tmp_path):
    table = model.image_topics_[["image"]].assign(ocr_text=["Ward six", "Exit"] * 18)
    report = model.add_metadata(table).report(tmp_path / "report.html")
    assert "Ward six" not in report.read_text("utf-8")


def test_a_table_that_is_saved_meanwhile_is_kept_too(run, folder, monkeypatch):
    table, reader = pd.DataFrame({"image": list(TEXTS), "box": "7"}), ocr._reader

    def saving_once():
        monkeypatch.setattr(ocr, "_reader", reader)
        load(folder).add_metadata(table).save(folder)
        return reader()

    monkeypatch.setattr(ocr, "_reader", saving_once)
    run("ocr", folder)
    assert {"box", "ocr_text"} <= set(load(folder).metadata_)


def test_a_second_run_reads_nothing_again_and_keeps_a_correction(folder, monkeypatch):
    load(folder, verbose=False).ocr()
    monkeypatch.setattr(ocr.TextReader, "open", None)
    model = load(folder, verbose=False)
    model.add_metadata(pd.DataFrame({"image": ["b.png"], "ocr_text": ["Corrected"]}))
    assert list(model.ocr()["ocr_text"]) == list((TEXTS | {"b.png": "Corrected"}).values())


def test_added_images_are_read_and_a_new_fit_keeps_the_text(folder, signs, new_model, tmp_path):
    model = load(folder, verbose=False)
    model.ocr()
    model.save(folder)
    new_model(n_topics=3).fit(signs / "images").save(folder)
    (tmp_path / "box").mkdir()
    lettered("NEW BOX").rotate(90, expand=True).save(tmp_path / "box/a.png")
    model = load(folder, verbose=False)
    model.add(tmp_path / "box")
    assert model.metadata_["ocr_text"].to_dict() == TEXTS | {"box/a.png": "NEW BOX"}


def test_missing_images_and_a_missing_extra_get_a_clear_answer(
    run, folder, signs, tmp_path, monkeypatch
):
    some = shutil.copytree(signs / "images", tmp_path / "some")
    (some / "a.png").unlink()
    cache = ["--cache", tmp_path / "cache"]
    assert "were not found" in run("ocr", folder, *cache, status=2).err
    assert (
        "1 of the 4 images needed are missing" in run("ocr", folder, "--images", some, *cache).err
    )
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    with pytest.raises(PictopicsError, match=r'pip install "pictopics\[ocr\]"'):
        load(folder).ocr()
