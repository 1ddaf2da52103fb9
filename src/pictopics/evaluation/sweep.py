"""Caption perplexity over a grid of topics and priors."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pictopics.base.errors import PictopicsError
from pictopics.base.execution.runtime import Runtime
from pictopics.base.files.csv_files import write_csv
from pictopics.base.files.digest import content_digest
from pictopics.base.files.guard import write_text
from pictopics.base.files.ownership import claim_folder
from pictopics.base.progress import Advance
from pictopics.core.recipe import Recipe
from pictopics.evaluation.plots import perplexity_plot
from pictopics.evaluation.sweep_data import Split
from pictopics.evaluation.tag_metrics import tagging_scores
from pictopics.topics.sampling import fit_topics
from pictopics.topics.spec import TopicSpec

VARIED = ("alpha", "smoothing", "eta")


@dataclass(frozen=True)
class Grid:
    """The values that a sweep tries. An empty list means the recipe's value.

    The paper does not define its gamma. Each of `gammas` is tried once as the smoothing and once
    as eta, with the other at its usual values.
    """

    topics: Sequence[int]
    alphas: Sequence[float] = ()
    gammas: Sequence[float] = ()
    smoothings: Sequence[float] = ()
    etas: Sequence[float] = ()

    def specs(self, recipe: Recipe) -> list[TopicSpec]:
        if not self.topics:
            raise PictopicsError("Give one or more values of `n_topics`, such as 20,40.")
        smoothings, etas = self.smoothings or [recipe.smoothing], self.etas or [recipe.eta]
        pairs = list(product(smoothings, etas))
        if self.gammas:
            pairs = [*product(self.gammas, etas), *product(smoothings, filter(None, self.gammas))]
        alphas: Sequence[float | None] = self.alphas or [recipe.alpha]
        points = product(self.topics, alphas, pairs)
        return [
            replace(recipe, alpha=alpha, smoothing=smoothing, eta=eta).topic_spec(n_topics)
            for n_topics, alpha, (smoothing, eta) in dict.fromkeys(points)
        ]


def run_sweep(split: Split, grid: Grid, folder: Path, runtime: Runtime) -> pd.DataFrame:
    """Score each point of the grid, and write the table and its plots in `folder`.

    Each point is saved when it finishes, under a digest of its data and settings, so that a rerun
    skips it.
    """
    claim_folder(folder)
    data = _data_digest(split)
    paths = {
        spec: folder / "points" / f"{content_digest(repr((data, asdict(spec))).encode())}.json"
        for spec in grid.specs(split.recipe)
    }
    missing = [spec for spec, path in paths.items() if not path.exists()]
    runtime.progress.notice(f"{len(paths) - len(missing)} of {len(paths)} points are done already.")

    def run(spec: TopicSpec, advance: Advance) -> None:
        write_text(paths[spec], json.dumps(_score_point(split, spec, advance)))

    with runtime.progress.stage("Sweeping", sum(spec.n_sweeps for spec in missing)) as advance:
        runtime.executor.map_steps(run, missing, advance)
    table = pd.DataFrame(
        [
            {"model": spec.kind, "n_topics": spec.n_topics}
            | {name: getattr(spec, name) for name in VARIED}
            | json.loads(path.read_bytes())
            for spec, path in paths.items()
        ]
    )
    write_csv(table, folder / "sweep.csv")
    for name in VARIED:
        perplexity_plot(table, name, folder / f"perplexity_by_{name}.png")
    return table


def _score_point(split: Split, spec: TopicSpec, advance: Advance) -> dict[str, Any]:
    topics = fit_topics(spec, split.training, split.recipe.rng(1), None, advance).topics
    rows = np.flatnonzero(split.truth.lengths)
    predictions = np.stack([topics.tag_probabilities(split.documents[row]) for row in rows])
    return tagging_scores(split.truth.to_counts()[rows].toarray(), predictions)


def _data_digest(split: Split) -> str:
    corpora = [each for each in (split.training.tokens, split.training.tags, split.truth) if each]
    documents = (getattr(each, "counts", each) for each in split.documents)
    arrays: list[Any] = [*documents, *(a for each in corpora for a in (each.words, each.offsets))]
    digests = [content_digest(array.tobytes()) for array in arrays]
    return content_digest(repr((digests, split.recipe.random_state, split.recipe.start)).encode())
