"""Naming a topic from its whole pictures, by what sets them apart from the collection."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from pictopics.base.arrays import Array
from pictopics.core.members import member_share

# This much of a phrase's mean cosine over the sample is taken from its score.
COMMONNESS = 0.75
# So is this much of their standard deviation over the topic, or a few pictures could name it.
DOUBT = 0.3
# A phrase tells of a topic if it fits its pictures this many standard deviations better than usual.
TELLING = 0.35
# A name is uncertain unless it does so by this many.
SURE = 0.75
# A phrase whose score is within this of the best would do as well.
CLOSE = 0.004
# Two phrases say different things if their cosines over the sample correlate by less than this.
UNRELATED = 0.2
RUNNERS_UP = 8
# No phrase's cosines are taken to vary by less than this, or noise would seem to be telling.
LEAST_SPREAD = 0.01


@dataclass(frozen=True)
class Phrases:
    """How well each of `texts` fits each picture of a sample: `cosines`, (pictures, texts).

    Each of `costs` is subtracted from a phrase's score.
    """

    texts: list[str]
    cosines: Array
    costs: Array

    def select(self, columns: Array) -> "Phrases":
        texts = [self.texts[column] for column in columns]
        return Phrases(texts, self.cosines.take(columns, axis=1), self.costs[columns])

    def scores(self, shares: Array) -> tuple[Array, Array]:
        """Each phrase's score and contrast, for a topic with these `shares` of the pictures."""
        usual, spread = self._usual
        weights = np.where(shares >= member_share(shares), shares, 0) ** 2 + 1e-12
        weights /= weights.sum()
        means = weights @ self.cosines
        doubts = DOUBT * np.sqrt(weights @ np.square(self.cosines - means))
        contrasts = (means - usual) / spread
        return means - doubts - COMMONNESS * usual - self.costs - (contrasts < TELLING), contrasts

    @cached_property
    def _usual(self) -> tuple[Array, Array]:
        return self.cosines.mean(axis=0), self.cosines.std(axis=0).clip(min=LEAST_SPREAD)

    def names(self, shares: Array, taken: Iterable[Sequence[str]] = ()) -> list[list[str]]:
        """The phrases of each topic's name, from its column of `shares`, (pictures, topics).

        No two names are the same, and none is in `taken`. The clearest topic chooses first.
        """
        rated = [self.scores(column) for column in shares.T]
        used, names = {frozenset(name) for name in taken}, [list[str]() for _ in rated]
        for topic in sorted(range(len(rated)), key=lambda topic: -rated[topic][0].max()):
            choices = self._choices(*rated[topic])
            names[topic] = next(name for name in choices if frozenset(name) not in used)
            used.add(frozenset(names[topic]))
        return names

    def is_uncertain(self, name: Sequence[str], shares: Array) -> bool:
        first = name[0] if name[0] in self.texts else name[0].rpartition(" (")[0]
        return first not in self.texts or self.scores(shares)[1][self.texts.index(first)] < SURE

    def _choices(self, scores: Array, contrasts: Array) -> Iterator[list[str]]:
        """The names that would do for one topic, best first."""
        best, *others = np.argsort(-scores, kind="stable")[:RUNNERS_UP]
        others = [each for each in others if contrasts[each] >= TELLING]
        close = [each for each in others if scores[each] >= scores[best] - CLOSE]
        first = self.texts[best]
        yield from ([first, self.texts[n]] for n in close if self._are_unrelated(best, n))
        yield [first]
        yield from ([self.texts[n]] for n in close)
        yield from ([first, self.texts[n]] for n in others if not _overlap(first, self.texts[n]))
        yield from ([self.texts[n]] for n in others)
        yield from ([f"{first} ({number})"] for number in count(2))

    def _are_unrelated(self, first: int, second: int) -> bool:
        a, b = (self.cosines[:, n] - self.cosines[:, n].mean() for n in (first, second))
        return bool(a @ b < UNRELATED * np.linalg.norm(a) * np.linalg.norm(b))


def _overlap(first: str, second: str) -> bool:
    """Whether the phrases share a word, so that together they would repeat themselves."""
    a, b = (
        {word.removesuffix("s") for word in each.split() if word[2:]} for each in (first, second)
    )
    return bool(a & b)
