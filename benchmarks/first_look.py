"""The CPU time of `fit --limit 1000` on 100,000 files, beside a fit of those 1,000 alone.

    python benchmarks/first_look.py FOLDER [--before-encoding]

The files are links to the images in FOLDER, in 100 folders, with a table that has a row for each.
Each fit has an empty cache. Only the steps before the encoding differ, and can be timed alone.
"""

import argparse
import tempfile
import time
from itertools import cycle
from pathlib import Path

import pandas as pd

from pictopics import VisualTopicModel
from pictopics.core.recipe import Recipe
from pictopics.descriptions.describe import DescriptionOptions, describe
from pictopics.sources.collect import collect
from pictopics.sources.sampling import SAMPLE_STREAM, sample_of

N_FILES, LIMIT = 100_000, 1000


def link(folder: Path, files: dict[str, Path]) -> None:
    for name in {id_.partition("/")[0] for id_ in files}:
        (folder / name).mkdir(parents=True)
    for id_, target in files.items():
        (folder / id_).hardlink_to(target)
    table = pd.DataFrame({"file_name": list(files), "outlet": [id_[-5] for id_ in files]})
    table.to_csv(folder / "metadata.csv", index=False)


def timed(source: Path, scratch: Path, *, only_before: bool) -> tuple[float, list[str]]:
    """The seconds, and the ids of the sample."""
    model = VisualTopicModel(cache=scratch / "cache", naming=False, verbose=False)
    start = time.process_time()
    if only_before:
        sample = sample_of(collect(source), LIMIT, Recipe.of(model).rng(SAMPLE_STREAM))
        describe(sample, DescriptionOptions(), model.runtime)
        ids = [item.id for item in sample.items]
    else:
        model.fit(source, limit=LIMIT).save(scratch / "model")
        ids = list(model.image_topics_["image"])
    return time.process_time() - start, ids


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--before-encoding", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work, originals = Path(scratch), sorted(given.folder.rglob("*.jpg"))
        copies = [work / f"{number}.jpg" for number in range(len(originals))]
        for original, copy in zip(originals, copies, strict=True):
            copy.write_bytes(original.read_bytes())
        ids = [f"{n // 1000:03d}/{n:06d}.jpg" for n in range(N_FILES)]
        files = dict(zip(ids, cycle(copies)))
        link(work / "all", files)
        of_all, ids = timed(work / "all", work / "first", only_before=given.before_encoding)
        link(work / "some", {id_: files[id_] for id_ in ids})
        alone, _ = timed(work / "some", work / "second", only_before=given.before_encoding)
    print(f"Of {N_FILES:,} files {of_all:.1f} s, alone {alone:.1f} s: {of_all - alone:.1f} s more")


if __name__ == "__main__":
    main()
