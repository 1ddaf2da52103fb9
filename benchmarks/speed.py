"""Files to report, from a cold cache, beside the bare encoder in the same run.

python benchmarks/speed.py FOLDER [--keep DIR] [options for `pictopics fit`]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

BATCH_SIZES = (1, 8, 32)
IMAGES_TIMED = 96


def bare_encoder_rate() -> float:
    """Images a second of stock float32 DINOv2-small at 224 px and its best batch size.

    Its input is ready in memory, so it pays nothing for reading or decoding.
    """
    import torch
    from transformers import AutoModel

    model = AutoModel.from_pretrained("facebook/dinov2-small", dtype=torch.float32).eval()
    rates = []
    with torch.inference_mode():
        for size in BATCH_SIZES:
            batch = torch.randn(size, 3, 224, 224)
            model(batch)
            start = time.perf_counter()
            for _ in range(IMAGES_TIMED // size):
                model(batch)
            rates.append(IMAGES_TIMED / (time.perf_counter() - start))
    return max(rates)


def run_measured(arguments: list[object]) -> tuple[float, float]:
    """The seconds that a pictopics command takes, and the peak GB of all its processes."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "pictopics", *map(str, arguments)])
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.2)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - start, peak / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--keep", type=Path, help="a new folder to keep the model and cache in")
    options, passed_on = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = options.keep or Path(scratch, "run")
        work.mkdir(parents=True)
        fit = ["fit", options.folder, "-o", work / "model", "--cache", work / "cache", *passed_on]
        bare = bare_encoder_rate()
        cold, memory = run_measured(fit)
        warm, _ = run_measured(fit)
        n_images = json.loads((work / "model" / "manifest.json").read_text())["n_images"]
    print(f"| Bare encoder | {bare:.1f} images/s |")
    print(f"| Files to report | {n_images / cold:.1f} images/s, {n_images / cold / bare:.0%} |")
    print(f"| Cold and cached fit | {cold:.0f} s and {warm:.0f} s |")
    print(f"| Cached fit over encoding | {warm / (cold - warm):.2f} |")
    print(f"| Peak memory | {memory:.2f} GB |")


if __name__ == "__main__":
    main()
