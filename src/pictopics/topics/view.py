"""A model's topics and motifs as the user sees them: named, merged and hidden."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import xlogy

from pictopics.base.arrays import Array, top_indices
from pictopics.base.checks import check_choice
from pictopics.base.corpus import Corpus
from pictopics.base.errors import PictopicsError
from pictopics.base.files.digest import content_digest
from pictopics.encoders.image_features import ImageFeatures
from pictopics.lda.metrics import HELD_SHARE
from pictopics.topics.context import context_of
from pictopics.topics.documents import Observation
from pictopics.topics.edits import Edit, apply_edits
from pictopics.topics.level import LEVELS, Level
from pictopics.topics.members import MEMBER_SHARE
from pictopics.topics.motifs import motif_shares
from pictopics.topics.names import (
    distinct_names,
    is_background,
    is_uncertain,
    with_backgrounds_renamed,
)
from pictopics.topics.state import ModelState

NO_MOTIFS = (
    "This model was fitted on counts, whose words have no features to group into motifs; "
    "fit one on images."
)

TAGS_LISTED = 10
ROWS_AT_ONCE = 8192
# A tag joins a motif's name if it scores at least this much as the motif's best tag does.
NAMING_TAG_RATIO = 0.7
# A topic is said to be made of a motif that has this much of the topic, or gives it this much.
PART_OF_TOPIC, PART_OF_MOTIF = 0.1, 1 / 3


class TopicView(Level):
    """A state with its edits applied.

    Column j of every array is the topic numbered `numbers[j]`, which consists of the fitted topics
    `parts[j]`.
    """

    noun = "topic"

    def __init__(self, state: ModelState, edits: Sequence[Edit] = ()) -> None:
        self.state, self.edits = state, tuple(edits)
        self.curation = apply_edits(edits, state.n_topics, state.n_motifs)
        self.numbers = [n for n in self.curation.parts if n not in self.curation.hidden]
        self.parts = [self.curation.parts[number] for number in self.numbers]
        # The column of each fitted topic, or -1 if it is hidden.
        self.column_of = np.full(state.n_topics, -1)
        for column, parts in enumerate(self.parts):
            self.column_of[parts] = column

    @cached_property
    def motifs(self) -> "MotifView | None":
        by_word = self.state.motifs
        return (
            None if by_word is None else MotifView(self.state, by_word, self.curation.motif_names)
        )

    def require_motifs(self) -> "MotifView":
        if self.motifs is None:
            raise PictopicsError(NO_MOTIFS)
        return self.motifs

    def level(self, of: str) -> Level:
        check_choice("`of`", of, LEVELS)
        return self if of == "topics" else self.require_motifs()

    def shares(self, fitted: Array) -> Array:
        """Convert rows of shares of the fitted topics into shares of the visible topics."""
        if len(self) == self.state.n_topics:
            return fitted
        merged = self._summed(fitted, axis=1).astype(float, copy=False)
        merged += np.finfo(float).tiny
        merged /= merged.sum(axis=1, keepdims=True)
        return merged

    @cached_property
    def image_topics(self) -> Array:
        return self.shares(self.state.image_topics)

    @cached_property
    def coverage(self) -> Array:
        """Each topic's share of the whole of each image, which hiding other topics leaves alone.

        This, and not `image_topics`, decides whether an image is a member of a topic.
        """
        fitted = self.state.image_topics
        return fitted if len(self) == self.state.n_topics else self._summed(fitted, axis=1)

    @property
    def image_shares(self) -> Array:
        return self.image_topics

    @property
    def read(self) -> Callable[[Observation], Array]:
        return self.state.reader.image_topics

    def shares_from(self, readings: Sequence[Array]) -> Array:
        return self.shares(np.stack(readings))

    def segment_probabilities(self, image: ImageFeatures) -> Array:
        fitted = self.state.reader.segment_topics(image)
        visible = self.column_of[fitted.argmax(axis=1)] >= 0
        return self.shares(fitted) * visible[:, None]

    def coverage_of(self, rows: Array | list[int] | slice) -> Array:
        """Some rows of `coverage`. After an edit, the whole is a copy of a large array."""
        return self._summed(self.state.image_topics[rows], axis=1)

    def coverage_in(self, column: int) -> Array:
        """One column of `coverage`."""
        return self.state.image_topics[:, self.parts[column]].sum(axis=1)

    @cached_property
    def main_columns(self) -> Array:
        """An image that is almost all hidden topics has -1."""
        starts = range(0, len(self.state.ids), ROWS_AT_ONCE)
        blocks = (self.coverage_of(slice(start, start + ROWS_AT_ONCE)) for start in starts)
        return np.concatenate(
            [np.where(each.sum(axis=1) < MEMBER_SHARE, -1, each.argmax(axis=1)) for each in blocks]
        )

    @property
    def n_main(self) -> Array:
        """The number of images whose main topic each one is."""
        return np.bincount(self.main_columns + 1, minlength=len(self) + 1)[1:]

    @cached_property
    def n_images(self) -> Array:
        counts = np.count_nonzero(self.state.image_topics >= HELD_SHARE, axis=0)
        counts = counts[[parts[0] for parts in self.parts]]
        for column in self._merged:
            counts[column] = np.count_nonzero(self.coverage_in(column) >= HELD_SHARE)
        return counts

    @cached_property
    def recurrence(self) -> Array:
        """Each topic's recurrence, or NaN if it is unknown. A merged one has its parts' mean."""
        fitted, sizes = self.state.recurrence, self.state.image_topics.sum(axis=0) + 1e-12
        if fitted is None:
            return np.full(len(self), np.nan)
        return np.array([np.average(fitted[parts], weights=sizes[parts]) for parts in self.parts])

    @cached_property
    def motifs_of_topics(self) -> list[list[tuple[int, float]]]:
        """The motifs that each topic is made of, largest first, with their parts of the topic."""
        if self.motifs is None:
            return [[] for _ in self.numbers]
        return _largest_first(self.motifs.overlap(self.word_counts)[0])

    @cached_property
    def topics_of_motifs(self) -> list[list[tuple[int, float]]]:
        """The columns of the topics that use each motif, with the part of it that each takes."""
        return _largest_first(self.require_motifs().overlap(self.word_counts)[1].T)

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
    def context(self) -> list[dict[str, float]]:
        """The makers, places and dates that are typical of each topic's images."""
        return context_of(self.state, self.coverage_of, self.state.metadata.table)

    @cached_property
    def background(self) -> list[bool]:
        """Whether each topic is mostly lettering, margins or blank paper."""
        if self.state.names.background is None:
            return [False] * len(self)
        return list(map(bool, is_background(self._motif_parts, self.state.names.background)))

    @property
    def shown_order(self) -> list[int]:
        """The columns, with those of backgrounds last."""
        return sorted(range(len(self)), key=self.background.__getitem__)

    def segments_in(self, column: int, fitted_topics: Array) -> Array:
        """Which of an image's segments show a topic, given the fitted topic of each."""
        return (self.column_of[fitted_topics] == column) | self.state.of_whole_pictures

    def topic_table(self) -> pd.DataFrame:
        return self._summary().assign(
            exemplar=[self.state.ids[row] for row in self._best_rows()],
            top_words=[" ".join(map(str, row)) for row in top_indices(self.word_counts, 10)],
            tags=["; ".join(tag for tag, _ in tags) for tags in self.tags],
            motifs=[" ".join(str(motif) for motif, _ in each) for each in self.motifs_of_topics],
            recurrence=self.recurrence.round(3),
            name_uncertain=self.uncertain,
            context=["; ".join(phrases) for phrases in self.context],
            background=self.background,
            n_main=self.n_main,
            percent_main=100 * self.n_main / len(self.state.ids),
        )

    def motif_table(self) -> pd.DataFrame:
        topics = [[self.numbers[column] for column, _ in each] for each in self.topics_of_motifs]
        return self.require_motifs().table(topics)

    @property
    def _merged(self) -> list[int]:
        return [column for column, parts in enumerate(self.parts) if len(parts) > 1]

    def _best_rows(self) -> Array:
        """The fitted image with most of each topic. An argmax of the shares would copy them."""
        fitted = self.state.image_topics[: self.state.n_fitted]
        rows = (fitted == fitted.max(axis=0)).argmax(axis=0)[[parts[0] for parts in self.parts]]
        for column in self._merged:
            rows[column] = self.coverage_in(column)[: len(fitted)].argmax()
        return rows

    def _summed(self, by_fitted_topic: Array, axis: int = 0) -> Array:
        """Add up the parts of each visible topic, along the axis of the fitted topics."""
        sums = by_fitted_topic.take([parts[0] for parts in self.parts], axis)
        sums = sums.astype(sums[:0].sum().dtype, copy=False)  # Small integers would overflow.
        for column in self._merged:
            for part in self.parts[column][1:]:
                sums.swapaxes(0, axis)[column] += by_fitted_topic.swapaxes(0, axis)[part]
        return sums

    def _weighted_shares(self, weights: sparse.csr_array) -> Array:
        """This avoids `image_topics`, which after an edit is a copy of a large array."""
        fitted = self.state.image_topics
        if len(self) < self.state.n_topics:
            visible = fitted @ (self.column_of >= 0).astype(fitted.dtype)
            if not visible.all():
                return super()._weighted_shares(weights)
            weights = sparse.csr_array(weights.multiply(1 / visible))
        return self._summed(weights @ fitted, axis=1)

    def _name_candidates(self, column: int) -> dict[str, list[str]]:
        number, state = self.numbers[column], self.state
        seeds = [state.seed_names[part] for part in self.parts[column] if part in state.seed_names]
        return {
            "user": [self.curation.names.get(number, "")],
            "seed": seeds,
            "generated": self._generated_names[column],
            "tags": [tag for tag, _ in self._fit_for_names(self.tags[column])],
        }

    def _is_weak(self, column: int) -> bool:
        names, embeddings = self.state.names.motifs, self.state.names.embeddings
        name = self._generated_names[column]
        by_motifs = bool(names) and is_uncertain(name, self._motif_parts[column], names)
        if not (embeddings and embeddings.phrases):
            return by_motifs
        shares = self.coverage_of(embeddings.sample_rows)[:, column]
        by_phrases = bool(embeddings.phrases.is_uncertain(name, shares))
        # A background may be named after its motifs.
        return by_phrases and (by_motifs or not self.background[column])

    @cached_property
    def _motif_parts(self) -> Array:
        return self.require_motifs().parts_of(self.word_counts)

    @cached_property
    def _generated_names(self) -> list[list[str]]:
        """A topic that a merge or a split made is named anew, and the others keep their names."""
        stored, parts = self.state.names.topics, self.curation.parts
        names = {number: stored[number] if stored else [] for number in parts}
        if not self.state.names.motifs:
            return [names[number] for number in self.numbers]
        made = [number for number in parts if len(parts[number]) > 1 or not names[number]]
        shaping = (edit for edit in self.edits if edit.action in ("merge", "split"))
        made_at = {number: step for step, edit in enumerate(shaping) for number in edit.topics}
        new: list[list[str]] = []
        for number in sorted(made, key=lambda n: made_at.get(n, -1)):
            # The names of topics that were merged away stay reserved, so that none changes hands.
            taken = [name for other, name in enumerate(stored) if other not in parts[number]] + new
            new.append(self._new_name(parts[number], taken))
            names[number] = new[-1]
        return [names[number] for number in self.numbers]

    def _new_name(self, parts: list[int], taken: list[list[str]]) -> list[str]:
        state, embeddings = self.state, self.state.names.embeddings
        counts = state.topics.word_counts[parts].sum(axis=0)[None]
        motif_parts = self.require_motifs().parts_of(counts)
        if not (embeddings and embeddings.phrases):
            return distinct_names(motif_parts, state.names.motifs, taken)[0]
        shares = state.image_topics[embeddings.sample_rows][:, parts].sum(axis=1, keepdims=True)
        names, plain = embeddings.phrases.names(shares, taken), embeddings.phrases.plain
        if state.names.background is None:
            return names[0]
        return with_backgrounds_renamed(
            names, motif_parts, state.names.background, plain, state.names.motifs, taken
        )[0]


class MotifView(Level):
    """Motifs can be renamed, but not merged or hidden, so a motif's number is also its column.

    `by_word` is each word's probability of each motif, (V, M).
    """

    noun = "motif"

    def __init__(
        self, state: ModelState, by_word: sparse.csr_array, user_names: Mapping[int, str]
    ) -> None:
        self.state, self.by_word, self._user_names = state, by_word, user_names
        self.numbers = list(range(by_word.shape[1]))

    @cached_property
    def of_word(self) -> Array:
        """Each word's likeliest motif, (V,)."""
        return self.state.cached(lambda: self.by_word.argmax(1).ravel())

    @cached_property
    def prominence(self) -> Array:
        """Each motif's salience over the usual salience, or 1 if the fit did not measure that.

        It is well below 1 for a background, and well above for a subject.
        """
        salience, corpus = self.state.require_vision().salience, self.state.corpus
        if salience is None:
            return np.ones(len(self))
        uses = np.bincount(corpus.words, minlength=corpus.n_words)
        means = (uses * salience) @ self.by_word / np.maximum(uses @ self.by_word, 1e-12)
        return means / (means @ self.stored_shares.mean(axis=0))

    @property
    def image_shares(self) -> Array:
        return self.stored_shares.toarray()

    @property
    def read(self) -> Callable[[Observation], Array]:
        return self.state.reader.words

    def shares_from(self, readings: Sequence[Array]) -> Array:
        documents = Corpus.from_documents(readings, self.by_word.shape[0])
        return motif_shares(self.by_word, documents).toarray()

    def segment_probabilities(self, image: ImageFeatures) -> Array:
        return self.by_word[self.state.reader.segment_words(image)].toarray()

    @cached_property
    def tags(self) -> list[list[tuple[str, float]]]:
        """The most distinctive tags of each motif, best first, with their scores.

        A tag scores p ln(p / q), where p is its rate in the motif's images and q its overall rate.
        """
        return self.state.cached(self._distinctive_tags)

    def _distinctive_tags(self) -> list[list[tuple[str, float]]]:
        tags = self.state.tags
        if tags is None:
            return [[] for _ in self.numbers]
        fitted = slice(self.state.n_fitted)
        present = (tags.corpus.to_counts()[fitted] > 0).astype(np.float64)
        tagged, shares = tags.corpus.lengths[fitted] > 0, self.stored_shares[fitted]
        overall = (present.sum(axis=0) + 1) / (tagged.sum() + 1)
        rates = (shares.T @ present).toarray() / (tagged @ shares + 1e-12)[:, None]
        scores = xlogy(rates, rates / overall)
        return [
            [(tags.names[tag], float(row[tag])) for tag in best if row[tag] > 0]
            for row, best in zip(scores, top_indices(scores, TAGS_LISTED), strict=True)
        ]

    def table(self, topics: list[list[int]]) -> pd.DataFrame:
        """`topics` lists the numbers of each motif's topics."""
        return self._summary().assign(topics=[" ".join(map(str, each)) for each in topics])

    def parts_of(self, word_counts: Array) -> Array:
        """Each motif's part of each topic with `word_counts`, (topics, M)."""
        tokens = word_counts @ self.by_word
        return tokens / np.maximum(tokens.sum(axis=1, keepdims=True), 1e-12)

    def overlap(self, word_counts: Array) -> tuple[Array, Array]:
        """For topics with `word_counts`: each motif's part of each, and each one's part of a motif.

        Both are (topics, M), and are zero where the overlap is too small to mention.
        """
        tokens, of_topic = word_counts @ self.by_word, self.parts_of(word_counts)
        of_motif = tokens / (self.state.topics.word_counts.sum(axis=0) @ self.by_word + 1e-12)
        listed = (of_topic >= PART_OF_TOPIC) | (of_motif >= PART_OF_MOTIF)
        listed |= of_topic == of_topic.max(axis=1, keepdims=True)
        listed |= (of_motif == of_motif.max(axis=0)) & (of_motif >= PART_OF_TOPIC)
        return of_topic * listed, of_motif * listed

    @property
    def stored_shares(self) -> sparse.csr_array:
        return self.state.cached(lambda: motif_shares(self.by_word, self.state.corpus))

    @property
    def n_images(self) -> Array:
        shares = self.stored_shares
        return self.state.cached(lambda: (shares >= HELD_SHARE).sum(axis=0))

    def _weighted_shares(self, weights: sparse.csr_array) -> Array:
        parts = (weights.data, weights.indices, weights.indptr)
        digest = content_digest(b"".join(part.tobytes() for part in parts))
        return self.state.cached(lambda: Level._weighted_shares(self, weights), digest)

    @cached_property
    def _label_rates(self) -> pd.Series:
        labels = self.state.fitted_labels
        return pd.Series() if labels is None else labels[labels != ""].value_counts(normalize=True)

    def _min_label_share(self, label: str) -> float:
        """A motif is one kind of thing, so a label must hold most of it, and more than usual."""
        return float(1 + self._label_rates[label]) / 2

    def _is_weak(self, column: int) -> bool:
        return self.state.names.motifs[column].is_weak

    def _name_candidates(self, column: int) -> dict[str, list[str]]:
        tags, generated = self._fit_for_names(self.tags[column]), self.state.names.motifs
        return {
            "user": [self._user_names.get(column, "")],
            "generated": [generated[column].text] if generated else [],
            "tags": [tag for tag, score in tags if score >= NAMING_TAG_RATIO * tags[0][1]],
        }


def _largest_first(parts: Array) -> list[list[tuple[int, float]]]:
    """For each row, its entries above zero as (column, value)."""
    return [
        [(int(column), float(row[column])) for column in order[: np.count_nonzero(row)]]
        for row, order in zip(parts, top_indices(parts, parts.shape[1]), strict=True)
    ]
