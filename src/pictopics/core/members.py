"""Which images stand for a topic."""

import numpy as np

from pictopics.base.arrays import Array

# An image is a member of a topic that covers this much of it.
MEMBER_SHARE = 0.1


def exemplars(shares: Array, n: int, twins: Array | None = None) -> Array:
    """The rows with the highest `shares`. Rows with equal `twins` count once."""
    order = np.argsort(-shares, kind="stable")[: 20 * n]
    if twins is not None:
        order = order[np.sort(np.unique(twins[order], return_index=True)[1])]
    # The best image is shown even where a topic has no members.
    return order[: max(1, min(n, int((shares[order] >= MEMBER_SHARE).sum())))]


def random_members(shares: Array, n: int, rng: np.random.Generator) -> Array:
    """Members drawn in proportion to their shares. Exemplars hide a glued topic; these show it.

    A shorter draw from the same generator is the start of a longer one.
    """
    members = np.flatnonzero(shares >= MEMBER_SHARE)
    race = rng.exponential(size=len(members)) / shares[members]
    return members[np.argsort(race, kind="stable")[:n]]
