"""Packing and unpacking a model's tags, tagger and tag index."""

import numpy as np

from pictopics.core.neighbours import Neighbours
from pictopics.core.segment_model import SegmentModel
from pictopics.core.state import ModelState
from pictopics.core.tag_index import TagIndex
from pictopics.core.tagger import Tagger
from pictopics.descriptions.tags import Tags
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
    out.array("centre", tagger.neighbours.centre)
    out.array("signatures", tagger.neighbours.signatures)
    out.corpus("tags", tagger.neighbours.tags)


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
    centre = source.array("centre", np.float32, *shape)
    signatures = source.array("signatures", np.float16, None, centre.size)
    lengths = np.sqrt(np.einsum("ij,ij->i", signatures, signatures, dtype=np.float32))
    source.require("signatures", (lengths < 1.01).all(), "is not of unit length")
    neighbours = Neighbours(centre, signatures, source.corpus("tags", len(signatures), n_tags))
    source.require("tags", len(signatures) > 0 and neighbours.tags.lengths.all(), "is empty")
    frequencies = np.bincount(
        tags.corpus.words[: tags.corpus.offsets[state.n_fitted]], None, n_tags
    )
    return Tagger(state.reader, layer, chains, region_chains, neighbours, frequencies)
