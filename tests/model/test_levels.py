"""Motifs, scenes, alignment and trimming, through the commands and the public class."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageOps
from skimage import data
from sklearn.base import clone

from pictopics import PictopicsError, VisualTopicModel, load
from tests.pictures import write_halves

NO_LABEL = 65535


def test_the_folder_lists_motifs_and_each_topics_motifs_and_recurrence(model_folder):
    topics, motifs = (
        pd.read_csv(model_folder / f"{n}.csv", dtype=str) for n in ("topics", "motifs")
    )
    assert list(motifs) == ["motif", "name", "name_source", "share", "n_images", "topics"]
    assert list(topics)[-7:-2] == [
        "motifs",
        "recurrence",
        "name_uncertain",
        "context",
        "background",
    ]
    assert len(topics) < len(motifs) <= 3 * len(topics)
    assert motifs["share"].astype(float).is_monotonic_decreasing
    assert topics["recurrence"].astype(float).between(0, 1).all()
    pairs = {(t, m) for t, cell in topics[["topic", "motifs"]].to_numpy() for m in cell.split()}
    assert pairs == {
        (t, m) for m, cell in motifs[["motif", "topics"]].to_numpy() for t in cell.split()
    }


def test_transform_and_shares_take_motifs(run, model, model_folder, photos, tmp_path):
    run("transform", model_folder, photos, "--of", "motifs", "-o", tmp_path / "new.csv")
    fitted = model.image_motifs_
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "new.csv"), fitted, check_dtype=False)
    run("shares", model_folder, "--by", "folder", "--of", "motifs", "-o", tmp_path / "by.csv")
    shares = pd.read_csv(tmp_path / "by.csv").query("group == 'red'")
    assert shares["motif"].tolist() == model.motifs_["motif"].tolist()
    red = fitted[fitted["image"].str.startswith("red/")].drop(columns="image")
    assert shares["share"].to_numpy() == pytest.approx(red.mean().to_numpy())
    assert (
        "topics, motifs" in run("shares", model_folder, "--by", "folder", "--of", "x", status=2).err
    )


@pytest.mark.parametrize("of", [(), ("--of", "motifs")], ids=str)
def test_regions_need_no_tags_and_sit_where_they_say(of, run, model_folder, new_photos, tmp_path):
    run("regions", model_folder, new_photos, "-o", tmp_path / "out", *of)
    names = pd.read_csv(model_folder / ("motifs.csv" if of else "topics.csv")).iloc[:, :2]
    assert pd.read_csv(tmp_path / "out/legend.csv").to_numpy().tolist() == names.to_numpy().tolist()
    coloured, ground = set(), set()
    for path in (tmp_path / "out").rglob("*.labels.png"):
        labels = np.array(Image.open(path))[:, :: -1 if int(path.name[:3]) % 2 else 1]
        coloured.update(labels[:, :16].flat)
        ground.update(labels[:, -16:].flat)
    assert len(coloured) >= 3
    assert coloured.isdisjoint(ground)


def test_a_hidden_topics_pixels_have_no_label(model, new_photos, tmp_path):
    before = model.regions(new_photos)
    after = model.hide(0).regions(new_photos, tmp_path / "out")
    kept = before[before["index"] != 0].set_index(["image", "index"])["area"].sort_index()
    assert after.set_index(["image", "index"])["area"].sort_index().equals(kept)
    image = before.query("index == 0")["image"].iloc[0]
    assert NO_LABEL in np.array(Image.open(tmp_path / f"out/{image}.labels.png"))


def test_a_motifs_name_is_saved_and_can_be_undone(run, model_folder):
    before = load(model_folder).motifs_["name"].tolist()
    run("edit", model_folder, "--rename-motif", "1=Snow = white")
    assert pd.read_csv(model_folder / "motifs.csv").iloc[1, 1:3].tolist() == [
        "Snow = white",
        "user",
    ]
    run("edit", model_folder, "--undo")
    assert load(model_folder).motifs_["name"].tolist() == before


def test_tags_name_motifs(tagged_model):
    assert {"red", "green", "blue", "night", "snow"} <= set(tagged_model.motifs_["name"])


@pytest.mark.real_models
def test_a_model_of_the_first_format_derives_its_motifs():
    folder = Path(__file__).parents[1] / "saved/format-1"
    model = load(folder / "tagged", verbose=False)
    shares = model.transform(folder / "probe.png", of="motifs").drop(columns="image")
    assert shares.shape[1] == len(model.motifs_) > len(model.topics_)
    assert shares.to_numpy().sum() == pytest.approx(1)
    assert model.topics_["recurrence"].isna().all()


def test_a_model_of_counts_says_how_to_get_motifs():
    model = VisualTopicModel(2, n_sweeps=5, verbose=False).fit_counts(np.eye(4))
    with pytest.raises(PictopicsError, match="fit one on images"):
        model.transform(np.eye(4), of="motifs")


def test_scenes_are_of_whole_pictures_and_answer_alike_after_saving(new_model, photos, tmp_path):
    model = new_model(focus="scenes", n_topics=6, n_jobs=1).fit(photos)
    shares = model.image_topics_.set_index("image")
    # There are six kinds of picture: each of three colours, on each of two grounds.
    kinds = [(n % 3, n // 6 % 2) for n in (int(image[-7:-4]) for image in shares.index)]
    assert len(set(zip(kinds, shares.idxmax(axis=1), strict=True))) == 6
    assert shares.idxmax(axis=1).nunique() == 6
    model.save(tmp_path / "model")
    assert load(tmp_path / "model").transform(photos).equals(model.image_topics_)
    model.export("masks", tmp_path / "masks", images=photos, min_share=0.01)
    masks = [np.array(Image.open(path)).all() for path in (tmp_path / "masks").rglob("*.png")]
    assert len(masks) > len(shares)
    assert all(masks)
    on_two_threads = new_model(focus="scenes", n_topics=6, n_jobs=2).fit(photos)
    assert on_two_threads.topics_.equals(model.topics_)


def test_align_matches_topics_by_the_contents_of_images(
    run, new_model, model_folder, photos, tmp_path
):
    (tmp_path / "renamed").mkdir()
    for number, path in enumerate(sorted(photos.rglob("*.png"), reverse=True)[:30]):
        shutil.copy(path, tmp_path / f"renamed/{number}.png")
    new_model(focus="parts", random_state=1).fit(tmp_path / "renamed").save(tmp_path / "other")
    load(model_folder).merge([0, 1]).save(tmp_path / "fewer")
    others = tmp_path / "other", tmp_path / "fewer"
    run("align", model_folder, *others, "-o", tmp_path / "aligned.csv")
    table = pd.read_csv(tmp_path / "aligned.csv")
    assert list(table) == ["topic", "other", "other_topic", "correlation"]
    refit, fewer = (table[table["other"] == str(other)] for other in others)
    assert sorted(refit["other_topic"]) == [0, 1, 2, 3, 4]
    assert refit["correlation"].min() > 0.8
    assert fewer["other_topic"].tolist()[2:] == [2, 3, 4]
    assert fewer["other_topic"].isna().sum() == 1
    assert "other_topic" in run("align", model_folder, *others).out


def test_align_refuses_other_pictures_of_the_same_names(model, new_model, tmp_path):
    write_halves(tmp_path, range(12))
    for path in tmp_path.rglob("*.png"):
        ImageOps.flip(Image.open(path)).save(path)
    with pytest.raises(PictopicsError, match="no images in common"):
        model.align(new_model().fit(tmp_path))


def test_scans_are_told_to_trim_and_regions_stay_in_their_frame(run, tiny_encoder, tmp_path):
    scans, folder = tmp_path / "scans", tmp_path / "model"
    scans.mkdir()
    for n in range(6):
        picture = Image.fromarray(data.chelsea()[:, 20 * n :]).resize((240, 160))
        ImageOps.expand(picture, (40, 10, 20, 30)).save(scans / f"{n}.png")
    fit = "fit", scans, "-o", folder, "--encoder", tiny_encoder, "--topics", 3, "--sweeps", 5
    assert "fit again with --trim." in run(*fit).err
    assert "--trim" not in run(*fit, "--trim").err
    boxes = load(folder).regions(scans / "0.png", tmp_path / "out")
    extent = [*boxes[["left", "top"]].min(), *boxes[["right", "bottom"]].max()]
    assert extent == pytest.approx([40, 10, 280, 170], abs=5)
    labels = np.array(Image.open(tmp_path / "out/0.png.labels.png"))
    assert labels.shape == (200, 300)
    assert (labels[:, :35] == NO_LABEL).all()


def test_a_loaded_model_takes_the_priors_of_the_start_that_it_is_given(model, photos):
    def priors():
        recipe = model.fit(photos)._view.state.recipe
        return recipe.start, recipe.topic_spec(5).alpha, recipe.beta

    assert priors() == ("spectral", 4, 0.02)
    model.set_params(start="random")
    assert priors() == ("random", 0.05, 0.005)
    model.set_params(alpha=3.0)
    assert priors() == ("random", 3, 0.005)


@pytest.mark.parametrize("name", ["format-1/named", "format-2/named", "format-2/tagged"])
def test_a_new_fit_of_an_earlier_model_is_not_tied(name, tiny_encoder, photos):
    model = load(Path(__file__).parents[1] / "saved" / name, verbose=False)
    model = clone(model).set_params(encoder=tiny_encoder, image_size=56, model="lda").fit(photos)
    state = model._view.state
    assert (state.recipe.tie, state.recipe.alpha, state.recipe.beta) == (0, None, 0.02)
    assert state.vision.blender
    assert state.vision.is_repeatable
