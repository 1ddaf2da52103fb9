"""Scoring a tagger on images whose tags, or pixels' classes, are known."""

from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
from PIL import Image

from pictopics.base.arrays import Array
from pictopics.base.corpus import Corpus
from pictopics.base.errors import PictopicsError, first_line
from pictopics.core.documents import Observation
from pictopics.core.tagger import METHODS, Tagger
from pictopics.descriptions.words import fold
from pictopics.evaluation.tag_metrics import tagging_scores
from pictopics.features.feature_set import FeatureSet
from pictopics.features.observations import Observations
from pictopics.inference.regions import label_images
from pictopics.sources.text_files import lines_of, read_text

# The vote gives no chance at all to a tag that no training image has.
VOTE_FLOOR = 1e-6


def score_tags(tagger: Tagger, images: Observations, truth: Corpus) -> pd.DataFrame:
    """A row for each method and baseline. The predictions see `images` alone, never `truth`."""
    rows = np.flatnonzero(truth.lengths)
    if not len(rows):
        raise PictopicsError("None of those images has a tag that the model knows; add some.")

    def predict(image: Observation) -> Array:
        topics, (vote, ridge) = tagger.by_topics(image), tagger.by_neighbours(image)
        floored = (1 - VOTE_FLOOR) * vote + VOTE_FLOOR / len(vote)
        return np.stack([tagger.blend(topics, vote, ridge), topics, floored])

    blend, topics, vote = np.stack(list(images.select(rows).map("Tagging images", predict)), axis=1)
    frequency = np.maximum(tagger.frequencies, VOTE_FLOOR)
    predictions = {
        "blend": blend,
        "topics": topics,
        "neighbours": vote,
        "frequency": np.broadcast_to(frequency / frequency.sum(), blend.shape),
        "uniform": np.full(blend.shape, 1 / truth.n_words),
    }
    counts = truth.to_counts()[rows].toarray()
    return pd.DataFrame(
        [{"method": name} | tagging_scores(counts, each) for name, each in predictions.items()]
    )


class Masks:
    """Pixel truth: `a/b.png` for `a/b.jpg`, whose values are lines of a list of classes.

    Line 0 is "unlabelled". The list is `classes.txt`, in the folder or beside it.
    """

    def __init__(self, folder: Path, classes: Path | None = None) -> None:
        places = (
            [classes]
            if classes
            else [folder / "classes.txt", folder.resolve().parent / "classes.txt"]
        )
        listing = next((path for path in places if path.is_file()), None)
        if not folder.is_dir() or listing is None:
            raise PictopicsError(
                f"{folder} must be a folder of masks with a classes.txt in or beside it, "
                "which names value 0, 1, 2 and so on, one to a line."
            )
        self._folder = folder
        self.classes = [fold(line) for line in lines_of(read_text(listing).rstrip())]

    def path(self, image: str) -> Path | None:
        name = PurePosixPath(image)
        names = (name.with_suffix(".png"), f"{name}.png", name.with_suffix(".png").name)
        return next(
            (self._folder / each for each in names if (self._folder / each).is_file()), None
        )

    def read(self, image: str) -> Array:
        path = self.path(image) or self._folder
        try:
            with Image.open(path, formats=["PNG"]) as file:
                values = np.asarray(file)
        except (OSError, SyntaxError, Image.DecompressionBombError) as error:
            raise PictopicsError(f"Cannot read the mask {path} ({first_line(error)}).") from error
        # 255 is the customary mark of a pixel to ignore.
        values = np.where(values == 255, 0, values) if len(self.classes) <= 255 else values
        if values.ndim != 2 or values.max() >= len(self.classes):
            raise PictopicsError(
                f"{path} must have one channel, with values below {len(self.classes)}."
            )
        return values.astype(np.int64)


def score_regions(
    tagger: Tagger, names: list[str], images: FeatureSet, masks: Masks
) -> pd.DataFrame:
    """Over labelled pixels: the share that is right, and the mean of that share by class."""
    rows = [row for row, image in enumerate(images.ids) if masks.path(image)]
    if not rows:
        raise PictopicsError(f"No mask is named like an image, such as {images.ids[0]} with .png.")
    images.runtime.progress.notice(f"{len(rows):,} of {len(images):,} images have a mask.")
    n = len(masks.classes)
    class_of = np.array(
        [masks.classes.index(name) if name in masks.classes else -1 for name in names]
    )
    table = []
    for method in METHODS:
        right, total = np.zeros(n), np.zeros(n)
        for image in label_images(tagger, images.select(rows), method):
            truth = masks.read(image.id)
            predicted = class_of[np.asarray(image.stretched(truth.shape[::-1]))]
            total += np.bincount(truth.ravel(), minlength=n)
            right += np.bincount(truth[predicted == truth], minlength=n)
        seen = np.flatnonzero(total[1:]) + 1
        if not len(seen):
            raise PictopicsError("Every pixel of the masks is 0, which means unlabelled.")
        table.append(
            {
                "method": method,
                "pixel_accuracy": 100 * right[seen].sum() / total[seen].sum(),
                "class_accuracy": 100 * (right[seen] / total[seen]).mean(),
            }
        )
    return pd.DataFrame(table)
