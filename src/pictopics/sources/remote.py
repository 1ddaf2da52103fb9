"""Object stores and other URLs that fsspec reads. Each store finds its own credentials."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, cast

import bracex

from pictopics.base.errors import PictopicsError, first_line
from pictopics.base.extras import import_extra
from pictopics.base.limits import MAX_FILE_BYTES, MAX_MEMBERS
from pictopics.sources.archives import add_archive, add_images_or_archives, classify_files
from pictopics.sources.items import Collection, Skipped, check_size, reading
from pictopics.sources.names import inner_name, is_archive, unread_notices

BLOCK_BYTES = 2**22
RANGE = r"\{(\d{1,12})\.\.(\d{1,12})\}"


@dataclass(frozen=True, slots=True)
class RemoteItem:
    id: str
    url: str
    size: int | None = None

    @property
    def path(self) -> Path:
        return path_of(self.url)

    def read(self, limit: int = MAX_FILE_BYTES) -> bytes:
        with reading():
            store, key = _open_store(self.url)
            check_size((store.size(key) if self.size is None else self.size) or 0, limit)
            return bytes(store.cat_file(key))

    def open(self) -> BinaryIO:
        store, key = _open_store(self.url)
        return cast(BinaryIO, store.open(key, "rb", block_size=BLOCK_BYTES))

    def read_range(self, start: int, size: int) -> bytes:
        store, key = _open_store(self.url)
        return bytes(store.cat_file(key, start=start, end=start + size)) if size else b""

    def beside(self, name: str) -> "RemoteItem":
        return RemoteItem(name, f"{self.url.rpartition('/')[0]}/{name}")


def path_of(url: str) -> Path:
    """A path that stands for `url` in ids and messages, without any password or signature."""
    scheme, rest = url.split("://", 1)
    if scheme.startswith("http"):
        rest = rest.partition("?")[0]
    return Path(f"/{scheme}:", re.sub(r"^[^/]*@", "", rest).lstrip("/"))


def expand_ranges(name: str) -> list[str]:
    """Expand each range of numbers in `name`, as in WebDataset's `shard-{000..127}.tar`.

    A name that would give more than `MAX_MEMBERS` names is returned unchanged. bracex counts the
    names before it makes any.
    """
    if re.search(RANGE, name):
        with suppress(bracex.ExpansionLimitException):
            return bracex.expand(re.sub(rf"{RANGE}|\W", _for_bracex, name), limit=MAX_MEMBERS)
    return [name]


def _for_bracex(found: re.Match[str]) -> str:
    """Escape all but an ascending range, since paths may hold backslashes, commas and braces.

    Numbers are padded to the width of the first, as `%02d` names them. Bash pads to the wider of
    the two ends, so `{00..120}` is passed on as `{{00..99},{100..120}}`.
    """
    if not found[1] or int(found[1]) > int(found[2]):
        return "".join(f"\\{character}" for character in found[0])
    last, wider = int(found[2]), 10 ** len(found[1])
    padded = f"{{{found[1]}..{min(last, wider - 1)}}}"
    return padded if last < wider else f"{{{padded},{{{wider}..{last}}}}}"


def add_remote(collection: Collection, url: str, name: str, prefix: str) -> None:
    """`url` is an image called `name`, an archive, a folder, or a pattern with `*`."""
    base = url[: url.index("*")].rpartition("/")[0] if "*" in url else url.rstrip("/")
    try:
        store, key = _open_store(url)
        store.invalidate_cache()  # fsspec would reuse listings from earlier calls.
        if "*" not in url and (info := store.info(key))["type"] == "file" and url[-1] != "/":
            listing = None
        else:
            listing = store.glob(key, detail=True) if "*" in url else store.find(key, detail=True)
    except PictopicsError:
        raise
    except Exception as error:  # Each store has errors of its own.
        cause = "it does not exist" if isinstance(error, FileNotFoundError) else first_line(error)
        raise PictopicsError(
            f"Cannot read {str(path_of(url))[1:]} ({cause}); check the address and credentials."
        ) from error
    if listing is None:
        file = RemoteItem(name, url, info["size"])
        if is_archive(file.path.name):
            collection.roots[prefix] = file.path
            add_archive(collection, file, prefix)
        else:
            collection.items.append(file)
        return
    files, top = {}, _open_store(base)[1].rstrip("/")
    for key, info in sorted(listing.items()):
        if info["type"] == "file" and not key.endswith("/"):
            relative = key.removeprefix(top).lstrip("/")
            if inner := inner_name(relative):
                files[inner] = RemoteItem(prefix + inner, f"{base}/{relative}", info["size"])
            else:
                reason = "its name leads out of the source"
                collection.skipped.append(Skipped(prefix + relative, reason))
    images, archives, unread = classify_files(collection, files)
    collection.roots[prefix] = path_of(base)
    add_images_or_archives(collection, images, archives, unread)
    collection.notices += unread_notices(path_of(base), unread)


def _open_store(url: str) -> tuple[Any, str]:
    from fsspec.core import url_to_fs

    if url.startswith(("s3://", "s3a://")):
        import_extra("s3fs", "s3")
    return url_to_fs(url)
