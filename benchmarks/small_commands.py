"""The time of a rename at 100,000 images, beside that of a release.

    python benchmarks/small_commands.py FOLDER [--release REVISION] [--rounds 3] [--keep DIR]

The release fits FOLDER without tags, and repeats the model's rows up to that number. The two then
take turns, since a machine's speed drifts. `--keep` holds the release and its model for later runs.
"""

import argparse
import compileall
import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from measuring import work_folder
from releases import RELEASE, ROOT, unpack_release

INFLATE = """
import sys
from report_size import N_IMAGES, inflated
from pictopics import VisualTopicModel
model = VisualTopicModel(verbose=False).fit(sys.argv[1], tags=False)
inflated(model, N_IMAGES).save(sys.argv[2])
"""


def seconds(code: Path, *arguments: object) -> tuple[float, float]:
    """The time by the clock, and the CPU time."""
    places = os.pathsep.join([str(code / "src"), str(code / "benchmarks")])
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command, environment = [sys.executable, "-P", *map(str, arguments)], {"PYTHONPATH": places}
    subprocess.run(command, env=os.environ | environment, check=True, stdout=subprocess.DEVNULL)
    after, end = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    return end - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--release", default=RELEASE, help="a git revision")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    with work_folder(given.keep) as work:
        fitted, then, now = work / "fitted", work / "then", work / "now"
        if not (fitted / "manifest.json").exists():
            unpack_release(given.release, work)
            seconds(work, "-c", INFLATE, given.folder, fitted)
        for code in (work, ROOT):  # An installed package is compiled too.
            compileall.compile_dir(code / "src", quiet=1)
        for folder in (then, now):
            shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree(fitted, folder)
        edit, sides = ["-m", "pictopics", "edit", "-q"], ((work, then), (ROOT, now))
        seconds(ROOT, *edit, now, "--reset")  # This saves it in today's format.
        rounds = [
            [seconds(code, *edit, folder, "--rename", f"0=Name {n}") for code, folder in sides]
            for n in range(given.rounds)
        ]
        for title, (old, new) in zip(("Clock", "CPU"), np.median(rounds, axis=0).T, strict=True):
            print(f"{title}: release {old:.1f} s, today {new:.2f} s: {old / new:.1f}x")


if __name__ == "__main__":
    main()
