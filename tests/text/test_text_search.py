import pandas as pd
import pytest

from pictopics import PictopicsError, load
from pictopics.encoders.image_text import ImageTextEncoder, TextModel
from pictopics.metadata.words import without_accents
from pictopics.text.index import PictureIndex
from tests.pictures import halves, write_halves

pytestmark = pytest.mark.usefixtures("colour_words")


def folders(table):
    return set(table["image"].str.partition("/")[0])


def test_a_model_without_tags_names_or_an_index_answers_any_words(model):
    table = model.search("something green", top=12)
    assert list(table) == ["image", "score", "rank", "matches"]
    assert folders(table) == {"green"}
    assert table.attrs == {"by": "text", "indexed": False, "n_matches": 12}


def test_images_outside_the_described_sample_are_estimated(model, monkeypatch):
    monkeypatch.setattr("pictopics.text.embeddings.SMALLEST_SAMPLE", 9)
    assert len(model.name_topics(["red"])._view.state.names.embeddings.sample_rows) <= 9
    assert folders(model.search("blue", top=12)) == {"blue"}


def test_the_index_is_saved_and_used(run, model_folder, photos, tmp_path):
    assert "`pictopics index` makes this more exact" in run("search", model_folder, "red").err
    run("index", model_folder, "--images", photos)
    result = run("search", model_folder, "red", "snow", "--top", 6, "-o", tmp_path / "found.csv")
    assert "Searched by text." in result.err
    found = pd.read_csv(tmp_path / "found.csv")["image"]
    assert sorted(found) == [f"red/{number:03d}.png" for number in (6, 9, 18, 21, 30, 33)]


def test_tags_answer_the_queries_that_they_can_unless_told_otherwise(tagged_model):
    ways = [
        tagged_model.search(query, by=by).attrs["by"]
        for query, by in [("red snow", None), ("a red bus", None), ("red snow", "text")]
    ]
    assert ways == ["tags", "text", "text"]
    with pytest.raises(PictopicsError, match="'bus' is not one of this model's tags"):
        tagged_model.search("a red bus", by="tags")


@pytest.mark.parametrize("by", ["tags", "text"])
def test_accents_and_case_do_not_matter(tagged_model, by):
    expected = tagged_model.search("red", by=by)
    for query in ("RÉD", "re\u0301d", " Red "):
        pd.testing.assert_frame_equal(tagged_model.search(query, by=by), expected)


@pytest.mark.parametrize("query", ["Bär", "ba\u0308r"])
def test_a_model_of_many_languages_gets_the_words_as_typed(model, monkeypatch, own_cache, query):
    read, text = [], ImageTextEncoder.text
    monkeypatch.setattr(TextModel, "is_english", lambda self: False)
    monkeypatch.setattr(
        ImageTextEncoder, "text", lambda self, words: read.append(words) or text(self, words)
    )
    model.search(f"{query}  Straße")
    assert "bär straße" in read


def test_marks_that_make_another_letter_stay():
    assert without_accents("Café Ελλάδα") == "cafe ελλαδα"
    assert all(without_accents(text) == text for text in ("мой", "ガラス", "बच्चे", "서울"))


def test_it_says_where_the_match_lies(model):
    table = model.search("red", top=0, where=True).set_index("image")
    assert table.loc["red/000.png", "left":].tolist() == pytest.approx([0, 0, 0.5, 1], abs=0.1)
    assert table.loc["red/003.png", "left":].tolist() == pytest.approx([0.5, 0, 1, 1], abs=0.1)
    assert table.loc["blue/002.png", "motif":].isna().all()


def test_other_images_can_be_searched(model, new_photos):
    assert folders(model.search("blue", new_photos, top=4)) == {"blue"}


@pytest.mark.parametrize("query", ["", "  ", ", ,", []])
def test_an_empty_query_is_refused(model, query):
    with pytest.raises(PictopicsError, match="The query is empty"):
        model.search(query)


def test_an_index_from_another_model_than_the_names_is_refused_until_it_is_made_again(
    model, photos
):
    model.index(photos).name_topics(["red"], text_model="other")
    with pytest.raises(PictopicsError, match="index no longer matches the model"):
        model.search("red")
    assert folders(model.index(photos).search("red", top=12)) == {"red"}


def test_a_new_fit_keeps_the_index_of_the_images_that_it_shares(
    new_model, model_folder, photos, tmp_path, capsys
):
    old = load(model_folder).index(photos)
    old.save(model_folder)
    write_halves(tmp_path / "more", range(3, 39))
    new = new_model(n_chains=1, verbose=True).fit(tmp_path / "more")
    new.save(model_folder)
    assert "index does not cover 3 images" in capsys.readouterr().err
    before, now = old._view.state, load(model_folder)._view.state
    assert now.part(PictureIndex).covered.sum() == 33
    vectors = [
        each.part(PictureIndex).vectors[each.ids.index("red/003.png")] for each in (before, now)
    ]
    assert (vectors[0] == vectors[1]).all()
    assert folders(new.search("red", top=12)) == {"red"}


def test_an_id_without_a_suffix_is_an_example_and_punctuation_can_be_a_tag(new_model):
    images, tags = [halves(number)[0] for number in range(6)], [["***"], ["sea"]] * 3
    model = new_model(n_chains=1, naming=False).fit(images, tags=tags)
    assert [model.search(query).attrs["by"] for query in ("3", "***")] == ["example", "tags"]


def test_without_the_image_text_model_a_misspelt_tag_is_still_pointed_out(
    tagged_model, monkeypatch
):
    def offline(name):
        raise PictopicsError("Cannot download the model.")

    monkeypatch.setattr(TextModel, "find", offline)
    with pytest.raises(PictopicsError, match=r"nearest are: green.*Cannot download"):
        tagged_model.search("greeen")
