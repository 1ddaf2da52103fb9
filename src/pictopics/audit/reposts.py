"""Letting the copies that the audit has found count once in a statistic, or as one cluster."""

from dataclasses import replace
from typing import Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from scipy import sparse

from pictopics.audit.findings import copies_in
from pictopics.audit.inspection import uninspected
from pictopics.base.arrays import Array
from pictopics.base.checks import check_choice
from pictopics.base.errors import PictopicsError
from pictopics.base.plurals import count_of
from pictopics.base.progress import Progress
from pictopics.metadata.dates import date_columns
from pictopics.metadata.image_table import Metadata
from pictopics.shares.groups import parse_dates
from pictopics.shares.prevalence import survey_design
from pictopics.topics.state import ModelState

Reposts: TypeAlias = Literal["once", "cluster"]
# How the name of a column of weights ends if reposts have none.
ONCE = "without reposts"


def allowing_for_reposts(state: ModelState, how: Reposts, progress: Progress) -> Metadata:
    """The metadata with a new column of weights, or of clusters, which includes the earlier one."""
    check_choice("`reposts`", how, get_args(Reposts))
    state.require_vision()
    if len(uninspected(state)) == len(state.ids):
        raise PictopicsError("Reposts have not been looked for yet; run `audit` first.")
    metadata, pairs = state.metadata, copies_in(state)[["row", "other_row"]].to_numpy(int)
    weights, clusters = survey_design(metadata)
    pictures = _connected(pairs, len(weights))
    n_reposts = count_of(len(pictures) - pictures.max() - 1, "repost")
    if how == "cluster":
        firsts = pd.Series(np.arange(len(clusters))).groupby(clusters).transform("first")
        links = np.vstack([pairs, np.column_stack([firsts.index, firsts])])
        name = f"{metadata.cluster} and reposts" if metadata.cluster else "reposts"
        progress.notice(f"The audit found {n_reposts}. Each shares a cluster with its original.")
        return replace(_with_column(metadata, name, _connected(links, len(weights))), cluster=name)
    dates, order = date_columns(metadata)[:1], np.flatnonzero(weights)
    for name in dates:
        days = parse_dates(metadata.cells[name], metadata.date_format).to_numpy()
        order = order[np.argsort(days[order], kind="stable")]
    kept = order[np.unique(pictures[order], return_index=True)[1]]
    first = f"earliest by {dates[0]!r}" if dates else "first"
    progress.notice(
        f"The audit found {n_reposts}. Only the {first} of each picture's copies counts."
    )
    name = f"{metadata.weights} {ONCE}".strip()
    weights = weights * np.isin(np.arange(len(weights)), kept)
    return replace(_with_column(metadata, name, weights), weights=name)


def design_in_words(metadata: Metadata) -> list[str]:
    weights = metadata.weights.removesuffix(ONCE).strip()
    phrases = {
        f"weighted by {weights}": weights,
        "counting each reposted picture once": metadata.weights.endswith(ONCE),
        f"allowing for clusters by {metadata.cluster}": metadata.cluster,
    }
    return [phrase for phrase, holds in phrases.items() if holds]


def _connected(pairs: Array, n: int) -> Array:
    links = sparse.coo_array((np.ones(len(pairs)), tuple(pairs.T)), (n, n))
    return np.asarray(sparse.csgraph.connected_components(links, directed=False)[1])


def _with_column(metadata: Metadata, name: str, values: Array) -> Metadata:
    cells = pd.Series([f"{value:.12e}" for value in values.tolist()], metadata.table.index, object)
    return replace(metadata, table=metadata.table.assign(**{name: cells}))
