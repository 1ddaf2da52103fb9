"""The list of images that a request describes: by topic, search, likeness or tag.

A list keeps the images that have been reviewed, so that it does not shift under the reviewer.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from pictopics.base.arrays import Array, top_indices, unit_rows
from pictopics.base.errors import PictopicsError
from pictopics.lda.metrics import HELD_SHARE
from pictopics.metadata.words import TagNumbers, fold
from pictopics.model.search import best_way
from pictopics.server.arguments import Arguments
from pictopics.server.workbench import ImageCaches, RequestContext
from pictopics.sources.items import Item
from pictopics.tagging.search import parse_query, rank_by_tags
from pictopics.tagging.verdicts import Reviews, why_no_suggestions
from pictopics.text.catalogue import has_any_term
from pictopics.text.index import n_unindexed
from pictopics.text.search import best_first, like_example, match_text
from pictopics.topics.sides import sides_of
from pictopics.topics.state import ModelState
from pictopics.topics.view import TopicView

# A word stands in for this many of the nearest ones, itself included, less and less by rank.
NEAR_WORDS = 12
MOST_WORDS_OF_A_REGION = 200

MOST_TAGS_LISTED = 2000

SEARCHES = ("catalogue", "suggested", "pictures", "tags", "text")


@dataclass(frozen=True)
class Ranking:
    """`rows` are in order. `detail` gives what a row's tile shows; `facts` describe the list.

    In a search of the pictures, the first `n_matches` rows match, and the rest are only near. A
    list that `shows_fronts` has each back replaced by its front, once it has been filtered.
    """

    rows: Array
    detail: Callable[[int], dict[str, Any]] = lambda row: {}
    facts: dict[str, Any] = field(default_factory=dict)
    n_matches: int | None = None
    shows_fronts: bool = False

    @classmethod
    def matches_first(cls, rows: Array, matches: Array, **others: Any) -> Self:
        return cls(
            rows[np.argsort(~matches, kind="stable")], n_matches=int(matches.sum()), **others
        )

    def among(self, wanted: Array) -> Self:
        """Only the rows in a mask of the images."""
        n = self.n_matches and int(wanted[self.rows[: self.n_matches]].sum())
        return replace(self, rows=self.rows[wanted[self.rows]], n_matches=n)


class NoAnswerError(PictopicsError):
    """A valid query that this model cannot answer, such as one for a tag that it lacks."""


def like_image(state: ModelState, example: int) -> Ranking:
    """The order that `search` gives for an example, without the example itself."""
    rows, _ = like_example(state, state.require_vision().class_token[example], example)
    return Ranking(rows[rows != example])


def like_region(state: ModelState, example: int, words: Sequence[int]) -> Ranking:
    """The images with most of a region's visual words, or of words that look like them.

    Each of the region's words counts for at most 1, so an image with all its parts comes first.
    """
    vectors, corpus = state.require_vision().word_vectors, state.corpus
    vectors = unit_rows(vectors - vectors.mean(axis=0))
    near = top_indices(vectors[list(words)[:MOST_WORDS_OF_A_REGION]] @ vectors.T, NEAR_WORDS)
    parts, ranks = np.indices(near.shape).reshape(2, -1)
    weights = sparse.csr_array((1 / (1 + ranks), (near.ravel(), parts)), (len(vectors), len(near)))
    found = corpus.to_tokens() @ weights.astype(np.float32)
    found.data = -np.expm1(-found.data / 2)
    scores = found.sum(axis=1)
    scores[example] = 0
    rows = best_first(scores)[: np.count_nonzero(scores)]
    return Ranking(rows, lambda row: {"lit": np.intersect1d(corpus[row], near)})


def by_tags(reviews: Reviews, query: str) -> Ranking:
    rows, _, matches = rank_by_tags(reviews, parse_query(query, reviews.state.require_tags()))
    return Ranking.matches_first(rows, matches, facts={"by": "tags"})


def by_text(view: TopicView, query: str, caches: ImageCaches, among: Array | None) -> Ranking:
    """This runs the image-text model. The tile of a match lights the visual words where it lies."""

    def find(rows: list[int]) -> dict[int, Item]:
        return {row: found[0] for row in rows if (found := caches.pictures.originals.read(row))}

    match, corpus = match_text(view, query, caches.runtime, find, among), view.state.corpus

    def detail(row: int) -> dict[str, Any]:
        return {"lit": np.unique(corpus[row][match.segments(corpus[row]) & match.matches[row]])}

    facts = {"by": "text", "indexed": match.indexed}
    return Ranking.matches_first(
        match.ranked, match.matches[match.ranked], detail=detail, facts=facts
    )


def tag_counts(context: RequestContext, passing: Array | None) -> dict[str, Any]:
    """Each tag's counts, and the first image that awaits review, with its place in the list."""
    waiting, reviewed = context.reviews.open_suggestions(), _verdicts(context)
    rows = images_to_review(context).rows
    if passing is not None:
        waiting, reviewed = (t[passing[t["row"].to_numpy(int)]] for t in (waiting, reviewed))
        rows = rows[passing[rows]]
    tags, is_rejected = reviewed["tag"].map(_speller(context)), reviewed["verdict"] == "rejected"
    kinds = {"open": waiting["tag"], "accepted": tags[~is_rejected], "rejected": tags[is_rejected]}
    counts = pd.DataFrame({kind: each.value_counts() for kind, each in kinds.items()})
    counts = counts.fillna(0).astype(int).rename_axis("tag").reset_index()
    counts = counts.sort_values(["open", "tag"], ascending=[False, True])[:MOST_TAGS_LISTED]
    first = int(waiting["row"].min()) if len(waiting) else None
    return {
        "tags": counts.to_dict("records"),
        "nOpen": len(waiting),
        "whyNone": ""
        if len(waiting) or passing is not None
        else why_no_suggestions(context.reviews),
        "nReviews": len(_verdicts(context)),
        "next": None if first is None else {"row": first, "at": np.searchsorted(rows, first)},
    }


def tag_names(context: RequestContext) -> list[str]:
    """The tags to offer while the user types."""
    tags = context.view.state.tags
    known = [*context.reviews.table()["tag"], *(tags.names if tags else [])]
    return list({fold(tag): tag for tag in reversed(known)}.values())[::-1][:MOST_TAGS_LISTED]


def images_to_review(context: RequestContext) -> Ranking:
    return _with_suggestions(context.caches.suggestions)


def images_of_tag(context: RequestContext, tag: str) -> Ranking:
    """The images for which the tag is suggested, surest first, and then others with a verdict."""
    suggestions, reviewed = context.caches.suggestions, _verdicts(context)
    mine = _surest_first(suggestions[suggestions["tag"] == _speller(context)(tag)])
    chances = dict(zip(mine["row"], mine["probability"].round(2), strict=True))
    reviewed = reviewed[reviewed["tag"].map(fold) == fold(tag)]
    verdicts = dict(zip(reviewed["row"], reviewed["verdict"], strict=True))
    rows = np.array(list(chances | verdicts), int)
    return Ranking(rows, lambda row: {"p": chances.get(row), "verdict": verdicts.get(row)})


def images_with_suggestion(context: RequestContext, query: str) -> Ranking:
    """The images that have all the words only if their unreviewed suggestions count too."""
    waiting = context.reviews.open_suggestions()
    tags = [tag for tag in waiting["tag"].unique() if has_any_term(tag, query)]
    mine, extra = _surest_first(waiting[waiting["tag"].isin(tags)]), context.reviews.changed_tags()
    for row, tag in mine[["row", "tag"]].to_numpy().tolist():
        extra[row] = [*extra.get(row, context.reviews.tags_of(row)), tag]
    rows, _ = context.caches.catalogue().find(query, extra)
    return _with_suggestions(mine[mine["row"].isin(rows)])


def _verdicts(context: RequestContext) -> pd.DataFrame:
    """A back has the verdicts of its front, which are counted once."""
    table = context.reviews.table()
    return table[~sides_of(context.view.state).is_back[table["row"].to_numpy(int)]]


def _speller(context: RequestContext) -> Callable[[str], str]:
    """Spells a tag as the suggestions do, or else as the model does."""
    tags, suggested = context.view.state.tags, context.caches.suggestions["tag"].unique()
    own, known = {fold(tag): tag for tag in suggested}, TagNumbers(tags.names if tags else [])
    return lambda tag: own.get(fold(tag)) or known.spelling(tag)


def _surest_first(table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values("probability", ascending=False, kind="stable")


def _with_suggestions(table: pd.DataFrame) -> Ranking:
    rows, pairs = table["row"].to_numpy(int), table[["tag", "probability"]].round(2).to_numpy()
    return Ranking(pd.unique(rows), lambda row: {"suggested": pairs[rows == row]})


def find_images(context: RequestContext, arguments: Arguments) -> Ranking:
    """A search decides the order. Otherwise it is by the share of the topic or motif, if any.

    A search of the pictures gives its matches, or on request the `nearest` of the other images.
    """
    passing, shares = context.passing(arguments), _shares(context.view, arguments)
    wanted = np.ones(context.n_images, bool) if passing is None else passing
    for each in shares:
        wanted &= each >= arguments.share("min", HELD_SHARE)
    ranking = _searched(context, arguments, wanted)
    if ranking is None:
        rows = np.flatnonzero(wanted)
        rows = rows[best_first(shares[0][rows])] if shares else rows
        ranking = Ranking(rows[np.argsort(~context.caches.has_picture[rows], kind="stable")])
    ranking = ranking.among(wanted)
    if ranking.shows_fronts:
        return Ranking(sides_of(context.view.state).as_fronts(ranking.rows)[0])
    if ranking.n_matches is None:
        return ranking
    nearest = slice(ranking.n_matches, None)
    return replace(
        ranking, rows=ranking.rows[nearest if "nearest" in arguments else slice(ranking.n_matches)]
    )


def _shares(view: TopicView, arguments: Arguments) -> list[Array]:
    shares = []
    if "topic" in arguments:
        shares.append(view.coverage_in(view.column(arguments.number("topic"))))
    if "motif" in arguments:
        motifs = view.require_motifs()
        column = motifs.column(arguments.number("motif"))
        shares.append(motifs.stored_shares[:, [column]].toarray().ravel())
    return shares


def _searched(context: RequestContext, arguments: Arguments, wanted: Array) -> Ranking | None:
    state, kept = context.view.state, context.caches.rankings
    if "like" in arguments:
        row = arguments.number("like", context.n_images)
        if "words" not in arguments:
            return kept.get(row, lambda: like_image(state, row))
        words = arguments.numbers("words", state.corpus.n_words)
        return kept.get((row, *words), lambda: like_region(state, row, words))
    if "tag" in arguments:
        return images_of_tag(context, arguments.text("tag"))
    if "review" in arguments:
        return images_to_review(context)
    query, kind = arguments.text("q", "").strip(), arguments.choice("in", SEARCHES, "catalogue")
    if not query:
        return None
    if kind == "catalogue":
        column = arguments.choice("column", context.caches.columns.names, "")
        rows, _ = context.caches.catalogue(column).find(query, context.reviews.changed_tags())
        return Ranking(rows, shows_fronts=True)
    if kind == "suggested":
        return images_with_suggestion(context, query)
    try:
        return _in_the_pictures(context, kind, query, wanted)
    except PictopicsError as error:
        raise NoAnswerError(str(error)) from error


def _in_the_pictures(context: RequestContext, kind: str, query: str, wanted: Array) -> Ranking:
    """The kind "pictures" chooses between tags and text as the command `search` does."""
    view, caches = context.view, context.caches
    if (best_way(view.state, query) if kind == "pictures" else kind) == "tags":
        return by_tags(context.reviews, query)
    # Without an index, the images that are checked must be those that the list can show.
    among = None if wanted.all() or not n_unindexed(view.state) else wanted
    key = query, among is not None and np.packbits(among).tobytes()
    search = partial(by_text, view, query, caches, among)
    return caches.rankings.get(key, lambda: caches.models.submit(search).result())
