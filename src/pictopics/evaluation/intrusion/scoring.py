"""Scoring the files that participants saved."""

import json
import os
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from pictopics.base.errors import PictopicsError
from pictopics.base.plurals import count_of
from pictopics.evaluation.intrusion.page import KEY, PEOPLE_PER_SUBSET
from pictopics.evaluation.intrusion.questions import CHOICES
from pictopics.sources.text_files import read_text


@dataclass(frozen=True)
class StudyResult:
    """How often the intruder was found.

    Attributes
    ----------
    judged_by : str
        Who answered: a number of participants, or a model.
    form : str
        "exemplars" or "random members".
    accuracy : float
        The share of answers that were right. Chance gives 0.2.
    low, high : float
        The ends of the 95% interval of the accuracy.
    n_answers : int
        The number of answers.
    kappa : float or None
        The mean of Cohen's kappa over pairs of participants who had the same questions, if any.
    details : DataFrame
        The accuracy of each participant or, for a model judge, of each topic.
    """

    judged_by: str
    form: str
    accuracy: float
    low: float
    high: float
    n_answers: int
    kappa: float | None
    details: pd.DataFrame

    @classmethod
    def of(
        cls, answers: pd.DataFrame, by: str, judged_by: str, form: str, kappa: float | None = None
    ) -> "StudyResult":
        """Summarise a table of answers, with a row of `details` for each value of the column `by`.

        Answers about one topic are not independent, so the interval is Wilson's at the effective
        sample size: the number of independent answers that would vary as much.
        """
        accuracy, by_topic = float(answers["right"].mean()), answers.groupby("topic")["right"]
        variance = ((by_topic.sum() - accuracy * by_topic.size()) ** 2).sum() / len(answers) ** 2
        effective_size = accuracy * (1 - accuracy) / variance if variance else len(by_topic)
        n = int(np.clip(round(effective_size), len(by_topic), len(answers)))
        low, high = binomtest(round(accuracy * n), n).proportion_ci(method="wilson")
        details = answers.groupby(by)["right"].agg(n_answers="size", accuracy="mean").reset_index()
        low, high = min(low, accuracy), max(high, accuracy)
        return cls(judged_by, form, accuracy, low, high, len(answers), kappa, details)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"details": self.details.to_dict("records")}

    def __str__(self) -> str:
        kappa = "" if self.kappa is None else f" Cohen's kappa: {self.kappa:.2f}."
        return (
            f"Intruder found among {self.form}: {self.accuracy:.1%} of {self.n_answers:,} answers "
            f"(95% interval {self.low:.1%} to {self.high:.1%}; chance {1 / CHOICES:.0%}), "
            f"{self.judged_by}.{kappa}"
        )


def score_study(folder: str | os.PathLike[str]) -> StudyResult:
    """Score the participants' answers against the study's key.

    Parameters
    ----------
    folder : str or path
        The folder that `build_study` wrote, with the JSON file of each participant added.

    Returns
    -------
    StudyResult
        The accuracy, with a row of `details` for each participant.
    """
    folder = Path(folder)
    key = _read(folder / KEY, ("study", "subsets", "form"))
    people: dict[int, list[int]] = {}
    for path in sorted(folder.glob("*.json")):
        if path.name == KEY or path.name.startswith("."):
            continue
        number, choices = _read_answers(path, key)
        if people.setdefault(number, choices) != choices:
            raise PictopicsError(f"{path} contradicts participant {number}'s other file; keep one.")
    if not people:
        raise PictopicsError(f"{folder} has no answers yet; put the participants' files in it.")
    rows = [
        (number, question["topic"], choice == question["answer"])
        for number, choices in people.items()
        for choice, question in zip(choices, key["subsets"][_subset(number)], strict=True)
    ]
    kappas = [
        1.0 if people[a] == people[b] else cohen_kappa_score(people[a], people[b])
        for a, b in combinations(people, 2)
        if _subset(a) == _subset(b)
    ]
    answers = pd.DataFrame(rows, columns=["participant", "topic", "right"])
    kappa = float(np.mean(kappas)) if kappas else None
    judged_by = f"by {count_of(len(people), 'participant')}"
    return StudyResult.of(answers, "participant", judged_by, key["form"], kappa)


def _subset(participant: int) -> int:
    return (participant - 1) // PEOPLE_PER_SUBSET


def _read_answers(path: Path, key: dict[str, Any]) -> tuple[int, list[int]]:
    saved = _read(path, ("study", "participant", "choices"))
    number, choices = saved["participant"], saved["choices"]
    if saved["study"] != key["study"]:
        raise PictopicsError(f"{path} answers another study; move it out of the folder.")
    if not (
        number in range(1, PEOPLE_PER_SUBSET * len(key["subsets"]) + 1)
        and isinstance(choices, list)
        and len(choices) == len(key["subsets"][_subset(int(number))])
        and all(choice in range(CHOICES) for choice in choices)
    ):
        raise PictopicsError(f"{path} does not answer each of its questions; ask for it again.")
    return int(number), choices


def _read(path: Path, fields: tuple[str, ...]) -> dict[str, Any]:
    text = read_text(path, 2**24)
    try:
        document = json.loads(text)
        return {field: document[field] for field in fields}
    except (ValueError, KeyError, TypeError) as error:
        raise PictopicsError(f"{path} is not a file of this study; move it away.") from error
