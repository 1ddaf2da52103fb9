"""Converting a model's state to a manifest and named arrays, and back.

Every released format must keep opening. A change that older releases would misread raises
`FORMAT_VERSION`, and adds a step to `upgrades`. The names of the arrays never change.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from pictopics.base.arrays import Array
from pictopics.base.checks import check_positive, check_whole
from pictopics.base.files.guard import FORMAT_NAME
from pictopics.base.packing import Packer, Unpacker
from pictopics.base.version import __version__
from pictopics.encoders.spec import FeatureSpec
from pictopics.folder import arrays, upgrades
from pictopics.sources.counts import ColumnNames
from pictopics.sources.items import Skipped
from pictopics.topics.recipe import Recipe
from pictopics.topics.splitting import as_fitted
from pictopics.topics.state import ModelState, Part, Vision

FORMAT_VERSION = 3


def pack(state: ModelState) -> tuple[dict[str, Any], dict[str, Array]]:
    state = as_fitted(state)
    vision = state.vision
    manifest = {
        "format": FORMAT_NAME,
        "format_version": FORMAT_VERSION,
        "written_by": f"pictopics {__version__}",
        "n_images": len(state.ids),
        "report_pictures": state.report_pictures,
        "settings": asdict(state.recipe) | (vision.own_settings() if vision else {}),
        "features": asdict(vision.features) if vision else None,
    }
    out = Packer()
    arrays.pack_topics(out.part("topics"), state.topics)
    out.array("trace", state.trace)
    out.json("ids", state.ids)
    out.corpus("corpus", state.corpus)
    out.array("image_topics", state.image_topics)
    out.json("skipped", state.skipped)
    arrays.pack_gallery(out.part("gallery"), state.gallery, state.corpus.n_words, state.n_topics)
    arrays.pack_metadata(out.part("metadata"), state.metadata)
    out.json("seed_names", list(state.seed_names.items()))
    arrays.pack_names(out, state.names)
    out.json("findings", state.findings)
    if state.n_added:
        out.json("n_added", state.n_added)
    if state.tags:
        arrays.pack_tags(out.part("tags"), state.tags)
    if vision:
        arrays.pack_vocabulary(out.part("vocabulary"), vision.vocabulary)
        out.array("word_vectors", vision.word_vectors)
        out.json("digests", vision.digests)
        out.array("whole", vision.class_token)
        out.array("misfit", vision.misfit)
        if vision.salience is not None:
            out.array("salience", vision.salience)
        if vision.blender:
            arrays.pack_blender(out.part("blender"), vision.blender)
        out.json("motif_sharpness", vision.motif_sharpness)
    if state.motifs is not None:
        arrays.pack_motifs(out.part("motifs"), state.motifs)
    if state.recurrence is not None:
        out.array("recurrence", state.recurrence)
    if state.columns.words:
        out.json("word_columns", state.columns.words)
    if state.columns.tags:
        out.json("tag_columns", state.columns.tags)
    if state.unseen_tags:
        out.json("unseen_tags", sorted(state.unseen_tags))
    upgrades.pack_earlier_method(out, state)
    for part in sorted(state.parts.values(), key=lambda part: part.SAVED_AS):
        part.pack(out)
    return manifest, out.arrays


def unpack(
    manifest: dict[str, Any], saved: Mapping[str, Array], kinds: Sequence[type[Part]]
) -> ModelState:
    """The model, from any format. `kinds` are all the parts that a model can have."""
    present, saved = upgrades.upgraded_layout(manifest, saved)
    source = Unpacker(saved)
    state = upgrades.upgraded_state(_unpack_fit(present, source), manifest, source)
    state = replace(state, names=arrays.unpack_names(source, state))
    found = {kind: kind.unpack(source, state) for kind in kinds}
    return replace(state, parts={kind: part for kind, part in found.items() if part})


def _unpack_fit(manifest: dict[str, Any], source: Unpacker) -> ModelState:
    ids = source.texts("ids")
    source.require("ids", len(ids) > 0, "is empty")
    vision = None
    if manifest["features"] is not None:
        vision = _unpack_vision(source, FeatureSpec(**manifest["features"]), len(ids))
    n_pictures = len(vision.blender.pictures or ()) if vision and vision.blender else 0
    topics = arrays.unpack_topics(
        source.part("topics"), vision.vocabulary if vision else None, n_pictures
    )
    (n_topics, n_words), n_tags = topics.word_counts.shape, topics.tag_counts.shape[1]
    source.require("topics", not vision or n_words == len(vision.vocabulary), "has wrong words")
    shares = source.array("image_topics", np.float64, len(ids), n_topics)
    are_shares = (shares >= 0).all() and np.allclose(shares.sum(axis=1), 1)
    source.require("image_topics", are_shares, "does not hold shares")

    optional: dict[str, Any] = {}
    if source.has("tags"):
        optional["tags"] = arrays.unpack_tags(source.part("tags"), len(ids), n_tags)
    if source.has("n_added"):
        optional["n_added"] = source.json("n_added")
        check_whole("n_added", optional["n_added"], 0, len(ids) - 1)
    if source.has("motifs"):
        optional["motifs"] = arrays.unpack_motifs(source.part("motifs"), n_words)
    if source.has("recurrence"):
        optional["recurrence"] = source.array("recurrence", np.float64, n_topics)
    if source.has("unseen_tags"):
        optional["unseen_tags"] = frozenset(source.texts("unseen_tags"))
    return ModelState(
        recipe=Recipe(**manifest["settings"]),
        topics=topics,
        report_pictures=bool(manifest["report_pictures"]),
        trace=source.array("trace", np.float64, None, 2),
        ids=ids,
        corpus=source.corpus("corpus", len(ids), n_words),
        image_topics=shares,
        vision=vision,
        skipped=[Skipped(str(image), str(reason)) for image, reason in source.json("skipped")],
        gallery=arrays.unpack_gallery(source.part("gallery"), len(ids), n_words, n_topics),
        metadata=arrays.unpack_metadata(source.part("metadata"), len(ids)),
        seed_names={int(topic): str(name) for topic, name in source.json("seed_names")},
        findings={name: list(map(dict, rows)) for name, rows in source.json("findings").items()},
        columns=ColumnNames(
            source.texts("word_columns", n_words) if source.has("word_columns") else None,
            source.texts("tag_columns", n_tags) if source.has("tag_columns") else None,
        ),
        **optional,
    )


def _unpack_vision(source: Unpacker, features: FeatureSpec, n_images: int) -> Vision:
    vocabulary = arrays.unpack_vocabulary(source.part("vocabulary"), features.n_layers)
    width = len(vocabulary.projection.mean)
    salience = None
    if source.has("salience"):
        salience = source.array("salience", np.float64, len(vocabulary), positive=True)
    blender = None
    if source.has("blender"):
        source.require("salience", salience is not None, "is missing")
        blender = arrays.unpack_blender(source.part("blender"), vocabulary, features.n_layers)
    motif_sharpness = source.json("motif_sharpness")
    check_positive("motif_sharpness", motif_sharpness, or_zero=True)
    return Vision(
        features,
        vocabulary,
        source.array("word_vectors", np.float32, len(vocabulary), width),
        source.texts("digests", n_images),
        source.array("whole", np.float16, n_images, width),
        source.array("misfit", np.float64, n_images),
        salience,
        blender,
        motif_sharpness,
    )
