"""Making the thumbnails that a model keeps."""

from pictopics.display.thumbnails import Thumbnail, make_thumbnail
from pictopics.features.feature_set import FeatureSet
from pictopics.segment_model import SegmentModel
from pictopics.sources.decode import decoding

# Base64 makes this about 17 MB of the report's 25.
GALLERY_BYTES = 13_000_000
LARGE_SIDE, SMALL_SIDE = 448, 320
FEW_IMAGES = 300


def make_gallery(
    reader: SegmentModel, features: FeatureSet, rows: list[int], total: int | None = None
) -> dict[int, Thumbnail]:
    """A thumbnail of each of `features`, filed under `rows`, for a gallery of `total` images.

    An image whose file has changed since it was encoded is left out.
    """
    runtime, total = features.runtime, total or len(rows)
    side = LARGE_SIDE if total <= FEW_IMAGES else SMALL_SIDE

    def draw(index: int) -> Thumbnail | None:
        image, picture = features[index], features.picture(index, side)
        if picture is None:
            return None
        words, topics = reader.segment_words(image), reader.segment_topics(image).argmax(axis=1)
        return make_thumbnail(picture, image.segments, words, topics, side, GALLERY_BYTES // total)

    with decoding(runtime.max_pixels):
        # In the collection's order, since a compressed archive is slow to read backwards.
        order = sorted(range(len(rows)), key=rows.__getitem__)
        drawn = runtime.progress.track(
            "Drawing thumbnails", runtime.executor.map(draw, order), len(rows)
        )
        thumbnails = dict(zip(order, drawn, strict=True))
    gallery = {row: each for index, row in enumerate(rows) if (each := thumbnails[index])}
    if len(gallery) < len(rows):
        runtime.progress.notice(
            f"{len(rows) - len(gallery):,} image(s) changed during the run and have no thumbnail."
        )
    return gallery
