"""The parts of a URL, which may be one of fsspec's chains, such as `zip://a.png::s3://b/c.zip`."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from pictopics.base.redaction import split_query, without_secrets, without_user

CACHE = r"(?:simplecache|filecache|blockcache|cached)(?:://)?::"
# Only these take their bytes from another URL. Anywhere else, `::` is part of a name or a host.
CONTAINER = r"(?:zip|tar|libarchive|reference|dir)"
CHAIN = re.compile(rf"({CONTAINER})(?:://(.*?))?::(?=\w+://|{CACHE}|(?!.*::))(.+)", re.DOTALL)


@dataclass(frozen=True, repr=False)
class Address:
    """`name` is the host and path. The file may lie in `container`, and be read through `cache`.

    `user`, `query` and `container` may hold secrets. `str` and `path` leave those out.
    """

    cache: str
    scheme: str
    user: str
    name: str
    query: str = ""
    container: str = ""

    @classmethod
    def of(cls, url: str) -> Self:
        rest = re.sub(f"^({CACHE})+", "", url)
        cache = url.removesuffix(rest)
        if chain := CHAIN.fullmatch(rest):
            return cls(cache, chain[1], "", chain[2] or "", container=chain[3])
        scheme, _, whole = rest.partition("://")
        public = without_user(f"://{whole}").removeprefix("://")
        return cls(cache, scheme, whole.removesuffix(public), *split_query(scheme, public))

    @property
    def url(self) -> str:
        own = f"{self.cache}{self.scheme}://{self.user}{self.name}{self.query}"
        return f"{own}::{self.container}" if self.container else own

    @property
    def path(self) -> Path:
        """A path that stands for this address in ids and tables. It cannot be opened."""
        if not self.container:
            return Path(f"/{self.scheme}:", self.name.lstrip("/"))
        is_url = "://" in self.container
        outer = Address.of(self.container).path if is_url else Path(self.container).absolute()
        return outer / self.name.lstrip("/")

    @property
    def host(self) -> str:
        return self.container or f"{self.scheme}://{self.name.partition('/')[0]}"

    @property
    def is_web(self) -> bool:
        return self.scheme.lower() in ("http", "https")

    @property
    def parent(self) -> Self:
        return replace(self, name=self.name.rpartition("/")[0])

    def below(self, relative: str) -> Self:
        """The query is kept, since one token often opens a whole folder."""
        return replace(self, name=f"{self.name.rstrip('/')}/{relative}" if self.name else relative)

    def __str__(self) -> str:
        own = f"{self.scheme}://{self.name}"
        return f"{own} in {without_secrets(self.container)}" if self.container else own
