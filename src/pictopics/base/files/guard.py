"""The guard through which every result is written, so that no write destroys a user's file.

A file is replaced only if it is empty or an earlier result. A result is known by its contents or
its name, as `signatures` says, or else by a digest that was noted in the cache when it was written.
"""

import filecmp
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pictopics.base.errors import PictopicsError
from pictopics.base.files.atomic import check_writable, replacing
from pictopics.base.files.cache_root import cache_root
from pictopics.base.files.digest import file_digest
from pictopics.base.files.ownership import REPORT, holds_model
from pictopics.base.files.signatures import has_result_contents, has_result_name, is_earlier_table

MODEL_FILE = re.compile(
    r"manifest\.json|model-\w+\.npz|(replaced-)?edits-\w+\.json|report\.html"
    r"|(topics|motifs|image_topics|skipped)\.csv|tag-reviews\.jsonl",
    re.IGNORECASE,
)

Recogniser = Callable[[Path], bool]


def check_result_file(
    path: Path, *, is_report: bool = False, is_ours: Recogniser = has_result_contents
) -> None:
    """Refuse now what `writing` would refuse, before any time is spent on the result."""
    check_writable(path)
    _spare_model(path, is_report)
    if not may_replace(path, is_ours):
        raise _would_be_lost(path)


def may_replace(path: Path, is_ours: Recogniser = has_result_contents) -> bool:
    path = path.resolve()
    if not path.is_file() or not path.stat().st_size:
        return True
    return has_result_name(path) or is_ours(path) or _note_of(path).exists()


@contextmanager
def writing(
    target: Path,
    *,
    durable: bool = True,
    is_report: bool = False,
    is_ours: Recogniser = has_result_contents,
) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `target`, unless something would be lost.

    Only a report may replace the report of a model. `is_ours` recognises this kind of result.
    """
    check_writable(target)
    _spare_model(target, is_report)
    with replacing(target, durable=durable) as temporary:
        yield temporary
        if temporary == target:  # A pipe or a device.
            return
        if not (
            may_replace(target, is_ours)
            or is_earlier_table(target, temporary)
            or filecmp.cmp(temporary, target, shallow=False)
        ):
            raise _would_be_lost(target)
        if not (has_result_name(target.resolve()) or is_ours(temporary)):
            with suppress(OSError):  # Without the note, the file is merely kept next time.
                note = _note_of(temporary)
                note.parent.mkdir(parents=True, exist_ok=True)
                note.touch()


def write_text(target: Path, text: str, *, is_report: bool = False) -> None:
    """Write a result as UTF-8."""
    with writing(target, is_report=is_report) as temporary:
        temporary.write_bytes(text.encode(errors="replace"))


def _spare_model(path: Path, is_report: bool) -> None:
    place = path.resolve()
    of_model = MODEL_FILE.fullmatch(place.name) and place.is_file() and holds_model(place.parent)
    if of_model and not (is_report and place.name == REPORT):
        raise PictopicsError(f"{path} is part of a model and would be lost; name another file.")


def _would_be_lost(path: Path) -> PictopicsError:
    return PictopicsError(
        f"{path} is not a result as pictopics wrote it, and would be lost; "
        "name another file, or delete that one first."
    )


def _note_of(path: Path) -> Path:
    return cache_root() / "written" / file_digest(path)[:32]
