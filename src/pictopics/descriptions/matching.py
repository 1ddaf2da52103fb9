"""Matching the rows of a table to images."""

import os
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pictopics.sources.names import IMAGE_SUFFIXES, id_of

UNMATCHED, AMBIGUOUS = -1, -2


def normal(name: str) -> str:
    return posixpath.normpath(unicodedata.normalize("NFC", name.strip()).replace("\\", "/"))


def location(path: Path) -> str:
    return normal(id_of(os.path.abspath(path)))  # noqa: PTH100 (keeps links' names)


@dataclass(frozen=True)
class Matches:
    """For each name in the table, the image's position, `UNMATCHED` or `AMBIGUOUS`."""

    names: Sequence[str]
    images: list[int]

    @property
    def n_matched(self) -> int:
        return sum(image >= 0 for image in self.images)

    def summary(self) -> str:
        text = f"{self.n_matched:,} of {len(self.images):,} rows matched an image"
        for code, what in ((UNMATCHED, "not found"), (AMBIGUOUS, "ambiguous, so add the folder")):
            rows = zip(self.names, self.images, strict=True)
            if names := [name for name, image in rows if image == code]:
                examples = ", ".join(repr(name[:80]) for name in list(dict.fromkeys(names))[:3])
                text += f"; {len(names):,} {what} ({examples})"
        return text


class ImageIndex:
    """Finds images by id or, where `paths` has one, by their location on disk."""

    def __init__(self, ids: Sequence[str], paths: Sequence[Path | None]) -> None:
        self._ids = [normal(id_) for id_ in ids]
        self._places = [
            location(path) if path else id_ for id_, path in zip(self._ids, paths, strict=True)
        ]
        self._on_disk = any(paths)
        self._exact: dict[str, list[int]] = defaultdict(list)
        self._loose: dict[str, list[int]] = defaultdict(list)
        self._by_base: dict[str, list[int]] = defaultdict(list)
        for image, names in enumerate(zip(self._ids, self._places, strict=True)):
            for name in set(names):
                self._exact[name].append(image)
                for form in _loose_forms(name):
                    self._loose[form].append(image)
            for form in _loose_forms(posixpath.basename(names[0])):
                self._by_base[form].append(image)

    def match(self, names: Sequence[str], folder: Path | None, local: bool = False) -> Matches:
        """`folder` is the table's: names are first taken as relative to it.

        A `local` table matches only the images below its folder.
        """
        base = location(folder) if folder and self._on_disk else None

        def reachable(images: list[int]) -> list[int]:
            below = f"{base}/" if local and base else ""
            return [image for image in images if self._places[image].startswith(below)]

        found = {name: reachable(self._find(normal(name), base)) for name in set(names) if name}
        # A path from another machine may end in an id. Use that only if nothing else matches.
        taken = {images[0] for images in found.values() if len(images) == 1}
        claims: dict[int, list[str]] = defaultdict(list)
        for name, images in found.items():
            if not images and not (base and os.path.lexists(posixpath.join(base, normal(name)))):
                found[name] = sorted(set(reachable(self._by_tail(normal(name)))) - taken)
                for image in found[name]:
                    claims[image].append(name)
        contested = {name for rivals in claims.values() if len(rivals) > 1 for name in rivals}

        def verdict(name: str) -> int:
            images = found.get(name, [])
            if len(images) > 1 or name in contested:
                return AMBIGUOUS
            return images[0] if images else UNMATCHED

        return Matches(names, [verdict(name) for name in names])

    def _find(self, name: str, base: str | None) -> list[int]:
        wholes = [posixpath.normpath(posixpath.join(base, name)), name] if base else [name]
        for index, keys in ((self._exact, wholes), (self._loose, map(str.casefold, wholes))):
            for key in keys:
                if key in index:
                    return index[key]
        ending = "/" + name.casefold()
        return [
            image
            for image in self._by_base.get(posixpath.basename(ending), [])
            if any(f"/{form}".endswith(ending) for form in _loose_forms(self._places[image]))
        ]

    def _by_tail(self, name: str) -> list[int]:
        parts = name.casefold().split("/")
        tails = ("/".join(parts[start:]) for start in range(1, len(parts)))
        return next((self._loose[tail] for tail in tails if tail in self._loose), [])


def _loose_forms(name: str) -> set[str]:
    """The name in folded case, with and without its image extension."""
    name = name.casefold()
    stem, suffix = posixpath.splitext(name)
    return {name, stem} if suffix in IMAGE_SUFFIXES else {name}
