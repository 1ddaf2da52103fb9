"""The time of a cold fit, beside that of a release, and whether the two give the same model.

    python benchmarks/releases.py FOLDER [--release REVISION] [--rounds 2] [-- OPTIONS FOR TODAY]

The two take turns, since a machine's speed drifts.
"""

import argparse
import os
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


def cold_fit(code: Path, source: Path, output: Path, options: list[str]) -> float:
    with tempfile.TemporaryDirectory() as cache:
        arguments = ["fit", source, "-o", output, "--cache", cache, "--no-tags", *options]
        environment, start = os.environ | {"PYTHONPATH": str(code / "src")}, time.perf_counter()
        subprocess.run([sys.executable, "-m", "pictopics", *arguments], env=environment, check=True)
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("options", nargs="*")
    parser.add_argument("--release", default=RELEASE, help="a git revision")
    parser.add_argument("--rounds", type=int, default=2)
    given = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        unpack_release(given.release, work)
        sides = [(work, work / "then", []), (ROOT, work / "now", given.options)]
        some = sorted(given.folder.rglob("*.jpg"))[:20]
        for code, output, options in sides:  # This compiles the kernels of each.
            cold_fit(code, some[0], output, [*map(str, some[1:]), *options])
        for _ in range(given.rounds):
            then, now = (cold_fit(code, given.folder, out, options) for code, out, options in sides)
            print(f"Release {then:.0f} s, today {now:.0f} s: {now / then:.2f}x", flush=True)
        models = {load(output).view_.state.fingerprint for _, output, _ in sides}
        print("The same topics." if len(models) == 1 else "Different topics.")


if __name__ == "__main__":
    main()
