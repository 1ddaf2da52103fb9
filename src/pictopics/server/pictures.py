"""The pictures of a model's images: its own thumbnails, ones made on demand, and the originals."""

import io
import os
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import partial

import numpy as np
from PIL import Image

from pictopics.base.arrays import Array
from pictopics.base.errors import PictopicsError, UnreadableImageError
from pictopics.base.plurals import count_of
from pictopics.base.runtime import Runtime
from pictopics.base.threads import libraries_on_one_thread
from pictopics.display.thumbnails import make_thumbnail
from pictopics.encoders.image_features import ImageFeatures
from pictopics.features.places import places_of
from pictopics.server.cache import SharedCache
from pictopics.sources.collect import ImageSource
from pictopics.sources.content import Content
from pictopics.sources.decode import decoding
from pictopics.sources.items import Collection, Item, MemoryItem
from pictopics.sources.names import is_url
from pictopics.topics.originals import item_in, locate_anywhere, locate_by_id
from pictopics.topics.state import ModelState, Thumbnail
from pictopics.topics.transform import cached_features, observe_images

THUMBNAILS_KEPT, THUMBNAIL_BYTES = 1000, 40_000
TILE_SIDE, LARGE_SIDE = 256, 1600
LARGEST_JPEG_SIDE = 65_500
# The formats that every browser shows. An original in any other is sent as a JPEG of full size.
WEB_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP")


class Originals:
    """The files of a model's images, in `images` or else where they were last seen.

    `found` is a mask of the rows. `problem` says which images were not found, if any.
    """

    def __init__(self, state: ModelState, images: ImageSource | None, runtime: Runtime) -> None:
        self._state, self._folders = state, locate_by_id(state, images, runtime)
        self.found = np.zeros(len(state.ids), bool)
        for _, has in self._folders:
            self.found |= has
        self._items, causes = locate_anywhere(state, images, runtime, self.found)
        self.found[list(self._items)] = True
        for sources in places_of(state.fingerprint, runtime):
            causes += [f"{s} is gone." for s in sources if not (is_url(s) or os.path.lexists(s))]
        self.problem = self._problem(causes)

    def read(self, row: int) -> tuple[Item, Content] | None:
        """None unless a file still holds the very picture that the model saw."""
        id_ = self._state.ids[row]
        files = [item_in(path, id_) for path, has in self._folders if has[row]]
        for item in [*files, self._items[row]] if row in self._items else files:
            with suppress(UnreadableImageError):
                content = Content.of(item)
                if content.digest == self._state.require_vision().digests[row]:
                    return item, content
        return None

    def _problem(self, causes: list[str]) -> str:
        ids = self._state.ids
        missing = [id_ for row, id_ in enumerate(ids) if not self.found[row]]
        if not missing:
            return ""
        some = f"{len(missing):,} of the {count_of(len(ids), 'image')}"
        subject = "The images" if len(missing) == len(ids) else some
        verb = "was" if len(missing) == 1 and len(ids) > 1 else "were"
        return " ".join(
            [
                f"{subject} {verb} not found, such as {missing[0]}.",
                *causes[:1],
                "The small copies that the model holds are shown.",
                "If the files have moved, start again with `images` set to their folder.",
            ]
        )


class Pictures:
    """Whatever needs the encoder runs on `models`."""

    def __init__(self, listing: Future[Originals], runtime: Runtime, models: Executor) -> None:
        self._listing, self._runtime, self._models = listing, runtime, models
        self._made = SharedCache(THUMBNAILS_KEPT)

    @property
    def originals(self) -> Originals:
        return self._listing.result()

    def thumbnail(
        self, state: ModelState, row: int, *, encode: bool, plain: bool
    ) -> Thumbnail | None:
        """None if the model has no thumbnail and the original is gone.

        Encoding is too slow for a page of tiles. Unless `encode` is set, the thumbnail of an image
        whose features have left the cache has no segments. Nor has a `plain` one.
        """
        if row in state.gallery:
            return state.gallery[row]
        with suppress(PictopicsError):
            key = row, encode, plain, state.splits_key
            return self._made.get(key, partial(self._draw, state, row, encode, plain))
        return None

    def large(self, row: int) -> bytes:
        return self._as_jpeg(self._read(row)[1], LARGE_SIDE)

    def original(self, row: int) -> tuple[bytes, str]:
        """The file and its media type, which its content decides and never its name.

        A frame or page is sent by itself, as a JPEG.
        """
        _, content = self._read(row)
        data = content.file or b""
        with (
            suppress(OSError),
            decoding(self._runtime.max_pixels),
            Image.open(io.BytesIO(data), formats=WEB_FORMATS) as image,
        ):
            return data, f"image/{str(image.format).lower().replace('mpo', 'jpeg')}"
        return self._as_jpeg(content, LARGEST_JPEG_SIDE), "image/jpeg"

    def _read(self, row: int) -> tuple[Item, Content]:
        found = self.originals.read(row)
        if found is None:
            raise MissingError(
                "This image's file was not found, or has changed since the fit. If it has moved, "
                "start the workbench again with its folder in `images`."
            )
        return found

    def _draw(self, state: ModelState, row: int, encode: bool, plain: bool) -> Thumbnail:
        (item, content), runtime = self._read(row), self._runtime
        if content.file:  # It may change before the encoder reads it.
            item = MemoryItem(item.id, content.file)
        with decoding(runtime.max_pixels):
            picture = content.picture(TILE_SIDE, runtime.max_pixels).image
        image = None if plain else cached_features(state, content, runtime)
        if image is None and encode:
            image = self._encoded(lambda: observe_images(state, Collection([item]), runtime)[0])
        segments: Array = np.full((1, 1, 1), -1)
        words = topics = np.empty(0, int)
        if image is not None:
            with libraries_on_one_thread():  # A page's tiles are already drawn side by side.
                segments, words = image.segments, state.reader.segment_words(image)
                topics = state.reader.segment_topics(image).argmax(axis=1)
        return make_thumbnail(picture, segments, words, topics, TILE_SIDE, THUMBNAIL_BYTES)

    def _encoded(self, work: Callable[[], ImageFeatures]) -> ImageFeatures | None:
        """None if the encoder cannot be had, as on a machine that is offline."""
        with suppress(PictopicsError):
            return self._models.submit(work).result()
        return None

    def _as_jpeg(self, content: Content, side: int) -> bytes:
        buffer, limit = io.BytesIO(), self._runtime.max_pixels
        with decoding(limit):
            content.picture(side, limit).image.save(buffer, "JPEG", quality=90)
        return buffer.getvalue()


class MissingError(PictopicsError):
    """What a request names does not exist."""
