"""Recognising the results that pictopics writes, in this release or an earlier one.

A table counts only with exactly our columns, so one to which a user has added a column is theirs.
Results that look like anyone's files, such as figures and lists of names, are not recognised here.
"""

import csv
import io
import re
import zipfile
from contextlib import suppress
from itertools import islice
from pathlib import Path

from pictopics.base.files.ownership import is_our_output

HEAD_BYTES = 2**20
HEADER = re.compile(
    r"""image (,topic_\d+)+ | image (,motif_\d+)+ | image (,word_\d+)+
    | image,tag,probability,rank (,fits)? | image,score,rank
    | (topic|motif),name,(group|period),share,low,high,n_images
      (,too_small,difference,difference_low,difference_high,p_value,p_adjusted
       (,holds_in,recurs_in,n_refits)? (,group_\d+)*)?
    | (topic|motif),name,term,estimate,std_error,low,high,n_images
      (,too_small,p_value,p_adjusted (,holds_in,recurs_in,n_refits)?)?
    | (topic|motif),name,group,other,difference,low,high,share,other_share,n_images,other_n_images
      ,n_in_both,too_small,p_value,p_adjusted (,holds_in,recurs_in,n_refits)?
    | topic,name,image,share | topic,other,other_topic,correlation
    | topic,name,name_source,share,n_images,exemplar,top_words,tags
      (,motifs,recurrence,name_uncertain,context(,background)?)?
    | motif,name,name_source,share,n_images,topics""",
    re.VERBOSE,
)
SHEETS = (["results"], ["topics", "images"], ["topics", "images", "suggested_tags"])
REPORT_START = re.compile(rb"<!doctype html>.{0,600}<title>Visual topics</title>", re.DOTALL)
# The names that commands give to the files in an output folder.
TABLE_IN_OUTPUT = re.compile(
    r"(shortcuts|disagreements|duplicates|outliers|legend|regions|sweep|evaluation_[a-z]+)\.csv"
    r"|(marks|marked|errors|judged)\.csv"
)
NAME_BELOW_OUTPUT = re.compile(
    r".+\.(labels\.png|overlay\.jpg|mask\.png|copy\.jpg)|(class_entropy|perplexity_by_[a-z]+)\.png"
    r"|[0-9a-f]{32}\.json"
)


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


def has_result_contents(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    # A file that cannot be parsed is not ours.
    with suppress(ValueError, LookupError, OSError, csv.Error, zipfile.BadZipFile):
        if head.startswith(b"PK"):
            return _is_our_archive(path)
        if head.startswith(b"PAR1"):
            from pyarrow.parquet import read_schema

            return bool(HEADER.fullmatch(",".join(read_schema(path).names)))
        if REPORT_START.match(head):
            return True
        header, *rows = first_rows(path)
        if header == ["image", "reason"]:
            return path.name.endswith("skipped.csv")
        if header[:1] == ["image"] and rows:  # A user's codes under the same headings are text.
            float(rows[0][-1])
        return bool(HEADER.fullmatch(",".join(header)))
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
    is_our_header = HEADER.fullmatch(",".join(map(str, header)))
    return bool(is_our_header) and book.sheetnames in SHEETS
