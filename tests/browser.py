"""Finds the browsers. `python -m tests.browser chromium` (or `firefox`) exits with 1 without it."""

import os
import shutil
import sys
from pathlib import Path

import pytest

CHROMIUM_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
# Where scripts/test installs Firefox and its driver.
OUR_FIREFOX = Path(sys.prefix, "firefox", "bin")


def find_chromium():
    return _first(os.environ.get("PICTOPICS_BROWSER", ""), *CHROMIUM_NAMES)


def find_firefox():
    """The paths of Firefox and of its driver, or None unless both are there."""
    paths = [_first(OUR_FIREFOX / name, name) for name in ("firefox", "geckodriver")]
    return [os.path.realpath(path) for path in paths] if all(paths) else None


def required(found, what):
    """A browser that is missing skips its tests, except in CI, where it fails them."""
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what} on the PATH")
    return found


def _first(*names):
    return next((path for name in names if name and (path := shutil.which(name))), None)


if __name__ == "__main__":
    sys.exit({"chromium": find_chromium, "firefox": find_firefox}[sys.argv[1]]() is None)
