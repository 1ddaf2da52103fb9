"""Items that misbehave on a Ray worker. Workers import this module to read them."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from pictopics.sources.items import FileItem


def node():
    import ray

    context = ray.get_runtime_context()
    return context.get_node_id() if context.get_actor_id() else None


def is_on(node_id):
    import ray

    return ray.get_runtime_context().get_node_id() == node_id


def open_locator():
    """A worker that answers each task with the node that ran it."""
    return lambda task: (task, node())


@dataclass(frozen=True)
class Lethal:
    """Kills its worker, as a decoder that crashes on it would."""

    id: str

    def read(self):
        if node():
            os.kill(os.getpid(), signal.SIGKILL)
        return b"lethal"


@dataclass(frozen=True)
class Stalling:
    """Holds up the worker on one node until the test kills it, and others until that has begun."""

    file: FileItem
    doomed: str
    signal_file: Path

    @property
    def id(self):
        return self.file.id

    def read(self):
        if node() == self.doomed:
            self.signal_file.touch()
            time.sleep(600)
        while node() and not self.signal_file.exists():
            time.sleep(0.1)
        return self.file.read()
