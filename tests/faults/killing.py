"""Kills `fit` and `add` at many points, checks what each kill leaves, and prints where they fell.

python -m tests.faults.killing WORK PHOTOS ENCODER OLD_MODEL

Each run is a fork of this process, which spares it the seconds of imports.
"""

import gc
import json
import os
import shutil
import signal
import sys
import threading
import traceback
from functools import partial
from pathlib import Path

from pictopics import load
from pictopics.base.progress import _StageLog
from tests.capped import run

WRITES = ("os.rename", "os.remove", "os.mkdir", "os.rmdir")
THOROUGH = bool(os.environ.get("PICTOPICS_THOROUGH"))
work, photos, encoder, old_model = map(Path, sys.argv[1:])
folder, cache = work / "model", work / "cache"
FIT = ["fit", photos, "-o", folder, "--encoder", encoder, "--cache", cache, "--workers", 1]
FIT += ["--image-size", 28, "--segments", 6, "--topics", 3, "--sweeps", 6, "--chains", 1]
ADD = ["add", folder, photos, "--cache", cache, "--workers", 1]


def watch(at_each):
    """Call `at_each` with a name at every step of a stage, and before every change to a file."""
    advance, turn = _StageLog.advance, threading.RLock()

    def step(log):
        with turn:
            at_each(log._title)
        advance(log)

    def hook(event, arguments):
        if event in WRITES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            for name, place in (("cache", cache), ("save", folder)):
                if str(arguments[0]).startswith(str(place)):
                    with turn:
                        at_each(name)

    _StageLog.advance = step
    sys.addaudithook(hook)


def forked(action):
    gc.freeze()  # Otherwise the child's collector would make it copy all of our memory.
    if not (child := os.fork()):
        try:
            action()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def reset():
    for path in (folder, cache):
        shutil.rmtree(path, ignore_errors=True)
    shutil.copytree(old_model, folder)


def tables():
    return [(folder / name).read_bytes() for name in ("topics.csv", "image_topics.csv")]


def list_steps(command):
    steps = []
    watch(steps.append)
    assert run(command)[0] == 0
    (work / "steps.json").write_text(json.dumps(steps))


def die_at(command, name, count):
    seen = []

    def at_each(step):
        seen.append(step)
        if seen.count(name) == count:
            os.kill(os.getpid(), signal.SIGKILL)

    watch(at_each)
    run(command)


def kill_throughout(command, cache_writes, stride):
    reset()
    old, edits = tables(), {path.name: path.read_bytes() for path in folder.glob("edits-*")}
    n_before = len(load(folder).image_topics_)
    assert edits
    assert run(command)[0] == 0
    new = tables()
    reset()
    assert forked(partial(list_steps, command)) == 0
    steps = json.loads((work / "steps.json").read_text())
    points = [(name, 1 + steps.count(name) // 2) for name in dict.fromkeys(steps)]
    points += [("cache", count) for count in cache_writes]
    points += [
        ("save", count) for count in range(steps.count("save"), 0, -1 if THOROUGH else -stride)
    ]
    survivors = []
    for name, count in points:
        reset()
        assert forked(partial(die_at, command, name, count)) == -signal.SIGKILL, name
        model = load(folder)
        is_old = len(model.image_topics_) == n_before
        survivors.append("old" if is_old else "new")
        assert tables() == (old if is_old else new), (name, count)
        assert model.topics_.to_csv().count("Mine") == (is_old or command is ADD)
        status, said = run(command)
        assert (status, tables()) == (0, new), (name, count, said)
        assert {name: (folder / name).read_bytes() for name in edits} == edits
    return {"points": points, "survivors": survivors}


found = {"fit": kill_throughout(FIT, (1, 2, 3, 4), 6), "add": kill_throughout(ADD, (), 18)}
print(json.dumps(found))
