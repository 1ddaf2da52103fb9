"""How far the sampler, tags and seed words move the posters' topics, and the time to find them.

python benchmarks/sampler_effect.py POSTERS
"""

import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from outside_measures import best_single_topic, genres
from quality import RELEASE
from releases import ROOT, unpack_release
from threadpoolctl import threadpool_limits

from pictopics import VisualTopicModel
from pictopics.core.recipe import Recipe
from pictopics.descriptions.describe import DescriptionOptions
from pictopics.sources.collect import collect
from pictopics.topics.matching import match_topics
from pictopics.training.images import fit_prepared, prepare

SEEDS, SEED_WORDS = (0, 1, 2), ("animation", "horror", "romance", "sci-fi")
# From cached features to the topics, their recurrence and the motifs. The first fit warms up.
TIME_A_FIT = """
import sys, timeit
from threadpoolctl import threadpool_limits
from pictopics import VisualTopicModel
from pictopics.core.recipe import Recipe
from pictopics.descriptions.describe import DescriptionOptions
from pictopics.sources.collect import collect
from pictopics.training.images import fit_prepared, prepare
model, untagged = VisualTopicModel(verbose=False), DescriptionOptions(tags=False)
prepared = prepare(collect(sys.argv[1]), Recipe.of(model), untagged, model.runtime)
with threadpool_limits(1):
    print(min(timeit.repeat(lambda: fit_prepared(prepared), number=1, repeat=3)))
"""


def seconds(code: Path, folder: Path) -> float:
    environment = os.environ | {"PYTHONPATH": str(code / "src")}
    return float(
        subprocess.check_output([sys.executable, "-c", TIME_A_FIT, folder], env=environment)
    )


def main(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as release:
        unpack_release(RELEASE, Path(release))
        then, now = seconds(Path(release), folder), seconds(ROOT, folder)
    print(f"The release takes {then:.1f} s, and this code {now:.1f} s: {now / then:.2f}x.")
    model = VisualTopicModel(n_chains=0, image_size=196, verbose=False)
    options = DescriptionOptions(tags_column="genres")
    tagged = prepare(collect(folder), Recipe.of(model), options, model.runtime)
    labels = genres(tagged.features.ids, folder / "metadata.csv")
    untagged = replace(tagged, tags=None, recipe=replace(tagged.recipe, model="lda"))
    fits = {
        "300 sweeps": untagged,
        "one sweep": replace(untagged, recipe=replace(untagged.recipe, n_sweeps=1)),
        "genres as tags": tagged,
        "and four as seed words": replace(
            tagged, seeds={word: [tagged.tags.names.index(word)] for word in SEED_WORDS}
        ),
    }
    print("| Fit | Mean and least correlation with the default's topics | Best single topic |")
    usual = []
    for name, each in fits.items():
        with threadpool_limits(1):
            recipes = (replace(each.recipe, random_state=seed) for seed in SEEDS)
            shares = [fit_prepared(replace(each, recipe=recipe)).image_topics for recipe in recipes]
        usual = usual or shares
        matched = np.array([match_topics(*pair)[1] for pair in zip(usual, shares, strict=True)])
        best = np.mean([best_single_topic(table, labels) for table in shares])
        print(f"| {name} | {matched.mean():.2f}, {matched.min(axis=1).mean():.2f} | {best:.1f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
