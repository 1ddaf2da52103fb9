"""The shares of new images, found by the workers that encode them and given out in batches."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from itertools import islice

import pandas as pd

from pictopics.base.arrays import Array
from pictopics.base.execution.runtime import Runtime
from pictopics.core.level import Level
from pictopics.encoders.image_features import ImageFeatures
from pictopics.encoders.spec import FeatureSpec
from pictopics.features.extraction import read_each
from pictopics.features.observations import Observations
from pictopics.features.tally import Tally
from pictopics.inference.applying import check_width, layers_read
from pictopics.sources.items import Collection

ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class _FoldIn:
    """What a worker needs of a model. It is sent to each of Ray's."""

    read: Callable[[ImageFeatures], Array]
    spec: FeatureSpec
    width: int

    def __call__(self, image: ImageFeatures) -> Array:
        check_width(image, self.spec, self.width)
        return self.read(image)


def table_of_documents(level: Level, documents: Observations) -> pd.DataFrame:
    readings = list(documents.map(f"Finding {level.noun}s", level.read))
    return level.image_table(documents.ids, level.shares_from(readings))


def share_tables(
    level: Level, collection: Collection, runtime: Runtime, tally: Tally
) -> Generator[pd.DataFrame, None, None]:
    """The readable images' rows, in order, a batch at a time. `tally` gains the other images."""
    vision = level.state.require_vision()
    fold_in = _FoldIn(level.read, vision.features, vision.whole.shape[1])
    layers = layers_read(level.state)
    with read_each(collection, vision.features, layers, fold_in, runtime, tally) as results:
        while batch := list(islice(results, ROWS_AT_ONCE)):
            ids, readings = zip(*batch, strict=True)
            yield level.image_table(ids, level.shares_from(readings))
