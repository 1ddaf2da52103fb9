"""Scoring a model's images for any words or for an example, and saying which match, and where."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeAlias
from unicodedata import normalize

import numpy as np
import pandas as pd
from PIL import Image

from pictopics.base.arrays import Array, unit_rows
from pictopics.base.errors import NothingReadableError, PictopicsError
from pictopics.base.progress import silent
from pictopics.base.runtime import Runtime
from pictopics.display.thumbnails import mask_of
from pictopics.encoders.image_text import TextModel
from pictopics.features.vectors import picture_vectors, text_vectors
from pictopics.metadata.words import (
    fold,
    without_accents,
)
from pictopics.sources.items import Collection, Item
from pictopics.text.embeddings import CosineEstimator, describe, thumbnail_vectors
from pictopics.text.index import PictureIndex, text_model_of
from pictopics.text.matches import matching_rows
from pictopics.text.word_list import PROMPT, THEME_COSTS, built_in_words, word_list
from pictopics.topics.names import TextEmbeddings
from pictopics.topics.originals import unchanged
from pictopics.topics.sides import sides_of
from pictopics.topics.state import ByIdentity, ModelState
from pictopics.topics.view import TopicView

FindItems: TypeAlias = Callable[[list[int]], Mapping[int, Item]]

# Where an image has its own vector, the estimate from the fit has this weight beside it.
ESTIMATE_WEIGHT = 0.4
# A motif shows the query if it stands this many standard deviations above the model's motifs. In a
# model with few motifs none can stand so far, and this part of the most that is possible will do.
CLEAR_MATCH, OF_THE_MOST = 2.5, 0.45
# Of an image's motifs, those within this many standard deviations of its best are lit too.
NEAR_BEST = 0.5

# Without an index, the image-text model looks at this many of the likeliest images.
CANDIDATES = 32

PLACE_COLUMNS = ["motif", "motif_name", "left", "top", "right", "bottom"]


def check_query(query: str) -> None:
    if not fold(query).strip(".,;|?!*'\" "):
        raise PictopicsError('The query is empty; give some words, such as "children on a porch".')


def likeness(example: Array, vectors: Array) -> Array:
    """The cosine of each of `vectors` with `example`."""
    target = unit_rows(example.astype(np.float64))
    blocks = np.array_split(vectors, len(vectors) // 4096 + 1)
    return np.concatenate([unit_rows(block.astype(np.float64)) @ target for block in blocks])


def like_example(state: ModelState, example: Array, row: int | None) -> tuple[Array, Array]:
    """The rows, most alike first, and all likenesses. Backs count only if `row` is a back."""
    scores, sides = likeness(example, state.require_vision().class_token), sides_of(state)
    rows = best_first(scores)
    return (rows if row is not None and sides.is_back[row] else sides.without_backs(rows)), scores


def best_first(scores: Array, top: int = 0) -> Array:
    """The rows of the `top` highest scores, or of all if it is 0."""
    return np.argsort(-scores, kind="stable")[: top or None]


@dataclass(frozen=True)
class TextMatch:
    """`scores` has an entry for each image, near its cosine with the query.

    `ranked` has the rows, best first and without backs, and the mask `matches` those that show the
    query. Unless all images are `indexed`, others may show it too. `motifs` has each motif's match
    in standard deviations, and `motif_of_word` each word's motif.
    """

    scores: Array
    ranked: Array
    matches: Array
    motifs: Array
    motif_of_word: Array
    indexed: bool

    @property
    def _clear(self) -> float:
        return float(min(CLEAR_MATCH, OF_THE_MOST * np.sqrt(max(len(self.motifs) - 1, 1))))

    def best_motif(self, words: Array) -> int | None:
        """The motif of an image with these visual `words` that shows the query, if any does."""
        held = self.motif_of_word[words]
        best = int(held[self.motifs[held].argmax()]) if len(held) else None
        return best if best is not None and self.motifs[best] >= self._clear else None

    def segments(self, words: Array) -> Array:
        """Which of an image's segments show the query, given the visual word of each."""
        matches = self.motifs[self.motif_of_word[words]]
        return matches >= max(self._clear, matches.max(initial=0) - NEAR_BEST)


def query_vector(query: str, model: TextModel, runtime: Runtime) -> Array:
    """Letter case and spacing make no difference, and nor do accents to an English model."""
    typed = normalize("NFC", query.encode("utf-8", "replace").decode())
    text, plain = " ".join(typed.lower().replace("\0", " ").split()), without_accents(typed)
    if text != plain and model.is_english():
        text = plain
    return text_vectors([text], model, replace(runtime, progress=silent()))[0]


def matches_among(
    ranked: Array, vectors: Array, query: str, model: TextModel, runtime: Runtime
) -> Array:
    """A mask of the `vectors` that show the query. Only the first of the rows `ranked` can."""
    prompted = query_vector(PROMPT.format(query.strip().rstrip(".")), model, runtime)
    rivals = word_list(built_in_words(THEME_COSTS), model, replace(runtime, progress=silent()))
    rows = matching_rows(ranked, vectors, prompted, rivals.vectors.astype(np.float32))
    return np.isin(np.arange(len(vectors)), rows)


def match_text(
    view: TopicView, query: str, runtime: Runtime, find: FindItems, among: Array | None = None
) -> TextMatch:
    """`find` gives the files of some rows. Candidates for a check are taken from the mask `among`.

    A model that was never named is described first, and the cache keeps that for next time.
    """
    state = view.state
    state.require_vision()
    check_query(query)
    text_embeddings = state.names.embeddings or _described(state, runtime)
    _check_index(state, text_embeddings)
    model, motifs, sides = text_embeddings.model, view.require_motifs(), sides_of(state)
    wanted = query_vector(query, model, runtime)
    estimator = state.cached(
        lambda: CosineEstimator(motifs, text_embeddings), ByIdentity(text_embeddings)
    )
    scores, index = estimator.cosines(wanted), state.part(PictureIndex)
    is_indexed, candidates = bool(index and index.covered.all()), list[int]()
    if index is None or not is_indexed:
        likeliest = sides.without_backs(best_first(scores))
        likeliest = likeliest if among is None else likeliest[among[likeliest]]
        index, candidates = _checked(state, text_embeddings, likeliest, find, runtime)
    exact = (1 - ESTIMATE_WEIGHT) * index.scores(wanted) + ESTIMATE_WEIGHT * scores
    if candidates and not index.covered.all():
        # An image that was less likely than all the candidates stays behind them.
        scores -= max(scores[~index.covered].max() - exact[candidates].min() + 1e-6, 0)
    scores = np.where(index.covered, exact, scores)
    ranked = sides.without_backs(best_first(scores))
    matches = matches_among(ranked[index.covered[ranked]], index.vectors, query, model, runtime)
    by_motif = estimator.motif_matches(wanted)
    return TextMatch(scores, ranked, matches, by_motif, motifs.of_word, is_indexed)


def _checked(
    state: ModelState, known: TextEmbeddings, likeliest: Array, find: FindItems, runtime: Runtime
) -> tuple[PictureIndex, list[int]]:
    """An index of the images whose vectors the model has, and of the candidates; and their rows.

    A candidate is seen in its thumbnail or else in its file. One that has neither is passed over.
    """
    vectors = np.zeros((len(state.ids), known.sample_vectors.shape[1]), np.float16)
    vectors[known.sample_rows] = known.sample_vectors
    has_vector = np.isin(np.arange(len(vectors)), known.sample_rows)
    if index := state.part(PictureIndex):
        vectors[index.covered] = index.vectors[index.covered]
        has_vector |= index.covered
    likeliest, quiet = likeliest[~has_vector[likeliest]], replace(runtime, progress=silent())
    first, checked = likeliest[:CANDIDATES].tolist(), []
    if items := find([row for row in first if row not in state.gallery]):
        with suppress(NothingReadableError):
            found = picture_vectors(
                Collection(list(items.values())), known.model, replace(quiet, ray=None)
            )
            same = unchanged(state, found.records, 0, quiet)
            vectors[checked := list(same.values())] = found.vectors[list(same)]
    pictured = likeliest[np.isin(likeliest, list(state.gallery))]
    if rows := pictured[: CANDIDATES - len(checked)].tolist():
        vectors[rows] = thumbnail_vectors(state, rows, known.model, quiet)
    return PictureIndex(known.model, vectors), checked + rows


def _described(state: ModelState, runtime: Runtime) -> TextEmbeddings:
    model = text_model_of(state)
    return state.cached(lambda: describe(state, model, runtime), model, state.gallery_key)


def _check_index(state: ModelState, text_embeddings: TextEmbeddings) -> None:
    index = state.part(PictureIndex)
    if index and (
        index.model != text_embeddings.model
        or index.vectors.shape[1] != text_embeddings.motif_vectors.shape[1]
    ):
        raise PictopicsError(
            f"The index no longer matches the model: it was made with {_label(index.model)}, and "
            f"the names with {_label(text_embeddings.model)}. Use `index` to make it again."
        )


def _label(model: TextModel) -> str:
    return f"{model.name} ({model.revision.removeprefix('sha256:')[:7]})"


def match_places(view: TopicView, match: TextMatch, rows: Array) -> pd.DataFrame:
    """For each of `rows`, the motif that matches and the box around it, as parts of the sides.

    A row is empty unless the image and one of its motifs match. Without a thumbnail, it has no box.
    """
    records = [
        dict(zip(PLACE_COLUMNS, _place(view, match, row), strict=False)) for row in rows.tolist()
    ]
    kinds = {"motif": "Int64", "motif_name": object} | dict.fromkeys(PLACE_COLUMNS[2:], float)
    return pd.DataFrame(records, columns=PLACE_COLUMNS).astype(kinds)


def _place(view: TopicView, match: TextMatch, row: int) -> list[object]:
    if not match.matches[row]:
        return []
    thumbnail = view.state.gallery.get(row)
    motif = match.best_motif(thumbnail.words if thumbnail else view.state.corpus[row])
    if motif is None:
        return []
    place: list[object] = [motif, view.require_motifs().names[motif][0]]
    if thumbnail is None:
        return place
    mask = Image.fromarray(mask_of(thumbnail.segments, match.segments(thumbnail.words)))
    edges = zip(mask.getbbox() or (), mask.size * 2, strict=False)
    return place + [round(edge / side, 3) for edge, side in edges]
