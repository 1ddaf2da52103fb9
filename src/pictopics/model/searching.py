"""Search."""

import os
from typing import Self

import numpy as np
import pandas as pd

from pictopics.base.checks import check_choice, check_whole
from pictopics.base.errors import PictopicsError
from pictopics.core.tagger import METHODS, Method
from pictopics.inference.applying import noting_skipped, observe, observe_images
from pictopics.inference.indexing import build_index
from pictopics.inference.search import likeness, parse_query, ranking
from pictopics.model.base import ModelBase, as_path
from pictopics.sources.collect import ImageSource, collect
from pictopics.sources.count_files import CountsSource
from pictopics.sources.names import IMAGE_SUFFIXES


class SearchMethods(ModelBase):
    def search(
        self,
        query: ImageSource,
        source: ImageSource | CountsSource | None = None,
        *,
        top: int = 20,
        method: Method = "blend",
    ) -> pd.DataFrame:
        """Rank images by how well they match some tags, or an example image.

        Parameters
        ----------
        query : str, list of str, or image
            Tags, or an example image: a path, the id of a fitted image, a PIL image or an array.
            Tags need a model that was fitted with them.
        source : path, URL, image, list of these, or DataFrame, default=None
            The images to search, or counts for a model fitted on counts. By default, the fitted
            images.
        top : int, default=20
            The number of images to return; 0 ranks them all.
        method : {'blend', 'topics'}, default='blend'
            'topics' uses the topic model alone, and 'blend' adds the evidence of similar training
            images. 'topics' needs a `source`.

        Returns
        -------
        DataFrame
            The columns image, score and rank. For tags, the score is the sum of their ln p(tag |
            image). For an example, it is the cosine between the two images' vectors. With a
            `source`, `attrs["skipped"]` maps each unreadable image to the reason.
        """
        check_choice("`method`", method, METHODS)
        check_whole("`top`", top, 0)
        if isinstance(query, list | tuple) and all(isinstance(word, str) for word in query):
            query = ", ".join(query)
        if not isinstance(query, str) or self._names_an_image(query):
            return self._search_by_example(query, source, top)
        state = self.view_.state
        tagger, tags = state.require_tagger()
        wanted = parse_query(query, tags)
        if source is None and state.tag_index:
            if method != "blend":
                raise PictopicsError('Only `method="blend"` is indexed; give images with `source`.')
            columns = [state.tag_index.column(tag, len(tags.names)) for tag in wanted]
            return ranking(state.ids, np.log(columns).sum(axis=0), top)
        images = observe(state, source, self.runtime)
        scores = images.map(
            "Searching", lambda each: np.log(tagger.predict(each, method)[wanted]).sum()
        )
        return noting_skipped(ranking(images.ids, np.array(list(scores)), top), images)

    def index(self, images: ImageSource | None = None) -> Self:
        """Store an image-text vector for each fitted image.

        Parameters
        ----------
        images : path, URL, list of these, or DataFrame, default=None
            The model's images. By default, they are looked for where they were last seen.

        Returns
        -------
        self
        """
        self._update(index=build_index(self.view_.state, images, self.runtime))
        return self

    def _names_an_image(self, query: str) -> bool:
        tags = self.view_.state.tags
        if tags and query.casefold() in tags.names:
            return False
        path = as_path(query) if query.startswith("~/") else query
        return os.path.isfile(path) or query.lower().endswith(tuple(IMAGE_SUFFIXES))  # noqa: PTH113

    def _search_by_example(
        self, query: ImageSource, source: ImageSource | CountsSource | None, top: int
    ) -> pd.DataFrame:
        state, runtime = self.view_.state, self.runtime
        vision = state.require_vision()
        layer = vision.vocabulary.layer
        if isinstance(query, str) and not as_path(query).exists() and query in state.ids:
            example = vision.whole[state.ids.index(query)]
        else:
            examples = observe_images(state, collect(query), runtime)
            vectors = [examples[i].whole[layer] for i in range(len(examples))]
            example = np.mean(vectors, axis=0, dtype=np.float64)
        if source is None:
            return ranking(state.ids, likeness(example, vision.whole), top)
        images = observe_images(state, collect(source), runtime)
        wholes = np.stack(list(images.map("Searching", lambda each: each.whole[layer].copy())))
        return noting_skipped(ranking(images.ids, likeness(example, wholes), top), images)
