import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pictopics import PictopicsError, load
from pictopics.base.runtime import Runtime
from pictopics.export.catalogue import catalogue_of
from pictopics.export.catalogue_files import catalogue_csv
from pictopics.metadata.describe import DescriptionOptions, describe
from pictopics.server.open_folder import OpenFolder
from pictopics.sources.items import Collection, MemoryItem
from pictopics.tagging.verdicts import Reviews, review_of
from pictopics.topics.view import TopicView
from tests.states import state_of, vision_of


def test_the_latest_verdict_stands_for_every_reader(tagged_folder, monkeypatch):
    monkeypatch.setattr("pictopics.tagging.verdicts.LIKELY", 0)
    one, other = (OpenFolder(tagged_folder) for _ in range(2))
    model, contents = load(tagged_folder, verbose=False), one.current().contents
    suggestions = one.reviews().open_suggestions()
    row, image, tag, _ = suggestions.iloc[0]
    one.review([row], tag, "rejected", contents)
    other.review([row], tag.upper(), "accepted", contents)
    one.review([5, 6], " Pier ", "added", contents)
    other.review([6], "pier", None, contents)
    model.review_tag(image, "mine").save(tagged_folder)
    assert one.reviews() is one.reviews()
    assert one.reviews().of(row) == {tag.upper(): "accepted", "mine": "added"}
    assert [one.reviews().of(row) for row in (5, 6)] == [{"Pier": "added"}, {}]
    assert one.reviews().open_suggestions().equals(suggestions[1:].reset_index(drop=True))
    assert len(load(tagged_folder).tag_reviews_) == len(other.reviews()) == 3


def test_reviews_go_with_a_copy_and_survive_a_cut_off_line(model, tmp_path):
    image = model.image_topics_["image"][0]
    model.review_tag(image, "pier").save(tmp_path / "a")
    with (tmp_path / "a" / "tag-reviews.jsonl").open("a") as file:
        file.write('{"tag": "cut')
    copy = load(tmp_path / "a", verbose=False).review_tag([image], "sea")
    for name in "ab":
        copy.save(tmp_path / name)
        assert list(load(tmp_path / name).tag_reviews_["tag"]) == ["pier", "sea"]


def test_a_review_follows_its_picture_and_not_its_name():
    state = state_of(np.eye(2), vision=vision_of(np.eye(2)))
    review = review_of(state, [0], "pier", "added")
    swapped = replace(state, vision=replace(state.vision, digests=state.vision.digests[::-1]))
    assert list(Reviews(swapped).after([review]).table()["image"]) == ["1"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("nowhere.png", "a"), "no image"), (([], " "), "1 to 200"), (([], "a", "yes"), "verdict")],
)
def test_a_bad_review_is_refused(model, arguments, message):
    with pytest.raises(PictopicsError, match=message):
        model.review_tag(*arguments)


def test_the_catalogue_has_the_corrected_tags(tagged_folder, run, tmp_path):
    model = load(tagged_folder, verbose=False)
    image, given = next(iter(model.metadata_["tags"].items()))
    tags = model._view.state.tags
    wrong, *right = (tags.names[tag] for tag in tags.corpus[0])
    model.review_tag(image, wrong, "rejected").review_tag(image, "Old Pier").save(tagged_folder)
    run("export", tagged_folder, "--to", "catalogue", "-o", tmp_path / "catalogue.csv")
    table = pd.read_csv(tmp_path / "catalogue.csv", index_col="file_name")
    assert sorted(table.index) == sorted(model.metadata_.index)
    assert table.loc[image, "reviewed_tags"].split("; ") == [*right, "Old Pier"]
    assert table.loc[image, "tags"] == given


@pytest.mark.parametrize(
    "tags",
    [
        [["Smith, John"], ["old pier"], []],
        [["a", "Smith, John"], ["=1+1", "b"], ["x; y", 'say "hi"']],
    ],
)
def test_fit_reads_the_catalogue_back_and_a_spreadsheet_runs_nothing(tags, tmp_path):
    ids = ["-a.png", "=b.png", "c.png"]
    columns = {"=note": ["=1+1", "-3.5", "two\rlines"]}
    state = replace(state_of(np.eye(3), columns=columns), ids=ids)
    reviews = [review_of(state, [n], tag, "added") for n, own in enumerate(tags) for tag in own]
    data = catalogue_csv(catalogue_of(TopicView(state), Reviews(state).after(reviews), Runtime()))
    table = pd.read_csv(io.BytesIO(data), dtype=str, keep_default_na=False)
    assert list(table["'=note"]) == ["'=1+1", "-3.5", "two\rlines"]
    assert not any(
        cell.startswith(("=", "-")) for cell in [*table["file_name"], *table["reviewed_tags"]]
    )
    (tmp_path / "catalogue.csv").write_bytes(data)
    options = DescriptionOptions(metadata=tmp_path / "catalogue.csv")
    _, terms = describe(Collection([MemoryItem(id_, b"") for id_ in ids]), options, Runtime())
    assert terms.documents == [sorted(tag.lower() for tag in own) for own in tags]
