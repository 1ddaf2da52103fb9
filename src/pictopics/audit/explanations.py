"""What each kind of finding looks for, what it means, and what to do about it.

No sentence names a topic or a motif, so that a rename leaves them all true.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from pictopics.audit.errors import FALSE_ALARMS
from pictopics.audit.inspection import Inspection, uninspected
from pictopics.audit.labels import FOLDS, MAX_CLASSES, MIN_SHORTCUT_STRENGTH
from pictopics.audit.marks.tables import STRONG
from pictopics.audit.outliers import UNUSUAL
from pictopics.audit.scans import can_tell_turns
from pictopics.base.plurals import count_of
from pictopics.shares.intervals import LEVEL
from pictopics.topics.state import ModelState

# A meaning and its advice.
Explanation: TypeAlias = tuple[str, str]

MARKS = {"stamp": "this stamp", "border": "this border", "corners": "blank corners"}
MARK_REMEDIES = {
    "stamp": "Crop it or paint it out, or put it on every class alike.",
    "border": "Crop the border, or give every class the same one.",
    "corners": "Use the images as they were before rotation, or rotate every class alike.",
}
SHORTCUTS = {
    "corners": (
        "It holds the blank corners that rotation leaves, which give the class away.",
        MARK_REMEDIES["corners"],
    ),
    "border": (
        "Much of it is a blank border or backdrop, which may give the class away.",
        "If the other classes lack such a backdrop, crop or mask it.",
    ),
    "background": (
        "Much of it lies near the edges, so it may be a setting that gives the class away.",
        "If so, add images of this class in other settings, and of other classes in this one.",
    ),
    "subject": (
        "It does not keep to the edges of the frame, so it may be the class's own subject.",
        "Look at its pictures. A subject needs nothing, but a setting should be in every class.",
    ),
    "unknown": ("A classifier may lean on it.", "Check that it belongs to the class's subject."),
}
COPIES = {
    "identical": "the same file",
    "resized": "the same picture, resized, recompressed or recoloured",
    "cropped": "the same picture, cropped",
    "mirrored": "mirror images",
    "cropped and mirrored": "the same picture, cropped and mirrored",
    "similar": "nearly the same picture",
}


def explained(table: pd.DataFrame, explain: Callable[[Any], Explanation]) -> pd.DataFrame:
    """The table with the columns `meaning` and `advice`."""
    texts = list(map(explain, table.itertuples()))
    return table.assign(meaning=[each[0] for each in texts], advice=[each[1] for each in texts])


def explain_mark(mark: Any) -> Explanation:
    thing, images = mark.look or MARKS[mark.kind], count_of(mark.n_images, "image")
    if not mark.label:
        return (
            f"The audit found {thing} on {images}. No label goes with it, but it may tell their "
            "source.",
            "Check that you may use these images, and that they are spread over your groups.",
        )
    spread = (
        f'The audit found {thing} on {images}: {mark.coverage:.0%} of "{mark.label}" and '
        f"{mark.elsewhere:.0%} of the rest."
    )
    if mark.strength < STRONG:
        return (
            f"{spread} That is too little to call it a shortcut.",
            "It is probably no shortcut, but check where these images came from.",
        )
    return f"{spread} A classifier can learn it in place of the subject.", MARK_REMEDIES[mark.kind]


def explain_shortcut(topic: Any) -> Explanation:
    noun = "topic" if pd.isna(topic.motif) else "motif"
    spread = (
        f'This {noun} is in {topic.coverage:.0%} of "{topic.label}" and {topic.elsewhere:.0%} of '
        "the rest."
    )
    if topic.strength < MIN_SHORTCUT_STRENGTH:
        return f"{spread} It says little about the label.", "Nothing needs doing."
    meaning, advice = SHORTCUTS[topic.place]
    return f"{spread} {meaning}", advice


def explain_disagreement(image: Any) -> Explanation:
    return (
        f'It is labelled "{image.label}", but its topics are those of "{image.predicted}".',
        "Correct a label that is wrong, but keep an image that is merely unusual.",
    )


def explain_pair(pair: Any, labels: pd.Series) -> Explanation:
    copies, one, other = f"These are {COPIES[pair.kind]}", labels[pair.row], labels[pair.other_row]
    if pair.leak:
        return (
            f'{copies}, in "{pair.other_group}" and in "{pair.group}". That is a leak if one is '
            "for training and the other for testing: the test will flatter the classifier.",
            "Keep copies on one side of a split: remove the one that is used for testing.",
        )
    if one and other and one != other:
        return (
            f'{copies}, labelled both "{other}" and "{one}".',
            "Keep the copy with the right label, and remove the other.",
        )
    return (
        f"{copies}, so one picture counts twice, and a random split could make it a leak.",
        "Remove one copy, or keep the two together when you split the data.",
    )


def explain_scan(scan: Any) -> Explanation:
    if scan.kind == "sideways":
        return (
            "It lies on its side, so its topics and tags may be wrong.",
            "Turn the file upright, and fit again.",
        )
    if scan.is_back:
        return (
            "It is a back with little or nothing on it.",
            "Nothing needs doing: search, tags and the catalogue go by its front.",
        )
    return "It is blank, or almost so.", "Scan it again, or leave it out."


def explained_outliers(table: pd.DataFrame, blank: list[int]) -> pd.DataFrame:
    """As `explained`, but fast, since this table has a row for every image."""
    look = "Remove junk, such as a blank or a diagram, but keep an image that is merely rare."
    texts = np.array(
        [
            ("It fits the collection a little worse than most, within the usual range.", ""),
            ("It is within the usual range.", ""),
            ("Its parts look unlike anything else in the collection.", look),
            ("Its parts are familiar, but they seldom occur together.", look),
            ("It is blank: one colour all over.", look),
        ],
        object,
    )
    surprise = table["surprise"]
    by_surprise = (surprise - surprise.mean()) / (surprise.std(ddof=0) or 1) > table["score"] / 2
    cases = np.where(table["score"] >= UNUSUAL, 2 + by_surprise, table["score"] <= 0)
    cases[table.index.isin(blank)] = len(texts) - 1
    return table.assign(meaning=texts[cases, 0], advice=texts[cases, 1])


def explain_slice(each: Any) -> Explanation:
    images = f'"{each.label}" images' if each.label else "images"
    having, others = ("with", "without") if each.has else ("without", "with")
    counts = (
        f"Of {each.n_images:,} {images} {having} this {each.kind}, the classifier gets "
        f"{each.n_errors:,} wrong ({each.error_rate:.0%}), against {each.rest_errors:,} of "
        f"{each.n_rest:,} {others} it ({each.rest_rate:.0%})."
    )
    meaning, advice = _diagnosis(each)
    return f"{counts} {meaning}", advice


def _diagnosis(each: Any) -> Explanation:
    if not each.confident:
        return "Among so many slices, that could be chance.", "Test on more images before you act."
    taken = f'It takes {each.n_predicted:,} of them for "{each.predicted}"'
    if not each.within_classes:
        return (
            f"{taken}. The cause may be their classes, which alone would make "
            f"{each.expected_rate:.0%} wrong.",
            "Check the labels of those classes, and train on more of their images.",
        )
    if not each.has:
        return (
            f'{taken}. It seems to need this {each.kind} in order to recognise "{each.label}".',
            f'If that is no part of the subject, train on more "{each.label}" images without it.',
        )
    if each.predicted == each.usual_label and 2 * each.n_predicted > each.n_errors:
        return (
            f"{taken}, the class in which this {each.kind} is commonest: the sign of a shortcut.",
            f'If that is no part of a "{each.predicted}", remove it from the training images or '
            "add it to the other classes, and train again.",
        )
    return f"{taken}.", "Check these images' labels, and train on more images like them."


class Section(NamedTuple):
    title: str
    score: str


# By the name of the table, in the order in which they are shown.
SECTIONS = {
    "marks": Section(
        "Marks",
        "Strength is the share of one label's images that carry the mark, taken at the low end of "
        f"its interval, less the share of the rest. From {STRONG} up, a classifier can use it.",
    ),
    "errors": Section(
        "Where predictions go wrong",
        f"The error rate has a {LEVEL:.0%} interval. The adjusted p is the chance that random "
        f"errors would make any slice stand out so far; a finding needs {FALSE_ALARMS} or less.",
    ),
    "duplicates": Section(
        "Leaks and duplicates",
        "Agreement is how much of the fine detail matches once the two are aligned, and likeness "
        "is how alike the encoder finds them. Both are 1 for the same file.",
    ),
    "shortcuts": Section(
        "Topics and motifs that predict the label",
        "Strength is how well the label tells whether an image has it: 0 is not at all, 1 "
        f"is fully, and below {MIN_SHORTCUT_STRENGTH} is negligible.",
    ),
    "disagreements": Section(
        "Doubtful labels",
        "The score, from 0 to 1, is how much likelier the other label is, discounted in classes "
        "that the topics often confuse.",
    ),
    "scans": Section("Blank and sideways scans", "Sideways ones come first, and blank backs last."),
    "outliers": Section(
        "Outliers",
        "The score adds how odd an image's parts look and how unexpected they are together, each "
        f"in standard deviations. The average image has 0, and {UNUSUAL} or more is unusual. "
        "A blank gets the highest score.",
    ),
}
KINDS_OF_MARK = "watermarks, logos, date stamps, borders and the blank corners of rotated images"
HOW_TO_INSPECT = (
    "run `audit` on the model, with `images` if the files have moved, or open the Audit view of "
    "its workbench. A fit with `audit=True` does so at once."
)


def looked_for(state: ModelState, judged: pd.DataFrame) -> dict[str, str]:
    """For each section, what is looked for."""
    n_wrong = judged["wrong"].sum()
    has_read_all = Inspection.of(state).blanks is not None and not len(uninspected(state))
    among = "" if has_read_all or len(state.gallery) == len(state.ids) else " among the thumbnails"
    return {
        "marks": f"Looked for {KINDS_OF_MARK}, wherever several images share one.",
        "errors": f"Of {count_of(len(judged), 'prediction')}, {n_wrong:,} went wrong "
        f"({n_wrong / max(len(judged), 1):.0%}). Looked for marks, motifs and topics whose images "
        "fail more often than chance allows, and for classes that do so with one or without it.",
        "duplicates": "Looked only for images that the encoder finds nearly the same."
        if len(uninspected(state)) == len(state.ids)
        else "Looked for identical files, and for copies that were resized, recompressed, "
        "recoloured, cropped or mirrored, but not for rotated ones.",
        "shortcuts": "Looked for topics and motifs from which a classifier could tell the label. "
        "Blank corners and borders come first, then backgrounds, then subjects.",
        "disagreements": "Looked for images whose topics are more typical of another label than of "
        f"their own, in the classes that have {FOLDS} images or more.",
        "scans": "Looked for pages of bare paper, and for pictures that lie on their side."
        if state.vision and can_tell_turns(state) and Inspection.of(state).sideways is not None
        else "Looked for pages of bare paper. Only the default encoder can tell sideways pictures.",
        "outliers": f"Looked among {count_of(len(state.ids), 'image')} for any that the topics "
        f"explain much worse than the rest, and{among} for blanks.",
    }


def why_unchecked(
    state: ModelState, labels: pd.Series, judged: pd.DataFrame, pairs: pd.DataFrame
) -> dict[str, str]:
    """For each section that could not be checked at all, the reason."""
    reasons = {
        "shortcuts": _problem_with_labels(labels, 1),
        "disagreements": _problem_with_labels(labels, FOLDS),
    }
    if state.vision is None:
        no_pictures = "needs pictures, and this model was fitted on counts."
        reasons["marks"] = f"Looking for {KINDS_OF_MARK} {no_pictures}"
        reasons["duplicates"] = f"Looking for copies {no_pictures}"
        reasons["scans"] = f"Looking for blank and sideways scans {no_pictures}"
    else:
        if Inspection.of(state).inspected is None:
            reasons["scans"] = f"To look for blank and sideways scans, {HOW_TO_INSPECT}"
        elif Inspection.of(state).blank_pages is None:
            reasons["scans"] = "To look for blank and sideways scans, run `audit` with `images`."
        if Inspection.of(state).marks is None:
            reasons["marks"] = f"To look for {KINDS_OF_MARK}, {HOW_TO_INSPECT}"
        if Inspection.of(state).inspected is None and pairs.empty:
            reasons["duplicates"] = f"To look for copies and leaks, {HOW_TO_INSPECT}"
    if judged.empty:
        reasons["errors"] = (
            "To find the kinds of image on which a classifier fails, give `predictions` a column "
            "with the class that it predicted for each tested image."
        )
    return {name: reason for name, reason in reasons.items() if reason}


def _problem_with_labels(labels: pd.Series, fewest: int) -> str:
    """Why the labels cannot be checked, or "" if they can. A class needs `fewest` images."""
    n_classes = (labels[labels != ""].value_counts() >= fewest).sum()
    if not labels.name:
        return (
            "This needs labels. Sort the images into a folder for each class, or name a "
            "`label_column`."
        )
    if not 1 < n_classes <= MAX_CLASSES:
        return (
            f"This needs 2 to {MAX_CLASSES:,} classes of at least "
            f'{count_of(fewest, "image")}, and "{labels.name}" has {n_classes:,}.'
        )
    return ""
