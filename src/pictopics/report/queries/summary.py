"""What every view of the page needs: the topics and motifs, and what the model holds.

It is sent again after each edit in the workbench, so whatever is slow belongs in `details.py`.
"""

from dataclasses import asdict
from pathlib import PureWindowsPath
from typing import Any, Literal, TypeAlias

import numpy as np

from pictopics.audit.labels import MIN_SHORTCUT_STRENGTH
from pictopics.audit.marks.tables import STRONG
from pictopics.audit.outliers import UNUSUAL
from pictopics.base.arrays import Array
from pictopics.base.files.digest import content_digest
from pictopics.display.overlay import COLOURS
from pictopics.display.showcase import (
    Showcase,
    motif_showcases,
    motif_words,
    shown_motif_shares,
    visible_showcases,
)
from pictopics.display.thumbnails import DIM_COLOUR, DIM_STRENGTH
from pictopics.folder.edits import EDITS_VERSION
from pictopics.lda.matching import RECURS
from pictopics.lda.metrics import HELD_SHARE, TOP_IMAGES
from pictopics.report.columns import Columns
from pictopics.report.queries.images import SMALLEST_SHARE
from pictopics.report.texts import named, offers, shown, shown_recurrence
from pictopics.shares.intervals import LEVEL, too_few
from pictopics.tagging.verdicts import suggests_tags
from pictopics.topics.context import context_of
from pictopics.topics.edits import MAX_NAME_LENGTH
from pictopics.topics.level import Level
from pictopics.topics.members import MEMBER_SHARE
from pictopics.topics.quality import MIXED_ENTROPY
from pictopics.topics.view import TopicView

# Which images the page can show: none, those with a thumbnail in the model, or all.
Pictured: TypeAlias = Literal["none", "kept", "all"]

SMALLEST_LABEL_SHARE = 0.02
IMAGES_OF_A_PART = 4

SKIPPED_LISTED = 500
# The page's code and text take these values from here, so that they cannot disagree with Python.
CONSTANTS = {
    "heldShare": HELD_SHARE,
    "smallestShare": SMALLEST_SHARE,
    "recurs": RECURS,
    "shortcutStrength": MIN_SHORTCUT_STRENGTH,
    "strongMark": STRONG,
    "memberShare": MEMBER_SHARE,
    "unusual": UNUSUAL,
    "mixedEntropy": MIXED_ENTROPY,
    "intervalLevel": LEVEL,
    "topImages": TOP_IMAGES,
    "longestName": MAX_NAME_LENGTH,
    "editsVersion": EDITS_VERSION,
    "palette": COLOURS[:-1],  # The last is grey, which the page keeps for the remaining topics.
    "dim": [*DIM_COLOUR, round(255 * DIM_STRENGTH)],
}

ROWS_AT_ONCE = 8192


def describe_topics(view: TopicView, columns: list[str]) -> list[dict[str, Any]]:
    """Only these `columns` of the metadata give a topic's makers, places and dates."""
    context = context_of(view.state, view.coverage_of, columns)
    recurrence, both, n_main = shown_recurrence(view), _Overlaps(view), view.n_main
    return [
        each
        | {
            "key": _key_of(view, k),
            "parts": view.parts[k],
            "nMain": n_main[k],
            "background": view.background[k],
            "motifs": [(m, round(p, 3), both.rows(k, m)) for m, p in view.motifs_of_topics[k]],
            "recurrence": recurrence[k],
            "seenTags": [
                shown(tag) for tag, _ in view.tags[k] if tag not in view.state.unseen_tags
            ],
            "context": rounded([(shown(phrase), share) for phrase, share in context[k].items()]),
            "tags": rounded([(shown(tag), p) for tag, p in view.tags[k]]),
        }
        for k, each in enumerate(_describe(view, visible_showcases(view)))
    ]


def describe_motifs(view: TopicView, pictured: Pictured) -> list[dict[str, Any]]:
    motifs, state = view.motifs, view.state
    if motifs is None:
        return []
    rows = {"none": range(0), "kept": tuple(state.gallery), "all": range(len(state.ids))}[pictured]
    cases = state.cached(lambda: motif_showcases(motifs, rows), rows)
    lit, both = motif_words(motifs), _Overlaps(view)
    return [
        each
        | {
            "litWords": lit[m],
            "tags": rounded([(shown(tag), score) for tag, score in motifs.tags[m]]),
            "topics": [(k, round(p, 3), both.rows(k, m)) for k, p in view.topics_of_motifs[m]],
        }
        for m, each in enumerate(_describe(motifs, cases))
    ]


def rounded(pairs: list[tuple[Any, float]]) -> list[tuple[Any, float]]:
    return [(key, round(value, 3)) for key, value in pairs]


def _key_of(view: TopicView, column: int) -> str:
    """It changes with a merge or split of this topic, and with a new fit, but with nothing else."""
    counts = view.word_counts[column].astype(float)
    return content_digest(str(view.parts[column]).encode() + counts.tobytes())


def _describe(level: Level, cases: list[Showcase]) -> list[dict[str, Any]]:
    """What topics and motifs have in common. The figures are those of topics.csv and motifs.csv."""
    means, counts = level.mean_shares, level.n_images
    return [
        named(level, k)
        | {
            "share": round(means[k], 5),
            "nImages": counts[k],
            "exemplars": case.exemplars,
            "members": case.members,
            "fair": case.fair,
            "labels": rounded(
                [(shown(label), p) for label, p in level.labels[k] if p >= SMALLEST_LABEL_SHARE]
            ),
        }
        for k, case in enumerate(cases)
    ]


class _Overlaps:
    """Finds the images with a thumbnail that have most of both a topic and a motif."""

    def __init__(self, view: TopicView) -> None:
        self._rows = np.array(sorted(view.state.gallery), int)
        self._topics = view.coverage_of(self._rows)
        if view.motifs:
            self._motifs = shown_motif_shares(view.motifs)[self._rows].toarray()

    def rows(self, column: int, motif: int) -> Array:
        overlap = np.minimum(self._topics[:, column], self._motifs[:, motif])
        some = np.flatnonzero(overlap >= 0.02)
        return self._rows[some[np.argsort(-overlap[some], kind="stable")[:IMAGES_OF_A_PART]]]


def summary(view: TopicView, columns: Columns, pictured: Pictured) -> dict[str, Any]:
    state = view.state
    ratios = [each.shape[2] / each.shape[1] for each in state.gallery.values()]
    return {
        "constants": CONSTANTS,
        "fit": state.fingerprint,
        "nImages": len(state.ids),
        "wholePictures": state.of_whole_pictures,
        "nWords": state.corpus.n_words,
        "aspect": round(float(np.median(ratios or [4 / 3])), 2),
        "settings": _settings(view),
        "topics": describe_topics(view, [n for n in columns.names if n != columns.of_added]),
        "motifs": describe_motifs(view, pictured),
        "motifOfWord": view.motifs.of_word if view.motifs else [],
        "columnOfFitted": view.column_of,
        "hidden": [
            {"number": number, "name": shown(view.curation.names.get(number, ""))}
            for number in sorted(view.curation.hidden)
        ],
        "leftBehind": offers(view),
        "hasTags": state.tags is not None,
        "suggestsTags": suggests_tags(state),
        "textColumns": columns.with_text,
        "columns": columns.names,
        "filters": columns.filters,
        "label": state.metadata.label,
        "covariates": state.metadata.covariates,
        "survey": {"weights": state.metadata.weights, "cluster": state.metadata.cluster},
        "tooFew": too_few(state.metadata.cluster),
        "nSkipped": len(state.skipped),
        "skipped": [[image, shown(reason)] for image, reason in state.skipped[:SKIPPED_LISTED]],
    }


def _settings(view: TopicView) -> dict[str, Any]:
    state = view.state
    settings = asdict(state.recipe)
    if state.vision is None:
        settings = {"model": state.recipe.model} | asdict(state.topics.spec)
        del settings["kind"]
    elif state.vision.features.revision.startswith("sha256:"):  # A local folder: hide its path.
        settings["encoder"] = PureWindowsPath(state.vision.features.encoder).name
    given = {name: value for name, value in settings.items() if value is not None}
    return {name: shown(v) if isinstance(v, str) else v for name, v in given.items()}


def filtered_cards(view: TopicView, passing: Array, has_picture: Array) -> dict[str, Any]:
    """Each topic's and motif's figures and examples under a filter. Both arrays mask the images."""
    rows = np.flatnonzero(passing)
    shown = passing & has_picture if has_picture.any() else passing
    is_all_shown = shown.sum() == len(rows)

    def card(total: float, n_images: int, case: Showcase) -> dict[str, Any]:
        return {
            "share": round(float(total) / max(len(rows), 1), 5),
            "nImages": int(n_images),
            "fair": is_all_shown,
            "exemplars": case.exemplars,
            "members": case.members,
        }

    totals, counts = np.zeros((2, len(view)))
    for block in np.array_split(rows, len(rows) // ROWS_AT_ONCE + 1):
        totals += view.shares(view.state.image_topics[block]).sum(axis=0)
        counts += (view.coverage_of(block) >= HELD_SHARE).sum(axis=0)
    topics, motifs = list(map(card, totals, counts, visible_showcases(view, shown))), []
    if view.motifs:
        held, cases = view.motifs.stored_shares[rows], motif_showcases(view.motifs, rows, shown)
        motifs = list(map(card, held.sum(axis=0), (held >= HELD_SHARE).sum(axis=0), cases))
    return {"nImages": len(rows), "topics": topics, "motifs": motifs}
