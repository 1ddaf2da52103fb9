"""Measures of a model, and comparisons with other methods."""

from collections.abc import Sequence

import pandas as pd

from pictopics.base.checks import check_whole
from pictopics.base.errors import PictopicsError
from pictopics.base.settings import PathLike
from pictopics.descriptions.describe import DescriptionOptions, MetadataSource
from pictopics.evaluation.captions import CAPTION_MODEL, compare_with_captions
from pictopics.evaluation.clusters import compare_with_clusters
from pictopics.evaluation.summary import Evaluation, TestSet, evaluate
from pictopics.model.base import ModelBase, as_path
from pictopics.sources.collect import ImageSource
from pictopics.sources.count_files import CountsSource

STORED_MEASURES = ("stability", "held_out_perplexity", "held_out_perplexity_frequency")


class EvaluationMethods(ModelBase):
    def evaluate(
        self,
        on: ImageSource | CountsSource | None = None,
        *,
        masks: PathLike | None = None,
        classes: PathLike | None = None,
        metadata: MetadataSource | None = None,
        tags_column: str | Sequence[str] | None = None,
        tag_counts: CountsSource | None = None,
        n_seeds: int | None = None,
        image_column: str | None = None,
        encoding: str | None = None,
    ) -> Evaluation:
        """Measure the topics and, on test images that have tags or masks, the tagger.

        If there are refits, the stability and held-out perplexity also appear in this model's later
        reports.

        Parameters
        ----------
        on : path, URL, image, list of these, or DataFrame, default=None
            Test images, or test counts for a model fitted on counts.
        masks : path, default=None
            A folder with the true class of each pixel of the test images.
        classes : path, default=None
            A file with the masks' classes, one on each line.
        metadata : path, DataFrame or list of these, default=None
            Tables with the tags of the test images. By default, they are looked for beside the
            images.
        tags_column : str or list of str, default=None
            The column or columns that hold those tags.
        tag_counts : matrix, DataFrame or path, default=None
            The tags of test counts, as documents x tags counts.
        n_seeds : int, default=None
            The number of refits for measuring stability. By default 3, or 0 with `on`.
        image_column : str, default=None
            The column that names the images. By default, the one that matches them.
        encoding : str, default=None
            The encoding of text files, such as "cp1250". By default, it is detected.

        Returns
        -------
        Evaluation
            `overall` is a dict of measures. The DataFrame `topics` has a row for each topic, and
            `tagging` and `regions` have one for each method. docs/evaluation.md defines the
            measures.
        """
        n_seeds = (3 if on is None else 0) if n_seeds is None else n_seeds
        check_whole("`n_seeds`", n_seeds, 0, 100)
        test = None
        if on is not None:
            options = DescriptionOptions(
                metadata=metadata,
                tags_column=tags_column,
                image_column=image_column,
                encoding=encoding,
                known_tags=self.view_.state.tags,
            )
            folder, listing = (as_path(path) if path else None for path in (masks, classes))
            test = TestSet(options.listing(on), options, tag_counts, folder, listing)
        elif any(given is not None for given in (masks, metadata, tags_column, tag_counts)):
            raise PictopicsError(
                "Masks, metadata and tags describe test images; give those in `on`."
            )
        result = evaluate(self.view_, test, n_seeds, self.runtime)
        measures = {key: result.overall[key] for key in STORED_MEASURES if key in result.overall}
        findings = dict(self.view_.state.findings)
        findings["measures"] = [findings.get("measures", [{}])[0] | measures]
        if "stability" in result.topics:
            measured = result.topics[["topic", "stability"]].assign(parts=self.view_.parts)
            findings["stability"] = measured.to_dict("records")
        self._update(findings=findings)
        return result

    def compare(self) -> pd.DataFrame:
        """Compare the topics with the same number of k-means clusters of whole images.

        Returns
        -------
        DataFrame
            A row for each measure, with the columns topics and clusters. Both use the same encoder.
        """
        return compare_with_clusters(self.view_)

    def compare_captions(
        self, images: ImageSource, *, captioner: str = CAPTION_MODEL
    ) -> pd.DataFrame:
        """Compare the topics with those that LDA finds in machine-written captions.

        Parameters
        ----------
        images : path, URL, image, list of these, or DataFrame
            The images that the model was fitted on.
        captioner : str, default=SmolVLM
            The captioning model, by its Hugging Face name or its folder.

        Returns
        -------
        DataFrame
            A row for each measure, and a column for each of the two methods.
        """
        return compare_with_captions(self.view_, images, captioner, self.runtime)
