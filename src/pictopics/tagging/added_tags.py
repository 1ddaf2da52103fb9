"""The tags that a user has added or accepted, as a column by which images can be grouped."""

from dataclasses import replace

import pandas as pd

from pictopics.metadata.image_table import Metadata
from pictopics.metadata.words import fold
from pictopics.tagging.verdicts import Reviews
from pictopics.topics.view import TopicView

ADDED = "added_tags"
# The images with no such tag are a group too, so that there is one to compare with.
WITHOUT = "(untagged)"


def with_added_column(metadata: Metadata, reviews: Reviews) -> Metadata:
    """The metadata itself if no tag was added, or if the user has a column of that name."""
    spellings, added = dict[str, str](), {}
    for row, verdicts in reviews.by_row.items():
        if tags := [tag for tag, verdict in verdicts.values() if verdict != "rejected"]:
            added[row] = tuple(spellings.setdefault(fold(tag), tag) for tag in tags)
    if not added or ADDED in metadata.table:
        return metadata
    cells = pd.Series(WITHOUT, metadata.table.index, object)
    cells.iloc[list(added)] = ["; ".join(tags) for tags in added.values()]
    table = metadata.table.assign(**{ADDED: cells})
    return replace(metadata, table=table, lists=metadata.lists | {ADDED: added})


def with_added_tags(view: TopicView, reviews: Reviews) -> TopicView:
    metadata = with_added_column(view.state.metadata, reviews)
    if metadata is view.state.metadata:
        return view
    return TopicView(replace(view.state, metadata=metadata), view.edits)
