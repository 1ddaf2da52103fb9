"""Tagging new images, with a model's tags or a list of terms: the table, and XMP sidecars."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pictopics.base.arrays import Array
from pictopics.base.checks import check_choice, check_positive, check_whole
from pictopics.base.errors import PictopicsError
from pictopics.base.files.atomic import check_writable
from pictopics.base.files.guard import may_replace, path_below, writing
from pictopics.base.limits import MAX_PIXELS
from pictopics.base.plurals import count_of
from pictopics.base.progress import Progress
from pictopics.base.runtime import Runtime
from pictopics.features.observations import Observations
from pictopics.features.vectors import PictureVectors, picture_vectors, vectors_of
from pictopics.metadata.sidecars import SidecarReader
from pictopics.metadata.word_lists import TermSource, read_terms
from pictopics.metadata.words import TagNumbers, fold
from pictopics.metadata.xmp import (
    DC,
    IPTC_FIELDS,
    is_untouched,
    read_embedded,
    read_keywords,
    read_property,
    sidecar,
)
from pictopics.sources.collect import collect
from pictopics.sources.decode import decoding
from pictopics.sources.items import Collection, Item
from pictopics.sources.media.items import file_of
from pictopics.sources.text_files import decode_texts
from pictopics.tagging.kept_terms import with_kept_terms
from pictopics.tagging.tag_index import LIKELY
from pictopics.tagging.tagger import METHODS, matcher_for
from pictopics.tagging.trained import predict_tags, require_tagger
from pictopics.tagging.verdicts import Reviews, rejected_in, rows_in_model, verdicts_on
from pictopics.text.index import text_model_of
from pictopics.topics.sides import sides_of
from pictopics.topics.state import NO_TAGS, ModelState
from pictopics.topics.transform import observe, observe_images

# A share says little by itself, so a tag needs this fraction of the best tag's to be in a sidecar.
MIN_OF_BEST_SHARE = 0.1
# From this probability, a term is said to fit an image.
FITS = 0.05
# The tagger ranks a term only if this many images taught it that tag.
FEWEST_EXAMPLES = 10


def annotate(
    reviews: Reviews,
    source: Any,
    runtime: Runtime,
    *,
    top: int,
    method: str,
    xmp: Path | None,
    min_probability: float | None,
    terms: TermSource | None,
    terms_column: str | None,
    encoding: str | None,
) -> tuple[pd.DataFrame, dict[str, int]]:
    """See `VisualTopicModel.annotate`. The model is that of `reviews`.

    Also return the model's row for the id of each image that it has.
    """
    check_choice("`method`", method, (*METHODS, "text"))
    check_whole("`top`", top, 0)
    if min_probability is not None:
        check_positive("`min_probability`", min_probability, or_zero=True, high=1)
    if xmp:
        check_writable(xmp, folder=True)
    if terms is not None:
        listed = read_terms(terms, terms_column, encoding, runtime.progress)
        predicted = _predict_terms(reviews.state, source, listed, method, runtime)
    elif terms_column is not None:
        raise PictopicsError("`terms_column` names a column of a table; give that in `terms`.")
    else:
        predicted = _predict_model_tags(reviews.state, source, method, runtime)
    rows = rows_in_model(predicted.images, reviews.state)
    is_back = sides_of(reviews.state).is_back
    backs = {id_ for id_, row in rows.items() if is_back[row]}
    table = _annotation_table(
        predicted, reviews, backs, top, min_probability, xmp, runtime.progress
    )
    return table, rows


def keeping(
    state: ModelState, table: pd.DataFrame, rows: dict[str, int], progress: Progress
) -> ModelState:
    """The state with the terms that fit as its suggestions, from what `annotate` returned."""
    if not rows:
        raise PictopicsError(
            "None of these images is in the model, so nothing can be kept; `add` them first."
        )
    found = table[table["fits"] & table["image"].isin(rows.keys())]
    found = found.assign(row=found["image"].map(rows).astype(int)).drop_duplicates(["row", "tag"])
    suggestions, images = (
        count_of(len(found), "suggestion"),
        count_of(found["row"].nunique(), "image"),
    )
    progress.notice(f"Kept {suggestions} for {images}. Review them under Tags in the workbench.")
    if others := set(table["image"]) - rows.keys():
        progress.notice(
            f"Nothing is kept for {count_of(len(others), 'image')} that the model lacks."
        )
    return with_kept_terms(state, found, set(rows.values()))


@dataclass(frozen=True)
class Predictions:
    """`rows` yields an array for each of the `images`, with a probability for each of `names`.

    Unless they are `calibrated`, an image's probabilities are shares that sum to 1.
    `collection` has the images' files. It is None for ready-made counts.
    """

    images: Observations | PictureVectors
    names: list[str]
    rows: Iterator[Array]
    calibrated: bool = True
    of_terms: bool = False
    collection: Collection | None = None


def _predict_model_tags(
    state: ModelState, source: Any, method: str, runtime: Runtime
) -> Predictions:
    if state.tags is None and state.vision:
        raise PictopicsError(f"{NO_TAGS} Or list your own terms in a file, and give it in `terms`.")
    tagger, tags = require_tagger(state)
    if method == "text":
        return replace(
            _predict_terms(state, source, {tag: tag for tag in tags.names}, method, runtime),
            of_terms=False,
        )
    files = collect(source, runtime) if state.vision else None
    images = observe_images(state, files, runtime) if files else observe(state, source, runtime)
    rows, calibrated = predict_tags(tagger, images, method), tagger.is_calibrated(method)
    return Predictions(images, tags.names, rows, calibrated, collection=files)


def _predict_terms(
    state: ModelState, source: Any, prompts: dict[str, str], method: str, runtime: Runtime
) -> Predictions:
    """Under "blend", a term that is also a tag with enough examples is left to the tagger."""
    if method == "topics":
        raise PictopicsError('The topic model knows no `terms`; leave out `method="topics"`.')
    state.require_vision()
    collection = collect(source, runtime)
    tagger = require_tagger(state)[0] if state.tags else None
    terms, matcher = list(prompts), matcher_for(prompts.values(), text_model_of(state), runtime)
    numbers = TagNumbers(state.tags.names if state.tags else []).numbers(terms)
    learned = {t for t, n in numbers.items() if tagger and tagger.frequencies[n] >= FEWEST_EXAMPLES}
    places = [place for place, term in enumerate(terms) if term in learned]
    if not (places and tagger and tagger.matcher and method == "blend"):
        found = picture_vectors(collection, matcher.model, runtime)
        rows = map(matcher.probabilities, found.vectors)
        return Predictions(found, terms, rows, of_terms=True, collection=collection)

    runtime.progress.notice(
        f"The model's tags include {len(places):,} of the terms, which its tagger will rank; "
        '`method="text"` leaves it out.'
    )
    tags = [numbers[terms[place]] for place in places]

    def merged(picture: Array, tagged: Array) -> Array:
        probabilities = matcher.probabilities(picture)
        probabilities[places] = tagged[tags]
        return probabilities

    images = observe_images(state, collection, runtime)
    pictures, by_tagger = vectors_of(images, matcher.model), predict_tags(tagger, images)
    both = (merged(*pair) for pair in zip(pictures, by_tagger, strict=True))
    return Predictions(images, terms, both, of_terms=True, collection=collection)


def _annotation_table(
    predicted: Predictions,
    reviews: Reviews,
    backs: set[str],
    top: int,
    least: float | None,
    xmp: Path | None,
    progress: Progress,
) -> pd.DataFrame:
    """The table, after writing any sidecars."""
    if xmp and not top and not (least or (predicted.calibrated and least is None)):
        raise PictopicsError("Sidecars would list every tag; set `top` above 0.")
    if least and not predicted.calibrated:
        progress.notice(
            "These probabilities are shares that sum to 1, not the chances that tags are right. "
            'A new fit gives those, with `method="blend"`.'
        )
    ids, verdicts = predicted.images.ids, verdicts_on(predicted.images, reviews)
    rejected = {id_: rejected_in(own) for id_, own in verdicts.items()}
    table = _tag_table(predicted, rejected, top, least or 0.0)
    if backs:
        progress.notice(f"Left out {count_of(len(backs), 'back')}, such as {min(backs)}.")
        table = table[~table["image"].isin(backs)].reset_index(drop=True)
        ids = [id_ for id_ in ids if id_ not in backs]
    if predicted.of_terms:
        table["fits"] = table["probability"] >= (FITS if least is None else least)
    untagged = _without_rows(ids, table[table["fits"]] if predicted.of_terms else table)
    if untagged:
        lack = "No term fits" if predicted.of_terms else "No tag is likely enough for"
        images = count_of(len(ids), "image")
        progress.notice(f"{lack} {len(untagged):,} of {images}, such as {untagged[0]}.")
    if xmp:
        keywords = table if least is not None else _keywords(table, predicted.calibrated)
        given = [
            (id_, t) for id_, own in verdicts.items() for t, v in own.values() if v != "rejected"
        ]
        keywords = pd.concat(
            [pd.DataFrame(given, columns=["image", "tag"]), keywords[["image", "tag"]]],
            ignore_index=True,
        )
        keywords = keywords[~keywords.assign(tag=keywords["tag"].map(fold)).duplicated()]
        if least is None and (unsure := _without_rows(ids, keywords)):
            progress.notice(
                f"No keyword is written for {count_of(len(unsure), 'image')} whose tags are all "
                f"below a probability of {LIKELY}; `min_probability` sets that limit."
            )
        if kept := write_sidecars(
            ids, predicted.collection or Collection(), keywords, rejected, xmp, progress
        ):
            left = count_of(len(kept), "sidecar")
            progress.notice(f"Left {left} with other data unchanged, such as {kept[0]}.")
    table.attrs = {"skipped": dict(predicted.images.skipped), "untagged": untagged}
    return table


def _tag_table(
    predicted: Predictions, rejected: Mapping[str, set[str]], top: int, least: float
) -> pd.DataFrame:
    """Each image's `top` likeliest tags, or all for 0, without those less likely than `least`."""
    tags, probabilities = [], []
    ids, keys = predicted.images.ids, list(map(fold, predicted.names))
    for id_, row in zip(ids, predicted.rows, strict=True):
        best = np.argsort(-row, kind="stable")
        if rejected.get(id_):
            best = best[[keys[tag] not in rejected[id_] for tag in best]]
        best = best[: top or None]
        tags.append(best[row[best] >= least])
        probabilities.append(row[tags[-1]])
    lengths = list(map(len, tags))
    return pd.DataFrame(
        {
            "image": np.repeat(np.array(ids, object), lengths),
            "tag": np.array(predicted.names, object)[np.concatenate(tags)],
            "probability": np.concatenate(probabilities),
            "rank": np.concatenate([np.arange(1, length + 1) for length in lengths]),
        }
    )


def _without_rows(ids: Sequence[str], table: pd.DataFrame) -> list[str]:
    listed = set(table["image"])
    return [image for image in ids if image not in listed]


def _keywords(table: pd.DataFrame, calibrated: bool) -> pd.DataFrame:
    """A sidecar holds no probabilities, so it gets only the likely rows."""
    if calibrated:
        return table[table["probability"] >= LIKELY]
    best = table.groupby("image")["probability"].transform("max")
    return table[table["probability"] >= MIN_OF_BEST_SHARE * best]


def write_sidecars(
    ids: Sequence[str],
    collection: Collection,
    table: pd.DataFrame,
    rejected: Mapping[str, set[str]],
    folder: Path,
    progress: Progress,
) -> list[Path]:
    """Write `a/b.jpg.xmp` for `a/b.jpg`, and return the sidecars that were left as they are.

    A sidecar can hold years of someone's edits, so one is replaced only if it is still exactly
    as pictopics wrote it. An image with no row gets none, and any of ours loses our keywords.
    Each sidecar carries on the metadata of its file in `collection`, but for `rejected` keywords.
    """
    keywords, kept = table.groupby("image")["tag"].agg(list).to_dict(), []
    files = {item.id: file_of(item) for item in collection.items}
    beside = SidecarReader(collection)
    with decoding(MAX_PIXELS):
        for image in ids:
            path = path_below(folder, f"{image}.xmp")
            if not may_replace(path, _is_our_sidecar):
                kept.append(path)
            elif image in keywords or path.exists():
                own = _own_metadata(files[image], beside, progress) if image in files else ()
                with writing(path, durable=False, is_ours=_is_our_sidecar) as temporary:
                    temporary.write_bytes(
                        sidecar(keywords.get(image, []), *own, rejected=rejected.get(image, ()))
                    )
    return kept


def _own_metadata(
    file: Item, beside: SidecarReader, progress: Progress
) -> tuple[bytes | str, dict[str, list[str]]]:
    """A sidecar of the user's, such as `b.xmp`, is newer than the file's XMP, and ours hides it."""
    embedded = read_embedded(file)
    packets = reversed(beside.xmp_packets(file).values())  # b.jpg.xmp comes before b.xmp.
    users_packets = (
        each for each in packets if not is_untouched(each) and read_keywords(each) is not None
    )
    fields = {
        name: decode_texts(pieces, f"the metadata in {file.id}", None, progress)
        for name, pieces in embedded.fields.items()
    }
    for name in IPTC_FIELDS:  # The user's sidecar may lack what the file's own XMP has.
        in_xmp = read_property(embedded.packet, name.replace("dc:", f"{{{DC}}}"))
        fields |= {name: in_xmp + fields.get(name, [])} if in_xmp else {}
    return next(users_packets, embedded.packet), fields


def _is_our_sidecar(path: Path) -> bool:
    return is_untouched(path.read_bytes())
