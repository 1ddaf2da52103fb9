"""The training and test documents of a sweep."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from pictopics.base.arrays import Array
from pictopics.base.corpus import Corpus
from pictopics.base.errors import PictopicsError
from pictopics.base.execution.runtime import Runtime
from pictopics.core.recipe import Recipe
from pictopics.descriptions.describe import DescriptionOptions, describe
from pictopics.encoders.image_features import ImageFeatures
from pictopics.features.extraction import extract
from pictopics.features.observations import read_documents
from pictopics.sources.collect import collect
from pictopics.topics.fitted import Regions
from pictopics.topics.soft_counts import SoftCounts
from pictopics.topics.training_data import TrainingData
from pictopics.training.assembly import choose_model
from pictopics.training.counts import read_tags, read_training_tags
from pictopics.training.images import make_documents, prepare
from pictopics.training.refits import HELD_OUT
from pictopics.training.sizes import choose_sizes


@dataclass(frozen=True)
class Split:
    """`documents` and `truth` are the test images' regions and tags."""

    recipe: Recipe
    training: TrainingData
    documents: list[Regions]
    truth: Corpus

    def __post_init__(self) -> None:
        if not len(self.truth.words):
            raise PictopicsError("No test image has a tag that the training images have; add some.")


def split_images(
    source: Any, test_source: Any, options: DescriptionOptions, recipe: Recipe, runtime: Runtime
) -> Split:
    """Read the training and test images. Without `test_source`, some tagged images are held out.

    Test images affect neither the vocabulary nor the topics.
    """
    test_collection = None if test_source is None else collect(test_source, runtime)
    prepared = prepare(collect(source, runtime), _tagged(recipe), options, runtime)
    recipe, features, tags = prepared.recipe, prepared.features, prepared.tags
    assert tags is not None  # `prepare` refuses a tagged model without tags.
    if test_collection is None:
        kept, held = _hold_out(tags.corpus, recipe)
        test, truth = features.select(held), tags.corpus.select(held)
        tags = replace(tags, corpus=tags.corpus.select(kept))
        prepared = replace(prepared, features=features.select(kept), tags=tags)
    else:
        form = "sentences" if tags.sentences else "tags"
        options = replace(options, metadata=None, tags_as=form, known_tags=tags)
        terms = describe(test_collection, options, runtime)[1]
        if terms is None:
            raise PictopicsError("The test images have no tags; put a metadata.csv beside them.")
        test = extract(test_collection, features.spec, features.layers, runtime)
        truth = terms.select(test.positions_in(test_collection)).in_vocabulary(tags.names)
    features = prepared.features
    _, n_words = choose_sizes(recipe, len(features), int(features.n_segments.sum()), 0, 0)
    with threadpool_limits(1):
        vision, _, data = make_documents(prepared, n_words)
    rule = recipe.document_rule(vision.vocabulary)

    def read(image: ImageFeatures) -> Regions:
        if vision.blender is None:
            return rule(image).regions
        whole = vision.blender(image)
        # Tags need only the counts, and each segment's own blend would fill the memory.
        return SoftCounts(whole.counts, np.empty((len(whole), 0)))

    return Split(recipe, data, list(test.map("Reading test images", read)), truth)


def split_counts(
    counts: Any, tag_counts: Any, test_counts: Any, test_tags: Any, recipe: Recipe, runtime: Runtime
) -> Split:
    recipe = choose_model(_tagged(recipe), tag_counts is not None, 0)
    if (test_counts is None) != (test_tags is None):
        raise PictopicsError("With `counts`, give both `on` and `on_tag_counts`, or neither.")
    documents = read_documents(counts, runtime, presence=recipe.presence)
    tags, columns = read_training_tags(tag_counts, None, documents)
    words = documents.corpus
    if test_counts is None:
        kept, held = _hold_out(tags.corpus, recipe)
        data = TrainingData(words.select(kept), tags.corpus.select(kept))
        return Split(recipe, data, list(words.select(held)), tags.corpus.select(held))
    test = read_documents(
        test_counts, runtime, n_words=words.n_words, columns=columns, presence=recipe.presence
    )
    truth = read_tags(test_tags, tags.names, test).corpus
    return Split(recipe, TrainingData(words, tags.corpus), list(test.corpus), truth)


def _tagged(recipe: Recipe) -> Recipe:
    if recipe.model == "lda":
        raise PictopicsError('A sweep scores tags, which lda lacks; fit it with `n_topics="auto"`.')
    return replace(recipe, model=recipe.model or "corr-lda")


def _hold_out(tags: Corpus, recipe: Recipe) -> tuple[Array, Array]:
    tagged = recipe.rng(8).permutation(np.flatnonzero(tags.lengths))
    if len(tagged) < 2:
        raise PictopicsError("A sweep needs two or more tagged images; tag some more.")
    held = np.sort(tagged[: int(np.ceil(HELD_OUT * len(tagged)))])
    return np.setdiff1d(np.arange(len(tags)), held), held
