"""The map at 100,000 images: the time and memory of its layout, and its pauses in Chromium.

    python benchmarks/image_map.py MODEL_DIR

The model's images are repeated up to that number, each with some noise in its vector and shares.
Also print how many of the real images' ten nearest neighbours on the map share their main topic.
"""

import shutil
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from measuring import run_python
from playwright.sync_api import sync_playwright
from report_size import N_IMAGES, inflated
from scipy.spatial import KDTree

from pictopics import VisualTopicModel, load, serve
from pictopics.folder.files import save_state

LAY_OUT = "import sys, pictopics; pictopics.load(sys.argv[1]).image_map()"
WATCH_FRAMES = """() => {
  let last = performance.now();
  window.longest = 0;
  const tick = (now) => {
    window.longest = Math.max(window.longest, now - last);
    last = now;
    requestAnimationFrame(tick);
  };
  requestAnimationFrame(tick);
}"""


def with_noise(model: VisualTopicModel) -> VisualTopicModel:
    small, rng = model._view.state, np.random.default_rng(0)
    state, rows = inflated(model, N_IMAGES)._view.state, np.arange(N_IMAGES) % len(small.ids)
    tokens = small.vision.class_token
    tokens = tokens[rows] + state.vision.class_token * tokens.std(dtype=np.float32).item()
    shares = state.image_topics * rng.lognormal(0, 0.7, state.image_topics.shape)
    model._update(
        vision=replace(state.vision, class_token=tokens),
        image_topics=shares / shares.sum(axis=1, keepdims=True),
    )
    return model


def in_chromium(url: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1600, "height": 1000})
        start = time.perf_counter()
        page.goto(f"{url}#/map")
        page.wait_for_selector(".atlas canvas[data-shows]")
        print(f"First drawn {time.perf_counter() - start:.1f} s after the request")
        page.evaluate(WATCH_FRAMES)
        for zoom in 2 ** np.arange(7):
            page.mouse.move(800, 600)
            page.mouse.down()
            page.evaluate("window.longest = 0")
            for x, y in [(1300, 450), (300, 750), (800, 600)]:
                page.mouse.move(x, y, steps=40)
            page.mouse.up()
            shows = page.locator(".atlas > canvas").get_attribute("data-shows")
            print(f"Zoom {zoom}, {shows}: longest frame {page.evaluate('window.longest'):.0f} ms")
            page.get_by_label("Zoom in").click()


def main(folder: Path) -> None:
    model = load(folder, verbose=False)
    cells, topics = model.image_map()[["x", "y"]], model._view.image_topics.argmax(axis=1)
    near = KDTree(cells).query(cells, 11)[1][:, 1:]
    print(f"Neighbours with the same main topic: {(topics[near] == topics[:, None]).mean():.0%}")
    with tempfile.TemporaryDirectory() as scratch:
        large = Path(scratch)
        save_state(with_noise(model)._view.state, large, lambda staging: None)
        run = run_python(["-c", LAY_OUT, large])
        print(f"Opening and laying out: {run.seconds:.0f} s and {run.gigabytes:.2f} GB")
        load(large, verbose=False).save(large, report=False)
        with serve(large, browser=False, verbose=False) as server:
            in_chromium(server.url)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
