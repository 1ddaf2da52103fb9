"""Choosing among the kinds of search, and making the table of results.

Tags are scored in `tagging.search`, other words and example images in `text.search`, and the
metadata in `text.catalogue`. The workbench calls the same functions, from `server.search`.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from pictopics.base.arrays import Array
from pictopics.base.checks import check_choice, check_whole
from pictopics.base.errors import PictopicsError
from pictopics.base.files.atomic import as_path
from pictopics.base.runtime import Runtime
from pictopics.encoders.image_text import chosen_text_model
from pictopics.features.vectors import picture_vectors
from pictopics.metadata.tags import Tags
from pictopics.metadata.words import TagNumbers
from pictopics.model.working_copy import WorkingCopy
from pictopics.report.columns import Columns
from pictopics.sources.collect import ImageSource, collect
from pictopics.sources.columns import require_column
from pictopics.sources.counts import CountsSource
from pictopics.sources.names import PICTURE_SUFFIXES, split_id
from pictopics.tagging.own_tags import own_tags
from pictopics.tagging.search import are_tags, parse_query, rank_by_tags
from pictopics.tagging.tag_index import LIKELY
from pictopics.tagging.tagger import METHODS, Method
from pictopics.tagging.trained import ready_to_tag, require_tagger
from pictopics.tagging.verdicts import Reviews, verdicts_on
from pictopics.text.catalogue import Catalogue
from pictopics.text.index import PictureIndex, text_model_of, used_text_model
from pictopics.text.search import (
    PLACE_COLUMNS,
    best_first,
    check_query,
    like_example,
    likeness,
    match_places,
    match_text,
    matches_among,
    query_vector,
)
from pictopics.topics.originals import locate_rows
from pictopics.topics.sides import sides_of
from pictopics.topics.state import ModelState
from pictopics.topics.transform import noting_skipped, observe, observe_images
from pictopics.topics.view import TopicView

SearchBy: TypeAlias = Literal["tags", "text", "catalogue"]


def search(
    model: WorkingCopy,
    query: ImageSource,
    source: ImageSource | CountsSource | None,
    runtime: Runtime,
    *,
    top: int,
    method: Method,
    by: SearchBy | None,
    where: bool,
    column: str | None,
) -> pd.DataFrame:
    """See `VisualTopicModel.search`."""
    check_choice("`method`", method, METHODS)
    check_whole("`top`", top, 0)
    if by is not None:
        check_choice("`by`", by, get_args(SearchBy))
    by = by or (None if column is None else "catalogue")
    if column is not None and by != "catalogue":
        raise PictopicsError("`column` goes with a search by catalogue.")
    if by == "catalogue" and source is not None:
        raise PictopicsError("A search by catalogue is of the model's images; leave out `source`.")
    if where and (by not in (None, "text") or source is not None):
        raise PictopicsError("`where` goes with a search of the fitted images by text.")
    if isinstance(query, list | tuple) and all(isinstance(word, str) for word in query):
        query = ", ".join(query)

    view, state = model.view, model.state
    if isinstance(query, str) and (by or not _names_an_image(state, query)):
        usual = "tags" if method != "blend" else best_way(state, query)
        kind: str = by or ("text" if where else usual)
        if kind == "catalogue":
            table = _by_catalogue(model.verdicts(), query, column)
        elif kind == "tags":
            table = _by_tags(model.verdicts(), runtime, query, source, method)
        else:
            check_query(query)
            with _suggesting_tags(query, None if by or where else state.tags):
                table = _by_text(view, runtime, query, source, top, where)
    elif by or where:
        raise PictopicsError("`by` and `where` go with words, not with an example image.")
    else:
        kind, table = "example", _by_example(state, runtime, query, source)
    table.attrs["by"] = kind
    return table[: top or None].copy()


def best_way(state: ModelState, query: str) -> SearchBy:
    """The tagger answers a query that consists of tags, and any that nothing else could answer."""
    has_text_model = used_text_model(state) or chosen_text_model(state.recipe.text_model)
    if not state.vision or (state.tags and not has_text_model):
        return "tags"
    return "tags" if state.tags and are_tags(query, state.tags) else "text"


def searchable(state: ModelState, columns: Columns, only: str = "") -> Catalogue:
    """The ids, every column and the tags, or `only` one column, which then serves as the title."""
    blank, tags = [""] * len(state.ids), own_tags(state)
    if only and only == columns.of_tags:
        return Catalogue([blank], blank, tags)
    if only:
        return Catalogue([columns.cells[only]], columns.cells[only], None)
    others = [
        cells
        for name, cells in columns.cells.items()
        if name not in (columns.of_tags, columns.of_added)
    ]
    return Catalogue([state.ids, *others], columns.cells.get(columns.title or "", blank), tags)


@contextmanager
def _suggesting_tags(query: str, tags: Tags | None) -> Iterator[None]:
    """If a search by text fails, also say why the tags did not answer, as for a misspelt one."""
    try:
        yield
    except PictopicsError as error:
        try:
            if tags:
                parse_query(query, tags)
        except PictopicsError as unknown:
            raise PictopicsError(f"{unknown} A search by text failed too. {error}") from error
        raise


def ranking(ids: Sequence[str], rows: Array, scores: Array, matches: Array | None) -> pd.DataFrame:
    """`scores` and `matches` have an entry for each of `rows`, which are in order."""
    images, ranks = [ids[row] for row in rows], range(1, len(rows) + 1)
    table = pd.DataFrame({"image": images, "score": scores, "rank": ranks})
    if matches is not None:
        table["matches"], table.attrs["n_matches"] = matches, int(matches.sum())
    return table


def _names_an_image(state: ModelState, query: str) -> bool:
    if state.tags and query in TagNumbers(state.tags.names):
        return False
    if state.vision and query in state.row_of and not (state.tags and are_tags(query, state.tags)):
        return True
    path = as_path(query) if query.startswith("~/") else query
    is_named = query.lower().endswith(tuple(PICTURE_SUFFIXES)) or split_id(query)[1]
    return os.path.isfile(path) or bool(is_named)  # noqa: PTH113


def _by_catalogue(reviews: Reviews, query: str, column: str | None) -> pd.DataFrame:
    check_query(query)
    state, columns = reviews.state, Columns(reviews)
    only = "" if column is None else require_column(columns.metadata.table, column)
    rows, scores = searchable(state, columns, only).find(query, reviews.changed_tags())
    rows, places = sides_of(state).as_fronts(rows)
    return ranking(state.ids, rows, scores[places], np.ones(len(rows), bool))


def _by_tags(
    reviews: Reviews,
    runtime: Runtime,
    query: str,
    source: ImageSource | CountsSource | None,
    method: Method,
) -> pd.DataFrame:
    state = reviews.state
    tagger, tags = require_tagger(state)
    wanted = parse_query(query, tags)
    if source is None:
        if method != "blend":
            raise PictopicsError('Only `method="blend"` is indexed; give images with `source`.')
        return ranking(state.ids, *rank_by_tags(reviews, wanted))
    images = ready_to_tag(observe(state, source, runtime), tagger, method)
    if verdicts := verdicts_on(images, reviews.rejecting(tags.names[tag] for tag in wanted)):
        images = images.select([n for n, id_ in enumerate(images.ids) if id_ not in verdicts])
    found = images.map("Searching", lambda each: tagger.predict(each, method)[wanted])
    chances = np.reshape(list(found), (-1, len(wanted)))
    scores, matches = np.log(chances).sum(axis=1), chances.min(axis=1) >= LIKELY
    rows = best_first(scores)
    return noting_skipped(ranking(images.ids, rows, scores[rows], matches[rows]), images)


def _by_text(
    view: TopicView,
    runtime: Runtime,
    query: str,
    source: ImageSource | CountsSource | None,
    top: int,
    where: bool,
) -> pd.DataFrame:
    view.state.require_vision()
    if source is not None:
        model = text_model_of(view.state)
        found = picture_vectors(collect(source, runtime), model, runtime)
        scores = PictureIndex(model, found.vectors).scores(query_vector(query, model, runtime))
        rows = best_first(scores)
        matches = matches_among(rows, found.vectors, query, model, runtime)
        table = ranking(found.ids, rows, scores[rows], matches[rows])
        table.attrs |= {"skipped": dict(found.skipped), "indexed": True}
        return table
    match = match_text(view, query, runtime, partial(locate_rows, view.state, runtime))
    rows = match.ranked
    table = ranking(view.state.ids, rows, match.scores[rows], match.matches[rows])
    if where:
        table[PLACE_COLUMNS] = match_places(view, match, rows[: top or None])
    table.attrs["indexed"] = match.indexed
    return table


def _by_example(
    state: ModelState,
    runtime: Runtime,
    query: ImageSource,
    source: ImageSource | CountsSource | None,
) -> pd.DataFrame:
    vision, row = state.require_vision(), None
    layer = vision.vocabulary.layer
    if isinstance(query, str) and not as_path(query).exists() and query in state.ids:
        example = vision.class_token[row := state.ids.index(query)]
    else:
        examples = observe_images(state, collect(query, runtime), runtime)
        vectors = [examples[i].class_token[layer] for i in range(len(examples))]
        example = np.mean(vectors, axis=0, dtype=np.float64)
    if source is None:
        rows, scores = like_example(state, example, row)
        return ranking(state.ids, rows, scores[rows], None)
    images = observe_images(state, collect(source, runtime), runtime)
    tokens = np.stack(list(images.map("Searching", lambda each: each.class_token[layer].copy())))
    rows = best_first(scores := likeness(example, tokens))
    return noting_skipped(ranking(images.ids, rows, scores[rows], None), images)
