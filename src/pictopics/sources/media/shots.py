"""Dividing a video into shots, in one pass and from tiny copies of its frames.

A shot ends at a cut: a lasting jump in the picture, far larger than the motion around it. It also
ends once nothing is left of its opening picture, as after a dissolve or a pan to another view.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from pictopics.base.arrays import Array

# Increase this when a change here gives other shots, since they are kept in the cache.
SHOTS_VERSION = 1
# Times are in milliseconds, and distances are mean differences of colours from 0 to 1.
GLIMPSE_INTERVAL, GLIMPSE_SIZE = 100, (32, 18)
# A cut is judged by this many glimpses on each side, within this time. So a flash is no cut.
N_AROUND, AROUND = 3, 450
LEAST_JUMP, JUMP_OVER_MOTION = 0.03, 2.5
# A shot's opening picture is the one at this time, by which a dissolve into it has ended.
SETTLING = 1000
LEAST_DRIFT, MOST_CORRELATION, SHORTEST_DRIFT = 0.1, 0.3, 2000
SHORTEST_SHOT = 250
# No colour in a black frame is brighter than this.
BLACK = 0.06


class Glimpse(NamedTuple):
    time: int
    pixels: Array


@dataclass
class _Shot:
    first: int
    last: int
    opening: Array


def shot_times(frames: Iterable[tuple[int, Array]]) -> list[int]:
    """The middle of each shot. Black stretches belong to none, unless the video has no other."""
    glimpses = (Glimpse(time, pixels.astype(np.float32) / 255) for time, pixels in frames)
    times: list[int] = []
    shot, now = None, None

    def end_shot(end: int) -> None:
        if shot and end - shot.first >= SHORTEST_SHOT:
            times.append((shot.first + shot.last) // 2)

    step = 0
    for before, after in _surroundings(glimpses):
        now, step = after[0], after[0].time - before[-1].time if before else 0
        is_black = now.pixels.max() <= BLACK
        if shot and (is_black or _is_cut(before, after, shot) or _has_drifted(after, shot)):
            end_shot(now.time)
            shot = None
        if not is_black:
            shot = shot or _Shot(now.time, now.time, now.pixels)
            shot.last = now.time
            if now.time - shot.first <= SETTLING:
                shot.opening = now.pixels
    if now is None:
        return []
    end_shot(now.time + step)
    return times or [now.time // 2]


def _surroundings(glimpses: Iterable[Glimpse]) -> Iterator[tuple[list[Glimpse], list[Glimpse]]]:
    """For each glimpse, those just before it; and itself with those just after it."""
    past: deque[Glimpse] = deque(maxlen=N_AROUND)
    coming: deque[Glimpse] = deque()

    def advance() -> tuple[list[Glimpse], list[Glimpse]]:
        before = [each for each in past if past[-1].time - each.time < AROUND]
        after = [each for each in coming if each.time - coming[0].time < AROUND]
        past.append(coming.popleft())
        return before, after

    for glimpse in glimpses:
        coming.append(glimpse)
        if len(coming) == N_AROUND:
            yield advance()
    while coming:
        yield advance()


def _is_cut(before: list[Glimpse], after: list[Glimpse], shot: _Shot) -> bool:
    if _distance(before[-1].pixels, after[0].pixels) < LEAST_JUMP:
        return False
    jump = min(_distance(one.pixels, other.pixels) for one, other in product(before, after))
    before = [each for each in before if each.time >= shot.first]
    motion = max(map(_least_step, (before, after)))
    return jump >= max(LEAST_JUMP, JUMP_OVER_MOTION * motion)


def _has_drifted(after: list[Glimpse], shot: _Shot) -> bool:
    """A change of exposure moves the colours too, but leaves the pictures correlated."""
    return after[0].time - shot.first >= SHORTEST_DRIFT and all(
        _distance(shot.opening, each.pixels) >= LEAST_DRIFT
        and _correlation(shot.opening, each.pixels) <= MOST_CORRELATION
        for each in after
    )


def _least_step(glimpses: list[Glimpse]) -> float:
    steps = (_distance(one.pixels, other.pixels) for one, other in pairwise(glimpses))
    return min(steps, default=0.0)


def _distance(one: Array, other: Array) -> float:
    return float(np.abs(one - other).mean())


def _correlation(one: Array, other: Array) -> float:
    one, other = (each - each.mean(axis=(0, 1)) for each in (one, other))
    return float((one * other).sum() / max(np.sqrt((one**2).sum() * (other**2).sum()), 1e-6))
