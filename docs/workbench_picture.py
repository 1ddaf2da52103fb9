"""Take the README's picture of the workbench.

pictopics demo -o demo
python -m docs.workbench_picture demo
"""

import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from pictopics import serve
from tests.browser import find_chromium

PICTURE = Path(__file__).with_name("workbench.jpg")


def main(folder: str) -> None:
    with serve(folder, browser=False) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        page = browser.new_page(viewport={"width": 1600, "height": 1010})
        page.goto(server.url)
        for topic in (5, 6):
            page.get_by_label(f"Select topic {topic}").check()
        page.locator("body:not([aria-busy])").wait_for()
        page.screenshot(path=PICTURE, quality=80)


if __name__ == "__main__":
    main(sys.argv[1])
