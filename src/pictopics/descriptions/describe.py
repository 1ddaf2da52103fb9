"""Gathering a collection's metadata and tags, before any image is encoded."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import pandas as pd

from pictopics.base.checks import check_choice, check_whole
from pictopics.base.errors import PictopicsError
from pictopics.base.execution.runtime import Runtime
from pictopics.base.progress import Progress
from pictopics.descriptions.joining import find_tables, join_tables, match_tables, paths_of, stacked
from pictopics.descriptions.matching import ImageIndex
from pictopics.descriptions.metadata import Metadata, from_folders, one_row_each
from pictopics.descriptions.seed_words import SeedWords
from pictopics.descriptions.shards import rows_in_shards
from pictopics.descriptions.tables import as_text
from pictopics.descriptions.tags import Terms, terms_in_sidecars, terms_in_table, terms_of
from pictopics.sources.columns import IMAGE_COLUMNS, find_column, require_column
from pictopics.sources.items import Collection

MetadataTable: TypeAlias = str | os.PathLike[str] | pd.DataFrame
MetadataSource: TypeAlias = MetadataTable | Sequence[MetadataTable]

LABEL_COLUMNS = ("label", "class", "category", "labels", "folder", "source")
FOLDER_COLUMNS = ("source", "top_folder", "folder")


@dataclass(frozen=True, kw_only=True)
class DescriptionOptions:
    """`tags` is True to look for them, False to use none, or one entry for each image."""

    metadata: MetadataSource | None = None
    tags: bool | Sequence[Any] = True
    tags_column: str | None = None
    tags_as: str | None = None
    min_count: int | None = None
    label_column: str | None = None
    date_format: str | None = None
    seed_words: SeedWords | None = None
    image_column: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.tags_as is not None:
            check_choice("`tags_as`", self.tags_as, ("tags", "sentences"))
        if self.min_count is not None:
            check_whole("`min_count`", self.min_count, 1)
        if self.tags is False and self.tags_column:
            raise PictopicsError("Give either `tags_column` or `tags=False`, not both.")

    def listing(self, source: Any) -> Any:
        """The source, in which `image_column` lists the images if it is a DataFrame's column."""
        if not isinstance(source, pd.DataFrame) or not self.image_column:
            return source
        if self.tables and self.image_column not in source:
            return source
        column = require_column(source, self.image_column)
        # The first column with the most usual name is the one that lists the images.
        listed = source[column].rename("file name")
        return pd.concat([listed, source.drop(columns=column)], axis=1)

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
    matched = match_tables(tables, ImageIndex(ids, [None] * len(ids)), progress)
    for table in matched:  # An empty cell in a corrected table clears the old value.
        metadata = metadata.without(table)
    extended = metadata.adding(one_row_each(stacked(matched), len(ids), progress))
    new_columns = extended.table.columns.difference(metadata.table.columns)
    new_label = find_column(new_columns, LABEL_COLUMNS)
    if new_label and metadata.label in ("", *FOLDER_COLUMNS):
        return extended.labelled(new_label)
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
        rows = stacked([as_text(own), rows])
    if in_shards := rows_in_shards(collection, progress):
        rows = stacked([*in_shards, rows])
    folders = from_folders(ids, several_sources=any(collection.roots))
    metadata = Metadata(folders, date_format=options.date_format or "")
    metadata = metadata.adding(one_row_each(rows, len(ids), progress))
    label = options.label_column or find_column(metadata.table.columns, LABEL_COLUMNS)
    metadata = metadata.labelled(label)

    sentences = None if options.tags_as is None else options.tags_as == "sentences"
    if options.tags is False:
        return metadata, None
    if options.tags is not True:
        if len(options.tags) != len(ids):
            raise PictopicsError(f"`tags` needs {len(ids):,} entries, not {len(options.tags):,}.")
        cells = as_text(pd.DataFrame({"tags": list(options.tags)}, dtype=object))["tags"]
        return metadata, terms_of([[cell] for cell in cells], sentences, "the tags given")
    if options.tags_column:
        rows = stacked([rows, folders[folders.columns.difference(rows.columns)]])
    terms = terms_in_table(rows, len(ids), options.tags_column, sentences)
    return metadata, terms or terms_in_sidecars(collection, sentences, runtime)
