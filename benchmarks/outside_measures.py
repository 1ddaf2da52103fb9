"""Three measures of topics that do not depend on the model's own words."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import average_precision_score
from sklearn.model_selection import KFold, cross_val_predict

from pictopics.display.outlines import enlarge
from pictopics.evaluation.tagging import Masks
from pictopics.features.feature_set import FeatureSet
from pictopics.topics.matching import RECURS, match_topics

PROBE_WORDS = 100


def recurrence(fits: list[np.ndarray]) -> float:
    """The percentage of matched topics whose shares correlate well, over all pairs of fits."""
    matched = [match_topics(first, second)[1] for first, second in combinations(fits, 2)]
    return 100 * float(np.mean(np.concatenate(matched) >= RECURS))


class PixelTruth:
    """How many pixels of each class lie in each segment of the images."""

    def __init__(self, images: FeatureSet, folder: Path) -> None:
        masks, tables = Masks(folder), []
        for row, image in enumerate(images.ids):
            truth, features = masks.read(image), images[row]
            picture = images.require_picture(row, 1024)
            picture = picture.resize(truth.shape[::-1], Image.Resampling.BICUBIC)
            table = np.zeros((len(features), len(masks.classes)))
            np.add.at(table, (enlarge(features.segments[0], picture), truth), 1)
            tables.append(table[:, 1:])  # Class 0 is unlabelled.
        pixels = np.concatenate(tables)
        self.pixels = pixels[:, pixels.any(axis=0)]
        self.classes = np.array(masks.classes[1:])[pixels.any(axis=0)]

    def majority_classes(self, segment_groups: np.ndarray) -> dict[int, str]:
        """The class of most of each group's labelled pixels, for the groups that have any."""
        by_group = pd.DataFrame(self.pixels, columns=self.classes).groupby(segment_groups).sum()
        return by_group[by_group.any(axis=1)].idxmax(axis=1).to_dict()

    def score(self, segment_groups: np.ndarray) -> tuple[float, float]:
        """Pixel accuracy and mean IoU, if each group takes the class of most of its pixels."""
        by_group = pd.DataFrame(self.pixels).groupby(segment_groups).sum().to_numpy()
        confusion = np.zeros((self.pixels.shape[1],) * 2)
        np.add.at(confusion, by_group.argmax(axis=1), by_group)
        right = confusion.diagonal()
        unions = confusion.sum(axis=0) + confusion.sum(axis=1) - right
        return 100 * right.sum() / confusion.sum(), 100 * (right / unions).mean()


class CaptionProbe:
    """Which of the commonest caption words each image has."""

    def __init__(self, ids: list[str], captions: Path) -> None:
        texts = pd.read_csv(captions).groupby("file_name")["caption"].agg(" ".join)[ids]
        words = CountVectorizer(stop_words="english", binary=True, max_features=PROBE_WORDS)
        self.present = words.fit_transform(texts).toarray()

    def score(self, shares: np.ndarray) -> float:
        """Mean average precision of a ridge regression from the square roots of the shares."""
        folds = KFold(5, shuffle=True, random_state=0)
        predicted = cross_val_predict(Ridge(1.0), np.sqrt(shares), self.present, cv=folds)
        return 100 * average_precision_score(self.present, predicted)
