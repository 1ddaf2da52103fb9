"""Generated names."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from pictopics.base.settings import PathLike
from pictopics.encoders.image_text import NAMING_MODEL, TextModel, chosen_text_model
from pictopics.inference.naming import named
from pictopics.inference.word_list import read_word_list
from pictopics.model.base import ModelBase


class _NotGiven(str):
    """A default that can be told from the same value given on purpose."""


USUAL_NAMER = _NotGiven(NAMING_MODEL)


class NamingMethods(ModelBase):
    def name_topics(
        self, words: PathLike | Sequence[str] | None = None, *, namer: str | None = USUAL_NAMER
    ) -> Self:
        """Name each motif with the word that matches it best, and each topic after its motifs.

        A fit does this itself, unless `naming` is False or the image-text model cannot be had.

        Parameters
        ----------
        words : list of str or path, default=None
            The candidate words, or a file with one on each line. By default, a built-in list and
            those of the images' tags that say what is seen.
        namer : str, default=SigLIP
            The image-text model, by its Hugging Face name or its folder. By default, the one that
            this model already uses, or else SigLIP.

        Returns
        -------
        self
        """
        state = self.view_.state
        state.require_vision()
        candidates = None if words is None else read_word_list(words)
        namer = None if namer is USUAL_NAMER else namer
        earlier = state.meanings or state.index
        if earlier and namer is None:
            model = earlier.model
        else:
            chosen = namer or chosen_text_model(state.recipe.text_model) or NAMING_MODEL
            model = TextModel.find(chosen)
        state = named(state, model, self.runtime, candidates)
        # A topic that an undo makes whole again is then named from the new words too.
        revisions = tuple(replace(each, generated_names=[]) for each in state.revisions)
        self._update(
            meanings=state.meanings, generated_names=state.generated_names, revisions=revisions
        )
        return self
