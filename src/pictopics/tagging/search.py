"""Searching by tags: which tags a query names, and how likely each image is to have them."""

from collections.abc import Callable
from contextlib import suppress
from difflib import get_close_matches

import numpy as np

from pictopics.base.arrays import Array
from pictopics.base.errors import PictopicsError
from pictopics.metadata.tags import Tags
from pictopics.metadata.words import (
    TAG_SEPARATOR,
    TagNumbers,
    fold,
    is_stop_word,
    lower_case,
    tokenise,
    without_accents,
)
from pictopics.tagging.kept_terms import KeptTerms
from pictopics.tagging.own_tags import known_own_tags
from pictopics.tagging.tag_index import LIKELY
from pictopics.tagging.trained import TrainedTagger
from pictopics.tagging.verdicts import Reviews
from pictopics.text.search import best_first, check_query
from pictopics.topics.sides import sides_of

LONGEST_TAG_IN_WORDS = 8


def are_tags(query: str, tags: Tags) -> bool:
    with suppress(PictopicsError):
        return bool(parse_query(query, tags))
    return False


def parse_query(query: str, tags: Tags) -> list[int]:
    """The ids of the tags that a query names. Accents matter only if it names tags with them."""
    with suppress(PictopicsError):
        return _tags_named(query, TagNumbers(tags.names).get, tags)
    check_query(query)
    plain = {without_accents(name): n for n, name in reversed(list(enumerate(tags.names)))}
    return _tags_named(query, lambda text: plain.get(without_accents(text)), tags)


def _tags_named(query: str, find: Callable[[str], int | None], tags: Tags) -> list[int]:
    """The longest tag wins: "new york" over "new"."""
    if (whole := find(query)) is not None:
        return [whole]
    found = []
    for phrase in TAG_SEPARATOR.split(query):
        words = tokenise(phrase) if tags.sentences else phrase.split()
        while words:
            for length in range(min(len(words), LONGEST_TAG_IN_WORDS), 0, -1):
                if (number := find(" ".join(words[:length]))) is not None:
                    found.append(number)
                    break
            else:
                if not is_stop_word(words[0], tags.sentences):
                    raise _unknown(lower_case(words[0]), tags.names)
            words = words[length:]
    if not found:
        raise _unknown(lower_case(query), tags.names)
    return list(dict.fromkeys(found))


def _unknown(word: str, names: list[str]) -> PictopicsError:
    holding = [name for name in names if word in name.split()]
    close = get_close_matches(word, names, 5) or get_close_matches(word, names, 5, cutoff=0)
    nearest = ", ".join(list(dict.fromkeys(holding + close))[:5])
    return PictopicsError(f"{word!r} is not one of this model's tags; the nearest are: {nearest}.")


def rank_by_tags(reviews: Reviews, wanted: list[int]) -> tuple[Array, Array, Array]:
    """The rows of the model's images, best first; and for each, a score and whether it matches.

    The score is the sum of ln p(tag | image). An image matches if it has each of the `wanted` tags,
    or it is suggested. It is left out if one was rejected for it, or if it is a back.
    """
    state = reviews.state
    names, index = state.require_tags().names, TrainedTagger.required_of(state).index
    chances = np.array([index.column(tag, len(names)) for tag in wanted])
    has = known_own_tags(state).to_counts()[:, wanted].toarray().T > 0
    if kept := state.part(KeptTerms):
        for own, tag in zip(has, wanted, strict=True):
            own[kept.table["row"][kept.table["tag"].map(fold) == fold(names[tag])]] = True
    for row in reviews.by_row:
        has[:, row] |= [reviews.verdict_on(row, names[tag]) is not None for tag in wanted]
    scores, matches = np.log(chances).sum(axis=0), (has | (chances >= LIKELY)).all(axis=0)
    rejecting = reviews.rejecting(names[tag] for tag in wanted)
    rows = sides_of(state).without_backs(best_first(scores))
    rows = rows[~np.isin(rows, list(rejecting.by_row))]
    return rows, scores[rows], matches[rows]
