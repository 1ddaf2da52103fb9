"""What a model must not hold of the user's tables, since model folders get shared."""

import re

from pictopics.base.redaction import CREDENTIAL, USER, without_secrets
from pictopics.sources.columns import column_key

POSITION_COLUMN = re.compile(
    r"(exif)?gps.*|lat|lon|lng|.*latitude|.*longitude|latlo?ng?|coordinates|geodata.*"
)


def is_position(column: str) -> bool:
    """Whether the column, or the object that it is a field of, holds GPS positions."""
    parts = [column, *column.split(".")]
    return any(POSITION_COLUMN.fullmatch(column_key(part)) for part in parts)


def unsigned(text: str) -> str:
    """A signed URL is a secret. Other queries carry meaning."""
    is_secret = "://" in text and re.search(f"{CREDENTIAL}|://{USER}", text)
    return without_secrets(text) if is_secret else text
