"""The words of a metadata column that are typical of each topic's images."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import xlogy

from pictopics.base.arrays import Array, top_indices
from pictopics.base.corpus import Corpus, offsets_of
from pictopics.base.errors import PictopicsError
from pictopics.metadata.image_table import Metadata
from pictopics.metadata.words import fold, lower_case, stop_words_for, tokenise
from pictopics.sources.columns import require_column
from pictopics.topics.members import MEMBER_SHARE
from pictopics.topics.state import ByIdentity, ModelState
from pictopics.topics.view import TopicView

WORDS_LISTED, FEWEST_IMAGES = 12, 3
# The log-likelihood ratio that chance gives one word in a thousand.
LEAST_EVIDENCE = 10.83
# Rows that are read of a larger collection, and to tell whether a column holds text.
MOST_ROWS, ROWS_TRIED = 20_000, 200
# A column of text has more words than one of categories, and words that come again, unlike ids.
FEWEST_WORDS, MOST_UNIQUE = 15, 0.95
COLUMNS = ["topic", "name", "word", "n_images", "share", "elsewhere", "score"]


def text_columns(metadata: Metadata, names: list[str]) -> list[str]:
    """Those of the columns `names` that hold text, the wordiest first."""
    table, lengths = metadata.table, {}
    for name in names:
        cells = table[name][table[name] != ""]
        documents = list(map(tokenise, cells.iloc[:: len(cells) // ROWS_TRIED + 1]))
        counts = pd.Series([word for each in documents for word in each]).value_counts()
        if len(counts) >= FEWEST_WORDS and (counts == 1).mean() <= MOST_UNIQUE:
            lengths[name] = counts.sum() / len(documents)
    return sorted(lengths, key=lambda name: -lengths[name])


def typical_words(view: TopicView, column: str) -> pd.DataFrame:
    """See `VisualTopicModel.typical_words`. The score is Dunning's log-likelihood ratio."""
    state = view.state
    column = require_column(state.metadata.table, column)
    rows, words, has = state.cached(
        lambda: _words_in(state, column), column, ByIdentity(state.metadata)
    )
    if not words:
        raise PictopicsError(f"No word occurs in {FEWEST_IMAGES} cells of the column {column!r}.")
    members = sparse.csr_array(view.coverage_of(rows).T >= MEMBER_SHARE, dtype=float)
    inside, sizes = (members @ has).toarray(), members.sum(axis=1)[:, None]
    outside, others = has.sum(axis=0) - inside, len(rows) - sizes
    share, elsewhere = inside / sizes.clip(min=1), outside / others.clip(min=1)

    def log_likelihood(k: Array, n: Array | int) -> Array:
        return xlogy(k, k) + xlogy(n - k, n - k) - xlogy(n, n)

    apart = log_likelihood(inside, sizes) + log_likelihood(outside, others)
    scores = 2 * (apart - log_likelihood(inside + outside, len(rows)))
    scores *= (share > elsewhere) & (inside >= FEWEST_IMAGES)
    figures = np.dstack([share, elsewhere, scores])
    records = [
        (view.numbers[k], view.names[k][0], words[w], int(inside[k, w]), *figures[k, w])
        for k, best in enumerate(top_indices(scores, WORDS_LISTED))
        for w in best
        if scores[k, w] >= LEAST_EVIDENCE
    ]
    return pd.DataFrame(records, columns=COLUMNS)


def _words_in(state: ModelState, column: str) -> tuple[list[int], list[str], sparse.csr_array]:
    """The rows that have a cell, the words that recur in them, and which rows have which words."""
    cells = state.metadata.table[column].to_numpy()
    rows = np.flatnonzero(cells != "")
    rows = np.sort(np.random.default_rng(0).permutation(rows)[:MOST_ROWS]).tolist()
    documents = [tokenise(lower_case(cells[row])) for row in rows]
    numbers, words = pd.factorize(np.array([word for each in documents for word in each], object))
    corpus = Corpus(numbers.astype(np.int32), offsets_of(list(map(len, documents))), len(words))
    has = corpus.to_counts().sign()
    common = stop_words_for(documents)
    kept = [
        n for n in np.flatnonzero(has.sum(axis=0) >= FEWEST_IMAGES) if fold(words[n]) not in common
    ]
    return rows, list(words[kept]), has[:, kept]
