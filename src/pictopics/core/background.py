"""Finding the segments that show no tag, such as the bare paper around a drawing."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from pictopics.base.arrays import Array
from pictopics.base.corpus import Corpus

# To take a tag, a segment's words must multiply the odds of an image having it by this much.
LEAST_ODDS_RATIO = 2.5
# They must also be in less than this share of the images that lack the tag.
MOST_ELSEWHERE = 0.065


@dataclass(frozen=True)
class WordsAndTags:
    """`counts`, (V + 1, W + 1), is the number of images with each word and each tag.

    The last row counts images whatever their words, and the last column whatever their tags.
    """

    counts: sparse.csr_array

    @classmethod
    def count(cls, words: Corpus, tags: Corpus) -> Self:
        always = np.ones((len(words), 1), np.int32)
        held, given = (sparse.hstack([each.to_counts().sign(), always]) for each in (words, tags))
        return cls(sparse.csr_array(held.T @ given))

    def rates(self, words: Array, tags: Array) -> Array:
        """Three shares for each of `words` and each of `tags`, (3, words, tags).

        They are the share of all images that have the tag, the share of the word's images that
        have it, and the share of the images without the tag that have the word.
        """
        table = self.counts[np.append(words, -1)][:, np.append(tags, -1)].toarray()
        both, with_word = table[:-1, :-1], table[:-1, -1:]
        with_tag, n = table[-1, :-1], table[-1, -1]
        usual = (with_tag + 0.5) / (n + 1)
        given_word = (both + usual) / (with_word + 1)
        elsewhere = (with_word - both) / (n - with_tag + 1)
        return np.stack(np.broadcast_arrays(usual, given_word, elsewhere))


def says_little(rates: Array) -> Array:
    """Whether words with these `rates`, (3, ...), are too weak a sign of their tag."""
    usual, given_word, elsewhere = rates
    odds_ratio = given_word / (1 - given_word) * (1 - usual) / usual
    return np.asarray((odds_ratio < LEAST_ODDS_RATIO) | (elsewhere > MOST_ELSEWHERE))
