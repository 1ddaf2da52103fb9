"""How often 95% intervals cover the truth: given the topics, and with the fit simulated too.

python benchmarks/coverage.py
"""

from dataclasses import dataclass

import numpy as np

from pictopics import LDA
from pictopics.analysis.intervals import dispersion, mean_share, regress

# The mean shares of eight topics in two groups. An image holds about two topics.
MEANS = np.array([[25, 20, 15, 12, 10, 8, 6, 4], [10, 20, 25, 6, 10, 12, 9, 8]]) / 100
CONCENTRATION = 0.6
WORDS_PER_TOPIC, SEGMENTS, OVERLAP = 40, 57, 0.1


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


def covered(shares, groups, weights, clusters) -> tuple[float, float]:
    """The share of intervals that hold the truth: of the groups' means, and of their difference."""
    hits = []
    for group, truth in enumerate(MEANS):
        rows = groups == group
        _, low, high = mean_share(shares[rows], weights[rows], clusters[rows], dispersion(shares))
        hits.append((low <= truth) & (truth <= high))
    design = np.column_stack([np.ones(len(groups)), groups, np.cos(np.arange(len(groups)))])
    estimate, _, half = regress(shares, design, weights, clusters, dispersion(shares))
    return np.mean(hits), np.mean(np.abs(estimate[1] - (MEANS[1] - MEANS[0])) <= half[1])


def refitted(shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The shares that LDA finds in documents drawn from `shares`, with its topics matched."""
    n_topics = shares.shape[1]
    phi = np.kron(np.eye(n_topics), np.ones(WORDS_PER_TOPIC) / WORDS_PER_TOPIC)
    phi = (1 - OVERLAP) * phi + OVERLAP * np.roll(phi, 1, axis=0)
    counts = rng.multinomial(SEGMENTS, shares @ phi)
    lda = LDA(n_topics, n_sweeps=60, random_state=rng).fit(counts, word_topics=phi.argmax(axis=0))
    return lda.transform(counts)


def simulated_coverage(design: Design, n_runs: int, refit: bool = False) -> dict[str, float]:
    rng = np.random.default_rng(0)
    runs = []
    for _ in range(n_runs):
        shares, *rest = draw(design, rng)
        runs.append(covered(refitted(shares, rng) if refit else shares, *rest))
    return dict(zip(("share", "regression"), np.mean(runs, axis=0), strict=True))


def main() -> None:
    print("| Design | Share | Regression | Share, refitted | Regression, refitted |")
    for name, design in DESIGNS.items():
        given, refit = simulated_coverage(design, 1000), simulated_coverage(design, 100, True)
        print(
            f"| {name} |", " | ".join(f"{v:.1%}" for v in (*given.values(), *refit.values())), "|"
        )


if __name__ == "__main__":
    main()
