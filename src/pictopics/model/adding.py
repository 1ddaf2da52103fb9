"""Folding new images into a fitted model. Nothing that the fit learned changes."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc
from threadpoolctl import threadpool_limits

from pictopics.audit.inspection import with_uninspected_rows
from pictopics.audit.pixel_checks import inspect_added
from pictopics.base.arrays import Array, row_blocks, unit_rows
from pictopics.base.corpus import Corpus
from pictopics.base.errors import NothingReadableError
from pictopics.base.plurals import count_of
from pictopics.base.progress import Progress, silent
from pictopics.base.runtime import Runtime
from pictopics.display.image_map import ImageMap, with_map
from pictopics.display.thumbnails import keeping_pictures
from pictopics.encoders.image_features import ImageFeatures
from pictopics.features.feature_set import FeatureSet
from pictopics.features.places import remember_place
from pictopics.features.vectors import vectors_of
from pictopics.folder.identity import row_with_class_token
from pictopics.metadata.dates import date_notices
from pictopics.metadata.describe import DescriptionOptions, describe
from pictopics.metadata.image_index import location, normal
from pictopics.metadata.image_table import (
    Metadata,
    appended,
    has_sources,
    own_fragment_columns,
    with_fragment_columns,
    without_fragment_columns,
)
from pictopics.metadata.tags import Tags, Terms
from pictopics.model.working_copy import CHANGING, WorkingCopy
from pictopics.report.gallery import extended_gallery
from pictopics.shares.prevalence import survey_design
from pictopics.sources.collect import ImageSource, collect
from pictopics.sources.content import digest_of
from pictopics.sources.exclusion import Patterns
from pictopics.sources.items import Collection, Item, Skipped
from pictopics.sources.media.items import FragmentItem, file_of
from pictopics.sources.names import split_id
from pictopics.sources.rows import labelled
from pictopics.tagging.kept_terms import KeptTerms
from pictopics.tagging.own_tags import OwnTags, tags_in_model
from pictopics.tagging.trained import TrainedTagger, extended_to
from pictopics.text.index import PictureIndex
from pictopics.text.ocr import with_text_of_added
from pictopics.topics.documents import misfit_of
from pictopics.topics.fit import metadata_of_readable
from pictopics.topics.splitting import as_fitted, view_of
from pictopics.topics.state import ModelState
from pictopics.topics.transform import observe_images
from pictopics.topics.view import TopicView

NEIGHBOURS = 5
# By definition, this share of the fitted images is unfamiliar.
USUAL_SHARE = 0.1
POOR_SHARE = 1 / 3
SIGNIFICANCE = 0.01
# A smaller addition is judged together with the images that were added before it.
FEWEST_JUDGED = 10
FEWEST_FITTED, MOST_FITTED = 10, 5000


class NewImages:
    """Tells which of `items` the model has already, and gives the others ids that are free.

    An image is recognised by its contents. With `copies`, it must have the same id too.
    `known` maps the id of each image that turned out to be in the model to its id there.
    """

    def __init__(self, state: ModelState, items: Sequence[Item], *, copies: bool) -> None:
        digests = state.require_vision().digests
        self._state, self._items, self._copies = state, items, copies
        self._rows_named = defaultdict(list)
        for row, id_ in enumerate(state.ids):
            self._rows_named[posixpath.basename(normal(id_))].append(row)
        self._in_model = {
            normal(id_): (id_, key) for id_, key in zip(state.ids, digests, strict=True)
        }
        self._id_of = dict(zip(digests[::-1], state.ids[::-1], strict=True))
        self._taken = {*self._in_model, *(normal(item.id) for item in items)}
        # A picture of each video or document that the model has, as its fragment and digest.
        parts = ((*split_id(id_), key) for id_, (_, key) in self._in_model.items())
        self._files = {file: (fragment, key) for file, fragment, key in parts if fragment}
        self._files_listed = {normal(file_of(item).id) for item in items}
        self._file_ids: dict[str, str] = {}
        self.known: dict[str, str] = {}

    def not_yet_known(self, runtime: Runtime) -> list[Item]:
        """Files with familiar names are compared first, so a folder that has grown costs little."""
        names = self._rows_named
        familiar = [item for item in self._items if posixpath.basename(normal(item.id)) in names]
        if familiar:
            digests = runtime.executor.map(digest_of, familiar)
            tracked = runtime.progress.track("Comparing files", digests, len(familiar))
            for item, digest in zip(familiar, tracked, strict=True):
                self.is_new(item, digest)
        return [item for item in self._items if item.id not in self.known]

    def is_new(self, item: Item, digest: str) -> bool:
        for id_ in map(normal, _possible_ids(item)):
            if id_ in self._in_model and self._in_model[id_][1] == digest:
                self.known[item.id] = self._in_model[id_][0]
                return False
            if id_ not in self._taken:
                break
        if digest in self._id_of and not self._copies:
            self.known[item.id] = self._id_of[digest]
        return item.id not in self.known

    def was_saved_again(self, item: Item, class_token: Callable[[], Array]) -> bool:
        """Whether an image of the same file name looks the same, judged by its class token."""
        rows = self._rows_named.get(posixpath.basename(normal(item.id)), [])
        if self._copies:
            rows = [row for row in rows if normal(self._state.ids[row]) == normal(item.id)]
        if (
            rows
            and (row := row_with_class_token(self._state.require_vision(), rows, class_token()))
            is not None
        ):
            self.known[item.id] = self._state.ids[row]
        return item.id in self.known

    def free_id(self, item: Item) -> str:
        """The item's own id, unless another picture has that."""
        if isinstance(item, FragmentItem):
            return f"{self._free_file_id(item)}#{item.fragment}"
        if normal(item.id) not in self._in_model:
            return item.id
        id_ = next(id_ for id_ in _possible_ids(item) if normal(id_) not in self._taken)
        self._taken.add(normal(id_))
        return id_

    def _free_file_id(self, item: FragmentItem) -> str:
        """The pictures of a file share its id, which no other video or document may have."""
        file = item.file.item

        def is_usable(id_: str) -> bool:
            if held := self._files.get(normal(id_)):
                return digest_of(replace(item, fragment=held[0])) == held[1]
            return id_ == file.id or normal(id_) not in self._files_listed

        if file.id not in self._file_ids:
            self._file_ids[file.id] = id_ = next(filter(is_usable, _possible_ids(file)))
            self._files_listed.add(normal(id_))
        return self._file_ids[file.id]


def with_outer_folders(item: Item, n: int) -> str:
    """The id, after up to `n` more of the folders that the file lies in."""
    path = getattr(item, "path", None)
    outer = location(path).split("/")[: -len(item.id.split("/"))] if path and n > 0 else []
    return "/".join([*filter(None, outer[-n:]), item.id])


def _possible_ids(item: Item) -> Iterator[str]:
    """The file's name stays at the end, so that `locate` and tables of metadata still find it."""
    yield item.id
    folder = with_outer_folders(item, 1).removesuffix(item.id).rstrip("/") or "added"
    yield f"{folder}/{item.id}"
    yield from (f"{folder}-{number}/{item.id}" for number in count(2))


@dataclass(frozen=True)
class Drift:
    """`unfamiliar` are the ids of those of the last `n_judged` images that are far from the fit."""

    unfamiliar: list[str]
    n_judged: int

    @property
    def is_poor(self) -> bool:
        n, total = len(self.unfamiliar), self.n_judged
        return n > POOR_SHARE * total and bool(bdtrc(n - 1, total, USUAL_SHARE) < SIGNIFICANCE)

    @property
    def advice(self) -> str:
        return (
            f"{len(self.unfamiliar):,} of the last {self.n_judged:,} images added, such as "
            f"{self.unfamiliar[0]}, are unlike the fitted ones; 1 in {1 / USUAL_SHARE:.0f} is "
            "usual. They fit the topics poorly, so a new fit on all the images is due. In the same "
            "folder, it passes your names on to the topics that match."
        )


def drift_of(state: ModelState, n_new: int) -> Drift:
    """Judge the last `n_new` images by their mean distance from the nearest fitted ones.

    Their distance from the visual words would not do. The words were fitted to the old images, so
    any new image lies further from them, even one from the same collection.
    """
    vision = state.require_vision()
    distinct = np.unique(vision.digests[: state.n_fitted], return_index=True)[1]
    if n_new == 0 or len(distinct) < FEWEST_FITTED:
        return Drift([], 0)
    n_judged = min(max(n_new, FEWEST_JUDGED), state.n_added)

    def points(rows: Array | slice) -> Array:
        return unit_rows(vision.class_token[rows].astype(np.float64))

    fitted = points(distinct[:MOST_FITTED])  # The order of digests is as good as random.
    # The nearest to a fitted image is itself.
    limit = np.quantile(_nearest(fitted, fitted)[:, 1:].mean(axis=1), 1 - USUAL_SHARE)
    distances = _nearest(points(slice(-n_judged, None)), fitted)[:, :-1].mean(axis=1)
    ids = state.ids[-n_judged:]
    return Drift([ids[place] for place in np.flatnonzero(distances > limit)], n_judged)


def _nearest(queries: Array, points: Array) -> Array:
    """The `NEIGHBOURS` + 1 smallest distances from each unit vector to the `points`, in order."""
    blocks = (1 - block @ points.T for block in row_blocks(queries))
    least = np.vstack(
        [np.partition(each, NEIGHBOURS)[:, : NEIGHBOURS + 1].copy() for each in blocks]
    )
    return np.sqrt(2 * np.sort(least).clip(0))


@dataclass(frozen=True)
class Addition:
    """`state` has no splits, or is the very state that was given if no image was new.

    `known` and `renamed` map ids in the source to ids in the model.
    """

    state: ModelState
    skipped: list[Skipped]
    known: dict[str, str]
    renamed: dict[str, str] = field(default_factory=dict)


def add(
    model: WorkingCopy,
    source: ImageSource,
    options: DescriptionOptions,
    runtime: Runtime,
    *,
    copies: bool,
    exclude: Patterns,
) -> pd.DataFrame:
    """See `VisualTopicModel.add`."""
    model.state.require_vision()
    collection = collect(options.listing(source), runtime, exclude)
    # The lock is not held while images are encoded. If another thread changes the model meanwhile,
    # the addition is done again, from the cache.
    while True:
        before = model.state
        with keeping_pictures(runtime, len(collection.items)) as keeping:
            addition = _with_images(before, collection, options, keeping, copies=copies)
        with CHANGING:
            if model.state is before:
                model.view = view = view_of(addition.state, model.view.edits)
                break
    first = len(before.ids)
    table = view.image_table(view.state.ids[first:], view.image_topics[first:])
    if collection.listing is not None:
        listing = collection.listing.map(lambda id_: addition.renamed.get(id_, id_))
        listing = listing[listing.isin(table["image"])]
        table = labelled(table, listing)
        if model.listing is not None:
            model.listing = pd.concat([model.listing, listing])
    table.attrs = _summary(addition, view, before, runtime.progress)
    return table


def _with_images(
    state: ModelState,
    collection: Collection,
    options: DescriptionOptions,
    runtime: Runtime,
    *,
    copies: bool,
) -> Addition:
    """Tables are checked before any image is encoded."""
    new_images = NewImages(state, collection.items, copies=copies)
    metadata, terms = describe(collection, _read_as_fitted(state, options), runtime)
    features, skipped = _encode_new(state, collection, new_images, runtime)
    remember_place(state.fingerprint, collection.sources, runtime, first=False)
    if not features:
        return Addition(state, skipped, new_images.known)

    items = [record.item for record in features.records]
    ids = [new_images.free_id(item) for item in items]
    metadata = metadata_of_readable(metadata, features, collection, options.encoding)
    if state.metadata.given and not metadata.given:
        runtime.progress.notice(
            "No table describes the new images, so comparisons by the model's columns leave them "
            "out; to give their rows, use `add_metadata`."
        )
    terms = terms and terms.select(features.positions_in(collection))
    fitted = as_fitted(state)
    in_model = new_images.known | {item.id: id_ for item, id_ in zip(items, ids, strict=True)}
    tables = [table.renamed(in_model) for table in metadata.given]
    if ids == [item.id for item in items]:  # Clashing ids suggest a table of other images.
        tables = [table.matching(state.ids) for table in tables]
    with threadpool_limits(1):
        grown = replace(
            folded_in(fitted, features),
            ids=[*state.ids, *ids],
            n_added=state.n_added + len(ids),
            metadata=_with_metadata(fitted, metadata, features, collection, ids).with_given_tables(
                tables
            ),
            tags=state.tags and _with_terms(state.tags, terms, len(ids), runtime.progress),
            skipped=_still_skipped(state, features),
        )
        if given := state.part(OwnTags):
            has_tags = terms and not terms.sentences
            more = terms.documents if terms and has_tags else tags_in_model(grown)[len(state.ids) :]
            grown = grown.with_part(OwnTags([*given.by_row, *more]))
        if trained := state.part(TrainedTagger):
            grown = grown.with_part(extended_to(trained, features))
        if index := state.part(PictureIndex):
            grown = grown.with_part(index.extended(vectors_of(features, index.model)))
        grown = with_uninspected_rows(grown)
        grown = inspect_added(replace(grown, gallery=extended_gallery(grown, features)), features)
    grown = with_text_of_added(grown, dict(enumerate(items, len(state.ids))), runtime)
    grown = with_map(grown) if state.part(ImageMap) else grown
    if state.part(KeptTerms):
        runtime.progress.notice(
            "To suggest your terms for the new images too, use `annotate` with `keep=True` on them."
        )
    renamed = {item.id: id_ for item, id_ in zip(items, ids, strict=True) if item.id != id_}
    return Addition(grown, skipped, new_images.known, renamed)


def _read_as_fitted(state: ModelState, options: DescriptionOptions) -> DescriptionOptions:
    if state.tags is None:
        return replace(options, tags=False, tags_column=None)
    form = options.tags_as or ("sentences" if state.tags.sentences else "tags")
    return replace(options, tags_as=form, known_tags=state.tags)


def _encode_new(
    state: ModelState, collection: Collection, new_images: NewImages, runtime: Runtime
) -> tuple[FeatureSet | None, list[Skipped]]:
    """The features of the images that the model lacks, and the files that cannot be read."""
    items = new_images.not_yet_known(runtime)
    if not items:
        return None, collection.skipped
    try:
        found = observe_images(state, replace(collection, items=items), runtime)
    except NothingReadableError as error:
        if not new_images.known:
            raise
        return None, [Skipped(*each) for each in error.skipped]
    layer = state.require_vision().vocabulary.layer

    def class_token(n: int) -> Array:
        return found[n].class_token[layer]

    new = [
        n
        for n, each in enumerate(found.records)
        if new_images.is_new(each.item, each.digest)
        and not new_images.was_saved_again(each.item, partial(class_token, n))
    ]
    return found.select(new), found.skipped


def folded_in(state: ModelState, features: FeatureSet) -> ModelState:
    """The state with more rows in the arrays that come from the topic model and its words."""
    vision, reader = state.require_vision(), state.reader

    def read(image: ImageFeatures) -> tuple[Array, Array, Array, float]:
        misfit = misfit_of(reader.rule.segments(image), vision.vocabulary)
        class_token = image.class_token[vision.vocabulary.layer]
        return reader.words(image), reader.image_topics(image), class_token, misfit

    words, shares, class_tokens, misfit = zip(*features.map("Finding topics", read), strict=True)
    return replace(
        state,
        corpus=state.corpus.followed_by(Corpus.from_documents(words, state.corpus.n_words)),
        image_topics=np.vstack([state.image_topics, *shares]),
        vision=vision.with_images(features, np.array(class_tokens), np.array(misfit)),
    )


def _with_metadata(
    state: ModelState, new: Metadata, features: FeatureSet, collection: Collection, ids: list[str]
) -> Metadata:
    """`ids` are those that the images of `features` get in the model."""
    fitted, old = state.ids[: state.n_fitted], state.metadata
    depth = min(id_.count("/") for id_ in fitted)
    lacks_source = "" in collection.roots and has_sources(old, fitted)
    paths = [
        with_outer_folders(item, 1 if lacks_source else depth - item.id.count("/"))
        for item, *_ in features.records
    ]
    joined = appended(old, without_fragment_columns(new, features.ids), fitted, paths)
    are_first = not own_fragment_columns(old, state.ids)
    joined = with_fragment_columns(joined, [*state.ids, *ids], silent(), cluster=are_first)
    survey_design(joined)  # Weights that cannot be used are never saved.
    for notice in date_notices(replace(new, date_format=old.date_format), list(new.cells)):
        features.runtime.progress.notice(notice)
    return joined


def _with_terms(tags: Tags, terms: Terms | None, n_images: int, progress: Progress) -> Tags:
    if terms is None:
        return replace(tags, corpus=tags.corpus.followed_by(Corpus.empty(n_images)))
    unknown = terms.outside(tags.names)
    if unknown and not tags.sentences:
        progress.notice(
            f"The new images have {count_of(len(unknown), 'tag')} that the model does not know, "
            f"such as {unknown[0]!r}. Only a new fit learns such tags."
        )
    return replace(tags, corpus=tags.corpus.followed_by(terms.in_vocabulary(tags.names)))


def _still_skipped(state: ModelState, features: FeatureSet) -> list[Skipped]:
    """A file that could not be read before, and has been repaired, leaves the list."""
    tried = {*features.ids, *(each.image for each in features.skipped)}
    return [*(each for each in state.skipped if each.image not in tried), *features.skipped]


def _summary(
    addition: Addition, view: TopicView, before: ModelState, progress: Progress
) -> dict[str, Any]:
    """Say what became of the images, and return that as the `attrs` of `VisualTopicModel.add`."""
    with threadpool_limits(1):
        drift = drift_of(view.state, len(view.state.ids) - len(before.ids))
    _announce(addition, progress)
    if drift.is_poor:
        progress.notice(drift.advice)
    return {
        "known": addition.known,
        "renamed": addition.renamed,
        "skipped": dict(addition.skipped),
        "unfamiliar": [id_ for id_ in drift.unfamiliar if id_ not in before.row_of],
        "fits_poorly": drift.is_poor,
    }


def _announce(addition: Addition, progress: Progress) -> None:
    if addition.known:
        progress.notice(
            f"Passed over {count_of(len(addition.known), 'image')} that the model has already; "
            "to change their metadata, use `add_metadata`."
        )
    elsewhere = [(a, b) for a, b in addition.known.items() if not f"/{b}".endswith(f"/{a}")]
    for given, held in elsewhere[:1]:
        progress.notice(
            f"The model has {len(elsewhere):,} of them under another id, such as {given} as "
            f"{held}; `copies=True` adds such files too."
        )
    for given, chosen in list(addition.renamed.items())[:1]:
        progress.notice(
            f"Other pictures have the ids of {count_of(len(addition.renamed), 'new image')}, so "
            f"their folder is put first: {given} is now {chosen}."
        )
