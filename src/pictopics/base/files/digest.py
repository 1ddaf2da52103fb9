"""Naming data by its content."""

import hashlib


def content_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
