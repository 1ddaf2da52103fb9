"""Numbers with their nouns, and lists, for messages."""

from collections.abc import Sequence


def count_of(number: int, noun: str) -> str:
    """For a noun whose plural takes an s: "1 image", "1,400 images"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def in_words(items: Sequence[str]) -> str:
    """As a sentence lists them: "3", "3 and 7", "3, 5 and 7"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
