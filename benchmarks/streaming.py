"""The time and peak memory of `pictopics transform`, at one size and at ten times that.

    python benchmarks/streaming.py FOLDER [--images N] [--cached] [--to parquet] [--keep DIR]

By default, FOLDER's JPEG files are encoded into an empty cache. With `--cached`, the images are
links to a few whose features are in the cache, so that far more fit in a few minutes, and nothing
hides behind the encoder's time and memory. `--keep` holds the model and the links for later runs.
"""

import argparse
import tempfile
from itertools import cycle, islice
from pathlib import Path

from measuring import run_pictopics, work_folder
from one_at_a_time import N_FITTED, kept_model, shuffled_files

FILES_PER_FOLDER = 1000


def linked(files: list[Path], n_images: int, work: Path) -> Path:
    """A folder of so many links to `files`, which repeat if they are too few."""
    folder = work / f"{n_images}-of-{len(files)}"
    for number, file in enumerate(islice(cycle(files), n_images)):
        link = folder / f"box-{number // FILES_PER_FOLDER:04d}" / f"image-{number:07d}.jpg"
        if not link.is_symlink():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(file.absolute())
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--images", type=int, help="the smaller size: 150, or 5,000 if cached")
    parser.add_argument("--cached", action="store_true")
    parser.add_argument("--to", choices=["csv", "parquet"], default="csv")
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    files, n = shuffled_files(given.folder), given.images or (5000 if given.cached else 150)
    if len(files) < (N_FITTED if given.cached else 10 * n):
        parser.error("the folder has too few JPEG files")
    with work_folder(given.keep) as work, tempfile.TemporaryDirectory() as scratch:
        model, output = kept_model(files[:N_FITTED], work), Path(scratch, f"shares.{given.to}")
        files, runs = files[:N_FITTED] if given.cached else files, []
        # The first run fills the cache that the cached ones read, and compiles the kernels.
        for size in (N_FITTED if given.cached else 2, n, 10 * n):
            cache = [] if given.cached else ["--cache", Path(scratch, f"cache-{size}")]
            images = linked(files, size, work)
            runs.append(run_pictopics(["transform", model, images, "-o", output, "-q", *cache]))
    _, small, large = runs
    for size, run in ((n, small), (10 * n, large)):
        print(f"{size:,} images: {run.seconds:.1f} s, {run.gigabytes:.3f} GB")
    time, memory = large.seconds / small.seconds, large.gigabytes / small.gigabytes
    print(f"Ten times the images: {time:.1f}x the time, {memory:.2f}x the peak memory")


if __name__ == "__main__":
    main()
