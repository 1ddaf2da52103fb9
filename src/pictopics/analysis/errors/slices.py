"""Ranking the slices of a collection in which predictions go wrong.

A slice is the images that have a trait, or those of one class that have it or lack it. Each is
compared with the rest of the images that it was taken from.
"""

import numpy as np
import pandas as pd
from scipy import sparse, stats

from pictopics.analysis.errors.traits import Traits, one_hot, traits_of
from pictopics.analysis.intervals import LEVEL
from pictopics.base.arrays import Array
from pictopics.core.view import TopicView

ERROR_COLUMNS = """
    rank kind number name label has n_images n_errors error_rate low high n_rest rest_errors
    rest_rate p_value p_adjusted confident repeats predicted n_predicted usual_label expected_rate
""".split()
JUDGED_COLUMNS = ["image", "label", "predicted", "wrong", "findings"]
# The chance of any confident finding at all, if the errors fall at random.
FALSE_ALARMS = 0.05
FEWEST_IMAGES = 3
# A slice repeats a surer one that holds this much of its errors.
REPEATED = 0.7
# Only so many slices are compared image by image.
MOST_TRACED = 200


def error_tables(
    view: TopicView, labels: pd.Series, judged: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The slices that have more errors than their rest, and the images that were judged.

    `judged` is indexed by row, and has the columns label, predicted and wrong.
    """
    ids = [view.state.ids[row] for row in judged.index]
    images = judged.assign(image=ids, findings="")[JUDGED_COLUMNS]
    if not judged["wrong"].any():
        return pd.DataFrame(columns=ERROR_COLUMNS), images
    traits = traits_of(view)
    table = _tested(_counted(traits.held[judged.index.to_numpy()], judged))
    table = table.join(traits.table.assign(usual_label=_usual_labels(traits, labels)), on="trait")
    table = table.assign(rank=np.arange(1, len(table) + 1), repeats=pd.NA)
    inside = members(traits, table[table["confident"]][:MOST_TRACED], judged)
    table.loc[: len(inside) - 1, "repeats"] = _repeats(inside[:, judged["wrong"]])
    images["findings"] = [" ".join(map(str, np.flatnonzero(each) + 1)) for each in inside.T]
    return table[ERROR_COLUMNS].astype({"repeats": "Int64"}), images


def members(traits: Traits, slices: pd.DataFrame, judged: pd.DataFrame) -> Array:
    """Which of the judged images each of `slices` holds, (slices, images)."""
    held = traits.held[judged.index.to_numpy()][:, traits.columns(slices)].astype(bool)
    inside = held.T.toarray() == slices["has"].to_numpy(bool)[:, None]
    for each, label in zip(inside, slices["label"], strict=True):
        each &= (judged["label"] == label).to_numpy() if label else True
    return inside


def _counted(held: sparse.csr_array, judged: pd.DataFrame) -> pd.DataFrame:
    """The counts of every slice that is large enough, as is its rest."""
    class_rates = judged.groupby("label")["wrong"].transform("mean").to_numpy()
    groups = judged.groupby("label").indices
    # With one class, the slices of all images would repeat those of the class.
    groups |= {"": np.arange(len(judged))} if len(groups) > 1 else {}
    tables = []
    for label, rows in groups.items():
        among, wrong = held[rows], judged["wrong"].to_numpy()[rows]
        if not wrong.any():
            continue
        codes, guesses = pd.factorize(judged["predicted"].to_numpy()[rows[wrong]], sort=True)
        sizes, mistakes = among.sum(axis=0), (among[wrong].T @ one_hot(codes, len(guesses)))
        sides = {True: (sizes, mistakes.toarray())}
        if label:
            sides[False] = len(rows) - sizes, np.bincount(codes) - sides[True][1]
        for has, (n, by_guess) in sides.items():
            counts = {
                "label": label,
                "trait": np.arange(len(n)),
                "has": has,
                "n_images": n,
                "n_errors": by_guess.sum(axis=1),
                "n_rest": len(rows) - n,
                "rest_errors": wrong.sum() - by_guess.sum(axis=1),
                "predicted": guesses[by_guess.argmax(axis=1)],
                "n_predicted": by_guess.max(axis=1),
                "expected_rate": wrong.mean() if label else class_rates @ among / np.maximum(n, 1),
            }
            tables.append(pd.DataFrame(counts)[np.minimum(n, len(rows) - n) >= FEWEST_IMAGES])
    return pd.concat(tables, ignore_index=True)


def _tested(table: pd.DataFrame) -> pd.DataFrame:
    """The slices with a raised error rate, in the order of Fisher's one-sided exact test.

    The interval is Clopper and Pearson's.
    """
    n, errors = table["n_images"], table["n_errors"]
    total, all_errors = n + table["n_rest"], errors + table["rest_errors"]
    n_tests = _tests_that_count(
        np.exp(stats.hypergeom.logpmf(np.minimum(n, all_errors), total, all_errors, n))
    )
    table = table.assign(error_rate=errors / n, rest_rate=table["rest_errors"] / table["n_rest"])
    raised, tail = table["error_rate"] > table["rest_rate"], (1 - LEVEL) / 2
    n, errors, total, all_errors = (each[raised] for each in (n, errors, total, all_errors))
    p_value = stats.hypergeom.sf(errors - 1, total, all_errors, n)
    table = table[raised].assign(
        low=stats.beta.ppf(tail, errors, n - errors + 1),
        high=np.where(errors < n, stats.beta.isf(tail, errors + 1, np.maximum(n - errors, 1)), 1),
        p_value=p_value,
        p_adjusted=np.minimum(p_value * n_tests, 1),
        confident=p_value * n_tests <= FALSE_ALARMS,
    )
    # The p-values of a large test set can all be zero in floating point.
    surprise = stats.hypergeom.logpmf(errors, total, all_errors, n)
    return table.iloc[np.lexsort([surprise, p_value])].reset_index(drop=True)


def _tests_that_count(least_p_values: Array) -> int:
    """Tarone's factor for Bonferroni's correction. It leaves out slices too small ever to pass."""
    factors = np.arange(1, len(least_p_values) + 2)
    can_pass = np.searchsorted(np.sort(least_p_values), FALSE_ALARMS / factors, "right")
    return int(factors[can_pass <= factors][0])


def _usual_labels(traits: Traits, labels: pd.Series) -> Array:
    """The class in which each trait is commonest, counting the images without predictions too."""
    known = np.flatnonzero(labels != "")
    codes, classes = pd.factorize(labels.to_numpy()[known], sort=True)
    counts = (traits.held[known].T @ one_hot(codes, len(classes))).toarray()
    return np.asarray(classes[(counts / (np.bincount(codes) + FEWEST_IMAGES)).argmax(axis=1)])


def _repeats(errors: Array) -> list[int | None]:
    """For each slice, the rank of the first that has most of its errors and itself repeats none."""
    packed, sizes = np.packbits(errors, axis=1), errors.sum(axis=1)
    leading: list[int] = []
    ranks: list[int | None] = []
    for position, own in enumerate(packed):
        shared = np.bitwise_count(packed[leading] & own).sum(axis=1)
        repeated = np.flatnonzero(shared >= REPEATED * sizes[position])
        ranks.append(leading[repeated[0]] + 1 if len(repeated) else None)
        leading += [] if len(repeated) else [position]
    return ranks
