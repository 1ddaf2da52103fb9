"""Finds the system's Chromium. Run as a module, it exits with 1 if there is none."""

import os
import shutil
import sys

NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


def find_browser():
    names = [os.environ.get("PICTOPICS_BROWSER", ""), *NAMES]
    return next((path for name in names if name and (path := shutil.which(name))), None)


if __name__ == "__main__":
    sys.exit(find_browser() is None)
