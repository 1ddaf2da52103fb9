"""A model's topics as the user sees them: named, merged and hidden."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from pictopics.base.arrays import Array, top_indices
from pictopics.base.errors import PictopicsError
from pictopics.core.edits import Edit, apply_edits
from pictopics.core.state import ModelState
from pictopics.topics.metrics import HELD_SHARE

NAME_WORDS = 3
# A label names a topic only if its images hold at least this share of the topic.
LABEL_SHARE = 0.15


class TopicView:
    """A state with its edits applied.

    Column j of every array is the topic numbered `numbers[j]`, which consists of the fitted topics
    `parts[j]`.
    """

    def __init__(self, state: ModelState, edits: Sequence[Edit] = ()) -> None:
        self.state, self.edits = state, tuple(edits)
        self.curation = apply_edits(edits, state.n_topics)
        self.numbers = [n for n in self.curation.parts if n not in self.curation.hidden]
        self.parts = [self.curation.parts[number] for number in self.numbers]
        # The column of each fitted topic, or -1 if it is hidden.
        self.column_of = np.full(state.n_topics, -1)
        for column, parts in enumerate(self.parts):
            self.column_of[parts] = column

    def __len__(self) -> int:
        return len(self.numbers)

    def column(self, number: int) -> int:
        if number not in self.numbers:
            raise PictopicsError(f"There is no topic {number}; topics.csv lists the visible ones.")
        return self.numbers.index(number)

    def shares(self, fitted: Array) -> Array:
        """Convert rows of shares of the fitted topics into shares of the visible topics."""
        if len(self) == self.state.n_topics:
            return fitted
        merged = self._summed(fitted.T).T + np.finfo(float).tiny
        return merged / merged.sum(axis=1, keepdims=True)

    @cached_property
    def image_topics(self) -> Array:
        return self.shares(self.state.image_topics)

    @cached_property
    def word_counts(self) -> Array:
        return self._summed(self.state.topics.word_counts.toarray())

    @cached_property
    def topic_word(self) -> Array:
        weights = self.word_counts + self.state.topics.spec.beta
        return weights / weights.sum(axis=1, keepdims=True)

    @property
    def topic_tag(self) -> Array:
        weights = self._summed(self.state.topics.tag_counts.toarray()) + self.state.topics.spec.eta
        return weights / weights.sum(axis=1, keepdims=True)

    @cached_property
    def tags(self) -> list[list[tuple[str, float]]]:
        """Each topic's ten likeliest tags, with their probabilities."""
        tags, counts = self.state.tags, self._summed(self.state.topics.tag_counts.toarray())
        if tags is None:
            return [[] for _ in self.numbers]
        return [
            [(tags.names[tag], float(row[tag] / row.sum())) for tag in best if row[tag]]
            for row, best in zip(counts, top_indices(counts, 10), strict=True)
        ]

    @cached_property
    def labels(self) -> list[list[tuple[str, float]]]:
        """The five labels that hold most of each topic, with the share that each holds."""
        labels = self.state.metadata.labels
        if labels is None:
            return [[] for _ in self.numbers]
        known = (labels != "").to_numpy()
        mass = pd.DataFrame(self.image_topics[known]).groupby(labels[known].to_numpy()).sum()
        mass /= mass.sum()
        return [list(mass[column].nlargest(5).items()) for column in mass]

    @cached_property
    def names(self) -> list[tuple[str, str]]:
        """Each topic's name, and its source: user, seed, generated, tags, labels or none."""
        return [self._name(column) for column in range(len(self))]

    def title(self, column: int) -> str:
        name, source = self.names[column]
        mark = " [generated name]" * (source == "generated")
        return name if source == "none" else f"{self.numbers[column]}: {name}{mark}"

    def image_table(self, ids: Sequence[str], shares: Array) -> pd.DataFrame:
        table = pd.DataFrame(shares, columns=[f"topic_{n}" for n in self.numbers], copy=True)
        table.insert(0, "image", list(ids))
        return table

    def topic_table(self) -> pd.DataFrame:
        shares = self.image_topics
        return pd.DataFrame(
            {
                "topic": self.numbers,
                "name": [name for name, _ in self.names],
                "name_source": [source for _, source in self.names],
                "share": shares.mean(axis=0),
                "n_images": (shares >= HELD_SHARE).sum(axis=0),
                "exemplar": [self.state.ids[row] for row in shares.argmax(axis=0)],
                "top_words": [" ".join(map(str, row)) for row in top_indices(self.word_counts, 10)],
                "tags": ["; ".join(tag for tag, _ in tags) for tags in self.tags],
            }
        )

    def _summed(self, by_fitted_topic: Array) -> Array:
        return np.stack([by_fitted_topic[parts].sum(axis=0) for parts in self.parts])

    def _name(self, column: int) -> tuple[str, str]:
        number, state = self.numbers[column], self.state
        seeds = [state.seed_names[part] for part in self.parts[column] if part in state.seed_names]
        candidates = {
            "user": [self.curation.names.get(number, "")],
            "seed": seeds,
            "generated": state.generated_names[number] if state.generated_names else [],
            "tags": [tag for tag, _ in self.tags[column]],
            "labels": [label for label, held in self.labels[column] if held >= LABEL_SHARE],
        }
        for source, words in candidates.items():
            if any(words):
                return ", ".join(words[:NAME_WORDS]), source
        return f"Topic {number}", "none"
