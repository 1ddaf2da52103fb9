"""What topics and motifs have in common: numbered, named columns of shares."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from scipy import sparse

from pictopics.base.arrays import Array, top_indices
from pictopics.base.errors import PictopicsError
from pictopics.encoders.image_features import ImageFeatures
from pictopics.topics.documents import Observation
from pictopics.topics.names import NAME_WORDS
from pictopics.topics.state import ModelState

LevelName: TypeAlias = Literal["topics", "motifs"]
LEVELS = get_args(LevelName)

LABELS_LISTED = 5
# A label names a topic or motif only if its images hold at least this share of it.
LABEL_SHARE = 0.15


class Level(ABC):
    """The topics or the motifs of a model, as its `noun` says.

    Column j of every array is the one numbered `numbers[j]`.
    """

    noun: str
    state: ModelState
    numbers: list[int]

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    @abstractmethod
    def image_shares(self) -> Array:
        """The fitted images' shares, (images, columns)."""

    @property
    @abstractmethod
    def read(self) -> Callable[[Observation], Array]:
        """The slow step towards a new image's shares. It pickles without the fitted images."""

    @abstractmethod
    def shares_from(self, readings: Sequence[Array]) -> Array:
        """A row of shares for each result of `read`. No row depends on another."""

    def shares_of(self, image: Observation) -> Array:
        return self.shares_from([self.read(image)])[0]

    @abstractmethod
    def segment_probabilities(self, image: ImageFeatures) -> Array:
        """(segments, columns). A row is all zero if the segment belongs to a hidden topic."""

    @abstractmethod
    def _name_candidates(self, column: int) -> dict[str, list[str]]:
        """The words that each source offers as a name, with the preferred source first."""

    @abstractmethod
    def _is_weak(self, column: int) -> bool:
        """Whether a column's generated name matches it poorly."""

    @property
    def coverage(self) -> Array:
        """Each column's share of the whole of each image."""
        return self.image_shares

    @property
    def stored_shares(self) -> Array | sparse.csr_array:
        """`image_shares`, in the form that takes least memory."""
        return self.image_shares

    @cached_property
    def mean_shares(self) -> Array:
        """Each column's share of the collection."""
        n = len(self.state.ids)
        everyone = sparse.csr_array((np.ones(n), np.arange(n), [0, n]), (1, n))
        return self._weighted_shares(everyone)[0] / n

    @property
    @abstractmethod
    def n_images(self) -> Array:
        """The number of images that hold each column."""

    @cached_property
    def main_columns(self) -> Array:
        """The column with the largest share of each image."""
        return np.asarray(self.stored_shares.argmax(axis=1)).ravel()

    def column(self, number: int) -> int:
        if number not in self.numbers:
            noun = self.noun
            raise PictopicsError(
                f"There is no {noun} {number}; {noun}s.csv lists the visible ones."
            )
        return self.numbers.index(number)

    @cached_property
    def labels(self) -> list[list[tuple[str, float]]]:
        """The labels that hold most of each column, with the share that each holds."""
        labels = self.state.fitted_labels
        if labels is None:
            return [[] for _ in self.numbers]
        known = np.flatnonzero(labels != "")
        codes, classes = pd.factorize(labels.iloc[known], sort=True)
        members = sparse.csr_array(
            (np.ones(len(known)), (codes, known)), (len(classes), len(labels))
        )
        mass = self._weighted_shares(members).T
        mass = mass / np.maximum(mass.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        return [
            [(classes[code], float(row[code])) for code in best]
            for row, best in zip(mass, top_indices(mass, LABELS_LISTED), strict=True)
        ]

    @cached_property
    def names(self) -> list[tuple[str, str]]:
        """Each column's name, and its source: user, seed, generated, tags, labels or none."""
        return [self._name(column) for column in range(len(self))]

    @cached_property
    def uncertain(self) -> list[bool]:
        """Whether each column's name is a generated one that should be shown with doubt."""
        return [
            source == "generated" and self._is_weak(column)
            for column, (_, source) in enumerate(self.names)
        ]

    def title(self, column: int) -> str:
        name, source = self.names[column]
        mark = "?" if self.uncertain[column] else ""
        if source == "generated":
            mark += " [generated name]"
        return name if source == "none" else f"{self.numbers[column]}: {name}{mark}"

    def image_table(self, ids: Sequence[str], shares: Array) -> pd.DataFrame:
        table = pd.DataFrame(shares, columns=[f"{self.noun}_{n}" for n in self.numbers], copy=True)
        table.insert(0, "image", list(ids))
        return table

    def _summary(self) -> pd.DataFrame:
        """The columns with which topics.csv and motifs.csv both begin."""
        return pd.DataFrame(
            {
                self.noun: self.numbers,
                "name": [name for name, _ in self.names],
                "name_source": [source for _, source in self.names],
                "share": self.mean_shares,
                "n_images": self.n_images,
            }
        )

    def _weighted_shares(self, weights: sparse.csr_array) -> Array:
        """A sum of the images' shares for each row of `weights`."""
        return sparse.csr_array(weights @ self.stored_shares).toarray()

    def _fit_for_names(self, tags: list[tuple[str, float]]) -> list[tuple[str, float]]:
        """Those of `tags` that may be a name."""
        return [each for each in tags if each[0] not in self.state.unseen_tags]

    def _min_label_share(self, label: str) -> float:
        """How much of a column a label must hold in order to name it."""
        return LABEL_SHARE

    def _name(self, column: int) -> tuple[str, str]:
        labels = [
            label for label, held in self.labels[column] if held >= self._min_label_share(label)
        ]
        for source, words in (self._name_candidates(column) | {"labels": labels}).items():
            if any(words):
                return ", ".join(words[:NAME_WORDS]), source
        return f"{self.noun.capitalize()} {self.numbers[column]}", "none"
