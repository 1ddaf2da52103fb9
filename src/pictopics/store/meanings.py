"""Packing and unpacking what came from an image-text model: the meanings and the index."""

from dataclasses import asdict

import numpy as np

from pictopics.core.meanings import Meanings, MotifName
from pictopics.core.picture_index import PictureIndex
from pictopics.core.state import ModelState
from pictopics.core.theme_names import Phrases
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
    out.array("motif_vectors", meanings.motif_vectors)
    out.array("sample_rows", meanings.sample_rows)
    out.array("sample_vectors", meanings.sample_vectors)
    out.json("motif_names", meanings.motif_names)
    if meanings.phrases:
        out.json("phrases.texts", meanings.phrases.texts)
        out.array("phrases.fits", meanings.phrases.fits)
        out.json("phrases.plain", sorted(meanings.phrases.plain))


def unpack_meanings(source: Unpacker, state: ModelState) -> Meanings:
    n_motifs = 0 if state.motifs is None else state.motifs.shape[1]
    motif_vectors = source.array("motif_vectors", np.float16, n_motifs, None)
    rows = source.array("sample_rows", np.int64, None)
    are_rows = len(rows) > 0 and 0 <= rows.min() <= rows.max() < len(state.ids)
    source.require("sample_rows", are_rows, "are not the model's images")
    sample = source.array("sample_vectors", np.float16, len(rows), motif_vectors.shape[1])
    names = [MotifName(str(a), str(b), bool(weak)) for a, b, weak in source.json("motif_names")]
    source.require("motif_names", len(names) in (0, n_motifs), "is too short")
    phrases = _unpack_phrases(source.part("phrases"), len(rows)) if source.has("phrases") else None
    return Meanings(unpack_text_model(source), motif_vectors, rows, sample, names, phrases)


def _unpack_phrases(source: Unpacker, n_pictures: int) -> Phrases:
    texts = source.texts("texts")
    source.require("texts", len(texts) > 0, "is empty")
    fits = source.array("fits", np.float32, n_pictures, len(texts))
    return Phrases(texts, fits, frozenset(source.texts("plain")))
