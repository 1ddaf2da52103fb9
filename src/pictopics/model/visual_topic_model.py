"""The public interface: `VisualTopicModel` and `load`.

Each method calls a function of its feature, and the commands call these methods. What changes as a
model is used is held by a `WorkingCopy`.
"""

import inspect
import os
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, fields, replace
from pathlib import Path
from types import EllipsisType
from typing import Any, Literal, Self, TypeAlias, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pictopics.audit.findings import Audit
from pictopics.audit.pixel_checks import (
    inspect_all,
)
from pictopics.audit.reposts import Reposts
from pictopics.base.arrays import Array
from pictopics.base.checks import check_choice, check_whole
from pictopics.base.errors import PictopicsError
from pictopics.base.files.atomic import as_path
from pictopics.base.files.guard import (
    check_result_file,
)
from pictopics.base.progress import Progress
from pictopics.base.runtime import Runtime
from pictopics.base.settings import (
    MEDIA_SETTINGS,
    RUNTIME_OPTIONS,
    SETTINGS,
    PatchEncoder,
    PathLike,
    RuntimeOptions,
    Settings,
    is_own,
)
from pictopics.display.image_map import map_cells
from pictopics.evaluation.captions import CAPTION_MODEL, compare_with_captions
from pictopics.evaluation.clusters import compare_with_clusters
from pictopics.evaluation.summary import Evaluation, TestSet, evaluate, with_measures
from pictopics.export.formats import ExportOptions, export
from pictopics.features.own_features import check_own_encoder
from pictopics.folder.upgrades import settings_of
from pictopics.metadata.describe import DescriptionOptions, MetadataSource
from pictopics.metadata.word_lists import NameSource, SeedWords, TermSource
from pictopics.model.adding import add
from pictopics.model.auditing import run_audit
from pictopics.model.fitting import (
    finish_fit,
    fit_documents,
    fit_images,
    settings_as_given,
)
from pictopics.model.metadata import add_metadata, as_tuple, with_design, with_series
from pictopics.model.saving import load_view
from pictopics.model.search import SearchBy, search
from pictopics.model.transform import (
    Output,
    Shares,
    as_output,
    completion_gain,
    share_features,
    share_table,
    write_shares,
)
from pictopics.model.validating import (
    Subject,
    blank_sheet,
    methods_paragraphs,
    new_sample,
    results_table,
    saved_validation,
    take_sheets,
    withdrawn,
)
from pictopics.model.working_copy import WorkingCopy
from pictopics.report.gallery import refresh_gallery
from pictopics.report.notebook import topics_as_html
from pictopics.report.offline import write_report
from pictopics.shares import prevalence
from pictopics.shares.outcomes import outcome_table
from pictopics.shares.prevalence import difference, groups_by
from pictopics.sources.collect import ImageSource
from pictopics.sources.counts import CountsSource
from pictopics.sources.exclusion import Patterns
from pictopics.sources.in_memory import take_entries
from pictopics.sources.rows import Samples, labelled, with_source_rows
from pictopics.tagging.annotation import annotate, keeping
from pictopics.tagging.regions import label_regions
from pictopics.tagging.tagger import Method
from pictopics.tagging.verdicts import (
    Verdict,
)
from pictopics.text.index import with_index, with_index_of
from pictopics.text.naming import (
    name_again,
)
from pictopics.text.ocr import text_column, with_text
from pictopics.text.typical_words import typical_words
from pictopics.topics.edits import Edit
from pictopics.topics.level import LevelName
from pictopics.topics.members import MEMBER_SHARE
from pictopics.topics.originals import find_items
from pictopics.topics.recipe import Recipe
from pictopics.topics.refits import Refit, aligned_refits
from pictopics.topics.relations import align_all, merge_steps
from pictopics.topics.splitting import propose_split
from pictopics.topics.view import TopicView
from pictopics.validation.concepts import Concept
from pictopics.validation.samples import answers_to, latest_samples, sample_for
from pictopics.validation.sheets import SheetSource

ImageTags: TypeAlias = str | Iterable[str] | None
TagsByImage: TypeAlias = Iterable[ImageTags] | Mapping[str, ImageTags] | pd.Series | pd.DataFrame
TagForm: TypeAlias = Literal["tags", "sentences", "commas", "semicolons", "spaces", "hashtags"]
FitOption: TypeAlias = MetadataSource | SeedWords | TagsByImage | int | None
Source: TypeAlias = ImageSource | CountsSource
Period: TypeAlias = Literal["decade", "year", "month", "day"]
DocumentFormat: TypeAlias = Literal["lda-c", "uci", "hvecs", "csv"]
ResultFormat: TypeAlias = Literal[
    "npz", "parquet", "xlsx", "catalogue", "fiftyone", "files", "masks", "figure", "methods"
]


@dataclass(eq=False, repr=False, kw_only=True)
class VisualTopicModel(RuntimeOptions, Settings[None]):
    """Find the themes in a collection of images.

    Each image is cut into segments, similar segments are grouped into visual words, and a topic
    model is fitted to those words [1]_. If the images have tags or captions, the topic model is
    Correspondence LDA [2]_ [3]_, and it can also tag, search and label the regions of new images.

    A setting that is left as None takes the value of the `preset`, or else its default.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    topics_ : DataFrame
        A row for each visible topic, in order of number. A fit numbers them largest first.
    image_topics_ : DataFrame
        A row for each image: its id, then its share of each topic.
    motifs_ : DataFrame
        A row for each motif: one kind of thing, such as grass, that topics are made of.
    image_motifs_ : DataFrame
        A row for each image: its id, then its share of each motif.
    skipped_ : DataFrame
        The files that were left out, and why.
    metadata_ : DataFrame
        What is known of each image, as text, indexed by its id.
    edits_ : list of str
        The edits so far, oldest first.

    References
    ----------
    .. [1] Anonymous authors, "Visual Topics via Visual Vocabularies".
    .. [2] D. M. Blei and M. I. Jordan, "Modeling annotated data", SIGIR, 2003.
    .. [3] B. Gottimukkala, P. Verma and T. Ruikar, "Topic Modeling", 2018.

    Examples
    --------
    `fit` usually takes the path of a folder. Here it takes six noisy images of two colours. The
    first fit on a machine downloads the encoder.

    >>> import numpy as np
    >>> from pictopics import VisualTopicModel
    >>> noise = np.random.default_rng(0).integers(0, 50, size=(6, 64, 64, 3))
    >>> colours = [(200, 0, 0)] * 3 + [(0, 0, 200)] * 3
    >>> images = [(each + colour).astype(np.uint8) for each, colour in zip(noise, colours)]
    >>> model = VisualTopicModel(n_topics=2, image_size=56, verbose=False).fit(images)
    >>> model.topics_["topic"].tolist()
    [0, 1]
    >>> model.transform(images[:1]).columns.tolist()
    ['image', 'topic_0', 'topic_1']
    """

    # These have no annotations, which would make them settings.
    _working = cast("WorkingCopy | None", None)  # None until the model is fitted.
    _loaded = cast("Recipe | None", None)  # The settings of the fit that `load` opened.
    _is_step = False  # Whether the last fit was that of a step in a pipeline.

    # Fitting.

    def fit(
        self,
        source: ImageSource,
        y: ArrayLike | None = None,
        *,
        metadata: MetadataSource | None = None,
        tags: bool | TagsByImage | None = True,
        tags_column: str | Sequence[str] | None = None,
        tags_as: TagForm | None = None,
        min_count: int | None = None,
        label_column: str | None = None,
        date_format: str | None = None,
        columns: str | Sequence[str] | None = None,
        seed_words: SeedWords | None = None,
        image_column: str | None = None,
        encoding: str | None = None,
        limit: int | None = None,
        exclude: Patterns = None,
        audit: bool = False,
    ) -> Self:
        """Learn the visual words and topics of a collection and, if it has tags, a tagger.

        Parameters
        ----------
        source : path, URL, image, list of these, DataFrame or Dataset
            Folders, image files, videos, PDFs, archives or URLs; PIL images, arrays or bytes; or a
            DataFrame or Hugging Face data set that lists images. An image in memory gets its
            position as its id.
        y : array-like, default=None
            Ignored. It does not affect the topics.
        metadata : path, DataFrame or list of these, default=None
            Tables of tags, captions or other facts about the images. By default, they are looked
            for beside the images.
        tags : bool, iterable, mapping, Series or DataFrame, default=True
            True uses any tags or captions in the metadata or beside the images, and False uses
            none. A sequence gives each image's tags or caption, in order, and a mapping or Series
            gives them by file name. None is the same as True.
        tags_column : str or list of str, default=None
            The column of tags or captions, or several one-hot columns. By default, it is
            recognised by its name.
        tags_as : {'tags', 'sentences', 'commas', 'semicolons', 'spaces', 'hashtags'}, default=None
            Whether the text is sentences to split into words, or tags and how those are listed. By
            default, this is inferred.
        min_count : int, default=None
            Drop tags that are on fewer images. By default, 1 for tags and 2 for the words of
            captions, or 5 if there are at least 2,000 captions.
        label_column : str, default=None
            The column of classes, for the report and the audit. By default, a column of labels or
            else the folder.
        date_format : str, default=None
            The format of the dates in the metadata, such as "%d/%m/%Y". By default, it is inferred.
        columns : str or list of str, default=None
            The metadata columns that the report holds and charts, beside tags, a title and dates.
            By default, up to eight groupings with plain names, since reports get shared.
        seed_words : path or mapping, default=None
            Tags that anchor named topics: a mapping such as `{"coast": ["sea", "sand"]}`, or a file
            with lines like `coast: sea, sand`.
        image_column : str, default=None
            The column that names the images. By default, the one that matches them.
        encoding : str, default=None
            The encoding of text files, such as "cp1250". By default, it is detected.
        limit : int, default=None
            For a first look, fit only this many images, drawn by `random_state` from all parts of
            the source. The others are not read. A later fit of them all reuses the features.
        exclude : str or list of str, default=None
            Files and folders to leave out, by name or by the end of their path, such as "masks" or
            "*_thumb.jpg".
        audit : bool, default=False
            Also look for marks and copies, which reads every image again. Otherwise `audit` and the
            workbench do so when they are asked.

        Returns
        -------
        self
        """
        options = DescriptionOptions(
            metadata=metadata,
            tags=tags,
            tags_column=tags_column,
            tags_as=tags_as,
            min_count=min_count,
            label_column=label_column,
            date_format=date_format,
            columns=columns,
            seed_words=seed_words,
            image_column=image_column,
            encoding=encoding,
        )
        recipe = Recipe.of(settings_as_given(self, self._loaded, with_tags=options.gives_tags))
        # An earlier fit's way of reading videos and documents must not carry over.
        runtime = replace(self._runtime, frame_every=self.frame_every, all_pages=self.all_pages)
        self._working, fit = fit_images(
            source,
            options,
            recipe,
            runtime,
            self._working,
            limit=limit,
            exclude=exclude,
            audit=audit,
        )
        self._is_step = False
        finish_fit(self._working, fit, runtime, self._before_stage)
        return self

    def fit_counts(
        self,
        counts: CountsSource,
        tag_counts: CountsSource | None = None,
        *,
        tag_names: PathLike | Sequence[str] | None = None,
        seed_words: SeedWords | None = None,
    ) -> Self:
        """Fit to ready-made documents. The model then takes counts in place of images.

        Parameters
        ----------
        counts : matrix, DataFrame or path
            Documents x words counts, dense or sparse. A file may be hvecs, LDA-C, UCI, CSV, npz,
            npy or Matrix Market.
        tag_counts : matrix, DataFrame or path, default=None
            Documents x tags counts, in the same forms.
        tag_names : list of str or path, default=None
            The tags' names, or a file with one on each line. By default, the column names of
            `tag_counts`, or else the column numbers.
        seed_words : path or mapping, default=None
            Tags that anchor named topics, as in `fit`. Unknown tags are left out.

        Returns
        -------
        self
        """
        settings = settings_as_given(self, self._loaded, with_tags=tag_counts is not None)
        state = fit_documents(counts, tag_counts, tag_names, seed_words, settings, self._runtime)
        self._working, self._is_step = WorkingCopy.of_new_fit(state, self._working), False
        return self

    def fit_transform(
        self, source: ImageSource, y: ArrayLike | EllipsisType | None = ..., **options: FitOption
    ) -> Shares:
        """Fit the model, and return the topics of the same images.

        Parameters
        ----------
        source : path, URL, image, list of these, or DataFrame
            The images, in any form that `fit` takes.
        y : array-like or None, optional
            It does not affect the topics. A pipeline always gives it, if only as None, so it makes
            this call and later calls of `transform` give features: see `set_output`.
        **options
            The keyword arguments of `fit`.

        Returns
        -------
        DataFrame or ndarray
            The new `image_topics_` or, in a pipeline, only the shares.
        """
        is_step = y is not ...
        if not (is_step or hasattr(self, "_sklearn_output_config")):
            return self.fit(source, **cast(Any, options)).image_topics_
        source = take_entries(source) if isinstance(source, Iterator) else source
        samples = Samples.of(source, cast(Any, options.get("image_column")))
        self.fit(samples.distinct, **cast(Any, options))._is_step = is_step
        return self.transform(source)

    def add(
        self,
        source: ImageSource,
        *,
        metadata: MetadataSource | None = None,
        tags: bool | TagsByImage = True,
        tags_column: str | Sequence[str] | None = None,
        tags_as: TagForm | None = None,
        image_column: str | None = None,
        encoding: str | None = None,
        copies: bool = False,
        exclude: Patterns = None,
    ) -> pd.DataFrame:
        """Let new images join the model. Its topics, names and edits stay as they are.

        The images get shares, thumbnails, suggested tags and a place in any index, as the fitted
        ones did. `save` stores them. Images that the model has already are passed over. If another
        picture has an image's id, the image's folder is put before it, as in "box-2/001.jpg".

        Parameters
        ----------
        source : path, URL, image, list of these, or DataFrame
            The images, in any form that `fit` takes.
        metadata : path, DataFrame or list of these, default=None
            Tables about the new images. By default, a folder of images is searched for one.
        tags : bool, iterable, mapping, Series or DataFrame, default=True
            The new images' tags, as in `fit`. A model that was fitted without tags takes none.
        tags_column : str or list of str, default=None
            The column of tags or captions. By default, the one that the fit used.
        tags_as : {'tags', 'sentences', 'commas', 'semicolons', 'spaces', 'hashtags'}, default=None
            How to read that column. By default, as tags or sentences, whichever the fit had.
        image_column : str, default=None
            The column that names the images. By default, the one that matches them.
        encoding : str, default=None
            The encoding of text files, such as "cp1250". By default, it is detected.
        copies : bool, default=False
            Also add files that the model has under other ids, as an audit for leaks needs.
        exclude : str or list of str, default=None
            Files and folders to leave out, as in `fit`. The fit's own patterns are not applied.

        Returns
        -------
        DataFrame
            The new rows of `image_topics_`. In `attrs`, "known" and "renamed" map ids in `source`
            to ids in the model, "skipped" maps unreadable images to their reasons, "unfamiliar"
            lists the new images that are unlike the fitted ones, and "fits_poorly" says whether
            those are so many that a new fit is due.
        """
        options = DescriptionOptions(
            metadata=metadata,
            tags=tags,
            tags_column=tags_column,
            tags_as=tags_as,
            image_column=image_column,
            encoding=encoding,
        )
        return add(self._fitted, source, options, self._runtime, copies=copies, exclude=exclude)

    def add_metadata(
        self,
        metadata: MetadataSource | None = None,
        *,
        label_column: str | None = None,
        date_format: str | None = None,
        weights: str | None = None,
        cluster: str | None = None,
        covariates: Sequence[str] | None = None,
        columns: str | Sequence[str] | None = None,
        image_column: str | None = None,
        encoding: str | None = None,
    ) -> Self:
        """Join tables to the images, and choose how the report uses their columns.

        None keeps the current choice. An empty value clears `date_format`, `weights`, `cluster` or
        `covariates`.

        Parameters
        ----------
        metadata : path, DataFrame or list of these, default=None
            Tables with a column that names the images.
        label_column : str, default=None
            The column of classes.
        date_format : str, default=None
            The format of the dates, such as "%d/%m/%Y".
        weights : str, default=None
            A column of weights for the images.
        cluster : str, default=None
            A column whose groups of images may be correlated. The intervals allow for that.
        covariates : sequence of str, default=None
            The columns on which the report regresses the topics' shares.
        columns : str or list of str, default=None
            Columns to put in the report, as in `fit`. They replace any that were named before.
        image_column : str, default=None
            The column that names the images. By default, the one that matches them.
        encoding : str, default=None
            The encoding of text files, such as "cp1250". By default, it is detected.

        Returns
        -------
        self
        """
        options = DescriptionOptions(
            metadata=metadata,
            label_column=label_column,
            date_format=date_format,
            columns=columns,
            image_column=image_column,
            encoding=encoding,
        )
        add_metadata(
            self._fitted,
            options,
            self._runtime,
            weights=weights,
            cluster=cluster,
            covariates=covariates,
        )
        return self

    def save(self, folder: PathLike, *, pictures: bool | None = None, report: bool = True) -> None:
        """Write the model with its tables and report.

        If saving is interrupted, an older model in the folder stays intact. If the folder holds
        another fit, your names for it pass to the topics that clearly match, and metadata that you
        added is kept. A model with such work on it is first copied to `earlier-models`.

        What others have saved in the folder since this model was opened is kept too. If that cannot
        be done, as after a new fit there, nothing is saved and an error says so.

        Parameters
        ----------
        folder : path
            Where to write. `load` opens it again.
        pictures : bool, default=None
            Whether the folder's report contains pictures, now and in later saves. None keeps the
            previous choice, which is True for a new fit in a new folder.
        report : bool, default=True
            If False, the folder has no report until it is next saved.

        Returns
        -------
        None
        """
        self._fitted.save(as_path(folder), pictures, report, self._runtime)

    # Results.

    @property
    def topics_(self) -> pd.DataFrame:
        """A row for each visible topic.

        The columns are topic, name, name_source, share, n_images, exemplar, top_words, tags, motifs
        (their numbers, largest first), recurrence, name_uncertain, context, background, and n_main
        and percent_main, which count the images whose largest topic this is.
        Recurrence is the mean correlation of the topic's shares with those of its match in quick
        refits; a topic below 0.8 is weak. The context is the makers, places and dates typical of
        its images. A background is mostly lettering, margins or blank paper.
        """
        return self._view.topic_table()

    @property
    def image_topics_(self) -> pd.DataFrame:
        """A row for each fitted image, with the columns image, topic_0, topic_1 and so on.

        After a fit on a DataFrame or Series, this has its index. That is not saved with the model.
        """
        view = self._view
        return labelled(view.image_table(view.state.ids, view.image_topics), self._fitted.listing)

    @property
    def motifs_(self) -> pd.DataFrame:
        """A row for each motif, largest first.

        The columns are motif, name, name_source, share, n_images and topics (their numbers).
        """
        return self._view.motif_table()

    @property
    def image_motifs_(self) -> pd.DataFrame:
        """A row for each fitted image, with the columns image, motif_0, motif_1 and so on."""
        motifs = self._view.require_motifs()
        table = motifs.image_table(motifs.state.ids, motifs.image_shares)
        return labelled(table, self._fitted.listing)

    @property
    def skipped_(self) -> pd.DataFrame:
        """The files that the fit left out, with the columns image and reason."""
        return pd.DataFrame(self._view.state.skipped, columns=["image", "reason"])

    @property
    def metadata_(self) -> pd.DataFrame:
        """What is known of each image, as text, indexed by its id."""
        state = self._view.state
        return state.metadata.table.set_axis(pd.Index(state.ids, name="image"))

    @property
    def edits_(self) -> list[str]:
        """A description of each edit so far, oldest first."""
        return [str(edit) for edit in self._view.edits]

    @property
    def tag_reviews_(self) -> pd.DataFrame:
        """The verdicts on tags that stand, with the columns image, tag and verdict."""
        return self._fitted.verdicts().table().drop(columns="row")

    # New images.

    def transform(self, source: ImageSource | CountsSource, *, of: LevelName = "topics") -> Shares:
        """Find the topics or the motifs of new images.

        Parameters
        ----------
        source : path, URL, image, list of these, DataFrame or Dataset
            The images, in any form that `fit` takes. A model fitted on counts takes counts.
        of : {'topics', 'motifs'}, default='topics'
            Which shares to give.

        Returns
        -------
        DataFrame or ndarray
            The columns of `image_topics_` or `image_motifs_`, under the index of a `source` that
            has one. `attrs["skipped"]` maps each unreadable image to the reason. In a pipeline, the
            result has only the shares: see `set_output`.
        """
        level, source = self._view.level(of), self._fitted.as_source(source)
        output = getattr(self, "_sklearn_output_config", {}).get("transform")
        if self._is_step or output:
            return as_output(share_features(level, source, self._runtime), output)
        return share_table(level, source, self._runtime)

    def transform_to_file(
        self, source: ImageSource | CountsSource, path: PathLike, *, of: LevelName = "topics"
    ) -> pd.DataFrame:
        """Write the topics or the motifs of new images, without holding their rows in memory.

        The file appears only when it is complete. If the run fails, an earlier file stays as it
        was, and the same call encodes no image twice.

        Parameters
        ----------
        source : path, URL, image, list of these, DataFrame or Dataset
            The images, in any form that `fit` takes. A model fitted on counts takes counts.
        path : path
            Where to write the columns of `image_topics_` or `image_motifs_`. The suffix .parquet
            gives Parquet, .xlsx a workbook, which is made in memory, and any other CSV.
        of : {'topics', 'motifs'}, default='topics'
            Which shares to give.

        Returns
        -------
        DataFrame
            The images that could not be read, with the columns image and reason. If there are any,
            they are also listed beside `path`, in a file whose name ends in .skipped.csv.
        """
        return write_shares(
            self._view.level(of), self._fitted.as_source(source), as_path(path), self._runtime
        )

    def annotate(
        self,
        source: Source,
        *,
        top: int = 5,
        method: Method | Literal["text"] = "blend",
        xmp: PathLike | None = None,
        min_probability: float | None = None,
        terms: TermSource | None = None,
        terms_column: str | None = None,
        encoding: str | None = None,
        keep: bool = False,
    ) -> pd.DataFrame:
        """Predict the tags of images: those that the model was fitted with, or your own `terms`.

        A tag that you have rejected for a picture is left out, and so are the backs of the model's
        objects, such as postcards.

        Parameters
        ----------
        source : path, URL, image, list of these, or DataFrame
            The images, in any form that `fit` takes. A model fitted on counts takes counts.
        top : int, default=5
            The most tags for each image; 0 lists every tag.
        method : {'blend', 'topics', 'text'}, default='blend'
            'topics' uses the topic model alone, and 'text' the image-text model alone. 'blend'
            combines them with the evidence of similar training images.
        xmp : path, default=None
            A folder in which to write XMP sidecar files too. Unless `min_probability` is given,
            they hold only the tags with a probability of 0.5 or more, and those that you have
            accepted or added.
        min_probability : float, default=None
            Leave out the tags that are less likely. An image may be left with none.
        terms : path, list of str, mapping or DataFrame, default=None
            Words or subject headings to rank, with no training. A file is a table, or has one on
            each line. A column "prompt", or a mapping's values, give English words for the model
            to read in their place. Under 'blend', the model's tagger ranks any that it learned from
            ten images or more.
        terms_column : str, default=None
            The column of a table that holds the terms. By default, it is recognised by its name.
        encoding : str, default=None
            The encoding of the file of terms, such as "cp1250". By default, it is detected.
        keep : bool, default=False
            Keep the `terms` that fit the model's own images as its suggestions, for the workbench
            and the exports. They replace those kept for the same images. `save` stores them.

        Returns
        -------
        DataFrame
            The columns image, tag, probability and rank. The probability is that the image has the
            tag. Under 'topics', or from a model that has no calibration, it is instead the tag's
            share of the image's tags. With `terms`, the column fits says whether the term suits
            the image at all. `attrs["untagged"]` lists the images that have no row or that no term
            fits, and `attrs["skipped"]` maps each unreadable image to the reason.
        """
        source = self._fitted.as_source(source)
        if keep and terms is None:
            raise PictopicsError(
                "`keep` goes with `terms`; the model's own tags are suggested anyway."
            )
        table, rows = annotate(
            self._fitted.verdicts(),
            source,
            self._runtime,
            top=top,
            method=method,
            xmp=_optional_path(xmp),
            min_probability=min_probability,
            terms=terms,
            terms_column=terms_column,
            encoding=encoding,
        )
        if keep:
            self._fitted.change(lambda state: keeping(state, table, rows, self._runtime.progress))
        return self._with_rows(table, source)

    def regions(
        self,
        source: ImageSource,
        output: PathLike | None = None,
        *,
        method: Method = "blend",
        of: Literal["tags", "topics", "motifs"] | None = None,
    ) -> pd.DataFrame:
        """Label each part of each image with a tag, a topic or a motif.

        Parameters
        ----------
        source : path, URL, image, list of these, or DataFrame
            The images, in any form that `fit` takes.
        output : path, default=None
            A folder in which to write an overlay and a 16-bit map of indices for each image. In a
            map, 65535 marks trimmed borders and hidden topics.
        method : {'blend', 'topics'}, default='blend'
            For tags, 'topics' uses the topic model alone, and 'blend' adds the evidence of similar
            training images. It labels as "background" the parts that are no sign of any tag.
        of : {'tags', 'topics', 'motifs'}, default=None
            The kind of label. By default, tags if the model has them, and otherwise topics.

        Returns
        -------
        DataFrame
            A row for each label in each image: image, tag (the label's name), index (for a topic or
            motif, its number), area (as a share of the image), probability, and the bounding box in
            pixels as left, top, right and bottom. `attrs["skipped"]` maps each unreadable image to
            the reason.
        """
        source, folder = self._fitted.as_source(source), _optional_path(output)
        table = label_regions(self._view, source, folder, method, of, self._runtime)
        return self._with_rows(table, source)

    # Names and search.

    def name_topics(
        self,
        words: NameSource | None = None,
        *,
        text_model: str | None = None,
        encoding: str | None = None,
    ) -> Self:
        """Name each motif by its regions, and each topic by what sets its pictures apart.

        A fit does this itself, unless `naming` is False or the image-text model cannot be had.

        Parameters
        ----------
        words : list of str, mapping, DataFrame or path, default=None
            The candidate words, or a file with one on each line. For names in another language,
            a table with the columns label and prompt, or a mapping from labels to English prompts.
            By default, a built-in list and those of the images' tags that say what is seen.
        text_model : str, default=None
            The image-text model, by its Hugging Face name or its folder. By default, the one that
            this model already uses, or else SigLIP.
        encoding : str, default=None
            The encoding of the file of words, such as "cp1250". By default, it is detected.

        Returns
        -------
        self
        """
        named = name_again(self._view.state, words, text_model, encoding, self._runtime)
        self._fitted.take_names(named)
        return self

    def search(
        self,
        query: ImageSource,
        source: ImageSource | CountsSource | None = None,
        *,
        top: int = 20,
        method: Method = "blend",
        by: SearchBy | None = None,
        where: bool = False,
        column: str | None = None,
    ) -> pd.DataFrame:
        """Rank images by how well they match some words, or an example image.

        Parameters
        ----------
        query : str, list of str, or image
            Any words, or an example image: a path, the id of a fitted image, a PIL image or an
            array.
        source : path, URL, image, list of these, or DataFrame, default=None
            The images to search, or counts for a model fitted on counts. By default, the fitted
            images.
        top : int, default=20
            The number of images to return; 0 ranks them all.
        method : {'blend', 'topics'}, default='blend'
            For tags: 'topics' uses the topic model alone, and 'blend' adds the evidence of similar
            training images. 'topics' needs a `source`.
        by : {'tags', 'text', 'catalogue'}, default=None
            'tags' asks the tagger, and 'text' an image-text model, which is more exact after
            `index`. By default, the tagger answers if all the words are among the model's tags.
            'catalogue' finds the words, and any quoted phrases, in the ids, metadata and tags.
        where : bool, default=False
            Whether to say where the match lies in each fitted image. This searches by text.
        column : str, default=None
            The one column of the metadata to search. This searches by catalogue.

        Returns
        -------
        DataFrame
            The columns image, score, rank and, for words, matches. That is true for an image that
            has the words or shows them, and false for one that is only among the nearest.
            `attrs["n_matches"]` counts the matches, also beyond `top`; for text, there may be more
            unless `attrs["indexed"]`. `attrs["by"]` is "tags", "text", "catalogue" or "example".
            For tags, the score is the sum of their ln p(tag | image), and for text or an example it
            is a cosine. The catalogue gives only its matches, scored from 1 to 4 for an exact
            title. The backs of the model's objects, such as postcards, are left out.
            `where` adds the matching motif, its motif_name, and its left, top, right and bottom as
            parts of the image's sides; they are missing where no motif clearly matches. With a
            `source`, `attrs["skipped"]` maps each unreadable image to the reason.
        """
        source = self._fitted.as_source(source)
        table = search(
            self._fitted,
            query,
            source,
            self._runtime,
            top=top,
            method=method,
            by=by,
            where=where,
            column=column,
        )
        return self._with_rows(table, source)

    def index(self, images: ImageSource | None = None) -> Self:
        """Store an image-text vector for each image, which makes search by text more exact.

        Parameters
        ----------
        images : path, URL, list of these, or DataFrame, default=None
            The model's images. By default, they are looked for where they were last seen.

        Returns
        -------
        self
        """
        state, runtime = self._view.state, self._runtime
        indexed = with_index(
            state, find_items(state, images, range(len(state.ids)), runtime), runtime
        )
        self._fitted.change(lambda state: with_index_of(state, indexed))
        return self

    def ocr(self, images: ImageSource | None = None) -> pd.DataFrame:
        """Read the text in the pictures into the metadata column "ocr_text". `save` stores it.

        A cell that already has text is kept. From now on, `add` reads its images too. This needs
        the `ocr` extra.

        Parameters
        ----------
        images : path, URL, list of these, or DataFrame, default=None
            The model's images. By default, they are looked for where they were last seen.

        Returns
        -------
        DataFrame
            The columns image and ocr_text, which is empty for a picture without text.
        """
        self._fitted.change(lambda state: with_text(state, images, self._runtime))
        state = self._view.state
        texts = state.metadata.table[text_column(state)]
        return labelled(pd.DataFrame({"image": state.ids, "ocr_text": texts}), self._fitted.listing)

    def typical_words(self, column: str) -> pd.DataFrame:
        """List the words of a metadata column that are typical of each topic's images.

        Parameters
        ----------
        column : str
            A column of text, such as titles, captions or "ocr_text".

        Returns
        -------
        DataFrame
            Up to twelve rows for each topic: topic, name, word, n_images, share, elsewhere and
            score. `share` is the part of the topic's images that have the word, and `elsewhere`
            that of the others. The score is a log-likelihood ratio. Words that could be chance are
            left out.
        """
        return typical_words(self._view, column)

    def image_map(self) -> pd.DataFrame:
        """Give each image's place on the map of the report and the workbench.

        Returns
        -------
        DataFrame
            The columns image, x and y. Images that are alike lie near each other, each in a cell of
            its own. Those that are added later move none of the others.
        """
        state = self._view.state
        x, y = map_cells(state).T
        return labelled(pd.DataFrame({"image": state.ids, "x": x, "y": y}), self._fitted.listing)

    # Edits. They apply to every table, the report and `transform`.

    def rename(self, topic: int, name: str) -> Self:
        """Give a topic a name of your own.

        Parameters
        ----------
        topic : int
            The topic's number.
        name : str
            At most 200 characters. An empty name restores the automatic one.

        Returns
        -------
        self
        """
        self._fitted.edit(Edit("rename", (topic,), name))
        return self

    def rename_motif(self, motif: int, name: str) -> Self:
        """Give a motif a name of your own.

        Parameters
        ----------
        motif : int
            The motif's number.
        name : str
            At most 200 characters. An empty name restores the automatic one.

        Returns
        -------
        self
        """
        self._view.require_motifs()
        self._fitted.edit(Edit("rename-motif", (motif,), name))
        return self

    def merge(self, topics: Sequence[int], name: str = "") -> Self:
        """Merge topics into one, which takes the lowest number and the sum of the shares.

        Parameters
        ----------
        topics : sequence of int
            The numbers of two or more topics.
        name : str, default=''
            The merged topic's name. By default, the name that you gave to the lowest-numbered part
            that has one.

        Returns
        -------
        self
        """
        self._fitted.edit(Edit("merge", tuple(topics), name))
        return self

    def split(self, topic: int, motifs: Sequence[int] | None = None) -> Self:
        """Make two topics of one, along its motifs. No other topic changes.

        One half keeps the number and any name that you gave it. The other takes the next free
        number. In each image, their shares add up to the share that the topic had.

        Parameters
        ----------
        topic : int
            The topic's number.
        motifs : sequence of int, default=None
            The motifs of the new topic. By default, those that `halves` proposes.

        Returns
        -------
        self
        """
        self._fitted.split(topic, _as_list(motifs))
        return self

    def halves(self, topic: int, motifs: Sequence[int] | None = None) -> pd.DataFrame:
        """Show what `split` would do, and change nothing.

        Parameters
        ----------
        topic : int
            The topic's number.
        motifs : sequence of int, default=None
            The motifs of the new topic. By default, the topic's motifs are divided into the two
            groups that share images least.

        Returns
        -------
        DataFrame
            A row for the half that keeps the number, and one for the new topic: topic, name, share,
            n_images, exemplar and motifs (a list of their numbers, largest first).
        """
        return propose_split(self._view, topic, _as_list(motifs)).table()

    def hide(self, *topics: int) -> Self:
        """Hide topics. The shares of the others are rescaled to sum to 1.

        Parameters
        ----------
        *topics : int
            The topics' numbers. At least one topic must stay visible.

        Returns
        -------
        self
        """
        self._fitted.edit(Edit("hide", topics))
        return self

    def show(self, *topics: int) -> Self:
        """Show hidden topics again.

        Parameters
        ----------
        *topics : int
            The topics' numbers.

        Returns
        -------
        self
        """
        self._fitted.edit(Edit("show", topics))
        return self

    def apply_edits(self, path: PathLike) -> Self:
        """Apply a file of edits, such as the renames saved from the report.

        Parameters
        ----------
        path : path
            A JSON file of edits that were made for this fit. Of a model folder's own list, such as
            `replaced-edits-*.json`, the edits that this model already has are not made again.

        Returns
        -------
        self
        """
        self._fitted.apply_edits(as_path(path))
        return self

    def undo(self, n: int = 1) -> Self:
        """Undo the latest edits.

        Parameters
        ----------
        n : int, default=1
            How many to undo.

        Returns
        -------
        self
        """
        self._fitted.undo(n)
        return self

    def hierarchy(self) -> pd.DataFrame:
        """Join the topics into a tree by similarity, to suggest merges.

        Returns
        -------
        DataFrame
            A row for each join, most similar first. `left` and `right` list the topics in the two
            branches, and `likeness` is their mean cosine similarity.
        """
        return merge_steps(self._view)

    def review_tag(
        self, images: str | Iterable[str], tag: str, verdict: Verdict | None = "added"
    ) -> Self:
        """Accept, reject or add a tag. `export("catalogue", path)` writes the corrected tags.

        The model learns from them when it is fitted again, with that table as its `metadata`.

        Parameters
        ----------
        images : str or list of str
            The ids of the model's images.
        tag : str
            Any text of at most 200 characters. Case is ignored.
        verdict : {'accepted', 'rejected', 'added'} or None, default='added'
            'rejected' also removes a tag that the image was given. None takes a verdict back.

        Returns
        -------
        self
        """
        self._fitted.review([images] if isinstance(images, str) else list(images), tag, verdict)
        return self

    # Shares.

    def shares_by(
        self,
        column: str | pd.Series | Sequence[str | pd.Series],
        *,
        period: Period | None = None,
        weights: str | None = None,
        cluster: str | None = None,
        of: LevelName = "topics",
        refits: int = 0,
        reposts: Reposts | None = None,
    ) -> pd.DataFrame:
        """Compute each topic's mean share in each group of images.

        Parameters
        ----------
        column : str, Series or sequence of these
            The metadata column whose values are the groups. An image counts in each group of a cell
            that is a list or holds ; or |. Several columns give a group for each combination.
            A quantity, such as upvotes, is cut into quartiles unless it is named as `C(name)`.
            "added_tags" groups by the tags that you have added or accepted.
            A Series is indexed by the images' names, or like `image_topics_`.
        period : {'decade', 'year', 'month', 'day'}, default=None
            Group a column of dates by this period.
        weights : str, default=None
            A column that weights the images in each group's mean. None keeps the model's choice.
        cluster : str, default=None
            A column whose groups of images may be correlated. None keeps the model's choice.
        of : {'topics', 'motifs'}, default='topics'
            With 'motifs', the rows are motifs, and the first column is motif.
        refits : int, default=0
            Fit the topics again this many times, such as 10, and widen the intervals and p-values
            by how far the results move. With 0, the topics are taken as given.
        reposts : {'once', 'cluster'}, default=None
            Count only the earliest of the copies that `audit` has found of a picture, or make them
            one cluster.

        Returns
        -------
        DataFrame
            The columns topic, name, group, share, low, high, n_images and too_small, where `low`
            and `high` bound a 95% interval. `difference`, `difference_low`, `difference_high` and
            `p_value` compare the group with all other images, and `p_adjusted` allows for the whole
            table of comparisons (Benjamini-Hochberg). A group that is too small has no p-values.
            With `refits`, the difference holds in `holds_in` of `n_refits`, and the topic recurs
            in `recurs_in`. With several columns, group_1, group_2, ... hold their values.
            `n_main` and `percent_main` count the group's images whose largest topic this is.
        """
        view, given = with_series(
            self._with_design(weights, cluster, reposts),
            column,
            self._fitted.image_index,
            self._runtime.progress,
        )
        level, progress = view.level(of), self._runtime.progress
        return prevalence.by_group(level, given, period, progress, self._refits(of, refits))

    def shares_over_time(
        self,
        column: str | None = None,
        *,
        period: Period | None = None,
        weights: str | None = None,
        cluster: str | None = None,
        of: LevelName = "topics",
        refits: int = 0,
        reposts: Reposts | None = None,
    ) -> pd.DataFrame:
        """Compute each topic's mean share in each decade, year, month or day.

        Parameters
        ----------
        column : str, default=None
            The column of dates. By default, the first in the metadata, or else the EXIF date.
        period : {'decade', 'year', 'month', 'day'}, default=None
            By default, the longest that gives several periods.
        weights : str, default=None
            A column that weights the images, as in `shares_by`.
        cluster : str, default=None
            A column that groups correlated images, as in `shares_by`.
        of : {'topics', 'motifs'}, default='topics'
            With 'motifs', the rows are motifs, and the first column is motif.
        refits : int, default=0
            The number of refits that measure the fit's own error, as in `shares_by`.
        reposts : {'once', 'cluster'}, default=None
            What to do with copies of a picture, as in `shares_by`.

        Returns
        -------
        DataFrame
            The columns of `shares_by`, with period in place of group.
        """
        level, progress = (
            self._with_design(weights, cluster, reposts).level(of),
            self._runtime.progress,
        )
        return prevalence.over_time(level, column, period, progress, self._refits(of, refits))

    def compare_groups(
        self,
        column: str | pd.Series | Sequence[str | pd.Series],
        group: str,
        other: str,
        *,
        period: Period | None = None,
        weights: str | None = None,
        cluster: str | None = None,
        of: LevelName = "topics",
        refits: int = 0,
        reposts: Reposts | None = None,
    ) -> pd.DataFrame:
        """Compute how much more of each topic one group of images has than another.

        Parameters
        ----------
        column : str, Series or sequence of these
            The metadata column whose values are the groups, as in `shares_by`.
        group : str
            The first group, named as in the table of `shares_by`, such as "Comedy / 1970s".
        other : str
            The group whose shares are subtracted. The two may have images in common.
        period : {'decade', 'year', 'month', 'day'}, default=None
            Group a column of dates by this period, to compare "2010s" with "1970s".
        weights : str, default=None
            A column that weights the images, as in `shares_by`.
        cluster : str, default=None
            A column that groups correlated images, as in `shares_by`.
        of : {'topics', 'motifs'}, default='topics'
            With 'motifs', the rows are motifs, and the first column is motif.
        refits : int, default=0
            Allow for the fit's own error by this many refits, as in `shares_by`.
        reposts : {'once', 'cluster'}, default=None
            What to do with copies of a picture, as in `shares_by`.

        Returns
        -------
        DataFrame
            The columns topic, name, group, other, difference, low, high, share, other_share,
            n_images, other_n_images, n_in_both, too_small, p_value and p_adjusted, and with
            `refits` also holds_in, recurs_in and n_refits. `low` and `high` bound a 95% interval of
            the difference. n_main, percent_main, other_n_main and other_percent_main follow.
        """
        view, columns = with_series(
            self._with_design(weights, cluster, reposts),
            column,
            self._fitted.image_index,
            self._runtime.progress,
        )
        metadata, progress = view.state.metadata, self._runtime.progress
        name, groups = groups_by(metadata, columns, period, progress)
        pair = str(group), str(other)
        return difference(view.level(of), name, groups, pair, refits=self._refits(of, refits))

    def regress(
        self,
        covariates: Sequence[str],
        *,
        weights: str | None = None,
        cluster: str | None = None,
        of: LevelName = "topics",
        refits: int = 0,
        reposts: Reposts | None = None,
    ) -> pd.DataFrame:
        """Fit a linear regression of each topic's share on metadata columns.

        Parameters
        ----------
        covariates : sequence of str
            The columns. `C(name)` treats a column of numbers as categories. A column whose cells
            list several values has a term for each. Images that lack any column are left out.
        weights : str, default=None
            A column that weights the images in the regression. None keeps the model's choice.
        cluster : str, default=None
            A column whose groups of images may be correlated. None keeps the model's choice.
        of : {'topics', 'motifs'}, default='topics'
            With 'motifs', the rows are motifs, and the first column is motif.
        refits : int, default=0
            The number of refits that measure the fit's own error, as in `shares_by`.
        reposts : {'once', 'cluster'}, default=None
            What to do with copies of a picture, as in `shares_by`.

        Returns
        -------
        DataFrame
            The columns topic, name, term, estimate, std_error, low, high, n_images, too_small,
            p_value and p_adjusted, and with `refits` also holds_in, recurs_in and n_refits. They
            are explained under `shares_by`.
        """
        level, progress = (
            self._with_design(weights, cluster, reposts).level(of),
            self._runtime.progress,
        )
        names = as_tuple(covariates)
        return prevalence.regression(level, names, progress, refits=self._refits(of, refits))

    def regress_outcome(
        self,
        outcome: str,
        covariates: Sequence[str] = (),
        *,
        log: bool = False,
        weights: str | None = None,
        cluster: str | None = None,
        of: LevelName = "topics",
        refits: int = 0,
        reposts: Reposts | None = None,
    ) -> pd.DataFrame:
        """Estimate how a number, such as upvotes, goes with each topic's share of an image.

        The outcome is regressed on one topic at a time. Shares sum to one, so more of a topic means
        less of the others, in the mix that is usual in the collection.

        Parameters
        ----------
        outcome : str
            A column of numbers. Images that lack one are left out.
        covariates : sequence of str, default=()
            Columns to hold fixed, as in `regress`.
        log : bool, default=False
            Take the outcome's logarithm, after adding 1 if any value is 0.
        weights : str, default=None
            A column that weights the images, as in `shares_by`.
        cluster : str, default=None
            A column that groups correlated images, as in `shares_by`.
        of : {'topics', 'motifs'}, default='topics'
            With 'motifs', the rows are motifs, and the first column is motif.
        refits : int, default=0
            The number of refits that measure the fit's own error, as in `shares_by`.
        reposts : {'once', 'cluster'}, default=None
            What to do with copies of a picture, as in `shares_by`.

        Returns
        -------
        DataFrame
            The columns of `regress`, with outcome in place of term. The estimate is for 10
            percentage points more of the topic, and with `log`, percent_change gives it as a
            percentage. `attrs["compares"]` says in words what it compares.
        """
        level, progress = (
            self._with_design(weights, cluster, reposts).level(of),
            self._runtime.progress,
        )
        names, refitted = as_tuple(covariates), self._refits(of, refits)
        return outcome_table(level, outcome, names, log=log, progress=progress, refits=refitted)

    def plot_shares(
        self,
        table: pd.DataFrame,
        path: PathLike,
        *,
        topics: Sequence[int] = (),
        title: str | None = None,
    ) -> Path:
        """Draw a table of shares for print, 7 inches wide, with its intervals and a caption.

        Parameters
        ----------
        table : DataFrame
            What `shares_by`, `shares_over_time`, `compare_groups`, `regress`, `regress_outcome` or
            `validate` returned, or some of its rows. A star marks an adjusted p below 0.05.
        path : path
            The file to write, which ends in .pdf, .svg or .png. A PDF may take several pages.
        topics : sequence of int, default=()
            The topics or motifs to draw, in this order. Empty means all.
        title : str, default=None
            By default, one that names the columns.

        Returns
        -------
        Path
            The file that was written.
        """
        from pictopics.shares.figure import plot_shares  # Slow to import.

        plot_shares(self._view, table, topics, title, as_path(path), self._runtime.progress)
        return as_path(path)

    def align(self, *others: "VisualTopicModel | PathLike") -> pd.DataFrame:
        """Match this model's topics one to one with those of other models.

        Topics are matched by the Pearson correlation of their shares, over the images that both
        models were fitted on. Images are recognised by their contents, whatever their names.

        Parameters
        ----------
        *others : VisualTopicModel or path
            Fitted models, or their folders.

        Returns
        -------
        DataFrame
            A row for each topic and other model: topic, other (its path, or else "model 1" and so
            on), other_topic and correlation. The last two are missing for a topic that is left
            over because the other model has fewer.
        """
        if not others or not all(
            isinstance(each, VisualTopicModel | str | os.PathLike) for each in others
        ):
            raise PictopicsError(
                "Give one or more models or folders to align with, each as an argument."
            )
        named = (
            (f"model {number}", each._view)
            if isinstance(each, VisualTopicModel)
            else (str(each), load_view(as_path(each)))
            for number, each in enumerate(others, 1)
        )
        return align_all(self._view, named, self._runtime.progress)

    # Checking against a person's codes.

    def draw_sample(
        self,
        size: int = 150,
        *,
        topics: int | Sequence[int] = (),
        motifs: int | Sequence[int] = (),
        tag: str | None = None,
        search: str | None = None,
        question: str | None = None,
        coder: str | None = None,
        random_state: int | None = None,
    ) -> pd.DataFrame:
        """Draw a blind sample of images, for a person to answer one question about each.

        Give one of `topics`, `motifs`, `tag` and `search`, or none in order to draw again for an
        earlier question. A larger sample holds a smaller one. `save` stores how it was drawn.

        Parameters
        ----------
        size : int, default=150
            The number of images, at least 20. A fifth or more are likely members.
        topics : int or sequence of int, default=()
            The topics to check. Their shares are summed.
        motifs : int or sequence of int, default=()
            The motifs to check.
        tag : str, default=None
            The tag to check: its images, and those for which it is suggested.
        search : str, default=None
            Words whose search by text is to be checked. This needs an `index`.
        question : str, default=None
            Such as "Is this a cartoon?". By default, it is made from the topics' names.
        coder : str, default=None
            Fill in the codes that this coder has already given.
        random_state : int, default=None
            The seed. By default, that of the question's earlier sample, or else 0.

        Returns
        -------
        DataFrame
            The columns image and code, in random order. Put yes, no or unsure in the second.
        """
        subject, concept = self._subject(self._view), Concept.chosen(topics, motifs, tag, search)
        sample = new_sample(subject, concept, question, size, random_state)
        self._fitted.log_coding([sample])
        return blank_sheet(subject, sample, coder)

    def validate(
        self,
        codes: SheetSource | Sequence[SheetSource] | None = None,
        *,
        coder: str | Sequence[str] = (),
        question: str | None = None,
        topics: int | Sequence[int] = (),
        motifs: int | Sequence[int] = (),
        tag: str | None = None,
        search: str | None = None,
        min_share: float | None = None,
        by: str | Sequence[str] | None = None,
        period: Period | None = None,
        population: bool = False,
        weights: str | None = None,
        cluster: str | None = None,
        reposts: Reposts | None = None,
        encoding: str | None = None,
    ) -> pd.DataFrame:
        """Compare the model with a sample's codes, and estimate the share that would be coded yes.

        The intervals of the shares hold however wrong the model is; a good one makes them narrower.

        Parameters
        ----------
        codes : path, DataFrame or list of these, default=None
            Sheets from `draw_sample`, filled in. The results rest on these alone, and `save` stores
            their codes. By default, they rest on all the codes that the model has.
        coder : str or list of str, default=()
            Who filled each sheet, unless its columns say. By default, the name of its file.
        question : str, default=None
            Some words of the question, if the model has several and the sheets do not tell which.
        topics : int or sequence of int, default=()
            Check these topics, in place of what the sample was drawn for.
        motifs : int or sequence of int, default=()
            Or check these motifs.
        tag : str, default=None
            Or check this tag.
        search : str, default=None
            Or check a search for these words.
        min_share : float, default=None
            The share from which the model says yes. By default, topics must be an image's largest,
            and motifs must have 0.05. It affects precision, recall and kappa, and not the shares.
        by : str or list of str, default=None
            Columns whose groups get shares too, as in `shares_by`.
        period : {'decade', 'year', 'month', 'day'}, default=None
            Group a column of dates by this period.
        population : bool, default=False
            Give intervals for the population that the images were sampled from, as clusters do too.
            Otherwise they are for these very images.
        weights : str, default=None
            A column that weights the images, as in `shares_by`.
        cluster : str, default=None
            A column that groups correlated images, as in `shares_by`.
        reposts : {'once', 'cluster'}, default=None
            What to do with copies of a picture, as in `shares_by`.
        encoding : str, default=None
            The encoding of the sheets, such as "cp1250". By default, it is detected.

        Returns
        -------
        DataFrame
            A row for "all" the images, and one for each group: group, share, low, high, uncorrected
            (the share that the model says yes to), n_images, n_codes and too_small. In `attrs`,
            "agreement" and "differences" are tables as lists of records, "codes_to_halve" is the
            number of further codes that would halve the first interval, "notes" are sentences for
            the reader, and "methods" is a paragraph for a paper.
        """
        runtime, answers = self._runtime, None
        if period and not by:
            raise PictopicsError("`period` needs a column of dates in `by`.")
        if codes is None:
            if coder:
                raise PictopicsError("`coder` names who filled a sheet; give that in `codes`.")
            sample = sample_for(self._fitted.coding_log(), question)
        else:
            sheets = list(codes) if isinstance(codes, list | tuple) else [cast(SheetSource, codes)]
            sample, answers = take_sheets(
                self._fitted, sheets, as_tuple(coder), question, encoding, runtime
            )
        view = self._with_design(weights, cluster, reposts)
        column, groups = (
            groups_by(view.state.metadata, by, period, runtime.progress) if by else ("", None)
        )
        found = saved_validation(
            self._subject(view),
            sample,
            Concept.chosen(topics, motifs, tag, search),
            answers=answers,
            min_share=min_share,
            population=population,
        )
        return results_table(found, column, groups)

    def forget_codes(self, coder: str, question: str | None = None) -> Self:
        """Withdraw a coder's answers to a question, such as those saved under a wrong name.

        Parameters
        ----------
        coder : str
            The name, as in `codes_`.
        question : str, default=None
            Some words of the question, if the model has several.

        Returns
        -------
        self
        """
        self._fitted.log_coding([withdrawn(self._subject(self._view), coder, question)])
        return self

    @property
    def codes_(self) -> pd.DataFrame:
        """The codes that stand, with the columns question, coder, image and code."""
        log, state = self._fitted.coding_log(), self._view.state
        records = [
            (sample.question, coder, state.ids[row], code)
            for sample in latest_samples(log)
            for coder, own in answers_to(log, sample.question, state).items()
            for row, code in own.items()
        ]
        return pd.DataFrame(records, columns=["question", "coder", "image", "code"])

    # The audit.

    def audit(
        self,
        column: str | None = None,
        *,
        predictions: str | pd.Series | None = None,
        images: ImageSource | None = None,
        output: PathLike | None = None,
    ) -> Audit:
        """Look for problems in the collection, in its labels and in a classifier's predictions.

        The first audit reads the images, for marks and copies. `save` stores what it found there,
        so that later audits need no images.

        Parameters
        ----------
        column : str, default=None
            The column of labels. By default, the model's label column.
        predictions : str or Series, default=None
            The class that a classifier gave each image: a metadata column, or a Series indexed by
            the images' names, or like `image_topics_`. Images without a value, such as those that
            trained it, are left out.
        images : path, URL, list of these, or DataFrame, default=None
            The model's images, to `inspect` first. By default, only those that were never inspected
            are read, if they are where they were last seen.
        output : path, default=None
            A folder for each table as a CSV file, and for audit.html, which shows the findings.

        Returns
        -------
        Audit
            The DataFrames `marks` and `marked`, `errors` and `judged`, `duplicates`, `shortcuts`,
            `disagreements`, `scans` and `outliers`, which docs/audit.md describes. `looked_for`
            says what each could have held. `column` is the column used, and `warning` is empty
            unless the model was trained on it.
        """
        folder = _optional_path(output)
        return run_audit(self._fitted, column, predictions, images, folder, self._runtime)

    def inspect(self, images: ImageSource | None = None) -> Self:
        """Read the model's images for the checks of `audit` that need their pixels.

        `audit` does this itself for the images that were never read. This reads them all. `save`
        stores the findings.

        Parameters
        ----------
        images : path, URL, list of these, or DataFrame, default=None
            The model's images. By default, they are looked for where they were last seen.

        Returns
        -------
        self
        """
        self._fitted.change(lambda state: inspect_all(state, images, self._runtime))
        return self

    # Measures.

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
        options = DescriptionOptions(
            metadata=metadata,
            tags_column=tags_column,
            image_column=image_column,
            encoding=encoding,
            known_tags=self._view.state.tags,
        )
        test = TestSet.of(on, options, tag_counts, masks, classes)
        result = evaluate(self._view, test, n_seeds, self._runtime)
        self._update(findings=with_measures(self._view, result))
        return result

    def compare(self) -> pd.DataFrame:
        """Compare the topics with the same number of k-means clusters of whole images.

        Returns
        -------
        DataFrame
            A row for each measure, with the columns topics and clusters. Both use the same encoder.
        """
        return compare_with_clusters(self._view)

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
        return compare_with_captions(self._view, images, captioner, self._runtime)

    # Files for people and for other tools.

    def report(
        self, path: PathLike, *, images: ImageSource | None = None, pictures: bool = True
    ) -> Path:
        """Write the report as one HTML file that works offline.

        Parameters
        ----------
        path : path
            The file to write.
        images : path, URL, image, list of these, or DataFrame, default=None
            The fitted images, from which to draw the thumbnails again. By default, the model's own
            thumbnails are used.
        pictures : bool, default=True
            If False, the report contains no pictures.

        Returns
        -------
        Path
            The file that was written.
        """
        check_result_file(as_path(path), is_report=True)
        if images is not None:
            self.redraw(images)
        write_report(
            self._view, self._fitted.verdicts(), as_path(path), self._runtime.progress, pictures
        )
        return as_path(path)

    def redraw(self, images: ImageSource) -> Self:
        """Draw the model's thumbnails again, for example after the label has changed.

        Parameters
        ----------
        images : path, URL, image, list of these, or DataFrame
            The images that the model was fitted on.

        Returns
        -------
        self
        """
        self._update(gallery=refresh_gallery(self._view.state, images, self._runtime).gallery)
        return self

    def export(
        self,
        to: DocumentFormat | ResultFormat,
        path: PathLike,
        *,
        tags: bool = False,
        topics: Sequence[int] = (),
        min_share: float = MEMBER_SHARE,
        images: ImageSource | None = None,
        metadata: MetadataSource | None = None,
        image_column: str | None = None,
        encoding: str | None = None,
        all_images: bool = False,
        predictions: str | pd.Series | None = None,
        title: str | None = None,
    ) -> None:
        """Write the model's contents for other tools. docs/exports.md describes the formats.

        Parameters
        ----------
        to : str
            'lda-c', 'uci', 'hvecs' or 'csv' for the documents; 'npz', 'parquet' or 'xlsx' for the
            results; 'files', 'masks' or 'figure' for each topic's images; 'catalogue' for your
            own table with topics, their names and suggested tags added; 'fiftyone' for a data set
            with shares, masks and the findings of `audit`; 'methods' for a paragraph to cite, with
            any validations, references and the command that repeats the fit.
        path : path
            The file to write, or the folder for 'masks' and 'fiftyone'.
        tags : bool, default=False
            Write the documents' tags in place of their visual words.
        topics : sequence of int, default=()
            The topics for 'files', 'masks' and 'figure'. Empty means all.
        min_share : float, default=0.1
            The share of a topic that an image needs, to be included in 'files' and 'masks'.
        images : path, URL, image, list of these, or DataFrame, default=None
            The fitted images. 'masks' needs them, and 'figure' is sharper with them.
            'fiftyone' looks for them where they were last seen.
        metadata : path, DataFrame or list of these, default=None
            The table for 'catalogue' to give back. By default, the one that the model was given.
        image_column : str, default=None
            The column of `metadata` that names the images. By default, the one that matches them.
        encoding : str, default=None
            The encoding of `metadata`, such as "cp1250". By default, it is detected.
        all_images : bool, default=False
            In 'catalogue', add a row for each image that the table lacks.
        predictions : str or Series, default=None
            A classifier's predictions, as in `audit`, for 'fiftyone' to show its errors.
        title : str, default=None
            A title for 'figure'.

        Returns
        -------
        None
        """
        options = ExportOptions(
            tags=tags,
            topics=topics,
            min_share=min_share,
            images=images,
            reviews=self._fitted.verdicts(),
            tables=DescriptionOptions(
                metadata=metadata, image_column=image_column, encoding=encoding
            ),
            all_images=all_images,
            predictions=predictions,
            title=title,
            audit=self.audit,
            validations=methods_paragraphs(self._subject(self._view)),
        )
        export(self._view, to, as_path(path), options, self._runtime)

    def _repr_html_(self) -> str | None:
        return topics_as_html(self._view) if self.__sklearn_is_fitted__() else None

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        html = self._repr_html_()
        return {"text/plain": repr(self)} | ({"text/html": html} if html else {})

    # What scikit-learn asks of an estimator. To import its `BaseEstimator` would take longer than
    # most commands do.

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Get the settings, as they were given.

        Parameters
        ----------
        deep : bool, default=True
            Ignored, since no setting is an estimator.

        Returns
        -------
        dict
        """
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def set_params(self, **params: object) -> Self:
        """Change settings. Those of a fit take effect at the next `fit`.

        Parameters
        ----------
        **params
            Any arguments of the class.

        Returns
        -------
        self
        """
        if unknown := sorted(set(params) - set(self.get_params())):
            raise ValueError(f"Invalid parameter {unknown[0]!r} for estimator {self!r}.")
        vars(self).update(params)
        return self

    def set_output(self, *, transform: Output | None = None) -> Self:
        """Make `transform` and `fit_transform` give features, as they do in a pipeline.

        Features are the shares alone, with exactly one row for each image that was given. An
        unreadable image gets the collection's mean shares and a warning, unless `strict` is set.

        Parameters
        ----------
        transform : {'default', 'pandas', 'polars'}, default=None
            An array, or a data frame of either kind. None changes nothing.

        Returns
        -------
        self
        """
        if transform is not None:
            check_choice("`transform`", transform, ("default", "pandas", "polars"))
            self._sklearn_output_config = {"transform": transform}  # `clone` copies this.
        return self

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> Array:
        """Name the features that `transform` gives in a pipeline.

        Parameters
        ----------
        input_features : sequence of str, default=None
            Ignored.

        Returns
        -------
        ndarray of str
            topic_0, topic_1 and so on, for the visible topics.
        """
        return np.array([f"topic_{number}" for number in self._view.numbers], object)

    def score(self, source: ImageSource | CountsSource, y: ArrayLike | None = None) -> float:
        """Measure how well half of each new image's words predict the others. Higher is better.

        A search over settings uses this if it has no other score. Compare only models with the
        same `n_words`, since a larger vocabulary leaves more to gain.

        Parameters
        ----------
        source : path, URL, image, list of these, DataFrame or Dataset
            Images that the model was not fitted on. A model fitted on counts takes counts.
        y : array-like, default=None
            Ignored.

        Returns
        -------
        float
            The mean gain in a word's log-probability over a guess by its frequency alone.
        """
        return completion_gain(self._view.state, self._fitted.as_source(source), self._runtime)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(preserves_dtype=[]),
            input_tags=InputTags(one_d_array=True, string=True),
        )

    def __sklearn_is_fitted__(self) -> bool:
        return self._working is not None

    def __repr__(self) -> str:
        given = [
            f"{f.name}={value!r}"
            for f in fields(self)
            if (value := getattr(self, f.name)) != f.default
        ]
        return f"{type(self).__name__}({', '.join(given)})"

    def __copy__(self) -> Self:
        """A change to the copy leaves the original as it is."""
        other = replace(self)
        vars(other).update(vars(self), _working=copy(self._working))
        return other

    # For the methods above and the commands.

    @property
    def _fitted(self) -> WorkingCopy:
        if self._working is None:
            from sklearn.exceptions import NotFittedError  # Slow to import.

            raise NotFittedError("This model is not fitted yet; call `fit` first.")
        return self._working

    @property
    def _view(self) -> TopicView:
        return self._fitted.view

    @property
    def _runtime(self) -> Runtime:
        options = {name: getattr(self, name) for name in RUNTIME_OPTIONS}
        own = self.encoder if is_own(self.encoder) else None
        # A fit records that it read videos or PDFs, even if it was not asked to.
        fitted = self._working.state.recipe if self._working else self
        options |= {name: getattr(self, name) or getattr(fitted, name) for name in MEDIA_SETTINGS}
        return Runtime(**options, progress=Progress(self.verbose), own_encoder=own)

    def _before_stage(self, stage: str) -> None:
        """The command `fit` replaces this, to save the topics before each slow optional stage."""

    def _update(self, **fields: Any) -> None:
        self._fitted.update(**fields)

    def _with_rows(self, table: pd.DataFrame, source: Any) -> pd.DataFrame:
        """For results with several rows for an image, or in another order than `source`."""
        return with_source_rows(table, source, self._runtime) if self._view.state.vision else table

    def _with_design(
        self, weights: str | None, cluster: str | None, reposts: Reposts | None
    ) -> TopicView:
        return with_design(self._fitted, weights, cluster, reposts, self._runtime.progress)

    def _subject(self, view: TopicView) -> Subject:
        return Subject(view, self._fitted.verdicts(), self._fitted.coding_log(), self._runtime)

    def _refits(self, of: str, refits: int) -> Iterator[Refit] | None:
        return aligned_refits(self._view, of, refits, self._runtime) if refits else None


def _describe_parameters() -> Iterator[str]:
    for name, each in (SETTINGS | RUNTIME_OPTIONS).items():
        yield f"{name} : {each.type_text}, default={None if each.rule else each.default!r}"
        rule = f" By default, {each.rule}." if each.rule else ""
        yield from textwrap.wrap(
            each.help + rule, 88, initial_indent="    ", subsequent_indent="    "
        )


VisualTopicModel.__doc__ = inspect.cleandoc(VisualTopicModel.__doc__ or "").replace(
    "{parameters}", "\n".join(_describe_parameters())
)


def load(
    folder: PathLike,
    *,
    encoder: PatchEncoder | None = None,
    **runtime: PathLike | float | bool | None,
) -> VisualTopicModel:
    """Open a saved model.

    Parameters
    ----------
    folder : path
        A folder written by `VisualTopicModel.save` or by the command `pictopics fit`.
    encoder : object, default=None
        Your own encoder or features, if the model was fitted with those. A folder holds only their
        name and revision, and the model needs them again in order to read new images.
    **runtime
        The arguments of `VisualTopicModel` that are not saved: `n_jobs`, `device`, `cache`,
        `strict`, `max_pixels`, `ray` and `verbose`. Also `frame_every` and `all_pages`, in order to
        read new videos and documents in another way than the fit did.

    Returns
    -------
    VisualTopicModel
        The fitted model, with its saved edits.
    """
    working = WorkingCopy.open(as_path(folder))
    media: dict[str, Any] = {name: runtime.pop(name) for name in MEDIA_SETTINGS if name in runtime}
    model = VisualTopicModel(**settings_of(working.state) | media, **cast(Any, runtime))
    if encoder is not None:
        check_own_encoder(working.state.require_vision().features, encoder)
        model.encoder = encoder
    model._working, model._loaded = working, working.state.recipe
    return model


def _optional_path(path: PathLike | None) -> Path | None:
    return None if path is None else as_path(path)


def _as_list(motifs: Sequence[int] | None) -> list[int] | None:
    if not (motifs is None or isinstance(motifs, Iterable)):
        raise PictopicsError(f"`motifs` must be a list of numbers, such as [{motifs!r}].")
    return None if motifs is None else list(motifs)
