"""The server's answers agree with the library's, and survive images that have moved."""

import base64
import io
import json
import shutil
import threading

import numpy as np
import pytest
from PIL import Image

from pictopics import load
from pictopics.folder.files import save_state
from pictopics.server import search as rankings
from pictopics.topics import transform as applying
from tests.pictures import halves
from tests.states import state_of


def listed(client, **query):
    return client.get("api/ids", params=query).raise_for_status().json()


@pytest.fixture
def few_thumbnails(folder):
    """The model keeps a thumbnail of only its first ten images, as a large one would."""
    model = load(folder, verbose=False)
    gallery = model._view.state.gallery
    model._update(gallery={row: gallery[row] for row in range(10)})
    model.save(folder)
    return gallery


def test_lists_counts_and_charts_are_the_librarys(client, folder):
    model = load(folder, verbose=False)
    shares = model.image_topics_.set_index("image")
    pages = [client.get(f"api/search?topic=1&start={i}&n=7").json() for i in range(0, 63, 7)]
    paged = [image["id"] for page in pages for image in page["images"]]
    assert paged == listed(client, topic=1)
    assert paged == list(shares["topic_1"].sort_values(ascending=False).index[: len(paged)])
    assert len(paged) == pages[0]["total"] == model.topics_["n_images"][1]
    assert len(listed(client, motif=0)) == model.motifs_["n_images"][0]
    assert listed(client, like=0) == list(model.search(shares.index[0], top=0)["image"][1:])
    found = model.search("red", top=0)
    for nearest, rows in (("", found["matches"]), (1, ~found["matches"])):
        assert listed(client, q="red", nearest=nearest, **{"in": "tags"}) == list(
            found["image"][rows]
        )
    assert listed(client, q="ÉTUDE 27") == listed(client, q="etude 27") == ["red/027.png"]
    assert (len(listed(client, q="west")), listed(client, q="est")) == (12, [])

    chart = client.get("api/charts/groups", params={"columns": '["genre"]'}).json()
    assert chart["keys"] == ["Drama", "War", "Western"]
    assert np.ravel(chart["value"]) == pytest.approx(model.shares_by("genre")["share"], abs=1e-4)
    cards = client.get("api/cards?where.genre=War").json()
    war = listed(client, **{"where.genre": "War"})
    assert cards["nImages"] == len(war) == 36
    means = [card["share"] for card in cards["topics"]]
    assert means == pytest.approx(list(shares.loc[war].mean()), abs=1e-4)
    shown = {row for card in cards["topics"] + cards["motifs"] for row in card["exemplars"]}
    assert set(shares.index[list(shown)]) <= set(war)
    assert client.get("api/cards?where.genre=Musical").json()["nImages"] == 0
    pair = {"columns": '["genre"]', "one": "War", "other": "Drama"}
    shares = np.array(chart["value"])
    change = client.get("api/charts/difference", params=pair).json()
    assert change["value"] == pytest.approx(shares[:, 1] - shares[:, 0], abs=1e-4)
    assert change["nBoth"] == 12
    assert "problem" in client.get("api/charts/difference", params=pair | {"one": "x"}).json()
    assert "problem" in client.get("api/charts/time", params={"columns": '["genre"]'}).json()


def test_a_search_by_text_is_the_librarys_and_keeps_to_the_models_thread(
    colour_words, client, folder, monkeypatch
):
    threads, match = [], rankings.match_text
    monkeypatch.setattr(
        rankings, "match_text", lambda *a: threads.append(threading.current_thread()) or match(*a)
    )
    for query, kind, by in (("a red wall", "pictures", None), ("red", "text", "text")):
        expected = load(folder, verbose=False).search(query, top=0, by=by).query("matches")["image"]
        assert listed(client, q=query, **{"in": kind}) == list(expected)
    assert [thread.name for thread in threads] == ["pictopics-models_0"] * 2
    assert "is empty" in client.get("api/search?q=...&in=text").json()["problem"]


def test_thumbnails_are_made_on_demand_and_the_encoder_keeps_to_its_thread(
    few_thumbnails, start, folder, connect, tmp_path, monkeypatch
):
    kept = few_thumbnails[30]
    picture = connect(start(folder).url).get("api/pictures/30").json()["picture"]
    assert (picture["words"], picture["topics"]) == (list(kept.words), list(kept.topics))
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(picture["webp"]))), float)
    assert pixels.mean(axis=(0, 1)) == pytest.approx(np.mean(kept.image, axis=(0, 1)), abs=3)

    threads, extract = [], applying.extract
    monkeypatch.setattr(
        applying,
        "extract",
        lambda *a, **k: threads.append(threading.current_thread()) or extract(*a, **k),
    )
    cold = connect(start(folder, cache=tmp_path / "empty").url)
    assert (cold.get("api/pictures/30").json()["picture"]["words"], threads) == ([], [])
    assert cold.get("api/pictures/30?encode=1").json()["picture"]["words"] == list(kept.words)
    assert [thread.name for thread in threads] == ["pictopics-models_0"]


def test_a_file_that_has_changed_or_gone_is_not_served(
    few_thumbnails, start, folder, connect, partly_tagged, tmp_path
):
    images = shutil.copytree(partly_tagged / "images", tmp_path / "images")
    ids = load(folder)._view.state.ids
    (images / ids[20]).unlink()
    client = connect(start(folder, images, cache=tmp_path / "empty").url)
    assert "1 of the 60 images was not found" in client.get("api/model").json()["notice"]
    original = client.get("original/21")
    assert original.content == (images / ids[21]).read_bytes()
    assert original.headers["content-type"] == "image/png"
    (images / ids[22]).write_text("<script>private</script>")
    for row in (20, 22):
        assert {client.get(f"{kind}/{row}").status_code for kind in ("large", "original")} == {404}
        assert client.get(f"api/pictures/{row}").json()["picture"] is None
        assert not client.get(f"api/images/{row}").json()["hasOriginal"]


def test_a_tiff_opens_in_a_browser_at_its_full_size(new_model, start, connect, tmp_path):
    (tmp_path / "scans").mkdir()
    halves(0, (2000, 100))[0].save(tmp_path / "scans/a.tif")
    new_model(n_topics=1).fit(tmp_path / "scans").save(tmp_path / "model")
    client = connect(start(tmp_path / "model", tmp_path / "scans").url)
    for path, width in (("original/0", 2000), ("large/0", 1600)):
        image = Image.open(io.BytesIO(client.get(path).content))
        assert (image.format, image.width) == ("JPEG", width)


def test_a_model_of_counts_is_served_without_pictures(new_model, start, connect, tmp_path):
    new_model(n_topics=2).fit_counts([[1, 2], [3, 0], [0, 0]]).save(tmp_path / "counts")
    client = connect(start(tmp_path / "counts", None).url)
    model = client.get("api/model").json()
    assert (model["nPictures"], model["notice"]) == (0, "")
    for path in ("search", "images/0", "pictures/0", "cards", "audit", "tags", "parts/places"):
        assert json.loads(client.get(f"api/{path}").raise_for_status().text)
    for path in ("halves?topic=0", "search?q=cat&in=pictures"):
        assert "problem" in client.get(f"api/{path}").json()
    for path in ("original/0", "api/search?like=0", "api/search?motif=0"):
        assert client.get(path).is_client_error


@pytest.mark.parametrize("edit", [("--merge", "0,1"), ("--hide", 0)])
def test_an_edit_makes_no_other_topic_poor(start, connect, run, tmp_path, edit):
    # The words fall at random. With this seed, either edit lifts the baseline above topic 6.
    documents = list(np.random.default_rng(6).choice(80, (60, 20)))
    words = np.eye(8, dtype=int).repeat(10, axis=1)
    state = state_of(np.full((60, 8), 1 / 8), word_counts=words, documents=documents)
    save_state(state, tmp_path / "model", lambda _: None)

    def poor():
        client = connect(start(tmp_path / "model", None).url)
        return list(map(bool, client.get("api/parts/quality").json()["faults"][-6:]))

    before = poor()
    run("edit", tmp_path / "model", *edit)
    assert poor() == before == [True, True, False, True, False, True]


def test_filters_and_searches_follow_the_verdicts(client, folder):
    def found(**query):
        return "red/000.png" in client.get("api/ids", params=query).json()

    queries = {"where.tags": "night"}, {"q": "night"}, {"q": "night", "in": "tags"}
    assert [found(**query) for query in queries] == [True] * 3
    model = load(folder).review_tag("red/000.png", "night", "rejected")
    model.review_tag("red/000.png", "Quay").save(folder)
    assert [found(**query) for query in queries] == [False] * 3
    assert found(**{"where.tags": "Quay"})
