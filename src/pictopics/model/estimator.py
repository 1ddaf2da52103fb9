"""What the methods that read new images share."""

from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator

from pictopics.descriptions.describe import DescriptionOptions
from pictopics.model.base import ModelBase
from pictopics.sources.columns import column_key, find_column
from pictopics.sources.hugging_face import is_dataset
from pictopics.sources.samples import with_source_rows


class EstimatorBase(ModelBase, BaseEstimator):
    def _listed(self, source: Any) -> Any:
        """The source, in which a table's images are those of the column that the fit was told."""
        if self.view_.state.vision is None:
            return source
        name = self._image_column
        columns = source if isinstance(source, pd.DataFrame | dict) else None
        columns = getattr(source, "features", None) if is_dataset(source) else columns
        has_it = name and columns is not None and find_column(columns, [column_key(name)])
        return DescriptionOptions(image_column=name if has_it else None).listing(source)

    def _with_rows(self, table: pd.DataFrame, source: Any) -> pd.DataFrame:
        """For results with several rows for an image, or in another order than `source`."""
        return with_source_rows(table, source, self.runtime) if self.view_.state.vision else table
