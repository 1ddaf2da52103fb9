"""The CPU time of a rename at 100,000 images, beside that of a release.

    python benchmarks/small_commands.py FOLDER [--release REVISION]

The release fits FOLDER without tags, and repeats the model's rows up to that number.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from releases import RELEASE, ROOT, unpack_release

INFLATE = """
import sys
from report_size import N_IMAGES, inflated
from pictopics import VisualTopicModel
model = VisualTopicModel(verbose=False).fit(sys.argv[1], tags=False)
inflated(model, N_IMAGES).save(sys.argv[2])
"""


def cpu_seconds(code: Path, *arguments: object) -> float:
    places = os.pathsep.join([str(code / "src"), str(code / "benchmarks")])
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command, environment = [sys.executable, "-P", *map(str, arguments)], {"PYTHONPATH": places}
    subprocess.run(command, env=os.environ | environment, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--release", default=RELEASE, help="a git revision")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        then, now, edit = work / "then", work / "now", ["-m", "pictopics", "edit"]
        unpack_release(given.release, work)
        cpu_seconds(work, "-c", INFLATE, given.folder, then)
        shutil.copytree(then, now)
        cpu_seconds(ROOT, *edit, now, "--reset", "-q")  # This saves it in today's format.
        seconds = [
            cpu_seconds(code, *edit, folder, "--rename", "0=Mine", "-q")
            for code, folder in ((work, then), (ROOT, now))
        ]
        print("Rename: release {:.1f} s, today {:.1f} s".format(*seconds), end=": ")
        print(f"{seconds[0] / seconds[1]:.1f}x")


if __name__ == "__main__":
    main()
