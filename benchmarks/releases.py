"""The time of a cold fit, beside that of a release, and whether the two give the same model.

    python benchmarks/releases.py FOLDER [--release REVISION] [--rounds 2] [--images N]
        [--precision P] [-- OPTIONS FOR TODAY]

The two take turns, since a machine's speed drifts.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pictopics import load

RELEASE = "9d9f711"
ROOT = Path(__file__).parents[1]


def unpack_release(revision: str, folder: Path) -> None:
    archive = subprocess.check_output(["git", "archive", revision], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)


def cold_fit(code: Path, source: Path, output: Path, options: list[str]) -> tuple[float, float]:
    """Its seconds, and its peak memory in GB, on Linux."""
    with tempfile.TemporaryDirectory() as cache:
        arguments = ["fit", source, "-o", output, "--cache", cache, "--no-tags", *options]
        environment, start = os.environ | {"PYTHONPATH": str(code / "src")}, time.perf_counter()
        fit = subprocess.Popen([sys.executable, "-m", "pictopics", *arguments], env=environment)
        _, status, usage = os.wait4(fit.pid, 0)
        if status:
            sys.exit(f"The fit by {code} failed.")
        return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def spread_sample(folder: Path, size: int, target: Path) -> Path:
    files = sorted(folder.rglob("*.jpg"))
    for file in (files[i * len(files) // size] for i in range(size)):
        copy = target / file.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("options", nargs="*")
    parser.add_argument("--release", default=RELEASE, help="a git revision")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--images", type=int, help="fit only this many, evenly spread")
    parser.add_argument("--precision", default="auto", help="for both")
    given = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        unpack_release(given.release, work)
        both = ["--precision", given.precision]
        sides = [(work, work / "then", both), (ROOT, work / "now", [*both, *given.options])]
        if given.images:
            given.folder = spread_sample(given.folder, given.images, work / "images")
        some = sorted(given.folder.rglob("*.jpg"))[:20]
        for code, output, options in sides:  # This compiles the kernels of each.
            cold_fit(code, some[0], output, [*map(str, some[1:]), *options])
        for _ in range(given.rounds):
            runs = [cold_fit(code, given.folder, out, options) for code, out, options in sides]
            (then, _), (now, peak) = runs
            print(f"Release {then:.0f} s; today {now:.0f} s and {peak:.2f} GB", end=": ")
            print(f"{then / now:.2f}x the speed", flush=True)
        models = {load(output).view_.state.fingerprint for _, output, _ in sides}
        print("The same topics." if len(models) == 1 else "Different topics.")


if __name__ == "__main__":
    main()
