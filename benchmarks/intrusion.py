"""Model-judged intrusion over three seeds, for each way to start the sampler.

python benchmarks/intrusion.py FOLDER [--topics 50] [--words 2525] [--cache DIR]
"""

import argparse
from pathlib import Path

import numpy as np

from pictopics import VisualTopicModel
from pictopics.evaluation.intrusion import judge_study

STARTS = {"default": {}, "`--start random`": {"start": "random"}}
ROUNDS = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--topics", type=int, default=50)
    parser.add_argument("--words", type=int, default=2525)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--image-size", type=int)
    parser.add_argument("--sampler")
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    print("| Start | Found among exemplars | Missed among random members | NPMI |")
    for name, start in STARTS.items():
        runs = []
        for seed in options.seeds:
            model = VisualTopicModel(
                options.topics,
                n_words=options.words,
                random_state=seed,
                cache=options.cache,
                image_size=options.image_size,
                sampler=options.sampler,
                **start,
            ).fit(options.folder, tags=False)
            found = [
                judge_study(model, members=each, rounds=ROUNDS).accuracy for each in (False, True)
            ]
            runs.append(
                [100 * found[0], 100 - 100 * found[1], model.evaluate(n_seeds=0).overall["npmi"]]
            )
        cells = [
            f"{column.mean():.{digits}f} ({', '.join(f'{value:.{digits}f}' for value in column)})"
            for column, digits in zip(np.transpose(runs), (1, 1, 2), strict=True)
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
