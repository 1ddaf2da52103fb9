"""Tags, search and region labels."""

import os
from typing import Any

import numpy as np
import pandas as pd

from pictopics.base.checks import check_choice, check_whole
from pictopics.base.errors import PictopicsError
from pictopics.base.files.atomic import check_writable
from pictopics.base.files.ownership import check_output_folder
from pictopics.base.settings import PathLike
from pictopics.core.tagger import METHODS
from pictopics.inference.annotation import annotate, write_sidecars
from pictopics.inference.applying import noting_skipped, observe, observe_images
from pictopics.inference.regions import label_images, region_table
from pictopics.inference.search import likeness, parse_query, ranking
from pictopics.model.base import ModelBase, as_path
from pictopics.sources.collect import collect
from pictopics.sources.names import IMAGE_SUFFIXES


class TaggingMethods(ModelBase):
    def annotate(
        self, source: Any, *, top: int = 5, method: str = "blend", xmp: PathLike | None = None
    ) -> pd.DataFrame:
        """The `top` tags of each image (0 for all): image, tag, probability, rank.

        `method` is "topics" for the topic model alone, or "blend" to add the evidence of similar
        training images. `xmp` names a folder in which to write the tags as sidecars too.
        """
        state, runtime = self.view_.state, self.runtime
        tagger, tags = state.require_tagger()
        check_choice("method", method, METHODS)
        check_whole("top", top, 0)
        if xmp is not None:
            check_writable(as_path(xmp), folder=True)
            if not top:
                raise PictopicsError("Sidecars of every tag say nothing; set --top above 0.")
        images = observe(state, source, runtime)
        table = annotate(tagger, tags.names, images, top, method)
        if xmp is not None and (kept := write_sidecars(table, as_path(xmp))):
            runtime.progress.notice(
                f"{len(kept):,} sidecar(s) hold other data and were left as they are, "
                f"such as {kept[0]}."
            )
        return noting_skipped(table, images)

    def search(
        self, query: Any, source: Any = None, *, top: int = 20, method: str = "blend"
    ) -> pd.DataFrame:
        """The `top` images (0 for all) of `source`, or of the fit: image, score, rank.

        For words, the score is the sum of their ln p(tag | image). For an example image, given as
        a path, PIL image or array, it is the cosine between the two images' vectors.
        """
        check_choice("method", method, METHODS)
        check_whole("top", top, 0)
        if isinstance(query, list | tuple) and all(isinstance(word, str) for word in query):
            query = ", ".join(query)
        if not isinstance(query, str) or self._names_an_image(query):
            return self._search_by_example(query, source, top)
        state = self.view_.state
        tagger, tags = state.require_tagger()
        wanted = parse_query(query, tags)
        if source is None and state.tag_index:
            if method != "blend":
                raise PictopicsError("The fitted images are indexed by the blend; add --in FOLDER.")
            columns = [state.tag_index.column(tag, len(tags.names)) for tag in wanted]
            return ranking(state.ids, np.log(columns).sum(axis=0), top)
        images = observe(state, source, self.runtime)
        scores = images.map(
            "Searching", lambda each: np.log(tagger.predict(each, method)[wanted]).sum()
        )
        return noting_skipped(ranking(images.ids, np.array(list(scores)), top), images)

    def regions(
        self, source: Any, output: PathLike | None = None, *, method: str = "blend"
    ) -> pd.DataFrame:
        """The tags of each image's parts, with their shares of its area and their bounding boxes.

        With `output`, that folder gets an overlay and a 16-bit map of tag indices for each image.
        """
        state = self.view_.state
        tagger, tags = state.require_tagger()
        check_choice("method", method, METHODS)
        state.require_vision()
        folder = None if output is None else as_path(output)
        if folder:
            check_output_folder(folder)
        images = observe_images(state, collect(source), self.runtime)
        table = region_table(label_images(tagger, images, method), tags.names, folder)
        return noting_skipped(table, images)

    def _names_an_image(self, query: str) -> bool:
        tags = self.view_.state.tags
        if tags and query.casefold() in tags.names:
            return False
        path = as_path(query) if query.startswith("~/") else query
        return os.path.isfile(path) or query.lower().endswith(tuple(IMAGE_SUFFIXES))  # noqa: PTH113

    def _search_by_example(self, query: Any, source: Any, top: int) -> pd.DataFrame:
        state, runtime = self.view_.state, self.runtime
        vision = state.require_vision()
        layer = vision.vocabulary.layer
        if isinstance(query, str) and not as_path(query).exists() and query in state.ids:
            example = vision.whole[state.ids.index(query)]
        else:
            examples = observe_images(state, collect(query), runtime)
            example = np.mean(
                [examples[i].whole[layer] for i in range(len(examples))], 0, np.float64
            )
        if source is None:
            return ranking(state.ids, likeness(example, vision.whole), top)
        images = observe_images(state, collect(source), runtime)
        wholes = np.stack(list(images.map("Searching", lambda each: each.whole[layer].copy())))
        return noting_skipped(ranking(images.ids, likeness(example, wholes), top), images)
