"""Noticing that a source is lost from files that, one at a time, would only be skipped.

An unmounted disk says that each file does not exist, and expired credentials that it is denied.
"""

from collections import deque
from collections.abc import Sequence

from pictopics.base.errors import OutageError, UnavailableError, WithheldError
from pictopics.base.execution.local import Executor
from pictopics.features.worker import Failed, Outcome
from pictopics.sources.content import check_witnesses, why_unavailable
from pictopics.sources.items import Item

N_WITNESSES = 3
# More images than both of these are never skipped for being refused or for vanishing.
FEW_WITHHELD, SHARE_WITHHELD = 3, 0.05


class SourceWatch:
    """Raises `OutageError` unless the files that cannot be had are a few in a working source."""

    def __init__(self, items: Sequence[Item]) -> None:
        self._items = items
        self._witnesses: deque[Item] = deque(maxlen=N_WITNESSES)
        self._withheld: list[tuple[Item, UnavailableError]] = []
        self._n_unavailable = 0

    def see(self, position: int, outcome: Outcome) -> None:
        item = self._items[position]
        if not isinstance(outcome, Failed):
            self._witnesses.append(item)
        elif error := outcome.unavailable:
            self._n_unavailable += 1
            # At the first, second, fourth and so on, so that many dead links cost few more reads.
            if self._n_unavailable.bit_count() == 1:
                check_witnesses(self._witnesses)
            if isinstance(error, WithheldError):
                self._withheld.append((item, error))
            if len(self._withheld) > max(FEW_WITHHELD, SHARE_WITHHELD * len(self._items)):
                first, error = self._withheld[0]
                where = f"{first.id} and at least {len(self._withheld) - 1:,} other images"
                raise OutageError.at(where, error.cause)

    def finish(self, executor: Executor) -> None:
        if self._n_unavailable:
            check_witnesses(self._witnesses)
        problems = executor.map(why_unavailable, [item for item, _ in self._withheld])
        for (item, error), problem in zip(self._withheld, list(problems), strict=True):
            if not problem:
                raise OutageError.at(item.id, f"{error.cause}, for a while")
