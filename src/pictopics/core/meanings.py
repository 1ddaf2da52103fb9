"""What an image-text model has said about a fit: the grounds of its names and of search."""

from dataclasses import dataclass

from pictopics.base.arrays import Array
from pictopics.encoders.image_text import TextModel


@dataclass(frozen=True)
class Meanings:
    """These describe words and motifs, so they hold when topics are edited or images are added."""

    model: TextModel
    word_vectors: Array
