"""The study for people: a page that holds no answers, and a key that stays with its author."""

import json
import os
import secrets
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from pictopics.base.checks import check_whole
from pictopics.base.errors import PictopicsError
from pictopics.base.files.atomic import replacing
from pictopics.base.files.ownership import MANIFEST, claim_folder, is_our_output
from pictopics.core.protocols import FittedModel
from pictopics.display.thumbnails import as_webp, lit
from pictopics.evaluation.intrusion.questions import draw_questions, panel_picture
from pictopics.report.page import as_base64, write_page
from pictopics.sources.demo import SUBJECTS

KEY, PAGE = "key.json", "study.html"
PEOPLE_PER_SUBSET = 2
PRACTICE = ("cat", "cat", "cat", "coffee", "cat")


def build_study(
    model: FittedModel,
    folder: str | os.PathLike[str],
    *,
    members: bool = False,
    rounds: int = 1,
    per_participant: int = 25,
    random_state: int = 0,
) -> int:
    """Write `study.html` and `key.json`, and return how many participants the study needs."""
    check_whole("per_participant", per_participant, 1)
    folder, view = Path(folder), model.view_
    questions = draw_questions(view, members, rounds, random_state)
    if (folder / KEY).exists():
        raise PictopicsError(f"{folder} holds a study whose key would be lost; name a new folder.")
    if (folder / MANIFEST).exists() and is_our_output(folder):
        raise PictopicsError(f"{folder} holds a model; give the study a folder of its own.")
    order = np.random.default_rng([random_state, 1]).permutation(len(questions))
    subsets = [
        [questions[i] for i in part]
        for part in np.array_split(order, -(-len(order) // per_participant))
    ]
    study = secrets.token_hex(8)
    # Each panel is its own copy, with no name: a shared picture would point to the intruder.
    pictures = [
        [[_embedded(panel_picture(view, panel)) for panel in each.panels] for each in subset]
        for subset in model.runtime.progress.track("Drawing questions", subsets, len(subsets))
    ]
    key = {
        "format_version": 1,
        "study": study,
        "fit": view.state.fingerprint,
        "form": "random members" if members else "exemplars",
        "subsets": [[{"topic": q.topic, "answer": q.answer} for q in subset] for subset in subsets],
    }
    claim_folder(folder)
    data = {
        "study": study,
        "subsets": pictures,
        "people": PEOPLE_PER_SUBSET,
        "practice": _practice(),
    }
    write_page(folder / PAGE, "study.html", data=data)
    with replacing(folder / KEY) as temporary:
        temporary.write_text(json.dumps(key, indent=2) + "\n", encoding="utf-8")
    return PEOPLE_PER_SUBSET * len(subsets)


def _embedded(image: Image.Image) -> str:
    return as_base64(as_webp(image))


def _practice() -> dict[str, Any]:
    """Made of other pictures than the study's, so that it gives nothing away."""
    ys, xs = np.mgrid[-1:1:256j, -1:1:256j]
    pictures = []
    for place, name in enumerate(PRACTICE):
        load, box = SUBJECTS[name]
        image = Image.fromarray(load()).crop(box).resize((256, 256)).rotate(12 * place - 24)
        pictures.append(_embedded(lit(image, xs**2 + ys**2 < 0.5 + 0.08 * place)))
    return {"pictures": pictures, "odd": PRACTICE.index("coffee")}
