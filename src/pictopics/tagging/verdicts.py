"""Suggested tags, a user's verdicts on tags, and their log in the model's folder."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from pictopics.base.checks import check_choice, check_whole
from pictopics.base.errors import PictopicsError
from pictopics.base.files.digest import key_of
from pictopics.base.files.log import append_to_log, read_log
from pictopics.base.plurals import count_of
from pictopics.features.feature_set import FeatureSet
from pictopics.features.observations import DocumentSet, Observations
from pictopics.features.vectors import PictureVectors
from pictopics.folder.identity import find_picture, picture_key, row_with_class_token
from pictopics.metadata.words import fold
from pictopics.tagging.kept_terms import KeptTerms
from pictopics.tagging.own_tags import History, known_own_tags, own_tags
from pictopics.tagging.tag_index import LIKELY
from pictopics.tagging.trained import TrainedTagger
from pictopics.topics.edits import MAX_NAME_LENGTH
from pictopics.topics.sides import sides_of
from pictopics.topics.state import ByIdentity, ModelState

Verdict: TypeAlias = Literal["accepted", "rejected", "added"]
VERDICTS = get_args(Verdict)

REVIEWS = "tag-reviews.jsonl"


def suggests_tags(state: ModelState) -> bool:
    return bool(state.part(TrainedTagger) or state.part(KeptTerms))


def suggested_tags(state: ModelState, row: int) -> list[tuple[str, float]]:
    """The tags that an image lacks but probably should have, as (tag, probability), best first."""
    table = suggestion_table(state)

    def by_row() -> dict[int, list[tuple[str, float]]]:
        found = defaultdict(list)
        for own, tag, probability in table[["row", "tag", "probability"]].to_numpy().tolist():
            found[own].append((tag, probability))
        return found

    return state.cached(by_row, ByIdentity(table)).get(row, [])


def suggestion_table(state: ModelState) -> pd.DataFrame:
    """Every suggestion as row, image, tag and probability: by row, and then the likeliest first.

    They are the tagger's, and the terms that were kept. A back gets none.
    """
    inputs = state.part(TrainedTagger), state.part(KeptTerms), own_tags(state), sides_of(state)
    return state.cached(lambda: _suggestions(state), *map(ByIdentity, inputs))


def _suggestions(state: ModelState) -> pd.DataFrame:
    rows, tags, probabilities = np.empty(0, int), np.empty(0, object), np.empty(0)
    if state.tags and (trained := state.part(TrainedTagger)):
        index, names, given = trained.index, state.tags.names, known_own_tags(state)
        rows, places = np.nonzero(index.probabilities >= LIKELY)
        tags, probabilities = index.tags[rows, places], index.probabilities[rows, places]
        known = given.owners * np.int64(len(names)) + given.words
        is_new = ~np.isin(rows * len(names) + tags, known)
        rows, probabilities = rows[is_new], probabilities[is_new].astype(np.float64)
        tags = np.array(names, object)[tags[is_new]]
    table = pd.DataFrame({"row": rows, "tag": tags, "probability": probabilities})
    if kept := state.part(KeptTerms):
        own, pairs = own_tags(state), kept.table[["row", "tag"]].to_numpy().tolist()
        table = pd.concat(
            [kept.table[[fold(t) not in map(fold, own[r]) for r, t in pairs] or slice(0)], table]
        )
        # One tag has one spelling, the user's.
        table["tag"] = table.groupby(table["tag"].map(fold).to_numpy())["tag"].transform("first")
        table = table.sort_values(["row", "probability"], ascending=[True, False])
        table = table.drop_duplicates(["row", "tag"])
    table = table[~sides_of(state).is_back[table["row"]]].reset_index(drop=True)
    table.insert(1, "image", np.array(state.ids, object)[table["row"]])
    return table


def why_no_suggestions(reviews: "Reviews") -> str:
    """For a model in which no suggestion awaits review."""
    state, advice = (
        reviews.state,
        "`annotate` with `terms` and `keep=True` suggests your own headings.",
    )
    if len(suggestion_table(state)):
        return "Every suggested tag has been reviewed."
    if state.part(KeptTerms):
        return "No tag is suggested: none of the kept terms fits an image that lacks it."
    if state.tags is None:
        return f"No tag is suggested, as the model was fitted without tags. {advice}"
    examples = int(np.median(np.bincount(state.tags.corpus.words)))
    return (
        f"No tag is suggested: the model suggests only those with a probability of {LIKELY} or "
        f"more, and its usual tag has {count_of(examples, 'example')} to learn from. {advice}"
    )


@dataclass(frozen=True)
class Review:
    """A verdict on one tag of some images. None takes an earlier verdict back.

    `images` maps each id to a key of its contents, so that a review outlives the fit, follows a
    file that is renamed, and never passes to another picture of the same name.
    """

    tag: str
    verdict: Verdict | None
    images: dict[str, str]

    def __post_init__(self) -> None:
        if self.verdict is not None:
            check_choice("`verdict`", self.verdict, VERDICTS)
        if not (isinstance(self.tag, str) and fold(self.tag) and len(self.tag) <= MAX_NAME_LENGTH):
            raise PictopicsError(f"A tag must be text of 1 to {MAX_NAME_LENGTH} characters.")
        # Half of an emoji can come from a browser, and cannot be written as UTF-8.
        tag = self.tag.encode("utf-8", "replace").decode().replace("\0", " ")
        object.__setattr__(self, "tag", " ".join(tag.split()))


def review_of(state: ModelState, rows: Sequence[int], tag: str, verdict: Verdict | None) -> Review:
    for row in rows:
        check_whole("An image's row", row, 0, len(state.ids) - 1)
    rows = sides_of(state).with_other_sides(rows)
    return Review(tag, verdict, {state.ids[row]: picture_key(state, row) for row in rows})


@dataclass(frozen=True, eq=False)
class Reviews:
    """The verdicts that stand. `by_row` has each reviewed image's, under their folded tags.

    Every output takes an image's tags from `tags_of`, and suggests only tags that have no verdict.
    `n_logged` counts the reviews that led to these verdicts, so that a page can notice new ones.
    """

    state: ModelState
    by_row: Mapping[int, Mapping[str, tuple[str, str]]] = field(default_factory=dict)
    n_logged: int = 0

    def __len__(self) -> int:
        return sum(map(len, self.by_row.values()))

    def of(self, row: int) -> dict[str, str]:
        """The verdict on each reviewed tag of one image."""
        return dict(self.by_row.get(row, {}).values())

    def tags_of(self, row: int) -> list[str]:
        """The image's own tags, without those that were rejected and with any that were added."""
        own = own_tags(self.state)[row]
        if not self.by_row.get(row):
            return own
        verdicts, held = self.by_row[row], set(map(fold, own))
        rejected = rejected_in(verdicts)
        added = [tag for key, (tag, _) in verdicts.items() if key not in held]
        return [tag for tag in own + added if fold(tag) not in rejected]

    def changed_tags(self) -> dict[int, list[str]]:
        """The tags of each image that has a verdict."""
        return {row: self.tags_of(row) for row in self.by_row}

    def verdict_on(self, row: int, tag: str) -> str | None:
        return self.by_row.get(row, {}).get(fold(tag), (tag, None))[1]

    def suggested_for(self, row: int) -> list[tuple[str, float]]:
        """The image's `suggested_tags` that have no verdict yet."""
        decided = self.by_row.get(row, {})
        return [pair for pair in suggested_tags(self.state, row) if fold(pair[0]) not in decided]

    def rejecting(self, tags: Iterable[str]) -> "Reviews":
        """Only the images for which one of these tags was rejected."""
        keys = set(map(fold, tags))
        return Reviews(self.state, {r: v for r, v in self.by_row.items() if keys & rejected_in(v)})

    def after(self, reviews: Iterable[Review]) -> "Reviews":
        by_row, reviews = dict(self.by_row), list(reviews)
        for review in reviews:
            folded = fold(review.tag)
            for row in _rows(self.state, review):
                by_row[row] = own = dict(by_row.get(row, {}))
                own.pop(folded, None)
                if review.verdict:
                    own[folded] = review.tag, review.verdict
        return Reviews(self.state, by_row, self.n_logged + len(reviews))

    def table(self) -> pd.DataFrame:
        records = [
            (row, self.state.ids[row], tag, verdict)
            for row in sorted(self.by_row)
            for tag, verdict in self.by_row[row].values()
        ]
        return pd.DataFrame(records, columns=["row", "image", "tag", "verdict"])

    def open_suggestions(self) -> pd.DataFrame:
        """The rows of `suggestion_table` that have no verdict yet."""
        table = suggestion_table(self.state)
        touched = table[table["row"].isin(self.by_row.keys())]
        pairs = zip(touched["row"], touched["tag"], strict=True)
        is_decided = np.array([fold(tag) in self.by_row[row] for row, tag in pairs], bool)
        return table.drop(touched.index[is_decided]).reset_index(drop=True)


def rejected_in(verdicts: Mapping[str, tuple[str, str]]) -> set[str]:
    """The folded tags that one image's verdicts reject."""
    return {key for key, (_, verdict) in verdicts.items() if verdict == "rejected"}


def history_of(state: ModelState, reviews: Iterable[Review]) -> History:
    history = defaultdict[int, dict[tuple[str, bool], bool]](dict)
    for review in reviews:
        key, gives = fold(review.tag), review.verdict != "rejected"
        for row in _rows(state, review):
            history[row] |= {each: False for each in history[row] if each[0] == key}
            if review.verdict:
                history[row][key, gives] = True
    return history


def _rows(state: ModelState, review: Review) -> list[int]:
    found = (find_picture(state, *image) for image in review.images.items())
    return [row for row in found if row is not None]


def read_reviews(folder: Path, start: int = 0) -> tuple[list[Review], int]:
    """The reviews from the byte `start` on, and where they end."""

    def parsed(each: dict[str, Any]) -> Review:
        return Review(each["tag"], each["verdict"], {k: str(v) for k, v in each["images"].items()})

    return read_log(folder / REVIEWS, parsed, start)


def append_reviews(folder: Path, reviews: Sequence[Review]) -> None:
    append_to_log(folder / REVIEWS, list(map(vars, reviews)))


def save_reviews(folder: Path, earlier: Sequence[Review], new: Sequence[Review]) -> None:
    """Append `new`, and those of the `earlier` reviews on which the folder has no verdict."""
    logged = read_reviews(folder)[0] if earlier else []
    known = {(fold(each.tag), *image) for each in logged for image in each.images.items()}
    missing = []
    for review in earlier:
        tag = fold(review.tag)
        if images := {k: v for k, v in review.images.items() if (tag, k, v) not in known}:
            missing.append(replace(review, images=images))
    append_reviews(folder, [*missing, *new])


def rows_in_model(images: Observations | PictureVectors, state: ModelState) -> dict[str, int]:
    """For the id of each image whose very file the model has, its row."""
    if isinstance(images, DocumentSet):
        return {}
    rows = {r.item.id: find_picture(state, r.item.id, key_of(r.digest)) for r in images.records}
    return {id_: row for id_, row in rows.items() if row is not None}


def verdicts_on(
    images: Observations | PictureVectors, reviews: Reviews
) -> dict[str, Mapping[str, tuple[str, str]]]:
    """For the id of each image that is one of the model's, its verdicts as `Reviews` has them."""
    state = reviews.state
    if isinstance(images, DocumentSet) or not reviews.by_row:
        return {}
    vision, named, found = state.require_vision(), defaultdict(list), {}
    same = rows_in_model(images, state)
    for reviewed in reviews.by_row:
        named[posixpath.basename(state.ids[reviewed])].append(reviewed)
    for place, record in enumerate(images.records):
        row = same.get(record.item.id)
        rows = named.get(posixpath.basename(record.item.id))
        if row is None and rows and isinstance(images, FeatureSet):  # It may have been saved again.
            row = row_with_class_token(
                vision, rows, images[place].class_token[vision.vocabulary.layer]
            )
        if row is not None and row in reviews.by_row:
            found[record.item.id] = reviews.by_row[row]
    return found
