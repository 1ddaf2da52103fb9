"""Coverage and width of corrected shares, with true classes standing in for a coder.

    python benchmarks/validation.py DATA [--draws 500] [--work FOLDER]

Each collection is fitted without tags. The class is the one that its topics predict best, of those
on 5% of the images or more. The good topics are those that correlate with it. The biased ones are
the same, but miss half of the images in the first group. The useless one correlates least.
Last come the comparison with ppi-python, and outcomes that no topic affects.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import work_folder
from ppi_py import ppi_mean_ci
from sklearn.metrics import cohen_kappa_score, precision_score, recall_score, roc_auc_score

from pictopics import VisualTopicModel, load
from pictopics.shares.groups import Groups, groups_in, numbers_first
from pictopics.validation.concepts import Concept, measure_of
from pictopics.validation.correction import Coded, CorrectedShare, predictions_from
from pictopics.validation.results import Validation
from pictopics.validation.samples import draw

N_CODES = 150
SOURCES = {
    "posters": ["posters"],
    "msrc-all": ["msrc/train", "msrc/test"],
    "corel-train": ["corel5k/train"],
    "memes": ["memes"],
}


def fitted(name: str, data: Path, work: Path) -> VisualTopicModel:
    if not (work / name).exists():
        sources = [data / each for each in SOURCES[name]]
        VisualTopicModel().fit(sources if sources[1:] else sources[0], tags=False).save(work / name)
    return load(work / name, verbose=False)


def best_class(shares: np.ndarray, cells: pd.Series) -> tuple[str, np.ndarray, list[int], int]:
    """Its name, its mask, its topics, and the topic that is least related to it."""
    found, classes = [], cells.fillna("").str.replace(r"[,;] ", "|", regex=True).str.get_dummies()
    for name in classes.columns[classes.mean() >= 0.05]:
        truth = classes[name].to_numpy(bool)
        r = np.array([np.corrcoef(each, truth)[0, 1] for each in shares.T])
        topics = np.flatnonzero(r > r.max() / 2).tolist()
        score = np.corrcoef(shares[:, topics].sum(axis=1), truth)[0, 1]
        found.append((score, name, truth, topics, int(np.abs(r).argmin())))
    return max(found, key=lambda each: each[0])[1:]


def simple_sample(truth: np.ndarray, rng: np.random.Generator) -> float:
    """The width of the same kind of interval from a simple random sample, with no model."""
    n, rows = len(truth), rng.permutation(len(truth))[:N_CODES]
    coded = Coded(rows, truth[rows].astype(float), np.full(n, N_CODES / n))
    share = CorrectedShare(coded, predictions_from(np.zeros(n), coded), np.ones(n), None).interval()
    return share.high - share.low


def coverage(model: VisualTopicModel, column: str, groups: Groups, n_draws: int) -> pd.DataFrame:
    view, rng = model._view, np.random.default_rng(0)
    name, truth, topics, useless = best_class(view.image_topics, view.state.metadata.table[column])
    concept = Concept("topics", tuple(topics))
    good, other = (
        measure_of(each, view, None, None, model._runtime)
        for each in (concept, Concept("topics", (useless,)))
    )
    is_seen = ~np.isin(np.arange(len(truth)), groups.rows(0)[::2])
    biased = replace(good, scores=good.scores * is_seen, says_yes=good.says_yes & is_seen)
    true = np.array(
        [truth.mean(), *(truth[groups.rows(g)].mean() for g in range(len(groups.names)))]
    )
    print(f"{name}: {true.round(3)} of all and of {groups.names}; topics {topics} and {useless}")
    simple, rows = np.mean([simple_sample(truth, rng) for _ in range(n_draws)]), {}
    for kind, measure in {"good": good, "biased": biased, "useless": other}.items():
        said = measure.says_yes
        exact = [
            roc_auc_score(truth, measure.scores),
            precision_score(truth, said, zero_division=0),
        ]
        exact = np.array([*exact, recall_score(truth, said), cohen_kappa_score(truth, said)])
        covered, widths, alone, agreed = [], [], [], []
        silent = replace(measure, scores=np.zeros(len(truth)))
        for seed in range(n_draws):
            sample = draw(view.state, concept, measure, name, N_CODES, seed)
            codes = {row: "yes" if truth[row] else "no" for row in sample.rows_in(view.state)}
            found = Validation(view, sample, measure, {"truth": codes})
            table = found.shares(groups)
            covered.append((table["low"] <= true) & (true <= table["high"]))
            widths.append(table["high"][0] - table["low"][0])
            plain = Validation(view, sample, silent, {"truth": codes}).shares()
            alone.append(plain["high"][0] - plain["low"][0])
            agreed.append((found.agreement["low"] <= exact) & (exact <= found.agreement["high"]))
        overall, *by_group = 100 * np.mean(covered, axis=0)
        rows[kind] = {
            "true kappa": exact[3].round(2),
            "covered, all": overall.round(1),
            "covered, groups": np.round(by_group, 1),
            "width over the codes' alone": (np.mean(widths) / np.mean(alone)).round(2),
            "over a simple sample's": (np.mean(widths) / simple).round(2),
            "AUC, precision, recall, kappa covered": (100 * np.mean(agreed, axis=0)).round(),
        }
    beside_ppi(truth, good.scores, rng, n_draws)
    return pd.DataFrame(rows).T


def beside_ppi(
    truth: np.ndarray, scores: np.ndarray, rng: np.random.Generator, n_draws: int
) -> None:
    """ppi-python's case: a simple random sample, from a population, here of 5,000 drawn images."""
    found = []
    for _ in range(n_draws):
        rows = rng.integers(len(truth), size=5000)
        codes, own = truth[rows[:N_CODES]].astype(float), scores[rows]
        coded = Coded(np.arange(N_CODES), codes, np.full(len(rows), N_CODES / len(rows)))
        predictions = predictions_from(own, coded)
        ours = CorrectedShare(coded, predictions, np.ones(len(rows)), np.arange(len(rows)))
        found.append(
            [ours.interval()[1:], np.ravel(ppi_mean_ci(codes, own[:N_CODES], own[N_CODES:], 0.05))]
        )
    low, high = np.transpose(found)
    covered = ((low <= truth.mean()) & (truth.mean() <= high)).mean(axis=1)
    apart = np.abs(np.subtract(*(low + high) / 2)).mean()
    print(
        f"Ours and ppi-python's: covered {covered}, widths {(high - low).mean(axis=1).round(4)},",
        f"midpoints {apart:.4f} apart",
    )


def false_findings(model: VisualTopicModel, n_runs: int) -> None:
    """The upvotes are shuffled. With clusters, images share them with the four most like them."""
    rng, table = np.random.default_rng(0), model.metadata_
    order = np.argsort(model._view.image_topics.argmax(axis=1), kind="stable").argsort()
    cases = {
        "as they are": {},
        "logarithm": {"log": True},
        "clusters": {"log": True, "cluster": "set"},
    }
    found = dict.fromkeys(cases, 0)
    state = model._view.state
    for _ in range(n_runs):
        votes = rng.permutation(table["upvotes"].to_numpy())
        for name, options in cases.items():
            cells = votes[order // 5] if "cluster" in options else votes
            given = state.metadata.table.assign(upvotes=cells, set=(order // 5).astype(str))
            model._update(metadata=replace(state.metadata, table=given))
            found[name] += (model.regress_outcome("upvotes", **options)["p_adjusted"] < 0.05).any()
    print("Tables with a finding:", {name: f"{n / n_runs:.1%}" for name, n in found.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--draws", type=int, default=500)
    parser.add_argument("--work", type=Path)
    options = parser.parse_args()
    with work_folder(options.work) as work:
        posters, msrc, corel, memes = (fitted(name, options.data, work) for name in SOURCES)
        years = posters.metadata_["year"].astype(int)
        periods = pd.cut(years, [0, 1989, 2004, 3000], labels=["1970", "1990", "2005"]).astype(str)
        print(
            coverage(
                posters, "genres", Groups.of(periods, numbers_first), options.draws
            ).to_string()
        )
        halves = groups_in(msrc._view.state.metadata, "source")
        print(coverage(msrc, "tags", halves, options.draws).to_string())
        has_sky = corel.metadata_["tags"].str.contains("sky", na=False)
        skies = Groups.of(has_sky.map({True: "sky", False: "no sky"}), numbers_first)
        print(coverage(corel, "tags", skies, options.draws).to_string())
        false_findings(memes, 2 * options.draws)


if __name__ == "__main__":
    main()
