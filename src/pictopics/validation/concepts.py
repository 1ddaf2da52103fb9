"""What is checked against the codes: some topics, some motifs, a tag, or a search in words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pictopics.base.arrays import Array
from pictopics.base.checks import check_positive, check_whole
from pictopics.base.errors import PictopicsError
from pictopics.base.plurals import in_words
from pictopics.base.runtime import Runtime
from pictopics.lda.metrics import HELD_SHARE
from pictopics.metadata.words import TagNumbers, fold
from pictopics.tagging.trained import TrainedTagger
from pictopics.tagging.verdicts import Reviews, suggestion_table
from pictopics.text.index import n_unindexed
from pictopics.text.search import match_text
from pictopics.topics.edits import Edit
from pictopics.topics.level import Level
from pictopics.topics.view import TopicView

KINDS = ("topics", "motifs", "tag", "search")
# Another topic joins the match for an earlier one if it adds this much to the correlation.
LEAST_GAIN = 0.02


@dataclass(frozen=True)
class Concept:
    """Topics and motifs have `numbers`, whose shares are summed. A tag or a search has a `text`."""

    kind: str
    numbers: tuple[int, ...] = ()
    text: str = ""

    @classmethod
    def chosen(
        cls,
        topics: int | Sequence[int],
        motifs: int | Sequence[int],
        tag: str | None,
        search: str | None,
    ) -> Self | None:
        given = []
        for kind, numbers in (("topics", topics), ("motifs", motifs)):
            for number in (listed := np.atleast_1d(numbers).tolist()):
                check_whole(f"Each of `{kind}`", number, 0)
            given += [cls(kind, tuple(dict.fromkeys(listed)))] * bool(listed)
        given += [
            cls(kind, text=text.strip())
            for kind, text in (("tag", tag), ("search", search))
            if text
        ]
        if given[1:]:
            raise PictopicsError("Give only one of `topics`, `motifs`, `tag` and `search`.")
        return given[0] if given else None


@dataclass(frozen=True)
class Measure:
    """A concept's score for each image, and whether the model `says_yes` by its `rule`."""

    title: str
    subject: str
    rule: str
    scores: Array
    says_yes: Array


def measure_of(
    concept: Concept, view: TopicView, reviews: Reviews, min_share: float | None, runtime: Runtime
) -> Measure:
    if concept.numbers:
        return _of_shares(_level(view, concept), concept.numbers, min_share)
    if min_share is not None:
        raise PictopicsError("`min_share` goes with topics and motifs.")
    if concept.kind == "tag":
        return _of_tag(reviews, concept.text)
    if n_unindexed(view.state):
        raise PictopicsError("To measure every image by a search, first use `index`.")
    match = match_text(view, concept.text, runtime, lambda rows: {})
    title = f'the search for "{concept.text}"'
    return Measure(title, concept.text, "it matches the search", match.scores, match.matches)


def _level(view: TopicView, concept: Concept) -> Level:
    """A topic can still be checked after it has been hidden."""
    if hidden := tuple(view.curation.hidden):
        view = TopicView(view.state, [*view.edits, Edit("show", hidden)])
    return view.level(concept.kind)


def _of_shares(level: Level, numbers: Sequence[int], min_share: float | None) -> Measure:
    columns, shares, noun = list(map(level.column, numbers)), level.coverage, level.noun
    scores, names = shares[:, columns].sum(axis=1), [level.names[k][0] for k in columns]
    listed = [
        f"{n} ({name})" if level.names[k][1] != "none" else str(n)
        for n, k, name in zip(numbers, columns, names, strict=True)
    ]
    title = f"{noun}{'s' * (len(columns) > 1)} {in_words(listed)}"
    these = f"these {noun}s together have" if columns[1:] else f"this {noun} has"
    if min_share is None and noun == "topic":
        says_yes = scores > np.delete(shares, columns, axis=1).max(axis=1, initial=0)
        rule = f"{these} a larger share of it than any other topic"
    else:
        least = HELD_SHARE if min_share is None else min_share
        check_positive("`min_share`", least, high=1)
        says_yes, rule = scores >= least, f"{these} {100 * least:g}% of it or more"
    return Measure(title, " or ".join(names), rule, scores, says_yes)


def _of_tag(reviews: Reviews, tag: str) -> Measure:
    state, key = reviews.state, fold(tag)
    scores, trained = np.zeros(len(state.ids)), state.part(TrainedTagger)
    if trained and state.tags and (number := TagNumbers(state.tags.names).get(tag)) is not None:
        scores = trained.index.column(number, len(state.tags.names))
    suggested = suggestion_table(state)
    suggested = suggested[suggested["tag"].map(fold) == key]
    scores[suggested["row"]] = suggested["probability"]
    says_yes = np.isin(np.arange(len(scores)), suggested["row"])
    has = np.array([key in map(fold, reviews.tags_of(row)) for row in range(len(scores))])
    scores[has], says_yes[has] = 1, True
    rejected = list(reviews.rejecting([tag]).by_row)
    scores[rejected], says_yes[rejected] = 0, False
    if not scores.any():
        raise PictopicsError(f"No image has the tag {tag!r}, and it is suggested for none.")
    return Measure(
        f'the tag "{tag}"', tag, "it has the tag, or the tag is suggested", scores, says_yes
    )


def followed(
    concept: Concept, view: TopicView, rows: Array, earlier: Array
) -> tuple[Concept, float]:
    """The topics or motifs whose shares of the images `rows` are now most like those `earlier`.

    Also return the correlation. Merges, splits and new fits all change what a number stands for.
    """
    level = _level(view, concept)
    shares = level.coverage[rows]

    def likeness(columns: Sequence[int]) -> float:
        one, other = (each - each.mean() for each in (shares[:, columns].sum(axis=1), earlier))
        return float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-12))

    if set(concept.numbers) <= set(level.numbers):
        own = shares[:, list(map(level.column, concept.numbers))].sum(axis=1)
        if np.allclose(own, earlier, atol=1e-4):
            return concept, 1.0
    if concept.kind == "topics":
        merged = [n for n, parts in view.curation.parts.items() if set(parts) & {*concept.numbers}]
        own = shares[:, list(map(level.column, merged))].sum(axis=1)
        if merged and (own >= earlier - 1e-4).all():
            return replace(concept, numbers=tuple(merged)), likeness([*map(level.column, merged)])
    chosen: list[int] = []
    while rest := [k for k in range(len(level)) if k not in chosen]:
        best = max(rest, key=lambda k: likeness([*chosen, k]))
        if chosen and likeness([*chosen, best]) < likeness(chosen) + LEAST_GAIN:
            break
        chosen.append(best)
    numbers = tuple(sorted(level.numbers[k] for k in chosen))
    return replace(concept, numbers=numbers), likeness(chosen)
