"""A sweep that threads can share, and whose result does not depend on their number.

The documents are cut into blocks by the corpus's size alone, and the blocks into rounds. Each block
of a round starts from the same counts and has its own random stream. It sees its own moves, but
those of the round's other blocks only afterwards, which is what makes the sampler near-exact.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pictopics.base.arrays import Array
from pictopics.topics.kernels.draws import split_state
from pictopics.topics.kernels.sparse_sweep import Documents, replay, sweep

# A corpus with fewer tokens than two blocks is sampled exactly.
TOKENS_PER_BLOCK = 24_000
MOST_BLOCKS = 256
NARROWEST_ROUND, MOST_ROUNDS = 8, 8
# Each thread works on its own copy of the counts, unless copying would cost more than it saves.
MOST_BYTES_COPIED, CELLS_COPIED_PER_TOKEN = 2**30, 16
NO_MOVES = np.empty((0, 3), np.uint32)


@dataclass(frozen=True)
class Crew:
    """The calling thread and `size` - 1 more."""

    size: int = 1
    pool: ThreadPoolExecutor | None = None


@contextmanager
def open_crew(size: int) -> Iterator[Crew]:
    with ThreadPoolExecutor(max(1, size - 1), "pictopics") as pool:
        yield Crew(size, pool)


def plan_rounds(offsets: Array) -> list[list[tuple[int, int]]]:
    """Each round's blocks, as ranges of documents with about equal numbers of tokens."""
    n_blocks = int(np.clip(offsets[-1] // TOKENS_PER_BLOCK, 1, MOST_BLOCKS))
    n_blocks = 2 ** round(np.log2(n_blocks))  # So that common numbers of threads share evenly.
    edges = np.searchsorted(offsets, np.linspace(0, offsets[-1], n_blocks + 1))
    blocks = list(pairwise(edges.tolist()))
    width = max(NARROWEST_ROUND, n_blocks // MOST_ROUNDS)
    return [blocks[first : first + width] for first in range(0, n_blocks, width)]


def sweep_round(
    documents: Documents,
    blocks: list[tuple[int, int]],
    counts: Array,
    topic_totals: Array,
    state: Array,
    crew: Crew,
) -> None:
    if len(blocks) == 1:
        sweep(documents, *blocks[0], counts, topic_totals, state, NO_MOVES)
        return
    size = max(1, min(crew.size, len(blocks), MOST_BYTES_COPIED // counts.nbytes))
    n_tokens = documents.offsets[blocks[-1][1]] - documents.offsets[blocks[0][0]]
    if counts.size > CELLS_COPIED_PER_TOKEN * n_tokens:
        size = 1
    waiting = iter(list(zip(blocks, split_state(state, len(blocks)), strict=True)))

    def work() -> list[Array]:
        table, totals = (
            (counts, topic_totals) if size == 1 else (counts.copy(), topic_totals.copy())
        )
        made = []
        for (first, last), stream in waiting:
            moves = np.empty((documents.offsets[last] - documents.offsets[first], 3), np.uint32)
            made.append(moves[: sweep(documents, first, last, table, totals, stream, moves)])
            replay(made[-1], -1, table, totals)
        return made

    helpers = [crew.pool.submit(work) for _ in range(size - 1)] if crew.pool else []
    everything = work() + [moves for helper in helpers for moves in helper.result()]
    replay(np.concatenate(everything), 1, counts, topic_totals)
