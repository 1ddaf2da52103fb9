"""The guard through which every result is written, so that no write destroys a user's file.

A file is replaced only if it is empty or an earlier result. Tables and reports are recognised by
their contents, and the files in an output folder by their names. A table counts only with exactly
our columns, so one to which a user has added a column is theirs. Other results, such as lists of
names, look like anyone's files, so their digests are recorded in the cache when they are written.
"""

import csv
import filecmp
import io
import json
import os
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from pictopics.base.errors import PictopicsError
from pictopics.base.files.atomic import check_writable, replacing
from pictopics.base.files.cache import cache_root
from pictopics.base.files.digest import file_digest

MARKER = ".pictopics"
MANIFEST = "manifest.json"
REPORT = "report.html"
FORMAT_NAME = "pictopics-model"
LARGEST_MANIFEST = 2**24
# A file browser leaves these in a folder that the user thinks of as empty.
FILE_BROWSER_FILES = frozenset([".DS_Store", "Thumbs.db", "desktop.ini"])

HEAD_BYTES = 2**20
RESULT_HEADER = re.compile(
    r"""image (,topic_\d+)+ | image (,motif_\d+)+ | image (,word_\d+)+
    | image,tag,probability,rank (,fits)? | image,score,rank (,matches)?
    | (topic|motif),name,(group|period),share,low,high,n_images
      ,too_small,difference,difference_low,difference_high,p_value,p_adjusted
      (,holds_in,recurs_in,n_refits)? (,group_\d+)* (,n_main,percent_main)?
    | (topic|motif),name,term,estimate,std_error,low,high,n_images
      ,too_small,p_value,p_adjusted (,holds_in,recurs_in,n_refits)?
    | (topic|motif),name,group,other,difference,low,high,share,other_share,n_images,other_n_images
      ,n_in_both,too_small,p_value,p_adjusted (,holds_in,recurs_in,n_refits)?
      (,n_main,percent_main,other_n_main,other_percent_main)?
    | topic,name,image,share | topic,other,other_topic,correlation
    | topic,name,name_source,share,n_images,exemplar,top_words,tags
      ,motifs,recurrence,name_uncertain,context,background (,n_main,percent_main)?
    | motif,name,name_source,share,n_images,topics""",
    re.VERBOSE,
)
RESULT_SHEETS = (["results"], ["topics", "images"], ["topics", "images", "suggested_tags"])
REPORT_START = re.compile(rb"<!doctype html>.{0,600}<title>Visual topics</title>", re.DOTALL)
# The names that commands give to the files in an output folder.
TABLE_IN_OUTPUT = re.compile(
    r"(shortcuts|disagreements|duplicates|outliers|legend|regions|sweep|evaluation_[a-z]+)\.csv"
    r"|(marks|marked|errors|judged|scans)\.csv"
)
NAME_BELOW_OUTPUT = re.compile(
    r".+\.(labels\.png|overlay\.jpg|mask\.png|copy\.jpg)|(class_entropy|perplexity_by_[a-z]+)\.png"
    r"|[0-9a-f]{32}\.json"
)

MODEL_FILE = re.compile(
    r"manifest\.json|model-\w+\.npz|(replaced-)?edits-\w+\.json|report\.html"
    r"|(topics|motifs|image_topics|skipped)\.csv|(tag-reviews|codes)\.jsonl",
    re.IGNORECASE,
)

Recogniser = Callable[[Path], bool]


def has_result_contents(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    # A file that cannot be parsed is not ours.
    with suppress(ValueError, LookupError, OSError, csv.Error, zipfile.BadZipFile):
        if head.startswith(b"PK"):
            return _is_our_archive(path)
        if head.startswith(b"PAR1"):
            from pyarrow.parquet import read_schema

            return bool(RESULT_HEADER.fullmatch(",".join(read_schema(path).names)))
        if REPORT_START.match(head):
            return True
        header, *rows = first_rows(path)
        if header == ["image", "reason"]:
            return path.name.endswith("skipped.csv")
        if header[:1] == ["image"] and rows:  # A user's codes under the same headings are text.
            float(rows[0][-1])
        return bool(RESULT_HEADER.fullmatch(",".join(header)))
    return False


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
    _refuse_model_file(target, is_report)
    with replacing(target, durable=durable) as temporary:
        yield temporary
        if temporary == target:  # A pipe or a device.
            return
        if not (
            may_replace(target, is_ours)
            or is_earlier_table(target, temporary)
            or filecmp.cmp(temporary, target, shallow=False)
        ):
            raise _overwrite_error(target)
        if not (has_result_name(target.resolve()) or is_ours(temporary)):
            with suppress(OSError):  # Without the record, a later write is only refused.
                record = _record_of(temporary)
                record.parent.mkdir(parents=True, exist_ok=True)
                record.touch()


def write_text(target: Path, text: str, *, is_report: bool = False) -> None:
    """Write a result as UTF-8."""
    with writing(target, is_report=is_report) as temporary:
        temporary.write_bytes(text.encode(errors="replace"))


def check_result_file(
    path: Path, *, is_report: bool = False, is_ours: Recogniser = has_result_contents
) -> None:
    """Refuse now what `writing` would refuse, before any time is spent on the result."""
    check_writable(path)
    _refuse_model_file(path, is_report)
    if not may_replace(path, is_ours):
        raise _overwrite_error(path)


def may_replace(path: Path, is_ours: Recogniser = has_result_contents) -> bool:
    path = path.resolve()
    if not path.is_file() or not path.stat().st_size:
        return True
    return has_result_name(path) or is_ours(path) or _record_of(path).exists()


def is_our_output(folder: Path) -> bool:
    is_marked = os.path.isfile(folder / MARKER)  # noqa: PTH113 (Path's raises on a denied folder)
    return is_marked or holds_model(folder)  # A copy of a model may have lost its hidden marker.


def holds_model(folder: Path) -> bool:
    try:
        with (folder / MANIFEST).open("rb") as file:
            return bool(json.loads(file.read(LARGEST_MANIFEST))["format"] == FORMAT_NAME)
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return False


def check_output_folder(folder: Path) -> None:
    check_writable(folder, folder=True)
    if not folder.exists() or is_our_output(folder):
        return
    if any(path.name not in FILE_BROWSER_FILES for path in folder.iterdir()):
        raise PictopicsError(
            f"{folder} holds files that pictopics did not write; name a new or empty folder."
        )


def claim_folder(folder: Path) -> None:
    """Mark `folder` as output, so that it can be written again and is never read as a source."""
    check_output_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).touch()


def path_below(folder: Path, name: str) -> Path:
    """Where the output for the image id `name` goes. The path is always inside `folder`."""
    parts = [part for part in name.split("/") if part]
    path = folder.joinpath(*parts)
    if ".." in parts or not _resolved(path).is_relative_to(_resolved(folder)):
        raise PictopicsError(f"The output for {name} would fall outside {folder}.")
    return path


def _resolved(path: Path) -> Path:
    """On Windows, `resolve` can keep a prefix if another thread makes the folder meanwhile."""
    text = str(path.resolve())
    return Path(text.replace("\\\\?\\UNC\\", "\\\\", 1).removeprefix("\\\\?\\"))


def has_result_name(path: Path) -> bool:
    """Whether this is the name of a result, in a folder that was claimed for results."""
    return bool(NAME_BELOW_OUTPUT.fullmatch(path.name)) and any(map(is_our_output, path.parents))


def is_earlier_table(path: Path, new: Path) -> bool:
    """Whether `path` is a table in a folder of results, with no column that `new` lacks."""
    if not (TABLE_IN_OUTPUT.fullmatch(path.name) and is_our_output(path.parent)):
        return False
    with suppress(csv.Error, IndexError):
        return set(first_rows(path)[0]) <= set(first_rows(new)[0])
    return False


def first_rows(path: Path) -> list[list[str]]:
    """The header and the first row of a CSV file."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return list(islice(csv.reader(io.StringIO(file.read(HEAD_BYTES))), 2))


def _is_our_archive(path: Path) -> bool:
    """Whether it holds our arrays, or is our workbook and no spreadsheet has saved it since."""
    with zipfile.ZipFile(path) as archive:
        if {"topic_word.npy", "image_topics.npy", "images.npy"} <= set(archive.namelist()):
            return True
        with archive.open("docProps/core.xml") as properties:
            if b"lastModifiedBy" in properties.read(HEAD_BYTES):
                return False
    from openpyxl import load_workbook

    with path.open("rb") as file:
        book = load_workbook(file, read_only=True)
        header = next(book.worksheets[0].values, ())
    is_our_header = RESULT_HEADER.fullmatch(",".join(map(str, header)))
    return bool(is_our_header) and book.sheetnames in RESULT_SHEETS


def _refuse_model_file(path: Path, is_report: bool) -> None:
    place = path.resolve()
    of_model = MODEL_FILE.fullmatch(place.name) and place.is_file() and holds_model(place.parent)
    if of_model and not (is_report and place.name == REPORT):
        raise PictopicsError(f"{path} is part of a model and would be lost; name another file.")


def _overwrite_error(path: Path) -> PictopicsError:
    return PictopicsError(
        f"Refusing to overwrite {path}: pictopics did not write it, or it has changed since, and "
        "its contents would be lost. Name another file, or delete that one first."
    )


def _record_of(path: Path) -> Path:
    return cache_root() / "written" / file_digest(path)[:32]
