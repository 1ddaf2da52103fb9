"""Recognising the results that pictopics writes, in this release or an earlier one.

A table counts only with exactly our columns, so one to which a user has added a column is theirs.
Results that look like anyone's files, such as figures and lists of names, are not recognised here.
"""

import re
import zipfile
from contextlib import suppress
from pathlib import Path

from pictopics.base.files.ownership import is_our_output

HEAD_BYTES = 2**20
HEADER = re.compile(
    r"""image (,topic_\d+)+ | image (,motif_\d+)+ | image (,word_\d+)+
    | image,tag,probability,rank | image,score,rank | image,reason
    | (topic|motif),name,(group|period),share,low,high,n_images
    | (topic|motif),name,term,estimate,std_error,low,high,n_images
    | topic,name,image,share | topic,other,other_topic,correlation
    | topic,name,name_source,share,n_images,exemplar,top_words,tags (,motifs,recurrence)?
    | motif,name,name_source,share,n_images,topics""",
    re.VERBOSE,
)
REPORT_START = re.compile(rb"<!doctype html>.{0,600}<title>Visual topics</title>", re.DOTALL)
# The names that commands give to the files in an output folder.
NAME_IN_OUTPUT = re.compile(
    r"""(shortcuts|disagreements|duplicates|outliers|legend|regions|sweep|evaluation_[a-z]+)\.csv
    | (class_entropy|perplexity_by_[a-z]+)\.png""",
    re.VERBOSE,
)
NAME_BELOW_OUTPUT = re.compile(r".+\.(labels\.png|overlay\.jpg|mask\.png)|[0-9a-f]{32}\.json")


def has_result_name(path: Path) -> bool:
    """Whether this is the name of a result, in a folder that was claimed for results."""
    if NAME_IN_OUTPUT.fullmatch(path.name):
        return is_our_output(path.parent)
    return bool(NAME_BELOW_OUTPUT.fullmatch(path.name)) and any(map(is_our_output, path.parents))


def has_result_contents(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    # A file that cannot be parsed is not ours.
    with suppress(ValueError, KeyError, OSError, zipfile.BadZipFile):
        if head.startswith(b"PK"):
            return _is_our_archive(path)
        if head.startswith(b"PAR1"):
            from pyarrow.parquet import read_schema

            return bool(HEADER.fullmatch(",".join(read_schema(path).names)))
        first_line = head.partition(b"\n")[0].decode("utf-8-sig").rstrip("\r").replace('"', "")
        return bool(HEADER.fullmatch(first_line) or REPORT_START.match(head))
    return False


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
    return bool(is_our_header) and book.sheetnames in (["results"], ["topics", "images"])
