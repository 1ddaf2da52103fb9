"""Blind samples, the codes that people give them, and the log of both in the model's folder.

A record names pictures by their ids and the keys of their contents, so it outlives the fit.
"""

import secrets
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from pictopics.base.arrays import Array
from pictopics.base.checks import check_choice, check_whole
from pictopics.base.errors import PictopicsError
from pictopics.base.files.digest import content_digest
from pictopics.base.files.log import append_to_log, read_log
from pictopics.base.plurals import count_of
from pictopics.folder.identity import Aliases, find_picture, picture_key
from pictopics.metadata.words import fold
from pictopics.topics.edits import MAX_NAME_LENGTH
from pictopics.topics.state import ModelState
from pictopics.validation.concepts import KINDS, Concept, Measure

LOG = "codes.jsonl"
ANSWERS = ("yes", "no", "unsure")
FEWEST_CODES, FEWEST_IN_A_STRATUM = 20, 2
# The likely members get this part of a sample if they are rarer. With more, a topic that turned
# out useless would leave the estimate much worse than a simple random sample gives.
LIKELY_PART = 0.2


def _new_id() -> str:
    return secrets.token_hex(8)


def plain(what: str, text: str) -> str:
    if not (isinstance(text, str) and text.strip() and len(text) <= MAX_NAME_LENGTH):
        raise PictopicsError(f"{what} must be text of 1 to {MAX_NAME_LENGTH} characters.")
    return " ".join(text.encode("utf-8", "replace").decode().replace("\0", " ").split())


@dataclass(frozen=True)
class Sample:
    """A simple random sample from each of two strata, whose keys are `likely` and `others`.

    `images` maps the id of each drawn image to its key, in the order in which they are shown, and
    `scores` has the concept's score of each at that time.
    """

    question: str
    concept: Concept
    likely: list[str]
    others: list[str]
    images: dict[str, str]
    scores: list[float]
    seed: int
    id: str = field(default_factory=_new_id)

    def rows_in(self, state: ModelState) -> Array:
        """The row of each drawn image, or -1 if the model no longer has it."""
        found = (find_picture(state, *image) for image in self.images.items())
        return np.array([-1 if row is None else row for row in found], int)

    def strata_in(self, state: ModelState) -> Array:
        """For each of the model's images 1 if it was likely, 0 if not, and -1 if it came later."""
        known = dict.fromkeys(self.others, 0) | dict.fromkeys(self.likely, 1)
        strata = np.array([known.get(picture_key(state, row), -1) for row in range(len(state.ids))])
        for (_, key), row in Aliases.of(state).rows.items():
            strata[row] = known.get(key, strata[row])
        return strata


@dataclass(frozen=True)
class Codes:
    """One coder's answers to a question, as (id, key, answer). An empty answer takes one back."""

    question: str
    coder: str
    answers: list[tuple[str, str, str]]
    id: str = field(default_factory=_new_id)


Record: TypeAlias = Sample | Codes


def draw(
    state: ModelState, concept: Concept, measure: Measure, question: str, size: int, seed: int
) -> Sample:
    """Each picture has a random number of its own, and each stratum's lowest numbers are drawn.

    So a larger sample holds a smaller one, and one from a new fit has most of the same pictures.
    """
    n_images = len(state.ids)
    if n_images < FEWEST_CODES:
        raise PictopicsError(f"A sample needs {FEWEST_CODES} images, and the model has {n_images}.")
    check_whole("The size of the sample", size, FEWEST_CODES, n_images)
    check_whole("`random_state`", seed, 0)
    keys, scores = np.array([picture_key(state, row) for row in range(n_images)]), measure.scores
    wanted, is_likely = round(LIKELY_PART * size), measure.says_yes
    if is_likely.sum() < wanted:
        is_likely = is_likely | (scores > np.sort(scores)[-wanted - 1])
    is_likely = np.isin(keys, keys[is_likely])
    if not FEWEST_IN_A_STRATUM <= is_likely.sum() <= n_images - FEWEST_IN_A_STRATUM:
        is_likely = np.zeros(n_images, bool)
    n_likely, n_others = int(is_likely.sum()), int((~is_likely).sum())
    n = min(max(wanted, round(size * n_likely / n_images)), n_likely, size - min(wanted, n_others))
    n = max(n, size - n_others)
    copies = Counter[str]()
    names = [f"{seed} {fold(question)} {key} {copies.update([key]) or copies[key]}" for key in keys]
    numbers = np.array([content_digest(name.encode())[:24] for name in names])
    order = np.argsort(numbers)
    rows = [*order[is_likely[order]][:n], *order[~is_likely[order]][: size - n]]
    rows.sort(key=lambda row: numbers[row][::-1])  # An order that tells nothing of the strata.
    likely, others = (np.unique(keys[mask]).tolist() for mask in (is_likely, ~is_likely))
    images = {state.ids[row]: str(keys[row]) for row in rows}
    own = scores[rows].round(5).tolist()
    return Sample(question, concept, likely, others, images, own, int(seed))


def codes_of(state: ModelState, question: str, coder: str, by_row: dict[int, str]) -> Codes:
    answers = [(state.ids[row], picture_key(state, row), each) for row, each in by_row.items()]
    return Codes(question, plain("A coder's name", coder), answers)


def latest_samples(log: Iterable[Record]) -> list[Sample]:
    """The latest sample for each question, oldest first."""
    samples: dict[str, Sample] = {}
    for each in log:
        if isinstance(each, Sample):
            samples.pop(fold(each.question), None)
            samples[fold(each.question)] = each
    return list(samples.values())


def sample_for(log: Sequence[Record], question: str | None) -> Sample:
    """With no `question`, the model must have only one."""
    samples = latest_samples(log)
    if not samples:
        raise PictopicsError("No sample has been drawn from this model; `draw_sample` draws one.")
    wanted = fold(question or "").rstrip("?")
    named = [each for each in samples if fold(each.question).rstrip("?") == wanted]
    named = named or [each for each in samples if wanted in fold(each.question)]
    if len(named) != 1:
        listed = "; ".join(repr(each.question) for each in samples)
        raise PictopicsError(
            f"The model has {count_of(len(samples), 'question')}: {listed}. Choose one, or some "
            "words of it, in `question`."
        )
    return named[0]


def answers_to(
    log: Iterable[Record], question: str, state: ModelState
) -> dict[str, dict[int, str]]:
    """Each coder's latest answers, by row. Letter case makes no difference to a name."""
    names, found = dict[str, str](), dict[str, dict[int, str]]()
    for each in log:
        if isinstance(each, Codes) and fold(each.question) == fold(question):
            own = found.setdefault(names.setdefault(fold(each.coder), each.coder), {})
            for id_, key, answer in each.answers:
                if (row := find_picture(state, id_, key)) is not None:
                    own[row] = answer
    given = {name: {row: a for row, a in own.items() if a} for name, own in found.items()}
    return {name: own for name, own in given.items() if own}


def answers_of(
    coder: str, log: Iterable[Record], question: str, state: ModelState
) -> dict[int, str]:
    by_coder = answers_to(log, question, state)
    return next((own for name, own in by_coder.items() if fold(name) == fold(coder)), {})


def read_coding(folder: Path) -> list[Record]:
    return read_log(folder / LOG, _parsed)[0]


def append_coding(folder: Path, records: Iterable[Record]) -> None:
    append_to_log(folder / LOG, list(map(asdict, records)))


def joined(first: Sequence[Record], second: Iterable[Record]) -> list[Record]:
    """`first`, and then those of `second` that it lacks."""
    known = {each.id for each in first}
    return [*first, *(each for each in second if each.id not in known)]


def _parsed(record: dict[str, Any]) -> Record:
    question, id_ = plain("A question", record["question"]), str(record["id"])
    if "coder" in record:
        answers = [(str(image), str(key), answer) for image, key, answer in record["answers"]]
        for *_, answer in answers:
            check_choice("A code", answer, (*ANSWERS, ""))
        return Codes(question, plain("A coder's name", record["coder"]), answers, id_)
    given = record["concept"]
    check_choice("A concept", given["kind"], KINDS)
    concept = Concept(given["kind"], tuple(map(int, given["numbers"])), str(given["text"]))
    images = {image: str(key) for image, key in record["images"].items()}
    scores = [float(score) for _, score in zip(images, record["scores"], strict=True)]
    likely, others = (list(map(str, record[name])) for name in ("likely", "others"))
    return Sample(question, concept, likely, others, images, scores, int(record["seed"]), id_)
