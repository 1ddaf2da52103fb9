"""Reading new images in the way that a fitted model read its own."""

from typing import Any

import pandas as pd

from pictopics.base.errors import PictopicsError
from pictopics.base.execution.runtime import Runtime
from pictopics.base.files.cache_root import cache_root
from pictopics.core.state import ModelState
from pictopics.encoders.devices import choose_device
from pictopics.encoders.image_features import ImageFeatures
from pictopics.encoders.spec import FeatureSpec
from pictopics.features.cache import FeatureCache
from pictopics.features.extraction import extract
from pictopics.features.feature_set import FeatureSet
from pictopics.features.observations import Observations, read_documents
from pictopics.sources.collect import collect
from pictopics.sources.content import Content
from pictopics.sources.items import Collection


def observe(state: ModelState, source: Any, runtime: Runtime) -> Observations:
    """Read `source` as images or, if the model was fitted on counts, as counts."""
    if state.vision is None:
        n_words, columns, presence = state.corpus.n_words, state.columns, state.recipe.presence
        return read_documents(source, runtime, n_words=n_words, columns=columns, presence=presence)
    return observe_images(state, collect(source, runtime), runtime)


def observe_images(state: ModelState, collection: Collection, runtime: Runtime) -> FeatureSet:
    vision = state.require_vision()
    features = extract(collection, vision.features, layers_read(state), runtime, keep_encoder=True)
    check_width(features[0], vision.features, vision.whole.shape[1])
    return features


def check_width(image: ImageFeatures, spec: FeatureSpec, width: int) -> None:
    if any(len(whole) != width for whole in image.whole.values()):
        if spec.is_own:
            raise PictopicsError(
                f"The model was fitted on {width:,} features for a patch, and "
                "`encoder` gives another number; give the one that it was fitted with."
            )
        raise PictopicsError(
            "The model is damaged (its words do not fit its encoder); restore it or fit again."
        )


def cached_features(state: ModelState, content: Content, runtime: Runtime) -> ImageFeatures | None:
    """One image's features if the cache has them. Nothing is encoded."""
    spec = state.require_vision().features
    device = "cpu" if spec.stays_on_cpu(runtime.device) else choose_device(runtime.device)
    cache = FeatureCache(cache_root(runtime.cache), spec, device)
    return cache.get(content.cache_key, layers_read(state))


def layers_read(state: ModelState) -> set[int]:
    layer = state.require_vision().vocabulary.layer
    return {layer, state.tagger.layer} if state.tagger else {layer}


def noting_skipped(table: pd.DataFrame, images: Observations) -> pd.DataFrame:
    """Record the unreadable images, with their reasons, in `table.attrs["skipped"]`."""
    table.attrs["skipped"] = dict(images.skipped)
    return table
