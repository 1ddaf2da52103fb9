"""The commands that need no encoder import none. Each test starts Python, as a user does."""

import subprocess
import sys

SCRIPT = """
import shlex, sys
from pictopics.cli.main import main
for command in sys.argv[1:]:
    try:
        main(shlex.split(command))
    except SystemExit as ending:
        assert ending.code == 0, command
    print("imported", *sys.modules)
"""
ENCODERS = {"torch", "transformers", "huggingface_hub", "onnxruntime", "ray"}
SLOW = {"sklearn", "numba", "scipy.stats", "scipy.optimize", "skimage", "matplotlib"}


def test_they_import_no_encoder_and_a_rename_nothing_slow(tagged_folder):
    commands = {
        "edit . --rename 0=Mine --rename-motif 1=Own": ENCODERS | SLOW,
        "edit . --undo": ENCODERS | SLOW,
        "edit . --merge 1,2 --hide 3": ENCODERS,
        "edit . --suggest": ENCODERS,
        "shares . --by ground": ENCODERS,
        "search . red": ENCODERS,
    }
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT, *commands], cwd=tagged_folder, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    lists = [line.split() for line in result.stdout.splitlines() if line.startswith("imported ")]
    for (command, unwanted), modules in zip(commands.items(), lists, strict=True):
        assert not unwanted.intersection(modules), command
