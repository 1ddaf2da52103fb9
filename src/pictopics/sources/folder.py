"""Finding the images in a folder."""

import os
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from pictopics.base.errors import first_line
from pictopics.base.files.ownership import is_our_output
from pictopics.sources import names
from pictopics.sources.archives import add_images_or_archives
from pictopics.sources.decode import readable_formats
from pictopics.sources.items import Collection, FileItem, Skipped


def add_folder(collection: Collection, root: Path, prefix: str) -> None:
    """Add the images below `root`, in order of id, or if it has none, those in its archives."""
    unsupported: Counter[str] = Counter()
    images, archives = [], []
    for path in _walk(root, prefix, collection.skipped):
        suffix = path.suffix.lower()
        item = FileItem(prefix + names.id_of(path.relative_to(root).as_posix()), path)
        if suffix in names.UNSUPPORTED:
            unsupported[names.UNSUPPORTED[suffix]] += 1
        elif names.is_archive(path.name):
            archives.append(item)
        elif suffix in names.IMAGE_SUFFIXES or _starts_as_image(path):
            images.append(item)
    collection.roots[prefix] = root
    add_images_or_archives(collection, images, archives, unsupported)
    collection.notices += names.unread_notices(root, unsupported)


def _walk(root: Path, prefix: str, skipped: list[Skipped]) -> Iterator[Path]:
    """Yield the files of each folder once. Links come last, so a folder keeps its real name.

    A link to a parent of `root` is not followed, since it would add everything beside the source.
    """
    seen: set[Path] = set()
    waiting = deque([root])
    while waiting:
        folder = waiting.popleft()
        real = folder.resolve()
        if real in seen or real in root.resolve().parents:
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            name = prefix + names.id_of(folder.relative_to(root).as_posix()) + "/"
            skipped.append(Skipped(name, f"the folder cannot be read: {first_line(error)}"))
            continue
        for entry in entries:
            if names.is_hidden(entry.name):
                continue
            path = Path(entry.path)
            if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a denied link)
                yield path
            elif not is_our_output(path):
                (waiting.append if entry.is_symlink() else waiting.appendleft)(path)


def _starts_as_image(path: Path) -> bool:
    """Check the signature. BMP and PPM are left out, since text can start with theirs."""
    try:
        if path.suffix.lower() in names.TEXT_SUFFIXES or not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(16)
    except OSError:
        return False
    accepts = (Image.OPEN[name][1] for name in readable_formats() if name not in ("BMP", "PPM"))
    return any(accept and accept(start) is True for accept in accepts)
