"""Giving a fitted model more metadata, to keep or for a single call."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from pictopics.audit.reposts import Reposts, allowing_for_reposts
from pictopics.base.progress import Progress
from pictopics.base.runtime import Runtime
from pictopics.folder.later_metadata import index_of, with_metadata
from pictopics.metadata.dates import date_notices
from pictopics.metadata.describe import DescriptionOptions, with_tables
from pictopics.metadata.image_table import Metadata
from pictopics.metadata.join import cells_of_series
from pictopics.model.working_copy import WorkingCopy
from pictopics.report.columns import column_notices
from pictopics.shares import prevalence
from pictopics.tagging.added_tags import with_added_tags
from pictopics.tagging.own_tags import OwnTags, corrected_tags, own_tags, tag_columns
from pictopics.tagging.verdicts import Review, history_of
from pictopics.topics.state import ModelState
from pictopics.topics.view import TopicView


def add_metadata(
    model: WorkingCopy,
    options: DescriptionOptions,
    runtime: Runtime,
    *,
    weights: str | None,
    cluster: str | None,
    covariates: Sequence[str] | None,
) -> None:
    """See `VisualTopicModel.add_metadata`."""
    progress = runtime.progress

    def changed(state: ModelState) -> ModelState:
        metadata = state.metadata
        if options.tables:
            metadata = with_tables(metadata, index_of(state, runtime), options, progress)
        metadata = metadata.labelled(options.label_column).with_survey_design(weights, cluster)
        metadata = metadata.for_pages(options.columns)
        if options.date_format is not None:
            metadata = replace(metadata, date_format=options.date_format)
        if covariates is not None:
            metadata = replace(metadata, covariates=as_tuple(covariates))
        _check_choices(metadata, model.view)
        reviews = model.all_reviews() if options.tables else None
        return _with_new_metadata(state, metadata, reviews, progress)

    model.change(changed)
    if options.tables or options.columns is not None:
        for notice in column_notices(model.state):
            progress.notice(notice)


def _check_choices(metadata: Metadata, view: TopicView) -> None:
    """Try the weights, clusters and covariates, so that an invalid choice is never saved."""
    prevalence.survey_design(metadata)
    if metadata.covariates:
        trial = TopicView(replace(view.state, metadata=metadata), view.edits)
        prevalence.regression(trial, metadata.covariates)


def _with_new_metadata(
    state: ModelState, metadata: Metadata, reviews: Sequence[Review] | None, progress: Progress
) -> ModelState:
    """Given the `reviews` so far, any tags in new tables correct those of the images."""
    is_new_format = metadata.date_format not in (state.metadata.date_format, "")
    old = {} if is_new_format else state.metadata.cells
    changed = [name for name, cells in metadata.cells.items() if not cells.equals(old.get(name))]
    for notice in date_notices(metadata, changed) if changed else ():
        progress.notice(notice)
    new = with_metadata(state, metadata)
    if reviews is None or not tag_columns(new, metadata.cells):
        return new
    history = history_of(state, reviews)
    tags = corrected_tags(new, own_tags(state), state.metadata.cells, history, progress)
    return new.with_part(OwnTags(tags))


def with_design(
    model: WorkingCopy,
    weights: str | None,
    cluster: str | None,
    reposts: Reposts | None,
    progress: Progress,
) -> TopicView:
    """The view with added tags, and these weights and clusters. None keeps the model's choice."""
    view = with_added_tags(model.view, model.verdicts())
    state = replace(view.state, metadata=view.state.metadata.with_survey_design(weights, cluster))
    if reposts is not None:
        state = replace(state, metadata=allowing_for_reposts(state, reposts, progress))
    return TopicView(state, view.edits)


def with_series(
    view: TopicView,
    columns: str | pd.Series | Sequence[str | pd.Series],
    index: pd.Index,
    progress: Progress,
) -> tuple[TopicView, str | list[str]]:
    """A view whose metadata has each Series as a new column, and the names of `columns`.

    `index` is that of `image_topics_`.
    """
    if isinstance(columns, str):
        return view, columns
    state, names = view.state, []
    cells = state.metadata.cells.copy()
    for column in [columns] if isinstance(columns, pd.Series) else columns:
        if isinstance(column, pd.Series):
            name = "group" if column.name is None else str(column.name)
            while name in cells:
                name += " (given)"
            found = cells_of_series(column, state.ids, index, progress)
            cells[name], column = pd.Series(found, dtype=object), name
        names.append(str(column))
    state = replace(state, metadata=state.metadata.with_cells(cells))
    return TopicView(state, view.edits), names


def as_tuple(columns: Sequence[str]) -> tuple[str, ...]:
    return (columns,) if isinstance(columns, str) else tuple(columns)
