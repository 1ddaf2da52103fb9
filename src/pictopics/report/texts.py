"""A user's text as the page shows it."""

import re
from typing import Any

from pictopics.core.level import Level

LONGEST_TEXT = 300
# The folders of an absolute path. Text like /r/aww, with one folder and no extension, is a label.
ABSOLUTE_FOLDER = re.compile(
    r"""(?<![^\s"'(=])(?:
        (?:[A-Za-z]:[\\/]|\\\\|file:|~/) [^;\n]* [\\/]
        | / [^\s/]+ / (?: (?:[^/;\n]+ /)+ | (?=[^\s/]+\.\w{2,4}\b) )
    )""",
    re.VERBOSE,
)


def shown(text: str, longest: int = LONGEST_TEXT) -> str:
    """Shorten a user's text for the page, and remove the folders of any absolute path in it."""
    text = ABSOLUTE_FOLDER.sub("", text)
    return text if len(text) <= longest else text[: longest - 1] + "…"


def named(level: Level, column: int) -> dict[str, Any]:
    name, source = level.names[column]
    number, uncertain = level.numbers[column], level.uncertain[column]
    return {"number": number, "name": shown(name), "source": source, "uncertain": uncertain}
