"""Numbers with their nouns, for messages."""


def count_of(number: int, noun: str) -> str:
    """For a noun whose plural takes an s: "1 image", "1,400 images"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
