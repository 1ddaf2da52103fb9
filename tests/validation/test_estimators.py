"""Agreement and corrected shares, against known values and in repeated samples."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from pictopics.validation.agreement import Design, between_coders, with_the_model
from pictopics.validation.correction import Coded, CorrectedShare, predictions_from

N = 2000


def corrected(truth, scores, rows, chances, weights=None, clusters=None):
    coded = Coded(rows, truth[rows].astype(float), chances)
    weights = np.ones(len(truth)) if weights is None else weights
    return CorrectedShare(coded, predictions_from(scores, coded), weights, clusters)


def stratified(scores, rng, sizes=(100, 50)):
    strata = (scores > np.quantile(scores, 0.85)).astype(int)
    rows = [rng.permutation(np.flatnonzero(strata == s))[:n] for s, n in enumerate(sizes)]
    return np.concatenate(rows), (sizes / np.bincount(strata))[strata]


def test_agreement_is_scikit_learns_with_the_designs_weights():
    rng = np.random.default_rng(0)
    codes, strata = rng.integers(2, size=(2, 200))
    scores, weights = (codes + rng.normal(size=200)).round(1), 1.0 + 4 * strata
    table = with_the_model(codes, scores, scores > 0.5, Design(weights, strata, np.arange(200)))
    others = metrics.precision_score, metrics.recall_score, metrics.cohen_kappa_score
    expected = [metrics.roc_auc_score(codes, scores, sample_weight=weights)]
    expected += [each(codes, scores > 0.5, sample_weight=weights) for each in others]
    assert list(table["value"]) == pytest.approx(expected)
    assert (table["high"] - table["low"]).between(0.1, 0.4).all()


def test_perfect_agreement_in_few_images_is_not_certain_and_no_yes_leaves_it_undefined():
    codes, design = np.arange(30) % 2, Design(np.ones(30), np.zeros(30, int), np.arange(30))
    perfect = with_the_model(codes, codes, codes > 0, design)
    assert (perfect["value"] == 1).all()
    assert perfect["low"].between(0.6, 0.95).all()
    assert with_the_model(0 * codes, codes, codes > 0, design)["value"].isna().tolist()[::2] == [
        1,
        1,
    ]


def test_agreement_over_a_few_clusters_is_still_covered():
    rng, covered = np.random.default_rng(0), []
    for _ in range(60):
        said = rng.random(150) < 0.5
        codes = (said ^ (rng.random(150) < 0.2)).astype(float)
        design = Design(np.ones(150), np.zeros(150, int), np.arange(150) % 3)
        kappa = with_the_model(codes, said * 1.0, said, design).iloc[3]
        covered.append(kappa["low"] <= 0.6 <= kappa["high"])
    assert np.mean(covered) > 0.9


def test_two_coders_have_the_alpha_that_is_worked_out_by_hand():
    """Of 20 codes 6 are yes, and 4 pairs differ: 1 - 19 x 4 / (6 x 14)."""
    codes = pd.DataFrame({"a": [0, 1, *[0] * 6, 1, 0], "b": [1, 1, 1, 0, 0, 1, 0, 0, 0, 0]})
    table = between_coders(codes, Design(np.ones(10), np.zeros(10, int), np.arange(10)))
    kappa = metrics.cohen_kappa_score(codes["a"], codes["b"])
    assert list(table["value"]) == pytest.approx([0.6, kappa, 1 - 19 * 4 / (6 * 14)])


def test_without_a_model_the_interval_is_wilsons():
    truth, chances = np.arange(100_000) % 10 == 0, np.full(100_000, 0.0015)
    share = corrected(truth, np.zeros(100_000), np.arange(150), chances).interval()
    wilson = binomtest(15, 150).proportion_ci(method="wilson")
    assert share == pytest.approx((0.1, wilson.low, wilson.high), abs=0.002)


def test_coding_every_image_gives_the_share_itself_and_the_population_stays_uncertain():
    truth, scores = np.arange(100) % 4 == 0, np.random.default_rng(0).random(100)
    arguments = truth, scores, np.arange(100), np.ones(100)
    assert corrected(*arguments).interval() == pytest.approx([0.25] * 3, abs=0.001)
    population = corrected(*arguments, clusters=np.arange(100))
    assert population.interval() == pytest.approx([0.25, 0.163, 0.337], abs=0.005)
    assert population.codes_to_halve() is None


def test_the_codes_that_are_said_to_halve_an_interval_do():
    rng = np.random.default_rng(0)
    truth = rng.random(20_000) < 0.3
    scores = truth + rng.normal(0, 0.7, len(truth))
    few = corrected(truth, scores, *stratified(scores, rng))
    times = 1 + few.codes_to_halve() / 150
    many = corrected(
        truth, scores, *stratified(scores, rng, np.rint([100 * times, 50 * times]).astype(int))
    )
    assert np.ptp(many.interval()) / np.ptp(few.interval()) == pytest.approx(0.5, abs=0.07)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["good", "backwards in one group", "useless", "clustered"])
def test_intervals_cover_the_weighted_share_of_a_group(kind):
    rng, covered, clusters = np.random.default_rng(1), [], np.arange(N) // 50
    in_group, weights = np.arange(N) % 2, rng.choice([1.0, 3.0], N)
    for _ in range(300):
        rates = (
            rng.beta(1, 3, N)[clusters] if kind == "clustered" else np.where(weights > 1, 0.15, 0.4)
        )
        truth = rng.random(N) < rates
        signal = {"useless": 0, "backwards in one group": 1 - 2 * in_group}.get(kind, 1)
        scores = signal * truth + rng.normal(0, 0.35, N)
        own = weights * in_group, clusters if kind == "clustered" else None
        share = corrected(truth, scores, *stratified(scores, rng), *own).interval()
        true = 0.25 if kind == "clustered" else np.average(truth, weights=own[0])
        covered.append(share.low <= true <= share.high)
    assert 0.92 <= np.mean(covered) <= 0.99
