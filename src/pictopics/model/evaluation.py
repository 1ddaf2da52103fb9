"""Measures of a model, and comparisons with its rivals."""

from typing import Any

import pandas as pd

from pictopics.base.checks import check_whole
from pictopics.base.errors import PictopicsError
from pictopics.base.settings import PathLike
from pictopics.descriptions.describe import DescriptionOptions
from pictopics.evaluation.captions import CAPTION_MODEL, compare_with_captions
from pictopics.evaluation.clusters import compare_with_clusters
from pictopics.evaluation.summary import Evaluation, TestSet, evaluate
from pictopics.model.base import ModelBase, as_path

STORED_MEASURES = ("stability", "held_out_perplexity", "held_out_perplexity_frequency")


class EvaluationMethods(ModelBase):
    def evaluate(
        self,
        on: Any = None,
        *,
        masks: PathLike | None = None,
        classes: PathLike | None = None,
        metadata: Any = None,
        tags_column: str | None = None,
        tag_counts: Any = None,
        n_seeds: int | None = None,
    ) -> Evaluation:
        """Measure the topics and, given test images `on` that have tags or `masks`, the tagger.

        Stability takes `n_seeds` refits: by default 3, or none with test images. It and the
        held-out perplexity then appear in this model's reports.
        """
        n_seeds = (3 if on is None else 0) if n_seeds is None else n_seeds
        check_whole("n_seeds", n_seeds, 0, 100)
        test = None
        if on is not None:
            options = DescriptionOptions(metadata=metadata, tags_column=tags_column)
            folder, listing = (as_path(path) if path else None for path in (masks, classes))
            test = TestSet(on, options, tag_counts, folder, listing)
        elif any(given is not None for given in (masks, metadata, tags_column, tag_counts)):
            raise PictopicsError("That option describes test images; name them with --on.")
        result = evaluate(self.view_, test, n_seeds, self.runtime)
        measures = {
            name: result.overall[name] for name in STORED_MEASURES if name in result.overall
        }
        findings = dict(self.view_.state.findings)
        findings["measures"] = [findings.get("measures", [{}])[0] | measures]
        if "stability" in result.topics:
            findings["stability"] = result.topics[["topic", "stability"]].to_dict("records")
        self._update(findings=findings)
        return result

    def compare(self) -> pd.DataFrame:
        """The topics beside as many k-means clusters of whole images from the same encoder."""
        return compare_with_clusters(self.view_)

    def compare_captions(self, images: Any, *, captioner: str = CAPTION_MODEL) -> pd.DataFrame:
        """The topics beside LDA on machine-written captions of the fitted `images`."""
        return compare_with_captions(self.view_, images, captioner, self.runtime)
