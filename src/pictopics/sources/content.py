"""An item's content. Higher layers use only its digest and its picture, never its bytes."""

from dataclasses import dataclass
from typing import Self

from pictopics.base.files.digest import content_digest
from pictopics.sources.decode import Picture, decode
from pictopics.sources.items import Item


@dataclass(frozen=True)
class Content:
    digest: str
    _data: bytes

    @classmethod
    def of(cls, item: Item) -> Self:
        """Read the item, or raise `UnreadableImageError`."""
        data = item.read()
        return cls(content_digest(data), data)

    def picture(self, longest_side: int, max_pixels: int) -> Picture:
        return decode(self._data, longest_side, max_pixels)
