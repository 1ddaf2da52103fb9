"""The seed-word file: on each line a topic's name, a colon, and its tags."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pictopics.descriptions.tags import Tags
from pictopics.descriptions.text_files import lines_of, read_text
from pictopics.descriptions.words import split_tags, tokenise
from pictopics.errors import PictopicsError
from pictopics.progress import Progress
from pictopics.sources.collect import column_key

HEADER_WORDS = frozenset(["word", "words", "tag", "tags", "seed", "seeds", "seedword", "seedwords"])


def read_seed_words(given: Any) -> dict[str, list[str]]:
    """From a file, or from a mapping of names to tags. A line may also be a row of a CSV file."""
    if isinstance(given, str | os.PathLike):
        text = read_text(Path(given).expanduser(), 2**24)
        try:
            given = json.loads(text) if text.lstrip().startswith("{") else _parse(text)
        except json.JSONDecodeError as error:
            raise PictopicsError(f"{given}, line {error.lineno}: {error.msg}.") from error
    if not isinstance(given, Mapping) or not given:
        raise PictopicsError("Seed words need lines like `coast: sea, beach, sand`.")
    return {
        str(name): split_tags(words if isinstance(words, str) else [str(word) for word in words])
        for name, words in given.items()
    }


def seed_ids(
    groups: Mapping[str, list[str]], tags: Tags, progress: Progress
) -> dict[str, list[int]]:
    """Unknown words are reported and left out. A topic with no known word is an error."""
    ids = {name: number for number, name in enumerate(tags.names)}
    known, unknown = {}, []
    for name, words in groups.items():
        # What is no tag may be several, with only spaces between them.
        split = tokenise if tags.sentences else str.split
        words = [part for word in words for part in ([word] if word in ids else split(word))]
        known[name] = sorted({ids[word] for word in words if word in ids})
        unknown += [word for word in words if word not in ids]
        if not known[name]:
            raise PictopicsError(
                f"None of the seed words of {name!r} ({', '.join(words[:5])}) is among the "
                "images' tags; change or remove that line."
            )
    if unknown:
        progress.notice(f"Seed words that are no tags are left out: {', '.join(unknown[:10])}.")
    return known


def _parse(text: str) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for line in lines_of(text):
        line = line.replace('"', "").strip(" \t,;\xa0")
        if not line or line.startswith(("#", "sep=")):
            continue
        name, *rest = re.split(r"[:=,;\t|]", line, maxsplit=1)
        words = split_tags(rest[0]) if rest else []
        if column_key(name) in ("topic", "name") and words and column_key(words[0]) in HEADER_WORDS:
            groups.clear()  # What stood above the header was a title.
        elif words or groups:
            groups.setdefault(name.strip(), []).extend(words or split_tags(name))
    return groups
