"""Tags and region labels."""

from typing import Literal, TypeAlias

import pandas as pd

from pictopics.base.checks import check_choice, check_whole
from pictopics.base.errors import PictopicsError
from pictopics.base.files.atomic import check_writable
from pictopics.base.files.ownership import check_output_folder
from pictopics.base.plurals import count_of
from pictopics.base.settings import PathLike
from pictopics.core.level import LEVELS
from pictopics.core.tagger import METHODS, Method
from pictopics.inference.annotation import annotate, write_sidecars
from pictopics.inference.applying import noting_skipped, observe, observe_images
from pictopics.inference.regions import Labeller, label_images, region_table
from pictopics.model.base import ModelBase, as_path
from pictopics.sources.collect import ImageSource, collect
from pictopics.sources.count_files import CountsSource

Source: TypeAlias = ImageSource | CountsSource


class TaggingMethods(ModelBase):
    def annotate(
        self, source: Source, *, top: int = 5, method: Method = "blend", xmp: PathLike | None = None
    ) -> pd.DataFrame:
        """Predict the tags of images. The model must have been fitted with tags.

        Parameters
        ----------
        source : path, URL, image, list of these, or DataFrame
            The images, in any form that `fit` takes. A model fitted on counts takes counts.
        top : int, default=5
            The number of tags for each image; 0 lists every tag.
        method : {'blend', 'topics'}, default='blend'
            'topics' uses the topic model alone, and 'blend' adds the evidence of similar training
            images.
        xmp : path, default=None
            A folder in which to write the tags as XMP sidecar files too.

        Returns
        -------
        DataFrame
            The columns image, tag, probability and rank. `attrs["skipped"]` maps each unreadable
            image to the reason.
        """
        state, runtime = self.view_.state, self.runtime
        tagger, tags = state.require_tagger()
        check_choice("`method`", method, METHODS)
        check_whole("`top`", top, 0)
        if xmp is not None:
            check_writable(as_path(xmp), folder=True)
            if not top:
                raise PictopicsError("Sidecars would list every tag; set `top` above 0.")
        images = observe(state, source, runtime)
        table = annotate(tagger, tags.names, images, top, method)
        if xmp is not None and (kept := write_sidecars(table, as_path(xmp))):
            left = count_of(len(kept), "sidecar")
            runtime.progress.notice(f"Left {left} with other data unchanged, such as {kept[0]}.")
        return noting_skipped(table, images)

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
            training images.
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
        state = self.view_.state
        of = of or ("tags" if state.tags else "topics")
        check_choice("`of`", of, ("tags", *LEVELS))
        check_choice("`method`", method, METHODS)
        state.require_vision()
        if of == "tags":
            tagger, tags = state.require_tagger()
            labeller = Labeller.of_tags(tagger, tags.names, method)
        else:
            labeller = Labeller.of_level(self.view_.level(of))
        folder = None if output is None else as_path(output)
        if folder:
            check_output_folder(folder)
        images = observe_images(state, collect(source), self.runtime)
        table = region_table(
            label_images(labeller, images), labeller.names, folder, labeller.titles
        )
        return noting_skipped(table, images)
