"""Search by catalogue. The page's matching.test.js reads the same cases."""

import json
from pathlib import Path

import pandas as pd
import pytest

from pictopics import PictopicsError, load
from pictopics.text.catalogue import Catalogue

CASES = json.loads(Path(__file__).with_name("catalogue_cases.json").read_text("utf-8"))


@pytest.mark.parametrize(("query", "title", "notes", "score"), CASES)
def test_a_query_scores_an_image(query, title, notes, score):
    _, scores = Catalogue([[title], [notes]], [title], None).find(query, {})
    assert scores.tolist() == ([score] if score else [])


@pytest.fixture
def films(tagged_folder):
    model = load(tagged_folder, verbose=False)
    ids = list(model.metadata_.index[:4])
    titles = ["Hard Target", "Die Hard 2", "Die Hard", "Diesel Hardware"]
    plots = ["Old habits die hard.", "", "", ""]
    model.add_metadata(pd.DataFrame({"image": ids, "title": titles, "plot": plots}))
    model.save(tagged_folder)
    return model, ids


def test_the_exact_title_comes_first_and_only_hits_are_listed(films):
    model, ids = films
    found = model.search("die hard", by="catalogue")
    assert list(found["image"]) == [ids[2], ids[1], ids[0], ids[3]]
    assert list(found["score"]) == [4, 3, 2, 1]
    assert list(model.search('"die hard"', column="plot")["image"]) == ids[:1]
    assert model.search("casablanca", by="catalogue").empty


def test_the_command_says_how_many_it_found(films, run, tagged_folder, tmp_path):
    options = "--by", "catalogue", "--column", "title", "--top", 1, "-o", tmp_path / "hits.csv"
    said = run("search", tagged_folder, '"die hard"', *options)
    assert "2 images match; --top 0 lists them all" in said.err
    assert list(pd.read_csv(tmp_path / "hits.csv")["image"]) == [films[1][2]]
    assert (
        "No image matches." in run("search", tagged_folder, "casablanca", "--by", "catalogue").err
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"column": "plott"}, "There is no column 'plott'"),
        ({"column": "plot", "by": "text"}, "`column` goes with"),
        ({"by": "catalogue", "source": "elsewhere"}, "leave out `source`"),
        ({"by": "catalogue", "where": True}, "`where` goes with"),
    ],
)
def test_options_that_do_not_fit_are_refused(films, options, message):
    with pytest.raises(PictopicsError, match=message):
        films[0].search("die", **options)
