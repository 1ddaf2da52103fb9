"""Finding the images in a folder."""

import os
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from pictopics.errors import first_line
from pictopics.ownership import is_our_output
from pictopics.sources.decode import readable_formats
from pictopics.sources.items import Collection, FileItem, Skipped

IMAGE_SUFFIXES = frozenset(
    ".apng .avif .bmp .gif .heic .heif .hif .j2k .jfif .jp2 .jpe .jpeg .jpg .mpo .pbm .pgm .png "
    ".pnm .ppm .tif .tiff .webp".split()
)
# Told by name, since most RAW files pass for TIFF and would yield a tiny preview.
UNSUPPORTED = {
    suffix: kind
    for kind, suffixes in {
        "RAW": ".3fr .arw .cr2 .cr3 .crw .dng .erf .iiq .nef .nrw .orf .pef .raf .raw .rw2 .srw",
        "PDF": ".pdf",
        "video": ".3gp .avi .m4v .mkv .mov .mp4 .mpeg .mpg .mts .webm .wmv",
        "vector": ".ai .eps .ps .svg",
        "other image": ".dcm .exr .ico .jxl .psd .tga .xcf",
    }.items()
    for suffix in suffixes.split()
}
TEXT_SUFFIXES = frozenset(".caption .csv .json .jsonl .md .tsv .txt .xml .xmp".split())
SYSTEM_NAMES = frozenset(["__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin"])


def id_of(name: str) -> str:
    """A name as text that any file can hold: a byte that is not UTF-8 becomes `\\xff`."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")


def add_folder(collection: Collection, root: Path, prefix: str) -> None:
    """Add the images below `root`, in order of id."""
    unsupported: Counter[str] = Counter()
    items = []
    for path in _walk(root, prefix, collection.skipped):
        suffix = path.suffix.lower()
        if suffix in UNSUPPORTED:
            unsupported[UNSUPPORTED[suffix]] += 1
        elif suffix in IMAGE_SUFFIXES or (suffix not in TEXT_SUFFIXES and _starts_as_image(path)):
            items.append(FileItem(prefix + id_of(path.relative_to(root).as_posix()), path))
    collection.items += sorted(items, key=lambda item: item.id)
    collection.roots[prefix] = root
    if unsupported:
        counts = ", ".join(f"{count:,} {kind}" for kind, count in sorted(unsupported.items()))
        collection.notices.append(
            f"Not read in {root}: {counts} file(s); convert them to use them."
        )


def _walk(root: Path, prefix: str, skipped: list[Skipped]) -> Iterator[Path]:
    """Each folder once. Links wait until last, so that a folder keeps its real name."""
    seen: set[Path] = set()
    waiting = deque([root])
    while waiting:
        folder = waiting.popleft()
        real = folder.resolve()
        # A link up to a parent would pull in everything beside the source.
        if real in seen or real in root.resolve().parents:
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            name = prefix + id_of(folder.relative_to(root).as_posix()) + "/"
            skipped.append(Skipped(name, f"the folder cannot be read: {first_line(error)}"))
            continue
        for entry in entries:
            if entry.name.startswith(".") or entry.name.lower() in SYSTEM_NAMES:
                continue
            path = Path(entry.path)
            if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a denied link)
                yield path
            elif not is_our_output(path):
                (waiting.append if entry.is_symlink() else waiting.appendleft)(path)


def _starts_as_image(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(16)
    except OSError:
        return False
    # BMP's and PPM's two-letter marks also begin ordinary text.
    accepts = (Image.OPEN[name][1] for name in readable_formats() if name not in ("BMP", "PPM"))
    return any(accept and accept(start) is True for accept in accepts)
