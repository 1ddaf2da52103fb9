"""A model's metadata columns as the page uses them: to filter by, to chart and to show.

No list of headings could keep out all that is private. So a column goes in only if the page has a
use for it, or if the user has named it.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd
from scipy import sparse

from pictopics.base.arrays import Array
from pictopics.base.corpus import Corpus, offsets_of
from pictopics.base.errors import PictopicsError
from pictopics.metadata.dates import date_columns
from pictopics.metadata.given_table import OCR_TEXT
from pictopics.metadata.image_table import Metadata, made_from_folders, own_fragment_columns
from pictopics.metadata.words import TagNumbers
from pictopics.report.texts import shown
from pictopics.shares.groups import (
    PERIODS,
    SEPARATOR,
    Groups,
    groups_in,
    groups_or_ranges,
    holds_numbers,
    period_groups,
    quantities_in,
)
from pictopics.sources.columns import column_key, find_column
from pictopics.tagging.added_tags import ADDED, with_added_column
from pictopics.tagging.own_tags import main_tag_column, own_tags
from pictopics.tagging.verdicts import Reviews
from pictopics.text.typical_words import text_columns
from pictopics.topics.state import ByIdentity, ModelState

# In order of preference. A column "name" is as likely to hold a person's.
TITLE_COLUMNS = ("title", "headline", "caption", "description")
DATES_CHARTED, GROUPINGS_CHARTED = 2, 8
MOST_GROUPS, LEAST_MEAN_SIZE, LONGEST_GROUP = 200, 2, 60
# A group's name may have two small numbers or years, as in "Box 12", "35mm" or "1840-1911".
NUMBER, MOST_NUMBERS = re.compile(r"(?<![\w.])(?:\d{1,2}|(?:1[5-9]|20)\d\d)(?![.,]?\d)"), 2
# Any other digit may be part of a code, and these signs are those of addresses, paths and places.
NOT_PLAIN = re.compile(r"[\d@\\°]|\S/|/\S|\w\.\w\w")
# Even a few plain names can be those of accounts or of private people, and a few plain words
# can be a secret.
PERSONAL_HEADING = re.compile(
    r"user|account|owner|author|uploader|contributor|donor|customer|client|employee|student|patient"
    r"|participant|respondent|person|contact|mail|phone|address|birth|login|handle"
    r"|lender|depositor|staff|home|diagnos|password|secret|confidential|private|internal|note"
    r"|(^|first|last|full|real|sur|nick|screen) ?name$|\b(u?id|dob|born|by)\b"
)
MOST_NAMED = 30

MAX_VALUES = 2000
# A larger collection's columns are judged by a sample of about this many rows.
ROWS_SAMPLED = 10_000


def page_columns(state: ModelState) -> list[str]:
    """The user's own choices come first. Columns that they name replace the plain groupings."""
    metadata = state.metadata
    covariates = [re.sub(r"^C\((.*)\)$", r"\1", each) for each in metadata.covariates]
    chosen = [metadata.label, *(metadata.in_pages or ()), *covariates, main_tag_column(state)]
    from_ids = made_from_folders(metadata, state.ids[: state.n_fitted])
    from_ids += own_fragment_columns(metadata, state.ids)
    private = metadata.hidden | {metadata.weights, *filter(_is_personal, metadata.table)}
    private |= {find_column(metadata.table, [column_key(OCR_TEXT)])}
    others = [name for name in metadata.table if name not in private]
    dates = date_columns(metadata)
    needed = [find_column(others, TITLE_COLUMNS), *from_ids]
    needed += [name for name in dates if name in others][:DATES_CHARTED]
    if metadata.in_pages is None:
        rest = (name for name in others if name not in (*dates, *chosen, *needed))
        groupings = (name for name in rest if _has_plain_groups(metadata, name))
        needed += islice(groupings, GROUPINGS_CHARTED - bool(metadata.label))
    in_order = [name for name in metadata.table if name in needed]
    return [name for name in dict.fromkeys(chosen + in_order) if name in metadata.table]


def column_notices(state: ModelState) -> list[str]:
    """What the report holds of the user's tables, and what it leaves out."""
    metadata, held = state.metadata, page_columns(state)
    ours = [*made_from_folders(metadata, state.ids[: state.n_fitted]), main_tag_column(state)]
    notices = []
    if set(held) - set(ours):
        notices.append(f"The report holds the columns {_listed(held)}; `columns` chooses others.")
    if others := [name for name in metadata.table if name not in held]:
        notices.append(
            f"The report leaves out {_listed(others)}. The workbench shows every column, and "
            "`columns` puts any in the report."
        )
    return notices


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if names[MOST_NAMED:] else ""
    return ", ".join(map(repr, names[:MOST_NAMED])) + more


def _is_personal(heading: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", heading)
    return bool(PERSONAL_HEADING.search(words.casefold().strip()))


def _has_plain_groups(metadata: Metadata, name: str) -> bool:
    """Ids, addresses, paths and coordinates are not plain, however few of them there are."""
    cells = metadata.table[name].unique()
    # This spares the work of grouping a large column whose values are nearly all different.
    if len({part for cell in cells for part in re.split(r"[;|]\s*", cell)}) > 2 * MOST_GROUPS:
        return False
    groups = groups_in(metadata, name)
    divides = len(groups.names) > 1 or 0 < groups.sizes.sum() < len(metadata.table)
    if not divides or len(groups.names) > MOST_GROUPS or groups.sizes.mean() < LEAST_MEAN_SIZE:
        return False
    return all(map(_is_plain, groups.names))


def _is_plain(value: str) -> bool:
    rest, n_numbers = NUMBER.subn("", value)
    return len(value) <= LONGEST_GROUP and n_numbers <= MOST_NUMBERS and not NOT_PLAIN.search(rest)


def tag_groups(reviews: Reviews) -> Groups:
    """The workbench asks again after each verdict, so only the verdicts are read again."""
    state, own = reviews.state, own_tags(reviews.state)
    given = state.cached(lambda: _given(own), ByIdentity(own))
    names = list(given.names)
    known, new = TagNumbers(given.names), dict[str, int]()
    changes = []
    for row, verdicts in reviews.by_row.items():
        for key, (tag, verdict) in verdicts.items():
            if (number := known.get(tag)) is None:
                number = new.setdefault(key, len(names))
                if number == len(names):
                    names.append(tag)
            changes.append((-1 if verdict == "rejected" else 1, row, number))
    signs, rows, columns = np.array(changes, int).reshape(-1, 3).T
    held = given.of_image.copy()
    held.resize((len(own), len(names)))
    held = sparse.csr_array(held + sparse.csr_array((signs, (rows, columns)), held.shape) > 0)
    order = sorted(np.unique(held.indices).tolist(), key=lambda n: names[n].casefold())
    return Groups([names[n] for n in order], sparse.csr_array(held[:, order]).astype(np.int32))


def _given(tags: list[list[str]]) -> Groups:
    numbers, names = pd.factorize(np.array([tag for own in tags for tag in own], object))
    corpus = Corpus(numbers.astype(np.int32), offsets_of(list(map(len, tags))), len(names))
    return Groups(list(names), corpus.to_counts().sign())


class Columns:
    """The groups of each column are worked out once, so keep this while the metadata stays.

    `names` are the columns to show, by default all. `of_tags` is the one that lists the tags,
    and `of_added` the one that lists those which the user has added.
    """

    def __init__(self, reviews: Reviews, names: Iterable[str] | None = None) -> None:
        state = reviews.state
        self.metadata, self._reviews = state.metadata, reviews
        self._groups: dict[str, Groups] = {}
        self._periods: dict[str, dict[str, Groups]] = {}
        self._choices: dict[str, Groups] = {}
        first = [state.metadata.label, *(state.metadata.in_pages or ())]
        held = list(state.metadata.table if names is None else names)
        self.names: list[str] = [name for name in dict.fromkeys(first + held) if name in held]
        self.of_tags = main_tag_column(state)
        if state.tags and state.tags.sentences and self.of_tags == state.tags.column:
            self.of_tags = ""
        self.of_added = ""
        self._take_added_tags()

    def after(self, reviews: Reviews) -> "Columns":
        """The same columns with other verdicts."""
        other = copy(self)
        other._reviews = reviews
        other._groups, other._choices = (
            {
                name: groups
                for name, groups in known.copy().items()
                if name not in (self.of_tags, self.of_added)
            }
            for known in (self._groups, self._choices)
        )
        other._take_added_tags()
        return other

    def _take_added_tags(self) -> None:
        own = self._reviews.state.metadata
        self.metadata = with_added_column(own, self._reviews)
        self.names = [name for name in self.names if name != self.of_added]
        self.of_added = "" if self.metadata is own else ADDED
        self.names += filter(None, [self.of_added])
        self.cells = {name: self.metadata.table[name].to_numpy() for name in self.names}

    def cell(self, name: str, row: int) -> str:
        if name == self.of_tags and self._reviews.by_row.get(row):
            return "; ".join(self._reviews.tags_of(row))
        return str(self.cells[name][row])

    @cached_property
    def dates(self) -> list[str]:
        """Any that the user has chosen come first."""
        dates = [name for name in date_columns(self.metadata) if name in self.names]
        return sorted(dates, key=lambda name: name not in (self.metadata.in_pages or ()))

    @cached_property
    def title(self) -> str | None:
        """The column that best stands for an image under its picture."""
        named = {column_key(name): name for name in self.names}
        return next((named[key] for key in (*TITLE_COLUMNS, "name") if key in named), None)

    @property
    def groupings(self) -> list[str]:
        """The columns that sort the images into groups, unlike titles and other unique values."""
        return self._own_groupings + [self.of_added] * bool(self.of_added)

    @cached_property
    def _own_groupings(self) -> list[str]:
        names = (name for name in self.names if name != self.of_added)
        return [name for name in names if name in self.dates or self._is_grouping(name)]

    @property
    def filters(self) -> list[str]:
        """The groupings whose values fit in a menu."""
        return self._own_filters + [self.of_added] * bool(self.of_added)

    @cached_property
    def _own_filters(self) -> list[str]:
        return [n for n in self._own_groupings if 1 < len(self.groups(n).names) <= MAX_VALUES]

    @cached_property
    def with_numbers(self) -> list[str]:
        """The columns that could be an outcome. Quantities come first."""
        names = (name for name in self.names if name not in (*self.dates, self.of_added))
        found = [name for name in names if holds_numbers(self.metadata.table[name])]
        return sorted(found, key=lambda name: quantities_in(self.metadata, name) is None)

    @cached_property
    def with_text(self) -> list[str]:
        return text_columns(self.metadata, [name for name in self.names if name != self.of_added])

    def groups(self, name: str) -> Groups:
        """Dates are grouped by period, and the tags' own column by tag."""
        if name not in self._groups:
            self._groups[name] = self._make_groups(name)
        return self._groups[name]

    def periods(self, name: str) -> dict[str, Groups]:
        """A column's dates in their usual period, and then in each longer one that divides them."""
        if name not in self._periods:
            usual = period_groups(self.metadata, name)
            # The name of a month has one hyphen, and that of a day has two.
            place = PERIODS.index("year") + "".join(usual.names[:1]).count("-")
            longer = {each: period_groups(self.metadata, name, each) for each in PERIODS[:place]}
            divided = {each: groups for each, groups in longer.items() if len(groups.names) > 1}
            self._periods[name] = {PERIODS[place]: usual} | dict(reversed(divided.items()))
        return self._periods[name]

    def readable_periods(self, name: str) -> list[Groups]:
        with suppress(PictopicsError):  # The chart over time says what is wrong with the dates.
            if name in self.dates:
                return list(self.periods(name).values())
        return []

    def few_groups(self, name: str, most: int) -> Groups:
        """As `groups`, but dates take a longer period if they would make more than `most`."""
        groupings = self.readable_periods(name) or [self.groups(name)]
        return next((each for each in groupings if len(each.names) <= most), groupings[-1])

    def choices(self, name: str) -> Groups:
        """What a filter offers: a column's groups, after any longer periods of its dates."""
        if name not in self._choices:
            groupings = self.readable_periods(name)[::-1] or [self.groups(name)]
            of_image = sparse.csr_array(sparse.hstack([each.of_image for each in groupings]))
            self._choices[name] = Groups([n for each in groupings for n in each.names], of_image)
        return self._choices[name]

    def values(self, name: str, among: Array | None = None) -> list[tuple[str, int]]:
        """Each group's name and its size, or its number of images in the mask `among`."""
        groups = self.choices(name)
        sizes = groups.sizes if among is None else among.astype(int) @ groups.of_image
        return list(zip(map(shown, groups.names), sizes.tolist(), strict=True))

    def passing(self, conditions: Iterable[tuple[str, str]]) -> Array | None:
        """A mask of the images that have each column's value, or None if there is no condition."""
        masks = []
        for name, value in conditions:
            groups = self.choices(name)
            masks.append(groups.of_image @ np.array([shown(n) == value for n in groups.names]) > 0)
        return np.logical_and.reduce(masks) if masks else None

    def _make_groups(self, name: str) -> Groups:
        if name == self.of_tags:
            return tag_groups(self._reviews)
        try:
            if name in self.dates:
                return period_groups(self.metadata, name)
        except PictopicsError:
            pass  # The chart over time says what is wrong with these dates.
        return groups_or_ranges(self.metadata, name)

    def _is_grouping(self, name: str) -> bool:
        if name == self.metadata.weights:
            return False
        if quantities_in(self.metadata, name) is not None:
            return True
        sample = self.cells[name][:: len(self.cells[name]) // ROWS_SAMPLED + 1]
        # Spare the work of grouping a large column whose values are nearly all different.
        if len({part for cell in sample for part in SEPARATOR.split(cell)}) > 3 * MAX_VALUES:
            return False
        sizes = self.groups(name).sizes
        return bool(1 < len(sizes) <= MAX_VALUES and sizes.mean() >= 2)
