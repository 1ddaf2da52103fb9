"""Packing and unpacking what came from an image-text model: the meanings and the index."""

from dataclasses import asdict

import numpy as np

from pictopics.core.meanings import Meanings
from pictopics.core.picture_index import PictureIndex
from pictopics.core.state import ModelState
from pictopics.encoders.image_text import TextModel
from pictopics.store.packing import Packer, Unpacker


def pack_text_model(out: Packer, model: TextModel) -> None:
    out.json("text_model", asdict(model))


def unpack_text_model(source: Unpacker) -> TextModel:
    facts = source.json("text_model")
    source.require("text_model", all(isinstance(v, str) for v in facts.values()), "is not text")
    return TextModel(**facts)


def pack_index(out: Packer, index: PictureIndex) -> None:
    pack_text_model(out, index.model)
    out.array("vectors", index.vectors)


def unpack_index(source: Unpacker, n_images: int) -> PictureIndex:
    vectors = source.array("vectors", np.float16, n_images, None)
    return PictureIndex(unpack_text_model(source), vectors)


def pack_meanings(out: Packer, meanings: Meanings) -> None:
    pack_text_model(out, meanings.model)
    out.array("word_vectors", meanings.word_vectors)


def unpack_meanings(source: Unpacker, state: ModelState) -> Meanings:
    vectors = source.array("word_vectors", np.float16, state.corpus.n_words, None)
    return Meanings(unpack_text_model(source), vectors)
