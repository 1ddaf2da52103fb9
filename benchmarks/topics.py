"""The first paper's Table 2, for any folder with a sub-folder for each class.

    python benchmarks/topics.py FOLDER [--captions N] [--cache DIR]

As in the paper, there are 25 words for each class and half as many topics as classes.
"""

import argparse
from pathlib import Path

import numpy as np

from pictopics import VisualTopicModel
from pictopics.sources.collect import collect

# The paper's recipe, with a smaller encoder and crops so that it runs in under an hour.
CROPS = {
    "preset": "paper",
    "encoder": "facebook/dinov2-small",
    "image_size": 42,
    "sampler": "exact",
}
RECIPES = {focus: {"focus": focus} for focus in ("objects", "parts", "textures")}
RECIPES |= {"unmerged": {}, "crops": CROPS}
# The first is the default. The rest are compared without its shortcut.
for name in list(RECIPES)[1:]:
    RECIPES[name] |= {"merge_tokens": False}
PAIRS = (
    ("coherence", "shuffled"),
    ("npmi", "shuffled"),
    ("diversity", "random"),
    ("distinct_words", "random"),
)


def print_row(name: str, overall: dict[str, float]) -> None:
    cells = [f"{overall[key]:.2f} ({overall[f'{key}_{baseline}']:.2f})" for key, baseline in PAIRS]
    if "mixed_topics" in overall:
        cells += [f"{overall['mixed_topics']:.0%}", f"{overall['topics_per_image']:.1f}"]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--recipes", nargs="*", choices=RECIPES, default=list(RECIPES))
    parser.add_argument("--captions", type=int, default=0, help="images for the text baseline")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=1, help="seeds to take the mean of")
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    paths = [item.path for item in collect(options.folder).items]
    n_classes = len({path.parent for path in paths})
    shared = {"cache": options.cache, "random_state": options.seed}

    print("| Recipe | Coherence | NPMI | Diversity | Distinct | Mixed topics | Topics an image |")
    for name in options.recipes:
        model = VisualTopicModel(n_classes // 2, n_words=25 * n_classes, **RECIPES[name], **shared)
        runs = []
        for seed in range(options.seed, options.seed + options.runs):
            model.set_params(random_state=seed).fit(options.folder, tags=False)
            runs.append(model.evaluate(n_seeds=0).overall)
        print_row(name, {key: np.mean([run[key] for run in runs]) for key in runs[0]})
    if options.captions:
        # Ten images a class, so that there are themes to find in so few.
        rng = np.random.default_rng(options.seed)
        classes = rng.permutation(sorted({path.parent for path in paths}))[
            : max(2, options.captions // 10)
        ]
        pool = [[path for path in paths if path.parent == folder] for folder in classes]
        sample = [
            path
            for each in pool
            for path in rng.permutation(each)[: options.captions // len(classes)]
        ]
        model = VisualTopicModel(max(2, len(classes) // 2), n_words=25 * len(classes), **shared)
        for name, column in model.fit(sample, tags=False).compare_captions(sample).items():
            print_row(f"{name}, {len(sample)} images", column.to_dict())


if __name__ == "__main__":
    main()
