"""How often 95% intervals cover the truth: given the topics, and with the fit simulated too.

python benchmarks/coverage.py [RUNS]

RUNS is the number of simulations with a fit, for each design. Each makes eleven fits.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from pictopics import LDA, VisualTopicModel
from pictopics.analysis.group_means import group_means
from pictopics.analysis.regression import term_estimates
from pictopics.base.corpus import Corpus
from pictopics.base.execution.runtime import Runtime
from pictopics.base.progress import silent
from pictopics.core.refit import Refit
from pictopics.topics.matching import match_topics
from pictopics.topics.training_data import TrainingData
from pictopics.training.aligned_refits import refit_topics, shares_under
from pictopics.training.refits import Refitter

# The mean shares of eight topics in two groups. An image holds about two topics.
MEANS = np.array([[25, 20, 15, 12, 10, 8, 6, 4], [10, 20, 25, 6, 10, 12, 9, 8]]) / 100
CONCENTRATION = 0.6
WORDS_PER_TOPIC, SEGMENTS, OVERLAP = 40, 57, 0.1
REFITS = 10


@dataclass(frozen=True)
class Design:
    n_images: int
    cluster_size: int = 1
    weighted: bool = False


DESIGNS = {
    "15 images a group": Design(30),
    "100 images a group": Design(200),
    "1,000 images a group": Design(2000),
    "300 a group, weighted": Design(600, weighted=True),
    "40 clusters of 10 a group": Design(800, 10),
    "the same, weighted": Design(800, 10, weighted=True),
}


def draw(design: Design, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Shares, groups, weights and clusters. Each cluster scatters about its group's mean."""
    clusters = np.arange(design.n_images) // design.cluster_size
    groups = clusters % 2
    means = MEANS[groups]
    if design.cluster_size > 1:
        means = np.array([rng.dirichlet(8 * MEANS[c % 2]) for c in range(clusters[-1] + 1)])[
            clusters
        ]
    shares = np.array([rng.dirichlet(CONCENTRATION * mean + 1e-9) for mean in means])
    weights = rng.lognormal(0, 0.5 * design.weighted, design.n_images)
    return shares, groups, weights, clusters


def covered(shares, groups, weights, clusters, refits=()) -> dict[str, float]:
    """The fraction of intervals that hold the truth, and the mean width of the groups' shares'."""
    members = [np.flatnonzero(groups == group) for group in range(len(MEANS))]
    means = group_means(shares, members, weights, clusters, refits)
    values = np.column_stack([groups, np.cos(np.arange(len(groups)))])
    terms = term_estimates(shares, values, np.ones(len(groups), bool), weights, clusters, refits)
    gap = MEANS[1] - MEANS[0]
    intervals = {
        "share": (means["low"], MEANS, means["high"]),
        "difference": (means["difference_low"][1], gap, means["difference_high"][1]),
        "regression": (terms["low"][0], gap, terms["high"][0]),
    }
    hits = {name: np.mean((a <= b) & (b <= c)) for name, (a, b, c) in intervals.items()}
    return hits | {"width": np.mean(means["high"] - means["low"])}


@dataclass(frozen=True)
class GivenStart:
    """The words' starting topics. In a fit of images, their looks decide these."""

    word_topics: np.ndarray

    def groups(self, corpus, n_topics, seed, fraction=1.0) -> np.ndarray:
        return self.word_topics


def true_topics(n_topics: int) -> np.ndarray:
    phi = np.kron(np.eye(n_topics), np.ones(WORDS_PER_TOPIC) / WORDS_PER_TOPIC)
    return (1 - OVERLAP) * phi + OVERLAP * np.roll(phi, 1, axis=0)


def fitted(shares, rng, seeds) -> tuple[np.ndarray, list[Refit]]:
    """The shares that LDA finds in documents drawn from `shares`, and a refit for each seed."""
    phi = true_topics(shares.shape[1])
    counts, start = rng.multinomial(SEGMENTS, shares @ phi), GivenStart(phi.argmax(axis=0))
    lda = LDA(len(phi), n_sweeps=60, random_state=rng).fit(counts, word_topics=start.word_topics)
    own, documents = lda.transform(counts), Corpus.from_counts(counts)
    refitter = Refitter(TrainingData(documents), start)
    fits = refit_topics(lda.fitted_.spec, refitter, seeds, Runtime(n_jobs=1, progress=silent()))
    return own, [Refit.aligned(own, shares_under(each, documents)) for each in fits]


def coverage_given_topics(design: Design, n_runs: int) -> pd.Series:
    rng = np.random.default_rng(0)
    return pd.DataFrame([covered(*draw(design, rng)) for _ in range(n_runs)]).mean()


def coverage_with_fit(design: Design, n_runs: int, n_refits: int = REFITS) -> pd.DataFrame:
    """From the same fits, a row without refits, a row with them, and its standard error."""
    rng, without, with_refits = np.random.default_rng(0), [], []
    for run in range(n_runs):
        shares, *rest = draw(design, rng)
        own, refits = fitted(shares, rng, range(run * n_refits, (run + 1) * n_refits))
        without.append(covered(own, *rest))
        with_refits.append(covered(own, *rest, refits))
    given, refitted = pd.DataFrame(without), pd.DataFrame(with_refits)
    return pd.DataFrame([given.mean(), refitted.mean(), refitted.sem()])


def coverage_from_counts(design: Design, n_runs: int) -> pd.DataFrame:
    """The same through the public class, whose fits of counts start at random."""
    rng, rows = np.random.default_rng(0), []
    for run in range(n_runs):
        shares, groups, *_ = draw(design, rng)
        counts = rng.multinomial(SEGMENTS, shares @ true_topics(shares.shape[1]))
        model = VisualTopicModel(n_topics=shares.shape[1], random_state=run, verbose=False)
        found = model.fit_counts(counts).image_topics_.drop(columns="image").to_numpy()
        partners, _ = match_topics(shares, found)
        for refits in (0, REFITS):
            table = model.shares_by(pd.Series(groups), refits=refits)
            low, high = (
                table[end].to_numpy().reshape(-1, 2)[partners].T for end in ("low", "high")
            )
            rows.append((refits, np.mean((low <= MEANS) & (high >= MEANS)), np.mean(high - low)))
    return pd.DataFrame(rows, columns=["refits", "share", "width"]).groupby("refits").mean()


def false_alarms(n_runs: int) -> pd.Series:
    """How often a table of twelve like groups, of 10 to 300 images, claims any difference."""
    rng, rows = np.random.default_rng(0), []
    groups = np.repeat(np.arange(12), np.geomspace(300, 10, 12).round().astype(int))
    members = [np.flatnonzero(groups == group) for group in range(12)]
    values = (groups[:, None] == np.arange(1, 12)).astype(float)
    design = np.ones(len(groups)), np.arange(len(groups))
    for _ in range(n_runs):
        shares = rng.dirichlet(CONCENTRATION * MEANS[0], len(groups))
        tables = {
            "groups": group_means(shares, members, *design),
            "regression": term_estimates(shares, values, groups >= 0, *design),
        }
        names = ("p_value", "p_adjusted")
        rows.append({(k, p): np.nanmin(v[p]) < 0.05 for k, v in tables.items() for p in names})
    return pd.DataFrame(rows).mean()


def coverage_table(design: Design, n_runs: int) -> pd.DataFrame:
    return pd.DataFrame(
        [coverage_given_topics(design, 1000), *coverage_with_fit(design, n_runs).iloc],
        ["true shares", "fitted", f"fitted, {REFITS} refits", "its standard error"],
    )


def main(n_runs: int = 40) -> None:
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        tables = {name: pool.submit(coverage_table, each, n_runs) for name, each in DESIGNS.items()}
        tables["300 a group, from a random start"] = pool.submit(
            coverage_from_counts, Design(600), n_runs // 2
        )
        tables["false alarms"] = pool.submit(false_alarms, 1000)
        for name, table in tables.items():
            print(f"{name}\n{(100 * table.result()).round(1)}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
