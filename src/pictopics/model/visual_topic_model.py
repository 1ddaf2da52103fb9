"""The public face: `VisualTopicModel` and `load`."""

import inspect
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd
from threadpoolctl import threadpool_limits

from pictopics.base.files.atomic import check_writable
from pictopics.base.settings import RUNTIME_OPTIONS, SETTINGS, PathLike
from pictopics.core.members import MEMBER_SHARE
from pictopics.core.recipe import Recipe
from pictopics.descriptions.describe import DescriptionOptions
from pictopics.exports.forms import ExportOptions, export
from pictopics.exports.model_folder import earlier_names, save_model
from pictopics.inference.applying import observe, transform
from pictopics.inference.gallery import with_gallery
from pictopics.inference.originals import refresh_gallery
from pictopics.model.analysis import AnalysisMethods
from pictopics.model.base import as_path
from pictopics.model.curation import CurationMethods
from pictopics.model.evaluation import EvaluationMethods
from pictopics.model.tagging import TaggingMethods
from pictopics.report.explorer import write_report
from pictopics.report.notebook import topics_as_html
from pictopics.sources.collect import collect
from pictopics.store.edits import saved_edits
from pictopics.store.folder import load_state
from pictopics.training.counts import fit_counts
from pictopics.training.images import fit_prepared, prepare


@dataclass(eq=False, repr=False, kw_only=True)
class VisualTopicModel(TaggingMethods, AnalysisMethods, CurationMethods, EvaluationMethods):
    """Finds the themes in a collection of images.

    A setting that is left as None takes the value of the `preset`, or else its default.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    topics_ : A row for each topic, largest first.
    image_topics_ : A row for each image: its id, then its share of each topic.
    skipped_ : The files left out, and why.
    """

    def fit(
        self,
        source: Any,
        y: None = None,
        *,
        metadata: Any = None,
        tags: bool | Sequence[Any] = True,
        tags_column: str | None = None,
        tags_as: str | None = None,
        min_count: int | None = None,
        label_column: str | None = None,
        date_format: str | None = None,
        seed_words: Any = None,
    ) -> Self:
        """Fit to a folder, to paths, PIL images or arrays, or to a DataFrame that lists them.

        Tags or captions are found in `metadata` (a file or DataFrame) or beside the images. `tags`
        may instead give one entry for each image, or be False to use none. `y` is ignored.
        """
        recipe, runtime = Recipe.of(self), self.runtime
        options = DescriptionOptions(
            metadata=metadata,
            tags=tags,
            tags_column=tags_column,
            tags_as=tags_as,
            min_count=min_count,
            label_column=label_column,
            date_format=date_format,
            seed_words=seed_words,
        )
        prepared = prepare(collect(source, runtime.progress), recipe, options, runtime)
        with threadpool_limits(1):
            self._adopt(with_gallery(fit_prepared(prepared), prepared.features))
        return self

    def fit_counts(
        self, counts: Any, tag_counts: Any = None, *, tag_names: Any = None, seed_words: Any = None
    ) -> Self:
        """Fit to ready-made documents: matrices, or files of them. The model then reads counts."""
        self._adopt(
            fit_counts(counts, tag_counts, tag_names, seed_words, Recipe.of(self), self.runtime)
        )
        return self

    def transform(self, source: Any) -> pd.DataFrame:
        """The topics of images, as in `image_topics_`. `attrs["skipped"]` lists unreadable ones."""
        return transform(self.view_, observe(self.view_.state, source, self.runtime))

    def fit_transform(self, source: Any, y: None = None, **options: Any) -> pd.DataFrame:
        return self.fit(source, **options).image_topics_

    @property
    def topics_(self) -> pd.DataFrame:
        return self.view_.topic_table()

    @property
    def image_topics_(self) -> pd.DataFrame:
        return self.view_.image_table(self.view_.state.ids, self.view_.image_topics)

    @property
    def skipped_(self) -> pd.DataFrame:
        return pd.DataFrame(self.view_.state.skipped, columns=["image", "reason"])

    def save(self, folder: PathLike, *, pictures: bool | None = None) -> None:
        """Write the model with its tables and report. A crash leaves an older model there whole.

        `pictures` says whether the folder's report holds any, from now on.
        """
        if pictures is not None:
            self._update(report_pictures=pictures)
        folder, state, progress = as_path(folder), self.view_.state, self.runtime.progress
        if not state.generated_names and (names := earlier_names(state, folder, progress)):
            self._update(generated_names=names)
        if not self._edited and (edits := saved_edits(folder, state)):
            progress.notice(f"This is the fit that {folder} had, so its edits still apply.")
            self._adopt(self.view_.state, edits)
        save_model(self.view_, folder, progress, edited=self._edited)

    def report(self, path: PathLike, *, images: Any = None, pictures: bool = True) -> Path:
        """Write the report as one offline file.

        It uses the model's own thumbnails, or draws them anew from the fitted `images`. With
        `pictures` False it holds none.
        """
        check_writable(as_path(path))
        if images is not None:
            self.redraw(images)
        write_report(self.view_, as_path(path), self.runtime.progress, pictures)
        return as_path(path)

    def redraw(self, images: Any) -> Self:
        """Draw the thumbnails anew from the fitted `images`, as after a change of label."""
        self._update(gallery=refresh_gallery(self.view_.state, images, self.runtime).gallery)
        return self

    def export(
        self,
        to: str,
        path: PathLike,
        *,
        tags: bool = False,
        topics: Sequence[int] = (),
        min_share: float = MEMBER_SHARE,
        images: Any = None,
    ) -> None:
        """Write lda-c, uci, hvecs, csv, npz, parquet, xlsx, files, masks or a figure."""
        options = ExportOptions(tags=tags, topics=topics, min_share=min_share, images=images)
        export(self.view_, to, as_path(path), options, self.runtime)

    def _repr_html_(self) -> str | None:
        return topics_as_html(self.view_) if self.__sklearn_is_fitted__() else None

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        html = self._repr_html_()
        return {"text/plain": repr(self)} | ({"text/html": html} if html else {})


def _describe_parameters() -> Iterator[str]:
    for name, each in (SETTINGS | RUNTIME_OPTIONS).items():
        yield f"{name} : {each.type_text}, default={each.default!r}"
        rule = f" By default, {each.rule}." if each.rule else ""
        yield from textwrap.wrap(
            each.help + rule, 88, initial_indent="    ", subsequent_indent="    "
        )


VisualTopicModel.__doc__ = inspect.cleandoc(VisualTopicModel.__doc__ or "").replace(
    "{parameters}", "\n".join(_describe_parameters())
)


def load(folder: PathLike, **runtime: Any) -> VisualTopicModel:
    """Open a saved model. `runtime` takes those settings that are not saved, such as `n_jobs`."""
    state = load_state(as_path(folder))
    model = VisualTopicModel(**asdict(state.recipe), **runtime)
    model._adopt(state, saved_edits(as_path(folder), state) or None)
    return model
