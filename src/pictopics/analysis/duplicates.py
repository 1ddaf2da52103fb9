"""The table of near-duplicate images, within a group and across groups."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pictopics.analysis.look_alikes import centred_vectors, look_alikes
from pictopics.base.arrays import Array
from pictopics.core.copies import Copies
from pictopics.core.state import ModelState
from pictopics.sources.names import split_id

COLUMNS = """
    image other likeness same_file group other_group across kind agreement overlap row other_row
""".split()
# A copy that shows less of the other picture than this is a crop.
WHOLE_VIEW = 0.96
SPLIT_NAME = re.compile(r"train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval|hold.?out", re.I)


class Link(NamedTuple):
    """How two images are related. Of an image's links, the greatest is the closest."""

    agreement: float
    overlap: float
    kind: str


IDENTICAL = Link(1.0, 1.0, "identical")
SIMILAR = Link(np.nan, np.nan, "similar")


def duplicate_groups(state: ModelState, labels: pd.Series) -> pd.Series:
    """Each image's group: its label, prefixed with its split and source.

    The split is part of the group because a copy in another split leaks test data into training.
    """
    table, names = state.metadata.table, ["top_folder", "source"]
    # A model of release 0.1.0 keeps its groups, and the folders may already give the split.
    if state.copies and "split" in table:
        given = (table.get(name) for name in (*names, labels.name))
        names += [] if any(map(table["split"].equals, given)) else ["split"]
    for name in names:
        if name in table and name != labels.name:
            labels = (table[name] + "/" + labels).str.strip("/").rename(labels.name)
    return labels


def findings_key(state: ModelState) -> Hashable:
    """What tells apart the tables of one fit, as more of its images are inspected."""
    return len(state.uninspected), len(state.copies.pairs) if state.copies else 0


def duplicates(state: ModelState, labels: pd.Series) -> pd.DataFrame:
    """Pair each image with its closest copy within its group, and with that outside it.

    `labels` name the groups. Pairs across groups come first. Images whose pixels were never read
    are paired by the encoder's likeness alone. Frames of one video are paired only across groups.
    """
    vision, twins = state.vision, state.twins
    if vision is None or twins is None:
        return pd.DataFrame(columns=COLUMNS)
    groups, unread = pd.factorize(labels)[0], set(state.uninspected.tolist())
    clips = _clips(state.ids, groups)
    links = {
        (a, b): IDENTICAL if twins[a] == twins[b] else SIMILAR
        for a, b in (look_alikes(state, groups) if unread else ())
        if (a in unread or b in unread) and clips[a] != clips[b]
    }
    if state.copies:
        links |= _closest_copies(state.copies, twins, groups, clips)
    records, vectors_of = [], centred_vectors(state)
    for (a, b), link in links.items():
        first, second = vectors_of([a, b])
        pair = state.ids[a], state.ids[b], min(float(first @ second), 1.0), link is IDENTICAL
        places = labels[a], labels[b], bool(groups[a] != groups[b])
        records.append((*pair, *places, link.kind, link.agreement, link.overlap, a, b))
    table = pd.DataFrame(records, columns=COLUMNS)
    return table.sort_values(["across", "likeness"], ascending=False, ignore_index=True)


def with_leaks(state: ModelState, pairs: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
    """The pairs with the column `leak`, and leaks first. A model of 0.1.0 keeps its order."""
    pairs = pairs.assign(leak=np.array([_is_leak(p, labels) for p in pairs.itertuples()], bool))
    if not state.copies:
        return pairs
    return pairs.sort_values("leak", ascending=False, kind="stable", ignore_index=True)


def _is_leak(pair: Any, labels: pd.Series) -> bool:
    """Whether two copies lie in different splits or sources. The label itself may be the split."""
    one, other = labels[pair.row], labels[pair.other_row]
    if one != other and SPLIT_NAME.fullmatch(one) and SPLIT_NAME.fullmatch(other):
        return True
    places = pair.group.removesuffix(one), pair.other_group.removesuffix(other)
    return bool(places[0].strip("/") != places[1].strip("/"))


def _clips(ids: Sequence[str], groups: Array) -> list[int]:
    """A number for each image, which only the frames of one video in one group share.

    Such frames are bound to look alike. A page that a document holds twice is a true copy.
    """
    first_rows: dict[tuple[str, int], int] = {}
    return [
        first_rows.setdefault((file, groups[row]), row) if fragment.startswith("t=") else row
        for row, (file, fragment) in enumerate(map(split_id, ids))
    ]


def _closest_copies(
    copies: Copies, twins: Array, groups: Array, clips: list[int]
) -> dict[tuple[int, int], Link]:
    """The links by (later row, earlier row). `twins` gives identical files one number."""
    linked: dict[int, list[tuple[Link, int]]] = defaultdict(list)
    for twin in np.flatnonzero(np.bincount(twins) > 1).tolist():
        linked[twin].append((IDENTICAL, twin))
    for (a, b), link in zip(twins[copies.pairs].tolist(), _links(copies), strict=True):
        linked[a].append((link, b))
        linked[b].append((link, a))
    rows = np.flatnonzero(np.isin(twins, list(linked))).tolist()
    # A file's first row in each group stands for its others there.
    first_rows: dict[int, dict[int, int]] = defaultdict(dict)
    for row in rows:
        first_rows[twins[row]].setdefault(groups[row], row)
    result: dict[tuple[int, int], Link] = {}
    for row in rows:
        closest: dict[bool, tuple[Link, int]] = {}
        for link, twin in sorted(linked[twins[row]], key=_closeness, reverse=True):
            within = first_rows[twin].get(groups[row], row)
            outside = (other for group, other in first_rows[twin].items() if group != groups[row])
            for across, other in ((False, within), (True, next(outside, row))):
                if clips[other] != clips[row]:
                    closest.setdefault(across, (link, other))
        result |= {(max(row, other), min(row, other)): link for link, other in closest.values()}
    return result


def _closeness(option: tuple[Link, int]) -> tuple[bool, Link]:
    return option[0] is IDENTICAL, option[0]


def _links(copies: Copies) -> Iterator[Link]:
    for _, _, agreement, overlap, mirrored in copies.records.tolist():
        changes = ["cropped"] * (overlap < WHOLE_VIEW) + ["mirrored"] * bool(mirrored)
        yield Link(agreement, overlap, " and ".join(changes) or "resized")
