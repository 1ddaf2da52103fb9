"""`model.transform(file)` in a loop, beside one call for the same files.

    python benchmarks/one_at_a_time.py FOLDER [--images 40] [--rounds 5] [--keep DIR]

A model is fitted on some of FOLDER's JPEG files, and `--keep` holds it for later runs. Each round
takes other files, and encodes them both ways into empty caches. Growth is counted from the end of
the first call, which loads the encoder, to the end of the last round.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from measuring import run_pictopics, work_folder

from pictopics import VisualTopicModel, load

N_FITTED = 200


def kept_model(files: list[Path], work: Path) -> Path:
    """It is fitted by another process, so that this one's memory has no room left over."""
    folder = work / "model"
    if not (folder / "manifest.json").exists():
        quick = ["--no-tags", "--no-name", "--no-report", "--text-model", "none", "-q"]
        run_pictopics(["fit", *files, "-o", folder, "--topics", 20, "--words", 1000, *quick])
    return folder


def shuffled_files(folder: Path) -> list[Path]:
    files = sorted(folder.rglob("*.jpg"))
    return random.Random(0).sample(files, len(files))


def timed(model: VisualTopicModel, work: Callable[[], pd.DataFrame]) -> tuple[np.ndarray, ...]:
    """The seconds by the clock and on the CPU, and the shares."""
    with tempfile.TemporaryDirectory() as cache:
        model.set_params(cache=cache)
        start = np.array([time.perf_counter(), time.process_time()])
        table = work()
        seconds = np.array([time.perf_counter(), time.process_time()]) - start
    return seconds, table.drop(columns="image").to_numpy()


def one_round(model: VisualTopicModel, files: list[Path]) -> tuple[np.ndarray, np.ndarray]:
    singly, rows = timed(model, lambda: pd.concat(map(model.transform, files)))
    together, batch = timed(model, lambda: model.transform(files))
    if not np.array_equal(rows, batch):
        raise SystemExit("The shares differ.")
    return singly, together


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--images", type=int, default=40, help="in each round")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    files, n = shuffled_files(given.folder), given.images
    if len(files) < N_FITTED + n * given.rounds:
        parser.error(f"the folder needs {N_FITTED + n * given.rounds} JPEG files")
    with work_folder(given.keep) as work:
        model = load(kept_model(files[:N_FITTED], work), verbose=False)
    timed(model, lambda: model.transform(files[0]))
    before, ratios = psutil.Process().memory_info().rss, []
    for first in range(N_FITTED, N_FITTED + n * given.rounds, n):
        singly, together = one_round(model, files[first : first + n])
        ratios.append(together / singly)
        print(f"Images a second: {n / singly[0]:.1f} singly, {n / together[0]:.1f} in a batch")
    growth = (psutil.Process().memory_info().rss - before) / 1e9
    clock, cpu = np.median(ratios, axis=0)
    print(f"The loop has {clock:.2f} of a batch's rate, for {1 / cpu:.2f}x the CPU time.")
    print(f"The shares are equal. Growth in {n * given.rounds} calls: {growth:.2f} GB.")


if __name__ == "__main__":
    main()
