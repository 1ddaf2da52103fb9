"""Generated names."""

from collections.abc import Sequence
from typing import Self

from pictopics.base.settings import PathLike
from pictopics.encoders.image_text import NAMING_MODEL
from pictopics.inference.naming import name_topics, read_word_list
from pictopics.model.base import ModelBase


class NamingMethods(ModelBase):
    def name_topics(
        self, words: PathLike | Sequence[str] | None = None, *, namer: str = NAMING_MODEL
    ) -> Self:
        """Name each topic with the three words that an image-text model matches best to it.

        Parameters
        ----------
        words : list of str or path, default=None
            The candidate words, or a file with one on each line. By default, a built-in list.
        namer : str, default=SigLIP
            The image-text model, by its Hugging Face name or its folder.

        Returns
        -------
        self
        """
        names = name_topics(self.view_.state, read_word_list(words), namer, self.runtime)
        self._update(generated_names=names)
        return self
