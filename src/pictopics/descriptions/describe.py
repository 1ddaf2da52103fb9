"""Gathering all that is known of a collection, before any image is encoded."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pictopics.checks import check_choice, check_whole
from pictopics.descriptions.joining import find_tables, join_tables, paths_of
from pictopics.descriptions.matching import ImageIndex
from pictopics.descriptions.metadata import (
    FOLDER_COLUMNS,
    LABEL_COLUMNS,
    Metadata,
    from_folders,
    one_row_each,
)
from pictopics.descriptions.shards import rows_in_shards
from pictopics.descriptions.tables import as_text
from pictopics.descriptions.tags import Terms, terms_beside, terms_in_table, terms_of
from pictopics.errors import PictopicsError
from pictopics.progress import Progress, silent
from pictopics.runtime import Runtime
from pictopics.sources.collect import IMAGE_COLUMNS, find_column
from pictopics.sources.items import Collection


@dataclass(frozen=True, kw_only=True)
class DescriptionOptions:
    """`tags` is True to look for them, False to use none, or one entry for each image."""

    metadata: Any = None
    tags: bool | Sequence[Any] = True
    tags_column: str | None = None
    tags_as: str | None = None
    min_count: int | None = None
    label_column: str | None = None
    date_format: str | None = None
    seed_words: Any = None

    def __post_init__(self) -> None:
        if self.tags_as is not None:
            check_choice("tags_as", self.tags_as, ("tags", "sentences"))
        if self.min_count is not None:
            check_whole("min_count", self.min_count, 1)
        if self.tags is False and self.tags_column:
            raise PictopicsError("Give either --tags-column or --no-tags, not both.")

    @property
    def tables(self) -> list[Any]:
        if isinstance(self.metadata, list | tuple):
            return list(self.metadata)
        return [] if self.metadata is None else [self.metadata]


def with_tables(
    metadata: Metadata, ids: Sequence[str], tables: Sequence[Any], progress: Progress
) -> Metadata:
    """Add the columns of `tables` after the fit, when only the images' ids are known."""
    if not tables:
        return metadata
    index = ImageIndex(ids, [None] * len(ids))
    rows = join_tables(tables, index, progress)
    for table in tables:  # A cell that a corrected table leaves empty is empty from now on.
        metadata = metadata.without(join_tables([table], index, silent()))
    extended = metadata.adding(one_row_each(rows, len(ids), progress))
    brings_label = find_column(
        extended.table.columns.difference(metadata.table.columns), LABEL_COLUMNS
    )
    if brings_label and metadata.label in ("", *FOLDER_COLUMNS):
        return extended.labelled(brings_label)
    return extended


def describe(
    collection: Collection, options: DescriptionOptions, runtime: Runtime
) -> tuple[Metadata, Terms | None]:
    ids, paths = [item.id for item in collection.items], paths_of(collection)
    index, progress = ImageIndex(ids, paths), runtime.progress
    try:
        tables = options.tables or find_tables(collection)
        rows = join_tables(tables, index, progress, local=not options.tables)
    except PictopicsError as error:
        if options.tables or options.tags is not False:
            raise
        progress.notice(f"{error} It is not used.")
        rows = pd.DataFrame()
    if collection.table is not None:
        own = collection.table.drop(columns=find_column(collection.table.columns, IMAGE_COLUMNS))
        rows = pd.concat([as_text(own), rows]).fillna("")
    if in_shards := rows_in_shards(collection, progress):
        rows = pd.concat([*in_shards, rows]).fillna("")
    folders = from_folders(ids, several_sources=any(collection.roots))
    metadata = Metadata(folders, date_format=options.date_format or "")
    metadata = metadata.adding(one_row_each(rows, len(ids), progress))
    metadata = metadata.labelled(
        options.label_column or find_column(metadata.table.columns, LABEL_COLUMNS)
    )

    sentences = None if options.tags_as is None else options.tags_as == "sentences"
    if options.tags is False:
        return metadata, None
    if options.tags is not True:
        if len(options.tags) != len(ids):
            raise PictopicsError(f"There are {len(ids):,} images but {len(options.tags):,} tags.")
        cells = as_text(pd.DataFrame({"tags": list(options.tags)}, dtype=object))["tags"]
        return metadata, terms_of([[cell] for cell in cells], sentences, "the tags given")
    if options.tags_column:
        rows = pd.concat([rows, folders[folders.columns.difference(rows.columns)]]).fillna("")
    terms = terms_in_table(rows, len(ids), options.tags_column, sentences)
    return metadata, terms or terms_beside(collection, sentences, runtime)
