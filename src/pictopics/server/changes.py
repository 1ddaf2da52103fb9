"""The requests that change the model folder. `seen` is the revision that the page was showing."""

from collections.abc import Callable
from typing import TypeAlias, cast, get_args

from pictopics.core.edits import Edit
from pictopics.core.reviews import Verdict
from pictopics.server.arguments import Arguments
from pictopics.server.workbench import Workbench

Change: TypeAlias = Callable[[Workbench, Arguments], None]

EDITS = ("rename", "rename-motif", "merge", "hide", "show")


def edit(bench: Workbench, arguments: Arguments) -> None:
    action, topics = arguments.choice("action", EDITS), tuple(arguments.numbers("topics"))
    bench.folder.edit(Edit(action, topics, arguments.text("name", "")), arguments.text("seen"))


def undo(bench: Workbench, arguments: Arguments) -> None:
    bench.folder.undo(arguments.text("seen"))


def split(bench: Workbench, arguments: Arguments) -> None:
    topic, motifs = arguments.number("topic"), arguments.numbers("motifs")
    bench.folder.split(topic, motifs, arguments.text("seen"))


def review(bench: Workbench, arguments: Arguments) -> None:
    """Without a verdict, the earlier one is withdrawn."""
    rows, tag = arguments.numbers("rows", bench.now().n_images), arguments.text("tag")
    verdict = cast(Verdict, arguments.choice("verdict", get_args(Verdict), "")) or None
    bench.folder.review(rows, tag, verdict, arguments.text("contents"))


CHANGES: dict[str, Change] = {"edit": edit, "undo": undo, "split": split, "review": review}
