"""The share of the memes' transcribed words that `ocr` reads, beside RapidOCR with its defaults.

python benchmarks/ocr.py MEMES
"""

import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import pandas as pd
from rapidocr import RapidOCR

from pictopics import VisualTopicModel


def words(text: str) -> Counter[str]:
    """The transcripts mark the end of a line with /n."""
    return Counter(re.findall(r"[^\W_]+", text.replace("/n", " ").casefold()))


def main(memes: Path) -> None:
    truth = pd.read_csv(memes / "metadata.csv", index_col="file_name")["transcript"].fillna("")
    engine = RapidOCR(params={"Global.log_level": "critical"})
    with tempfile.TemporaryDirectory() as cache:
        model = VisualTopicModel(naming=False, cache=cache).fit(memes, tags=False)
        readers = {
            "pictopics": lambda: model.ocr().set_index("image")["ocr_text"][truth.index],
            "RapidOCR": lambda: [" ".join(engine(memes / name).txts or ()) for name in truth.index],
        }
        for name, read in readers.items():
            start, texts = time.perf_counter(), read()
            rate = len(truth) / (time.perf_counter() - start)
            found = sum((words(a) & words(b)).total() for a, b in zip(truth, texts, strict=True))
            total = sum(words(each).total() for each in truth)
            print(f"{name}: {found / total:.1%} of {total:,} words, {rate:.2f} images a second")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
