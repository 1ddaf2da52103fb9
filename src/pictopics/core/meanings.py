"""What an image-text model has said about a fit: the grounds of its names and of search."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pictopics.base.arrays import Array
from pictopics.core.theme_names import Phrases
from pictopics.encoders.image_text import TextModel


class MotifName(NamedTuple):
    """`text` is `word`, with whatever tells it from other motifs that have the same word.

    Both are empty for a motif that no thumbnail shows.
    """

    word: str
    text: str
    is_weak: bool


@dataclass(frozen=True)
class Meanings:
    """These describe motifs and images, so they hold when topics are edited or images are added.

    `motif_vectors` is (M, d), and is zero for a motif that no thumbnail shows. `sample_vectors` are
    those of the thumbnails in `sample_rows`, which are spread over the collection. Both are
    float16. `motif_names` is empty if the fit was described only in order to search it. With
    `phrases`, which are scored on the sample, topics are named from whole pictures.
    """

    model: TextModel
    motif_vectors: Array
    sample_rows: Array
    sample_vectors: Array
    motif_names: list[MotifName] = field(default_factory=list)
    phrases: Phrases | None = None
