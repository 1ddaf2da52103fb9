"""The user's own words, from a list or a table.

Terms, such as subject headings, are for annotating, and names are candidates for naming topics.
Both may have prompts. Seed words give on each line a topic's name, a colon, and its tags.
"""

import csv
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from string import digits
from typing import Any, TypeAlias

import pandas as pd
from pandas.api.types import is_string_dtype

from pictopics.base.errors import PictopicsError, explaining, first_line
from pictopics.base.limits import MAX_TAGS
from pictopics.base.plurals import count_of
from pictopics.base.progress import Progress, silent
from pictopics.metadata.cells import as_text, text_of, values_of
from pictopics.metadata.tables import PARQUET, read_table
from pictopics.metadata.tags import Tags
from pictopics.metadata.words import TagNumbers, caseless, lower_case, split_tags, tidy, tokenise
from pictopics.metadata.workbooks import is_workbook, longest_sheet
from pictopics.sources.columns import column_key, find_column
from pictopics.sources.delimited import DELIMITERS, Row, split_rows
from pictopics.sources.text_files import decode_text, lines_of, read_bytes, read_text

TermSource: TypeAlias = str | os.PathLike[str] | Iterable[str] | Mapping[str, str] | pd.DataFrame
# Each term with its prompt, which may be empty.
Prompted: TypeAlias = list[tuple[str, str]]

# In order of preference. These head a list too; the others could be terms, so head only a table.
TERM_LIST_HEADINGS = (
    "term", "terms", "preferredterm", "heading", "headings", "subjectheading", "subjectheadings",
    "subject", "subjects", "keyword", "keywords", "tag", "tags", "preflabel", "skospreflabel",
    "descriptor", "label",
)  # fmt: skip
TERM_TABLE_HEADINGS = (
    *TERM_LIST_HEADINGS,
    "labels",
    "name",
    "category",
    "class",
    "concept",
    "topic",
)
# A pasted list may have a code fence around it.
COMMENT = re.compile(r"\s*(#(\s|$)|```)")
ROWS_ABOVE_HEADER, TITLE_LINES = 10, 2
MAX_TERMS, MAX_TERM_CHARACTERS, MAX_TERMS_BYTES = 4 * MAX_TAGS, 300, 2**26

NameSource: TypeAlias = str | os.PathLike[str] | Sequence[str] | Mapping[str, str] | pd.DataFrame

LABEL_HEADINGS = ("label", "labels", "name", "term", "heading")
ENGLISH = ("english", "inglés", "inglês", "ingles", "inglese", "anglais", "englisch", "engels")
PROMPT_HEADINGS = ("prompt", "prompts", "englishprompt", *ENGLISH)
DELIMITER = re.compile("|".join(map(re.escape, DELIMITERS)))
MAX_NAMES, MAX_NAMES_BYTES = 4 * MAX_TAGS, 2**22

SeedWords: TypeAlias = str | os.PathLike[str] | Mapping[str, str | Iterable[str]]

LINES_ABOVE_SEED_HEADER = 6
SEED_TOPIC_HEADINGS = frozenset(["topic", "name", "theme", "topicname", "category"])
SEED_WORD_HEADINGS = frozenset(
    ["word", "words", "tag", "tags", "seed", "seeds", "seedword", "seedwords"]
)


def read_terms(
    given: TermSource, column: str | None, encoding: str | None, progress: Progress
) -> dict[str, str]:
    """The distinct terms, spelled as given, each with its prompt or else with itself.

    A line or a cell is one term, whatever it holds.
    """
    name = "`terms`"
    if isinstance(given, str | os.PathLike):
        name = str(given)
        pairs = _terms_in_file(Path(given).expanduser(), column, encoding, progress)
    elif isinstance(given, pd.DataFrame):
        pairs = _terms_in_table(as_text(given), column, name)
    elif isinstance(given, Mapping):
        pairs = [(str(text_of(term)), str(text_of(prompt))) for term, prompt in given.items()]
    elif isinstance(given, Iterable):
        pairs = [(term, "") for value in given for term in values_of(text_of(value))]
    else:
        raise PictopicsError(f"`terms` must be a file, a list or a table, not {given!r}.")
    spellings, prompts = dict[str, str](), dict[str, str]()
    for term, prompt in ((tidy(term), tidy(prompt)) for term, prompt in pairs):
        if prompt and not term:
            raise PictopicsError(f"The prompt {prompt!r} has no term; give it one or remove it.")
        term = spellings.setdefault(caseless(term), term)
        if prompt and caseless(prompts.setdefault(term, prompt)) != caseless(prompt):
            raise PictopicsError(f"The term {term!r} has two prompts; keep one of them.")
    terms = list(filter(None, spellings.values()))
    _check_terms(terms, name)
    examples = ", ".join(map(repr, terms[:3]))
    prompted = f" {len(prompts):,} of them have a prompt." if prompts else ""
    if column and not prompts:
        prompted = " None has an English prompt, which would be in a column 'prompt'."
    progress.notice(f"Read {count_of(len(terms), 'term')}, starting with {examples}.{prompted}")
    return {term: prompts.get(term, term) for term in terms}


def _check_terms(terms: list[str], name: str) -> None:
    if not terms:
        raise PictopicsError(f"{name} holds no terms; list one on each line.")
    if len(terms) > MAX_TERMS:
        raise PictopicsError(f"{name} holds {len(terms):,} terms; give {MAX_TERMS:,} at most.")
    if len(longest := max(terms, key=len)) > MAX_TERM_CHARACTERS:
        raise PictopicsError(
            f"The term that starts {longest[:40]!r} is over {MAX_TERM_CHARACTERS} characters long; "
            "put each term on a line of its own."
        )


def _terms_in_file(
    path: Path, column: str | None, encoding: str | None, progress: Progress
) -> Prompted:
    data, name, suffix = read_bytes(path, MAX_TERMS_BYTES), str(path), path.suffix.lower()
    if data.startswith(PARQUET):
        return _terms_in_table(read_table(path), column, name)
    if is_workbook(data):
        with explaining(f"Cannot read {path} as a table", "save it as CSV, without a password"):
            return _terms_in_rows(longest_sheet(data), column, name)
    text = decode_text(data, name, encoding, progress)
    if suffix in (".json", ".jsonl", ".ndjson") and text.strip():
        with suppress(ValueError):
            listed = json.loads(text)
            if isinstance(listed, list) and all(isinstance(each, str) for each in listed):
                return [(term, "") for term in listed]
        return _terms_in_table(read_table(path, encoding), column, name)
    return _terms_in_text(text, column, name, is_csv=suffix in (".csv", ".tsv"))


def _terms_in_text(text: str, column: str | None, name: str, *, is_csv: bool) -> Prompted:
    """Text is a list, with its commas kept, unless it has a header or columns like a table's."""
    text = "\n".join("" if COMMENT.match(line) else line for line in lines_of(text))
    numbered = enumerate(map(_whole_line, lines_of(text)), 1)
    lines: list[Row] = [(number, [line]) for number, line in numbered if line]
    try:
        rows = _without_empty_columns(split_rows(text, name))
    except PictopicsError:
        if is_csv:
            raise
        rows = lines
    header = _find_terms_header(rows, column)
    if header:
        is_table = len(rows[header[0]][1]) > 1
    else:
        has_tabs = any("\t" in line for _, (line,) in lines)
        is_table = has_tabs or (is_csv and all(sum(map(bool, cells)) > 1 for _, cells in rows))
    is_column = is_csv and all(len(cells) == 1 for _, cells in rows)
    return _terms_in_rows(rows if is_table or is_column else lines, column, name)


def _whole_line(line: str) -> str:
    """Without the empty cells and the quotes that a spreadsheet adds when it saves one column."""
    line = line.strip("".join(DELIMITERS) + " ")
    if re.fullmatch(r'"([^"]|"")*"', line):
        return next(csv.reader([line]))[0]
    return line


def _without_empty_columns(rows: list[Row]) -> list[Row]:
    filled = sorted({place for _, cells in rows for place, cell in enumerate(cells) if cell})
    return [(line, [cells[i] for i in filled if i < len(cells)]) for line, cells in rows]


def _find_terms_header(rows: Sequence[Row], column: str | None) -> tuple[int, int] | None:
    """The row and the place of the cell that heads the terms. A title may stand above it."""
    start = [[column_key(cell) for cell in cells if cell] for _, cells in rows[:ROWS_ABOVE_HEADER]]
    # The header of a table is preferred to a title such as "Subjects" above it.
    for index in sorted(range(len(start)), key=lambda index: len(start[index]) < 2):
        cells, is_wide = rows[index][1], len(start[index]) > 1
        keys = (
            [column_key(column)]
            if column
            else TERM_TABLE_HEADINGS
            if is_wide
            else TERM_LIST_HEADINGS
        )
        found = find_column(cells, keys) or (None if column else _beside_prompts(cells))
        if found is not None and (column or index == 0 or _is_below_title(rows, index)):
            return index, cells.index(found)
    return None


def _is_below_title(rows: Sequence[Row], index: int) -> bool:
    """Further down a plain list, "Label" is a term, and so is "Class, Working"."""
    line, cells = rows[index]
    if sum(map(bool, cells)) == 1:
        return index <= TITLE_LINES and rows[index - 1][0] < line - 1
    is_widest = all(sum(map(bool, row)) < len(cells) for _, row in rows[:index])
    return is_widest and all(len(row) == len(cells) for _, row in rows[index : index + 2])


def _terms_in_rows(rows: list[Row], column: str | None, name: str) -> Prompted:
    rows = _without_empty_columns(rows)
    header = _find_terms_header(rows, column)
    if header is None:
        widest = max((cells for _, cells in rows), key=lambda row: sum(map(bool, row)), default=[])
        if len(widest) > 1 or (column and rows):
            raise _which_column(widest, column, name)
        return [(cells[0], "") for _, cells in rows]
    (_, headings), *body = rows[header[0] :]
    for line, cells in body:
        if any(cells[len(headings) :]):
            raise PictopicsError(
                f"{name}, line {line}: {len(cells)} cells under a header of {len(headings)}; "
                "put quotes around a term that holds the separator."
            )
    padded = [
        (cells + [""] * len(headings))[: len(headings)] for _, cells in body if cells != headings
    ]
    prompts = _prompt_column(headings, headings[header[1]])
    return [(row[header[1]], row[headings.index(prompts)] if prompts else "") for row in padded]


def _terms_in_table(table: pd.DataFrame, column: str | None, name: str) -> Prompted:
    found = find_column(table, [column_key(column)] if column else TERM_TABLE_HEADINGS)
    found = found or (None if column else _beside_prompts(list(table)))
    if found is None and (column or table.shape[1] > 1):
        raise _which_column(list(table), column, name)
    cells = table.to_numpy().ravel() if found is None else table[found]
    heading = _prompt_column(list(table), found or "") if found else None
    prompts = (
        [", ".join(values_of(each)) for each in table[heading]] if heading else [""] * len(cells)
    )
    pairs = zip(cells, prompts, strict=True)
    return [(term, prompt) for cell, prompt in pairs for term in values_of(cell) or [""]]


def _prompt_column(headings: list[str], of_terms: str) -> str | None:
    return find_column((each for each in headings if each != of_terms), PROMPT_HEADINGS)


def _beside_prompts(headings: list[str]) -> str | None:
    """Of two columns, the one that is not the prompts' holds the terms, whatever its heading."""
    others = [each for each in headings if each and column_key(each) not in PROMPT_HEADINGS]
    return others[0] if len(others) == 1 and sum(map(bool, headings)) == 2 else None


def _which_column(headings: list[str], column: str | None, name: str) -> PictopicsError:
    known = ", ".join(repr(heading[:40]) for heading in headings[:20])
    if column:
        return PictopicsError(f"{name} has no column {column!r}; choose one of {known}.")
    return PictopicsError(
        f"Cannot tell which column of {name} holds the terms ({known}); name it with "
        "`terms_column`. If each line is one term, save the file as .txt, without tabs."
    )


def read_names(given: NameSource, encoding: str | None = None) -> dict[str, str]:
    """Each distinct label, with the words that the image-text model reads for it."""
    if isinstance(given, str | os.PathLike):
        pairs = _names_in_file(Path(given).expanduser(), encoding)
    elif isinstance(given, pd.DataFrame):
        pairs = _names_in_table(as_text(given), "`words`")
    elif isinstance(given, Mapping) or (
        isinstance(given, pd.Series) and is_string_dtype(given.index)
    ):
        pairs = [(str(label), "" if pd.isna(text) else str(text)) for label, text in given.items()]
    else:
        pairs = [(str(word), "") for word in given]
    names: dict[str, str] = {}
    for pair in pairs:
        label, prompt = (" ".join(cell.replace("\0", " ").split()) for cell in pair)
        if prompt and not label:
            raise PictopicsError(f"The prompt {prompt!r} has no label; give it one or remove it.")
        if label and names.setdefault(label, prompt or label) != (prompt or label):
            raise PictopicsError(f"The label {label!r} has two prompts; keep one of them.")
    if not 0 < len(names) <= MAX_NAMES:
        raise PictopicsError(f"Give from 1 to {MAX_NAMES:,} words to name the topics with.")
    return names


def words_in(text: str) -> list[str]:
    """Words are separated by commas or line breaks, and `#` starts a comment line."""
    lines = [line for line in lines_of(text) if not line.startswith("#")]
    return list(filter(None, (word.strip('" \t') for line in lines for word in line.split(","))))


def _names_in_file(path: Path, encoding: str | None) -> list[tuple[str, str]]:
    data = read_bytes(path, MAX_NAMES_BYTES)
    if data.startswith(PARQUET) or is_workbook(data):
        return _names_in_table(read_table(path), str(path))
    text = decode_text(data, str(path), encoding)
    lines = [line for line in lines_of(text) if line.strip() and not line.startswith("#")]
    rows = [[cell for cell in DELIMITER.split(line) if cell.strip()] for line in lines]
    if any(map(_is_names_header, rows[:ROWS_ABOVE_HEADER])):
        return _names_in_table(read_table(path, encoding, silent()), str(path))
    if lines and path.suffix.lower() in (".csv", ".tsv"):
        widths = {sum(map(bool, cells)) for _, cells in split_rows("\n".join(lines), str(path))}
        if lines[1:] and widths == {2}:
            raise PictopicsError(
                f"{path} has two columns, but none is called 'prompt'; add the header "
                "label,prompt, or put each word on a line of its own."
            )
        if widths == {1} and column_key(lines[0]) in LABEL_HEADINGS:
            text = "\n".join(lines[1:])
    return [(word, "") for word in words_in(text)]


def _is_names_header(row: list[str]) -> bool:
    """The heading "English" could be a word of a list, unless it heads one of two columns."""
    keys = set(map(column_key, row))
    has_label = len(row) == 2 or bool(keys.intersection(LABEL_HEADINGS))
    headings = PROMPT_HEADINGS if has_label else PROMPT_HEADINGS[: -len(ENGLISH)]
    return len(row) > 1 and bool(keys.intersection(headings))


def _names_in_table(table: pd.DataFrame, name: str) -> list[tuple[str, str]]:
    prompts = find_column(table, PROMPT_HEADINGS)
    others = [column for column in table if column != prompts]
    labels = others[0] if len(others) == 1 else find_column(others, LABEL_HEADINGS)
    if labels is None:
        raise PictopicsError(f"{name} needs the columns 'label' and 'prompt'; rename its columns.")
    texts = [""] * len(table) if prompts is None else list(map(str, table[prompts]))
    pairs = zip(map(str, table[labels]), texts, strict=True)
    return [(label, text) for label, text in pairs if not COMMENT.match(label)]


def read_seed_words(given: Any, progress: Progress | None = None) -> dict[str, list[str]]:
    """From a file, or from a mapping of names to tags. A line may also be a row of a CSV file."""
    if isinstance(given, str | os.PathLike):
        text = read_text(Path(given).expanduser(), 2**24, progress)
        try:
            given = (
                json.loads(text)
                if text.lstrip().startswith("{")
                else _seeds_in_text(text, str(given))
            )
        except (csv.Error, RecursionError) as error:
            raise PictopicsError(f"Cannot read {given} ({first_line(error)}).") from error
        except json.JSONDecodeError as error:
            raise PictopicsError(f"{given}, line {error.lineno}: {error.msg}.") from error
    filled = isinstance(given, Mapping) and given
    if not filled or not all(isinstance(words, Iterable) for words in given.values()):
        raise PictopicsError("Seed words need lines like `coast: sea, beach, sand`.")
    groups = {
        str(name): split_tags(words if isinstance(words, str) else [str(word) for word in words])
        for name, words in given.items()
    }
    return {name: list(map(lower_case, words)) for name, words in groups.items()}


def seed_ids(
    groups: Mapping[str, list[str]], tags: Tags, progress: Progress
) -> dict[str, list[int]]:
    """Unknown words are reported and left out. A topic with no known word is an error."""
    ids = TagNumbers(tags.names)
    known, unknown = {}, []
    for name, words in groups.items():
        # Split unknown phrases: their parts may be tags.
        split = tokenise if tags.sentences else str.split
        words = [part for word in words for part in ([word] if word in ids else split(word))]
        known[name] = sorted(set(ids.numbers(words).values()))
        unknown += [word for word in words if word not in ids]
        if not known[name]:
            raise PictopicsError(
                f"None of the seed words of {name!r} ({', '.join(words[:5])}) is among the "
                "images' tags; change or remove that line."
            )
    if unknown:
        progress.notice(f"Seed words that are not tags are left out: {', '.join(unknown[:10])}.")
    return known


def _seeds_in_text(text: str, name: str) -> dict[str, list[str]]:
    lines = [
        (number, line)
        for number, line in enumerate(lines_of(text), 1)
        if line.strip(' \t,;\xa0"') and not line.lstrip('"').startswith(("#", "sep=", "```"))
    ]
    for index, (_, line) in enumerate(lines[:LINES_ABOVE_SEED_HEADER]):
        for separator in ":" if ":" in line else ",;\t|":
            header = [column_key(cell) for cell in line.split(separator)]
            if SEED_TOPIC_HEADINGS & set(header) and SEED_WORD_HEADINGS & set(header):
                return _seeds_in_table(header, [line for _, line in lines[index + 1 :]], separator)
    groups: dict[str, list[str]] = {}
    for number, line in lines:
        line = line.replace('"', "").strip(" \t,;\xa0")
        topic, *rest = re.split(r"[:=,;\t|]", line, maxsplit=1)
        if rest and ":" in rest[0] and not line.startswith(f"{topic}:"):
            raise PictopicsError(
                f"{name}, line {number}: expected one name before the colon, as in "
                "`coast: sea, sand`; for other columns, add a header of topic and words."
            )
        words = split_tags(rest[0]) if rest else []
        if words or groups:  # A line without words, before any topic, is a title.
            groups.setdefault(topic.strip(), []).extend(words or split_tags(topic))
    return groups


def _seeds_in_table(header: list[str], lines: list[str], separator: str) -> dict[str, list[str]]:
    """Read the words column, and later columns that are unnamed or named like word2."""
    topic_at = next(index for index, key in enumerate(header) if key in SEED_TOPIC_HEADINGS)
    words_at = next(index for index, key in enumerate(header) if key in SEED_WORD_HEADINGS)
    others = {
        i for i, key in enumerate(header) if key and key.rstrip(digits) not in SEED_WORD_HEADINGS
    }
    groups: dict[str, list[str]] = {}
    ended = (line.replace("\0", "") + "\n" for line in lines)
    for cells in csv.reader(ended, delimiter=separator, skipinitialspace=True):
        if cells and cells[-1].endswith("\n"):
            raise csv.Error(f"a quote in the row of {cells[0][:40]!r} is not closed")
        if len(cells) > topic_at and list(map(column_key, cells)) != header:
            words = [cell for i, cell in enumerate(cells) if i >= words_at and i not in others]
            groups.setdefault(cells[topic_at].strip(), []).extend(split_tags(", ".join(words)))
    return groups
