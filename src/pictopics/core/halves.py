"""Proposing how to split a topic, and showing the two halves before the user decides."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pictopics.base.arrays import Array
from pictopics.base.checks import check_whole
from pictopics.base.errors import PictopicsError
from pictopics.core.edits import Edit, check_visible
from pictopics.core.members import exemplars
from pictopics.core.revisions import view_of
from pictopics.core.split import tokens_of
from pictopics.core.view import TopicView
from pictopics.topics.metrics import HELD_SHARE

# The user places the motifs with this much of the topic. The others follow those they appear with.
SMALLEST_PART = 0.02
# Every way to divide this many is tried.
MOST_MOTIFS = 12


@dataclass(frozen=True)
class Half:
    """`motifs` come with their parts of the whole topic. `examples` are rows, best first."""

    number: int
    motifs: list[tuple[int, float]]
    share: float
    n_images: int
    examples: list[int]


@dataclass(frozen=True)
class Halves:
    """`edit` makes the split, and `view` is the model as it would then be."""

    kept: Half
    new: Half
    edit: Edit
    view: TopicView


def propose_split(
    view: TopicView, topic: int, motifs: Sequence[int] | None = None, n_examples: int = 12
) -> Halves:
    """The halves if `motifs` go to a new topic. By default, the two that appear together least."""
    edit, sizes = _divide(view, topic, motifs)
    state, after = view.state, view_of(view.state, [*view.edits, edit])

    def half(number: int, is_new: bool) -> Half:
        place = after.column(number)
        coverage = after.coverage_in(place)
        return Half(
            number,
            [(motif, size) for motif, size in sizes.items() if (motif in edit.motifs) == is_new],
            float(after.mean_shares[place]),
            int((coverage >= HELD_SHARE).sum()),
            exemplars(coverage, n_examples, state.twins).tolist(),
        )

    return Halves(half(topic, False), half(state.n_topics, True), edit, after)


def split_edit(view: TopicView, topic: int, motifs: Sequence[int] | None = None) -> Edit:
    """The edit of `propose_split`, alone."""
    return _divide(view, topic, motifs)[0]


def _divide(
    view: TopicView, topic: int, motifs: Sequence[int] | None
) -> tuple[Edit, dict[int, float]]:
    """The edit, and the topic's main motifs with their parts of it, largest first."""
    check_whole("A topic's number", topic, 0)
    check_visible(view.curation, topic)
    state, column, of_word = view.state, view.column(topic), view.require_motifs().of_word
    sizes = np.bincount(of_word, view.word_counts[column], len(view.require_motifs()))
    sizes = sizes / max(sizes.sum(), 1)
    order = [int(motif) for motif in np.argsort(-sizes, kind="stable") if sizes[motif]]
    main = [motif for motif in order[:MOST_MOTIFS] if sizes[motif] >= SMALLEST_PART]
    if motifs is not None:
        motifs = _checked(motifs, topic, order, main)
        main = [motif for motif in order if motif in main or motif in motifs]
    elif len(main) < 2:
        raise PictopicsError(
            f"Topic {topic} is made of one motif, so there is nothing to split it along; "
            "fit with a larger `n_topics` for finer topics and motifs."
        )
    affinity = _affinity(view, column, len(sizes))
    if motifs is None:
        motifs = _best_division(affinity, main, sizes)
    staying = [motif for motif in main if motif not in motifs]
    leaning = affinity[:, motifs].sum(axis=1) - affinity[:, staying].sum(axis=1)
    following = [motif for motif in order if motif not in main and leaning[motif] > 0]
    edit = Edit("split", (topic, state.n_topics), motifs=tuple(sorted([*motifs, *following])))
    return edit, {motif: float(sizes[motif]) for motif in main}


def _checked(motifs: Sequence[int], topic: int, held: list[int], main: list[int]) -> list[int]:
    listing = f"its motifs are {', '.join(map(str, main))}"
    for motif in motifs:
        check_whole("A motif's number", motif, 0)
        if motif not in held:
            raise PictopicsError(f"Topic {topic} has no motif {motif}; {listing}.")
    if not len(motifs) or set(motifs) >= set(main):
        raise PictopicsError(f"Each half of topic {topic} needs a motif; {listing}.")
    return sorted(set(map(int, motifs)))


def _affinity(view: TopicView, column: int, n_motifs: int) -> Array:
    """How much more often than by chance two motifs share an image, within one topic, (M, M).

    This is Newman's modularity matrix. It favours halves that are both distinct and large.
    """
    state = view.state
    rows, words, chances = tokens_of(
        state.topics, view.parts[column], state.corpus, state.image_topics
    )
    places = rows, view.require_motifs().of_word[words]
    held = sparse.csr_array(
        (chances / state.corpus.lengths[rows], places), (len(state.ids), n_motifs)
    )
    together = (held.T @ held).toarray()
    totals = together.sum(axis=1)
    return together - np.outer(totals, totals) / max(totals.sum(), 1e-12)


def _best_division(affinity: Array, motifs: list[int], sizes: Array) -> list[int]:
    """The smaller side of the division of `motifs` that has the highest modularity."""
    divisions = np.arange(1, 2 ** (len(motifs) - 1))[:, None] >> np.arange(len(motifs)) & 1
    signs = 2.0 * divisions - 1
    scores = (signs @ affinity[np.ix_(motifs, motifs)] * signs).sum(axis=1)
    sides = [np.array(motifs)[divisions[scores.argmax()] == side] for side in (1, 0)]
    return sorted(min(sides, key=lambda side: sizes[side].sum()).tolist())
