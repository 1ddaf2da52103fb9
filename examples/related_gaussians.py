"""Topics are not clusters: the Mixture of Related Gaussians.

    python examples/related_gaussians.py figure.png

Each document draws R = ±1, and each of its points draws S = ±1 and then N((RS, S), σ²). So a
document's points lie in two opposite quadrants, which no convex cluster can pair.
"""

import sys
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from sklearn.cluster import KMeans

from pictopics import LDA

N_DOCUMENTS, N_POINTS, SIGMA = 100, 20, 0.288


@dataclass
class Result:
    points: np.ndarray
    truth: np.ndarray
    clusters: np.ndarray
    topics: np.ndarray

    def accuracy(self, groups: np.ndarray) -> float:
        agreement = float((groups == self.truth).mean())
        return max(agreement, 1 - agreement)


def related_gaussians(seed: int) -> Result:
    rng = np.random.default_rng(seed)
    r = rng.choice([-1, 1], N_DOCUMENTS).repeat(N_POINTS)
    s = rng.choice([-1, 1], len(r))
    points = rng.normal(np.column_stack([r * s, s]), SIGMA)
    clusters = KMeans(2, n_init=10, random_state=seed).fit_predict(points)
    words = KMeans(4, n_init=10, random_state=seed).fit_predict(points)
    counts = [np.bincount(document, minlength=4) for document in words.reshape(N_DOCUMENTS, -1)]
    # A chain that starts by pairing neighbours can stay so, and its likelihood shows it.
    chains = [LDA(n_topics=2, random_state=seed + run).fit(counts) for run in range(4)]
    lda = max(chains, key=lambda chain: chain.log_likelihoods_[-1])
    return Result(points, r > 0, clusters, lda.topic_word_.argmax(axis=0)[words])


def main(path: str) -> None:
    result = related_gaussians(seed=0)
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    panels = {"Truth": result.truth, "k-means": result.clusters, "LDA on 4 words": result.topics}
    for axes, (title, groups) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        colours = np.where(groups == groups[0], "#0072b2", "#e69f00")
        axes.scatter(*result.points.T, s=4, c=colours)
        axes.set(
            title=f"{title}: {result.accuracy(groups):.0%} right", aspect=1, xticks=[], yticks=[]
        )
        print(axes.get_title())
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "related_gaussians.png")
