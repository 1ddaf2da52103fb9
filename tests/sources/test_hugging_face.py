"""Data sets of the real package `datasets`."""

import pickle

import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from pictopics import PictopicsError
from pictopics.sources.collect import collect
from tests.own_encoder import quick_model

datasets = pytest.importorskip("datasets", reason="needs the package datasets")
NAMES = ["blue", "green", "red"]


@pytest.fixture
def paths(photos):
    return sorted(photos.glob("*/*.png"))[::3]


def dataset_of(paths, cell):
    kinds = {"scan": datasets.Image(), "label": datasets.ClassLabel(names=NAMES)}
    kinds["embedding"] = datasets.List(datasets.Value("float32"))
    labels = [NAMES.index(path.parent.name) for path in paths]
    columns = {"scan": list(map(cell, paths)), "label": labels, "embedding": [[0.5]] * len(paths)}
    return datasets.Dataset.from_dict(columns, datasets.Features(kinds))


def held(path):
    return {"bytes": path.read_bytes(), "path": None}


@pytest.mark.parametrize("cell", [held, str])
def test_a_shuffled_data_set_is_fitted_as_its_files_are(cell, paths):
    order = [5, 0, 11, 3, 8, 1, 9, 6]
    dataset = dataset_of(paths, cell).select(order).with_transform(lambda batch: 1 / 0)
    model, files = quick_model().fit(dataset), [paths[row] for row in order]
    assert model.metadata_["label"].tolist() == [path.parent.name for path in files]
    assert "embedding" not in model.metadata_
    shares = model.transform(files).drop(columns="image")
    pd.testing.assert_frame_equal(model.image_topics_.drop(columns="image"), shares)
    assert set(model.shares_by("label")["group"]) == set(NAMES)


def test_a_row_without_an_image_is_skipped(paths):
    dataset = dataset_of(paths, lambda path: None if path == paths[2] else held(path))
    model = quick_model().fit(dataset)
    assert model.skipped_.to_numpy().tolist() == [["2", "the row has no image"]]
    assert list(model.image_topics_.index[:4]) == [0, 1, 3, 4]
    assert pickle.loads(pickle.dumps(collect(dataset).items[1])).read() == paths[1].read_bytes()
    dataset = dataset.rename_column("scan", "image")
    assert (len(model.transform(dataset.to_pandas())), len(model.transform(dataset[:4]))) == (11, 3)


def test_scikit_learn_can_split_its_column_of_images(paths):
    dataset = dataset_of(paths, held)
    pipeline = make_pipeline(quick_model(), LogisticRegression(C=100))
    labels = list(dataset["label"])
    scores = cross_val_score(pipeline, dataset["scan"], labels, cv=2, error_score="raise")
    assert scores.mean() > 1 / 3


def test_splits_and_streams_are_refused_with_a_cure(paths):
    dataset = dataset_of(paths, held)
    with pytest.raises(PictopicsError, match="train, test; give one"):
        collect(dataset.train_test_split(2))
    with pytest.raises(PictopicsError, match="from_list"):
        collect(dataset.to_iterable_dataset())
    assert len(collect(datasets.Dataset.from_list(list(dataset.to_iterable_dataset()))).items) == 12
