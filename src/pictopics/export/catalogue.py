"""The user's own table, as it was given, with the model's results in further columns."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pictopics.base.arrays import Array
from pictopics.base.errors import PictopicsError
from pictopics.base.files.atomic import replacing
from pictopics.base.files.cache import cache_root, section_name
from pictopics.base.files.digest import content_digest
from pictopics.base.plurals import count_of
from pictopics.base.runtime import Runtime
from pictopics.folder.identity import picture_key
from pictopics.folder.later_metadata import corrected_columns, index_of, later_changes
from pictopics.metadata.cells import text_of
from pictopics.metadata.describe import DescriptionOptions
from pictopics.metadata.given_table import (
    CHECKSUMS,
    FIRST,
    IDS,
    KEY_MARK,
    OCR_TEXT,
    REVIEWED,
    SUGGESTED,
    GivenTable,
    Grid,
    exported_columns,
    free_prefix,
    is_reviewed,
)
from pictopics.metadata.tags import TAG_COLUMNS, terms_of
from pictopics.metadata.words import caseless, fold
from pictopics.sources.columns import column_key, find_column
from pictopics.tagging.own_tags import spellings, tag_columns
from pictopics.tagging.verdicts import Reviews, suggests_tags, why_no_suggestions
from pictopics.text.ocr import text_column
from pictopics.topics.members import MEMBER_SHARE
from pictopics.topics.sides import sides_of
from pictopics.topics.state import ModelState
from pictopics.topics.view import TopicView

DIGITS = 6

FILE_NAME = "file_name"


# Permissions for the copies of users' tables in the cache.
OWNER_ONLY = 0o600


def reviewed_tags(reviews: Reviews, grid: Grid, images: Sequence[Sequence[int]]) -> list[str]:
    """A cell for each row of the grid's body, whose images are `images`.

    A row that has no image keeps its own tags, since a later fit may have that image.
    """
    state = reviews.state
    spelled = spellings(state)

    def corrected(rows: Sequence[int]) -> list[str]:
        """A row may have several images, such as front and back. A verdict on one is on all."""
        verdicts = [reviews.by_row.get(row, {}).items() for row in rows]
        kept = {key: tag for each in verdicts for key, (tag, v) in each if v != "rejected"}
        rejected = {key for each in verdicts for key, _ in each} - kept.keys()
        tags = {caseless(tag): tag for row in rows for tag in reviews.tags_of(row)}
        return [spelled.get(key, tag) for key, tag in tags.items() if fold(tag) not in rejected]

    own = _tags_in(grid, state) if not all(images) else [[] for _ in images]
    pairs = zip(images, own, strict=True)
    return as_cells([corrected(rows) if rows else tags for rows, tags in pairs])


def _tags_in(grid: Grid, state: ModelState) -> list[list[str]]:
    tags, headings = state.tags, grid.headings
    heading = next(filter(is_reviewed, headings), None)
    are_sentences = bool(tags and tags.sentences and not heading)
    heading = heading or find_column(headings, [column_key(tags.column)] if tags else TAG_COLUMNS)
    column = headings.index(heading) if heading else -1
    cells = [[text_of(grid.cell(row, column))] for row in grid.body]
    return terms_of(cells, are_sentences, "").documents


def as_cells(tags: list[list[str]]) -> list[str]:
    """Tags are joined with semicolons. Those that would then be misread are written as a list."""
    special = r"[;|\uff1b]|^[=+\-@\[(#]"
    has_semicolons = any(
        len(own) > 1 and not re.search(special, "\n".join(own), re.M) for own in tags
    )
    misread = re.compile(special if has_semicolons else rf"{special}|[\s,]")
    return [
        json.dumps(own, ensure_ascii=False) if any(map(misread.search, own)) else "; ".join(own)
        for own in tags
    ]


def leading_topics(view: TopicView, rows: list[int]) -> tuple[Array, list[int]]:
    """The shares of one object's images; and its largest topic, then others that cover a tenth.

    Each image counts for as much of it as is not hidden. An object that is almost all hidden has
    no largest topic.
    """
    coverage = view.coverage[rows]
    visible = coverage.sum(axis=1) + np.finfo(float).tiny
    own, held = (np.average(each, 0, visible) for each in (view.image_topics[rows], coverage))
    if visible.max() < MEMBER_SHARE:
        return own, []
    main, *others = np.argsort(-own, kind="stable").tolist()
    return own, [main, *(k for k in others if held[k] >= MEMBER_SHARE)]


def result_columns(
    view: TopicView, reviews: Reviews, images: Sequence[Sequence[int]]
) -> dict[str, list[Any]]:
    """`images` has the model's rows for each row of the table."""
    names = [name for name, _ in view.names]
    columns: dict[str, list[Any]] = {name: [] for name in FIRST}
    shares, sides = [], sides_of(view.state)
    for rows in images:
        cells: Sequence[Any] = [None] * (len(FIRST) + len(view))
        if rows:
            own, main_first = leading_topics(view, sides.pictorial(rows))
            rounded = own.round(DIGITS).tolist()
            cells = [None] * len(FIRST) + rounded
            if main_first:
                main, listed = main_first[0], "; ".join(names[k] for k in main_first)
                cells = [view.numbers[main], names[main], rounded[main], listed, *rounded]
        for name, cell in zip(FIRST, cells, strict=False):
            columns[name].append(cell)
        shares.append(cells[len(FIRST) :])
    if suggests_tags(view.state):
        by_row = reviews.open_suggestions().groupby("row")["tag"].agg(list).to_dict()
        suggested = ([tag for row in rows for tag in by_row.get(row, ())] for rows in images)
        columns[SUGGESTED] = as_cells([list(dict.fromkeys(each)) for each in suggested])
    by_topic = map(list, zip(*shares, strict=True))
    return columns | {f"topic_{n}": each for n, each in zip(view.numbers, by_topic, strict=True)}


def identity_columns(state: ModelState, images: Sequence[Sequence[int]]) -> dict[str, list[Any]]:
    """Ids with checksums, since a later fit may have other pictures under the same file names."""
    keys = ([KEY_MARK + picture_key(state, row) for row in rows] for rows in images)
    ids = ["; ".join(state.ids[row] for row in rows) for rows in images]
    return {IDS: ids, CHECKSUMS: list(map(" ".join, keys))}


@dataclass(frozen=True)
class Catalogue:
    """`grid` has the user's cells, in `width` columns, of which `column` names the images.

    Its first `n_given` rows are the user's, and the rest are for images that had none. Each column
    of `added` has a cell for each row of the grid's body. `file` is the workbook or Parquet file
    that was given, if it is at hand, and `replaced` the places in it of the columns that came from
    an earlier export, by their headings now. A workbook that had several tables gives each of them
    as one of the `sheets`.
    """

    grid: Grid
    width: int
    column: int
    n_given: int
    added: dict[str, list[Any]]
    file: bytes
    replaced: dict[str, int]
    sheets: Sequence["Catalogue"] = ()

    def rows(self) -> list[list[Any]]:
        """Titles and blank rows gain no cells."""
        ours = dict(zip(self.grid.body, zip(*self.added.values(), strict=True), strict=True))
        ours[self.grid.header] = tuple(self.added)
        return [
            [*(row + [None] * self.width)[: self.width], *ours[number]] if number in ours else row
            for number, row in enumerate(self.grid.rows)
        ]


def catalogue_of(
    view: TopicView,
    reviews: Reviews,
    runtime: Runtime,
    tables: DescriptionOptions | None = None,
    *,
    all_images: bool = False,
    as_workbook: bool = False,
) -> Catalogue:
    """Use the tables that the model has kept, unless `tables` names others."""
    state, notice = view.state, runtime.progress.notice
    given: Sequence[GivenTable] = state.metadata.given
    if tables and tables.tables:
        joiner = tables.joiner(index_of(state, runtime), runtime.progress)
        joiner.named(tables.tables)
        given = joiner.given
    given, file = [_restored(each, runtime) for each in given], b""
    if len({each.file for each in given}) == 1 and given[0].file:
        file = private_copy(given[0], given[0].file, runtime)
        if as_workbook and not file and not given[0].name.lower().endswith(".parquet"):
            raise _incomplete_table_error(given[0], "its formats, formulas and other sheets")
    if given:
        grid, column, images = _stacked(state, given)
    else:
        notice(
            "The model holds no table of yours, so this one is made from what it knows of each "
            "image. To have your own table back, give it in `metadata`."
        )
        grid, column, images = Grid([[FILE_NAME, *_own_headings(state)]], 0, []), 0, []
    n_given, n_matched = len(grid.rows) if given else 0, sum(map(bool, images))
    lacking = sorted(set(range(len(state.ids))).difference(*images))
    if given:
        files = list(dict.fromkeys(each.name or "your table" for each in given))
        names = ", ".join(files[:3] + (["..."] if files[3:] else []))
        notice(f"{n_matched:,} of the {count_of(len(images), 'row')} of {names} have an image.")
        if outdated := _outdated_columns(state, grid, images):
            notice(
                f"Your cells are as you gave them in {names}, without what later tables said "
                f'about {", ".join(map(repr, outdated))}. `to="xlsx"` has that too.'
            )
    if lacking and (all_images or not given):
        grid, column = _with_rows_for(state, lacking, grid, column)
        images += [[row] for row in lacking]
    elif lacking:
        notice(
            f"There is no row for {count_of(len(lacking), 'image')}; `all_images=True` adds them."
        )

    if not (as_workbook and file and given[1:]):
        whole = _with_results(view, reviews, grid, column, images, n_given)
        whole = replace(whole, file=b"" if given[1:] else file)
    else:
        sheets, rest = [], images
        for table in given:
            grid, column, n_given = table.grid, table.column, len(table.grid.rows)
            images, rest = rest[: len(grid.body)], rest[len(grid.body) :]
            if table is given[-1] and rest:
                grid, column = _with_rows_for(state, lacking, grid, column)
                images += rest
            sheets.append(_with_results(view, reviews, grid, column, images, n_given))
        whole = replace(sheets[0], file=file, sheets=sheets)
    if suggests_tags(state) and reviews.open_suggestions().empty:
        notice(f"The column {SUGGESTED} is empty. {why_no_suggestions(reviews)}")
    if whole.replaced:
        notice("The columns that an earlier export added to the table are replaced.")
    return whole


def _outdated_columns(state: ModelState, grid: Grid, images: list[list[int]]) -> list[str]:
    """The columns that a later table added or changed, and whose cells in the grid differ."""
    table, later = state.metadata.table, later_changes(state, state)[0]

    def differs(name: str) -> bool:
        heading = find_column(grid.headings, [column_key(name)])
        column, cells = grid.headings.index(heading) if heading else -1, table[name].to_numpy()
        given = (str(text_of(grid.cell(row, column))) for row in grid.body)
        pairs = zip(given, images, strict=True)
        return any(cells[row] and cells[row] != cell for cell, rows in pairs for row in rows)

    names = [n for n in corrected_columns(state) if n in later and n != text_column(state)]
    return [name for name in names if name not in tag_columns(state, table) and differs(name)]


def _with_results(
    view: TopicView,
    reviews: Reviews,
    grid: Grid,
    column: int,
    images: list[list[int]],
    n_given: int,
) -> Catalogue:
    state, earlier = view.state, exported_columns(grid.headings)
    added = result_columns(view, reviews, images)
    tags_changed = set(tag_columns(state, state.metadata.table)) & {*corrected_columns(state)}
    if (
        len(reviews)
        or REVIEWED in earlier
        or tags_changed
        or (state.tags and not state.tags.column)
    ):
        added[REVIEWED] = reviewed_tags(reviews, grid, images)
    own = [heading for n, heading in enumerate(grid.headings) if n not in earlier.values()]
    if (name := text_column(state)) and not find_column(own, [column_key(name)]):
        cells = state.metadata.table[name].to_numpy()
        added[OCR_TEXT] = [" ".join(filter(None, cells[rows])) for rows in images]
    added |= identity_columns(state, images)
    if places := set(earlier.values()):
        rows = [[cell for n, cell in enumerate(row) if n not in places] for row in grid.rows]
        grid, column = replace(grid, rows=rows), column - sum(n < column for n in places)
    prefix = free_prefix(added, grid.headings)
    added = {prefix + name: cells for name, cells in added.items()}
    replaced = {prefix + name: place for name, place in earlier.items()}
    return Catalogue(grid, len(grid.headings), column, n_given, added, b"", replaced)


def _restored(table: GivenTable, runtime: Runtime) -> GivenTable:
    """The table with the cells that the model's folder does not hold."""
    if whole := private_copy(table, table.whole, runtime):
        return replace(table, packed=whole)
    if table.whole:
        raise _incomplete_table_error(
            table, "positions, the signatures of URLs or the images' full paths"
        )
    return table


def _incomplete_table_error(table: GivenTable, lacking: str) -> PictopicsError:
    return PictopicsError(
        f"The model's copy of {table.name or 'your table'} lacks {lacking}, and the cache no "
        "longer has them. Give it to the export in `metadata`, or to the model by `add_metadata`."
    )


def _stacked(state: ModelState, tables: Sequence[GivenTable]) -> tuple[Grid, int, list[list[int]]]:
    """The tables one below the other, the column that names images, and each body row's images."""
    first = tables[0].grid
    rows, body, images = [list(row) for row in first.rows], list(first.body), []
    place = {key: n for n, key in enumerate(_keys(first))}
    described = {id_ for table in tables for id_ in table.ids}
    lacking = [id_ for id_ in state.ids if id_ not in described]
    for number, table in enumerate(tables):
        grid = table.grid
        # Images that joined the model later may have had a row all along.
        later = table.matching(state.ids).renamed(dict(zip(lacking, lacking, strict=True)))
        by_row = later.images | table.images
        known = ([id_ for id_ in by_row.get(row, ()) if id_ in state.row_of] for row in grid.body)
        images += [[state.row_of[id_] for id_ in ids] for ids in known]
        if number == 0:
            continue
        keys = _keys(grid)
        for key, heading in zip(keys, grid.rows[grid.header], strict=True):
            if key not in place:
                place[key] = len(place)
                rows[first.header].append(heading)
        for row in grid.body:
            cells = dict(zip(keys, grid.rows[row], strict=False))
            body.append(len(rows))
            rows.append([cells.get(key) for key in place])
    return replace(first, rows=rows, body=body), tables[0].column, images


def _keys(grid: Grid) -> list[tuple[str, int]]:
    """Each heading, with the number of times that it has occurred so far."""
    seen: Counter[str] = Counter()
    keys = []
    for heading in grid.headings:
        keys.append((heading, seen[heading]))
        seen[heading] += 1
    return keys


def _own_headings(state: ModelState) -> list[str]:
    is_taken = {name: column_key(name) == column_key(FILE_NAME) for name in state.metadata.table}
    return [f"original_{name}" if taken else name for name, taken in is_taken.items()]


def _with_rows_for(
    state: ModelState, images: list[int], grid: Grid, column: int
) -> tuple[Grid, int]:
    """Append rows, with the ids of `images` and whatever the model knows for the other columns."""
    rows, table = [list(row) for row in grid.rows], state.metadata.table
    if column < 0:
        column = len(rows[grid.header])
        rows[grid.header].append(FILE_NAME)
    known = dict(zip(_own_headings(state), table, strict=True))
    columns = []
    for heading in map(str, map(text_of, rows[grid.header])):
        name = heading if heading in known else find_column(known, [column_key(heading)])
        columns.append(table[known[name]].iloc[images].tolist() if name else [None] * len(images))
    columns[column] = [state.ids[row] for row in images]
    body = [*grid.body, *range(len(rows), len(rows) + len(images))]
    return replace(grid, rows=rows + list(map(list, zip(*columns, strict=True))), body=body), column


def keep_private_copies(state: ModelState, runtime: Runtime) -> None:
    """Keep in the cache what a model's folder must not hold of the user's tables.

    Only their owner can read the copies, as a cache may be shared. A read-only one keeps nothing.
    """
    for table in state.metadata.given:
        for digest, data in table.private.items():
            with suppress(OSError):
                if not _private_path(digest, runtime).exists():
                    with replacing(_private_path(digest, runtime)) as temporary:
                        temporary.touch(OWNER_ONLY)
                        temporary.write_bytes(data)
    for path in _private_path("", runtime).glob("*"):  # Release 0.2.0 left them readable by all.
        with suppress(OSError):
            path.chmod(OWNER_ONLY)


def private_copy(table: GivenTable, digest: str, runtime: Runtime) -> bytes:
    """The contents with this digest, or none if the cache has lost them."""
    if not digest or digest in table.private:
        return table.private.get(digest, b"")
    with suppress(OSError):
        if content_digest(data := _private_path(digest, runtime).read_bytes()) == digest:
            return data
    return b""


def _private_path(digest: str, runtime: Runtime) -> Path:
    return cache_root(runtime.cache) / section_name("results", "tables") / digest
