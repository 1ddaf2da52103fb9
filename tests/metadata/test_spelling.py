"""Tags are shown as people spell them, and found in any letter case."""

# ruff: noqa: RUF001

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from pictopics import load
from pictopics.base.progress import silent
from pictopics.metadata.tags import Terms, terms_of
from pictopics.metadata.word_lists import read_terms
from tests.corpora import planted
from tests.pictures import halves, write_halves

# Each word of the test pictures as a catalogue spells it, and as it is in capitals.
SMALL = {"red": "straße", "green": "δρόμος", "blue": "ışık", "night": "kır", "snow": "kir"}
CAPITALS = {"red": "STRASSE", "green": "ΔΡΌΜΟΣ", "blue": "IŞIK", "night": "Kır", "snow": "KİR"}


def write(folder, numbers, spelling_of):
    table = write_halves(folder, numbers)[["file_name"]]
    table["tags"] = ["; ".join(spelling_of(n)[word] for word in halves(n)[1:]) for n in numbers]
    table["kind"] = [CAPITALS[halves(number)[1]] for number in numbers]
    table.to_csv(folder / "metadata.csv", index=False)


@pytest.fixture(scope="module")
def root(build_once, new_model):
    """Most of the fit's `images` are tagged in capitals, and all of the `new` ones."""

    def fill(folder):
        write(folder / "images", range(36), lambda number: SMALL if number < 12 else CAPITALS)
        write(folder / "new", range(120, 132), lambda _: CAPITALS)
        new_model(focus="parts", n_chains=1).fit(folder / "images").save(folder / "model")

    return build_once("spelled", fill)


@pytest.fixture
def model(root):
    return load(root / "model", verbose=False)


def test_tags_are_shown_in_a_spelling_of_the_table(model, root):
    assert set(model.annotate(root / "new", top=0)["tag"]) == set(SMALL.values())
    assert "δρόμος" in (root / "model/topics.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("İstanbul istanbul Istanbul", "istanbul istanbul istanbul"),
        ("İZMİR Işık Iğdır IAŞI", "izmir ışık ığdır iaşi"),
        ("Strasse Straße Straße", "straße straße straße"),
        ("kır kir kır KIR", "kır kir kır kir"),
        ("Irmak ırmak Ilık ilik", "ırmak ırmak ılık ilik"),
        ("ﬁsh fish fish", "fish fish fish"),
    ],
)
@pytest.mark.parametrize("sentences", [False, True])
def test_variants_are_one_tag_and_other_words_are_not(written, shown, sentences):
    cells = [[word] for word in written.split()]
    assert terms_of(cells, sentences, "").documents == [[word] for word in shown.split()]


def test_variants_in_two_columns_are_one_tag(new_model, tmp_path):
    table = write_halves(tmp_path, range(6)).assign(one="IŞIK", other=["ışık", ""] * 3)
    model = new_model(n_chains=0, n_sweeps=2)
    model.fit(tmp_path, metadata=table, tags_column=["one", "other"])
    assert set(model.annotate(halves(0)[0])["tag"]) == {"ışık"}


def test_stop_words_go_in_any_spelling():
    captions = [["Ich weiß, DASS der Fluß groß ist"], ["Daß er aus dem FLUSS und dem See kam"]]
    assert terms_of(captions, True, "").numbered().names == ["fluß"]


def test_the_folded_tags_of_an_earlier_release_are_still_found():
    names = ["i\u0307stanbul", "işik", "strasse", "δρόμοσ"]
    terms = Terms([["İstanbul"], ["ışık"], ["Straße"], ["δρόμος"]], False, "")
    assert list(terms.in_vocabulary(names).words) == [0, 1, 2, 3]


@pytest.mark.parametrize("word", SMALL)
def test_search_finds_each_spelling(model, word):
    for query in (SMALL[word], CAPITALS[word], f"{CAPITALS[word]} and {SMALL[word]}"):
        found = model.search(query, top=12)["image"]
        assert all(word in halves(int(name[-7:-4]))[1:] for name in found)


def test_seed_words_find_their_tags(new_model, root):
    seeds = {"Roads": "STRASSE", "Light": ["IŞIK"]}
    model = new_model(n_chains=0, n_sweeps=2).fit(root / "images", seed_words=seeds)
    assert {"Roads", "Light"} <= set(model.topics_["name"])


def test_the_tags_and_masks_of_new_images_are_known(run, root, tmp_path):
    (tmp_path / "red").mkdir()
    (tmp_path / "classes.txt").write_text("none\nSTRASSE\n")
    mask = np.zeros((48, 64), np.uint8)
    mask[:, :24] = 1
    Image.fromarray(mask).save(tmp_path / "red/120.png")
    model = load(root / "model", verbose=False)
    regions = model.evaluate(root / "new", masks=tmp_path, n_seeds=0).regions
    assert regions["pixel_accuracy"].max() > 50

    model.save(tmp_path / "model")
    assert "does not know" not in run("add", tmp_path / "model", root / "new").err
    assert set(load(tmp_path / "model")._view.state.tags.corpus.lengths) == {2}


def test_the_audit_sees_that_labels_are_tags(model):
    assert "were among the tags" in model.audit("kind").warning


def test_columns_of_tag_counts_are_matched_in_any_spelling(new_model):
    counts = planted(40)[0]
    tags = pd.DataFrame(np.eye(4, dtype=int)[np.arange(40) % 4])
    tags.columns = ["KİR", "STRASSE", "kır", "IŞIK"]
    names = ["Straße", "ışık", "kır", "kir"]
    model = new_model(n_chains=0, n_sweeps=2).fit_counts(counts, tags, tag_names=names)
    found = model._view.state.tags
    assert [found.names[tag] for tag in found.corpus.words[:4]] == ["kir", "straße", "kır", "ışık"]


def test_an_exported_catalogue_keeps_the_two_kinds_of_i_apart(model, tmp_path):
    model.review_tag("red/000.png", "Fluß").export("catalogue", tmp_path / "out.csv")
    table = pd.read_csv(tmp_path / "out.csv", index_col="file_name")
    tags = table.filter(like="reviewed_tags").squeeze().str.split("; ")
    assert set(tags["red/000.png"]) == {"STRASSE", "Kır", "Fluß"}
    assert set(tags["red/006.png"]) == {"STRASSE", "KİR"}


def test_terms_that_differ_in_a_dot_are_both_kept():
    assert list(read_terms(["kır", "kir", "KİR"], None, None, silent())) == ["kır", "kir"]
