"""Packing and unpacking a model's tags, tagger and tag index."""

from dataclasses import replace

import numpy as np

from pictopics.core.background import WordsAndTags
from pictopics.core.calibration import PRIOR, Calibration
from pictopics.core.neighbours import Description, Neighbours
from pictopics.core.segment_model import SegmentModel
from pictopics.core.state import ModelState
from pictopics.core.tag_index import TagIndex
from pictopics.core.tagger import Tagger
from pictopics.core.term_matcher import TermMatcher
from pictopics.descriptions.tags import Tags
from pictopics.store.meanings import pack_text_model, unpack_text_model
from pictopics.store.packing import Packer, Unpacker
from pictopics.store.parts import pack_topics, pack_vocabulary, unpack_topics, unpack_vocabulary


def pack_tags(out: Packer, tags: Tags) -> None:
    out.json("facts", {"sentences": tags.sentences, "column": tags.column})
    out.json("names", tags.names)
    out.corpus("corpus", tags.corpus)


def unpack_tags(source: Unpacker, n_images: int, n_tags: int) -> Tags:
    facts, corpus = source.json("facts"), source.corpus("corpus", n_images, n_tags)
    names = source.texts("names", n_tags)
    return Tags(names, corpus, bool(facts["sentences"]), str(facts["column"]))


def pack_index(out: Packer, index: TagIndex) -> None:
    out.array("tags", index.tags)
    out.array("probabilities", index.probabilities)


def unpack_index(source: Unpacker, n_images: int, n_tags: int) -> TagIndex:
    tags = source.array("tags", np.int32, n_images, None)
    source.require("tags", tags.size > 0 and 0 <= tags.min() <= tags.max() < n_tags, "is wrong")
    return TagIndex(tags, source.array("probabilities", np.float32, *tags.shape, positive=True))


def pack_tagger(out: Packer, tagger: Tagger) -> None:
    groups = {"chains": tagger.chains, "region_chains": tagger.region_chains}
    out.json("facts", {name: len(chains) for name, chains in groups.items()})
    for name, chains in groups.items():
        for number, chain in enumerate(chains):
            part = out.part(f"{name}.{number}")
            pack_topics(part.part("topics"), chain.topics)
            if chain.vocabulary:
                pack_vocabulary(part.part("vocabulary"), chain.vocabulary)
    out.array("centre", tagger.neighbours.centre.parts)
    out.array("signatures", tagger.neighbours.signatures)
    out.corpus("tags", tagger.neighbours.tags)
    picture_centre, expected = tagger.neighbours.centre.picture, tagger.neighbours.expected
    if tagger.matcher and expected and picture_centre is not None:
        pack_matcher(out.part("matcher"), tagger.matcher)
        out.array("picture_centre", picture_centre)
        pack_index(out.part("expected"), expected)
    if tagger.calibration:
        out.array("calibration", tagger.calibration.weights)
    for number, signs in enumerate(tagger.signs):
        out.counts(f"signs.{number}", signs.counts)


def unpack_tagger(source: Unpacker, state: ModelState, tags: Tags) -> Tagger:
    n_tags, vision = len(tags.names), state.vision
    layer = vision.features.n_layers if vision else 0

    def chain(part: Unpacker) -> SegmentModel:
        vocabulary = unpack_vocabulary(part.part("vocabulary"), layer)
        topics = unpack_topics(part.part("topics"), vocabulary)
        fits = vision is not None and len(vocabulary.projection.mean) == vision.whole.shape[1]
        fits = fits and vocabulary.layer == layer and topics.tag_counts.shape[1] == n_tags
        part.require("topics", fits, "does not fit the model")
        return SegmentModel(vocabulary, topics, state.recipe.presence)

    facts = source.json("facts")
    chains, region_chains = (
        [chain(source.part(f"{name}.{number}")) for number in range(facts[name])]
        for name in ("chains", "region_chains")
    )
    shape = (2, vision.whole.shape[1]) if vision and layer else (1, state.corpus.n_words)
    matcher = unpack_matcher(source.part("matcher"), n_tags) if source.has("matcher") else None
    source.require("matcher", layer > 0 or not matcher, "needs an encoder")
    neighbours = _unpack_neighbours(source, shape, matcher, n_tags)
    frequencies = np.bincount(
        tags.corpus.words[: tags.corpus.offsets[state.n_fitted]], None, n_tags
    )
    tagger = Tagger(state.reader, layer, chains, region_chains, neighbours, frequencies, matcher)
    if not source.has("calibration"):
        return tagger
    weights = source.array("calibration", np.float64, len(PRIOR))
    signs = [
        WordsAndTags(source.counts(f"signs.{n}", len(each.vocabulary or ()) + 1, n_tags + 1))
        for n, each in enumerate(region_chains)
    ]
    return replace(tagger, calibration=Calibration(weights), signs=signs)


def _unpack_neighbours(
    source: Unpacker, shape: tuple[int, int], matcher: TermMatcher | None, n_tags: int
) -> Neighbours:
    width = matcher.terms.shape[1] if matcher else 0
    picture = source.array("picture_centre", np.float32, width) if matcher else None
    centre = Description(source.array("centre", np.float32, *shape), picture)
    signatures = source.array("signatures", np.float16, None, centre.size)
    lengths = np.sqrt(np.einsum("ij,ij->i", signatures, signatures, dtype=np.float32))
    source.require("signatures", (lengths < 1.01).all(), "is not of unit length")
    tags = source.corpus("tags", len(signatures), n_tags)
    source.require("tags", len(signatures) > 0 and tags.lengths.all(), "is empty")
    expected = unpack_index(source.part("expected"), len(signatures), n_tags) if matcher else None
    return Neighbours(centre, signatures, tags, expected)


def pack_matcher(out: Packer, matcher: TermMatcher) -> None:
    pack_text_model(out, matcher.model)
    out.array("terms", matcher.terms)
    out.array("rivals", matcher.rivals)


def unpack_matcher(source: Unpacker, n_tags: int) -> TermMatcher:
    terms = source.array("terms", np.float16, n_tags, None)
    rivals = source.array("rivals", np.float16, None, terms.shape[1])
    source.require("rivals", rivals.size > 0, "is empty")
    return TermMatcher(unpack_text_model(source), terms, rivals)
