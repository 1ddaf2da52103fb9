"""Revising a state by splits, and taking them back.

A model folder holds the state as it was fitted, and its edits list the splits.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from pictopics.base.arrays import Array
from pictopics.core.edits import Edit, apply_edits
from pictopics.core.split import Cut, Revision, Split
from pictopics.core.state import ModelState
from pictopics.core.thumbnail import Thumbnail
from pictopics.core.view import TopicView
from pictopics.topics.fitted import FittedTopics


def view_of(state: ModelState, edits: Sequence[Edit]) -> TopicView:
    """The view after `edits`, whichever splits `state` has so far."""
    n_topics = state.n_topics - len(state.revisions) + sum(e.action == "split" for e in edits)
    n_motifs = 0 if state.motifs is None else state.motifs.shape[1]
    cuts = apply_edits(edits, n_topics, n_motifs).cuts
    while state.splits_key != cuts[: len(state.revisions)]:
        state = _without_last_split(state)
    for cut in cuts[len(state.revisions) :]:
        state = _with_split(state, cut)
    return TopicView(state, edits)


def as_fitted(state: ModelState) -> ModelState:
    """The state with none of its splits."""
    while state.revisions:
        state = _without_last_split(state)
    return state


def _with_split(state: ModelState, cut: Cut) -> ModelState:
    assert state.motifs is not None  # `apply_edits` has checked the motifs.
    split = Split(cut, state.topics, np.isin(state.motifs.argmax(axis=1).ravel(), cut.motifs))
    shares, parts = split.shares(state.corpus, state.image_topics), split.parts
    revision = Revision(
        split,
        state.image_topics[:, parts],
        {row: each.topics for row, each in state.gallery.items()},
        state.recurrence,
        state.generated_names,
    )
    # What was measured or said of the whole topic does not hold for its halves.
    recurrence = None if state.recurrence is None else np.append(state.recurrence, np.nan)
    if recurrence is not None:
        recurrence[parts] = np.nan
    names = [[] if k in parts else each for k, each in enumerate(state.generated_names)]
    is_part = np.isin(np.arange(state.n_topics), parts)

    def redrawn(thumbnail: Thumbnail) -> Thumbnail:
        moving = is_part[thumbnail.topics] & split.moved[thumbnail.words]
        if not moving.any():
            return thumbnail
        return replace(thumbnail, topics=np.where(moving, state.n_topics, thumbnail.topics))

    return state.revised(
        topics=_split_topics(split, _tag_fractions(state, split, shares)),
        image_topics=shares,
        gallery={row: redrawn(each) for row, each in state.gallery.items()},
        recurrence=recurrence,
        generated_names=[*names, []] if names else [],
        revisions=(*state.revisions, revision),
    )


def _split_topics(split: Split, tag_fractions: Array) -> FittedTopics:
    before, whole = split.before, np.array([split.fraction])

    def counts(table: Array, fractions: Array) -> Array:
        """Rounding each part's move on its own keeps the totals."""
        moving = np.rint(table[split.parts] * fractions).astype(table.dtype)
        result = np.concatenate([table, moving.sum(axis=0, keepdims=True, dtype=table.dtype)])
        result[split.parts] -= moving
        return result

    # The new topic starts as a copy of one that it comes from, which gives it any Gaussian.
    return replace(
        before.reordered(np.append(np.arange(len(before.alpha)), split.parts[0])),
        alpha=split.divided(before.alpha[None], whole)[0],
        sizes=counts(before.sizes, whole),
        word_counts=sparse.csr_array(counts(before.word_counts.toarray(), split.moved)),
        tag_counts=sparse.csr_array(counts(before.tag_counts.toarray(), tag_fractions)),
    )


def _tag_fractions(state: ModelState, split: Split, shares: Array) -> Array:
    """How much of each tag moves: the new topic's part of both halves, in the tag's images."""
    if state.tags is None:
        return np.zeros(state.topics.tag_counts.shape[1])
    fitted = slice(state.n_fitted)
    by_tag = state.tags.corpus.to_counts()[fitted].T
    both = state.image_topics[fitted, split.parts].sum(axis=1)
    return np.minimum((by_tag @ shares[fitted, -1]) / np.maximum(by_tag @ both, 1e-12), 1)


def _without_last_split(state: ModelState) -> ModelState:
    revision, new = state.revisions[-1], state.n_topics - 1
    split = revision.split
    shares = state.image_topics[:, :-1].copy()
    shares[:, split.parts] = revision.shares
    likeliest = np.array(split.parts)[split.before.topic_word[split.parts].argmax(axis=0)]

    def restored(row: int, thumbnail: Thumbnail) -> Thumbnail:
        moved = thumbnail.topics == new
        if not moved.any():
            return thumbnail
        earlier = revision.segment_topics.get(row)
        if earlier is None or len(earlier) != len(moved):  # It was drawn after the split.
            earlier = likeliest[thumbnail.words]
        return replace(thumbnail, topics=np.where(moved, earlier, thumbnail.topics))

    # Names that were generated after the split stay, except those of its halves.
    names = state.generated_names[:-1]
    for part in split.parts if names else ():
        names[part] = revision.generated_names[part] if revision.generated_names else []
    return state.revised(
        topics=split.before,
        image_topics=shares,
        gallery={row: restored(row, each) for row, each in state.gallery.items()},
        recurrence=revision.recurrence,
        generated_names=names,
        revisions=state.revisions[:-1],
    )
