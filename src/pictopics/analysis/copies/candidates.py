"""The few images that each image may be a copy of, found by sorting and not by trying all pairs."""

import numpy as np

from pictopics.analysis.copies.landmarks import MIRROR, Atlas
from pictopics.base.arrays import Array
from pictopics.base.jit import kernel

N_SORTS = 12
# A code is compared with this many that follow it in each sort.
WINDOW = 24
# Codes are sorted by some of their first bits, which are the least changed in a copy.
STEADY_BITS, KEY_BITS = 40, 28
PIVOTS = np.array([bit for bit in range(12) if MIRROR >> bit & 1], np.uint64)
FARTHEST_MATCH = 14
N_CANDIDATES = 6


def candidates_of(atlas: Atlas) -> Array:
    """A row of other images for each image, filled up with -1.

    Each landmark votes for the other image that has the nearest code. An image's candidates are
    those with the most votes, and the one whose whole picture has the nearest code.
    """
    offsets, images = np.array(atlas.offsets), np.arange(len(atlas.wholes), dtype=np.int32)
    owners = np.repeat(images, np.diff(offsets))
    voted, distances = _nearest_in_others(atlas.codes[: len(owners)], owners)
    by_whole, _ = _nearest_in_others(np.array(atlas.wholes), images)
    return np.column_stack([_most_voted(voted, distances, offsets), by_whole])


def _nearest_in_others(codes: Array, owners: Array) -> tuple[Array, Array]:
    """For each code, the other owner of the nearest that was met, or -1, and how near it is."""
    nearest = np.full(len(codes), -1, np.int32)
    distances = np.full(len(codes), FARTHEST_MATCH + 1, np.uint8)
    rng = np.random.default_rng(0)
    for _ in range(N_SORTS):
        bits = rng.permutation(STEADY_BITS).astype(np.uint64)
        pivot = rng.choice(PIVOTS)
        keys = _keys(codes, bits[bits != pivot][:KEY_BITS], pivot)
        keys.sort()
        _compare_neighbours(keys, codes, owners, nearest, distances)
        del keys  # Or else two sets of keys would be in memory at once.
    return nearest, distances


@kernel
def _keys(codes: Array, bits: Array, pivot: np.uint64) -> Array:
    """Each code's `bits`, followed by its position.

    A code whose `pivot` bit is set is mirrored first, so mirror images get the same key.
    """
    keys, one = np.empty(len(codes), np.uint64), np.uint64(1)
    for n in range(len(codes)):
        code, key = codes[n] ^ MIRROR if codes[n] >> pivot & one else codes[n], np.uint64(0)
        for bit in bits:
            key = key << one | code >> bit & one
        keys[n] = key << np.uint64(64 - KEY_BITS) | np.uint64(n)
    return keys


@kernel
def count_bits(value: np.uint64) -> int:
    """The compiler knows this idiom, and makes it one instruction."""
    count = 0
    while value:
        value &= value - np.uint64(1)
        count += 1
    return count


@kernel
def _compare_neighbours(
    keys: Array, codes: Array, owners: Array, nearest: Array, distances: Array
) -> None:
    recent = np.zeros(WINDOW, np.uint64)
    positions = np.zeros(WINDOW, np.int64)
    for rank in range(len(keys)):
        n = np.int64(keys[rank] << np.uint64(KEY_BITS) >> np.uint64(KEY_BITS))
        code = codes[n]
        for slot in range(min(rank, WINDOW)):
            changed = code ^ recent[slot]
            distance = min(count_bits(changed), count_bits(changed ^ MIRROR))
            if distance <= FARTHEST_MATCH and owners[n] != owners[positions[slot]]:
                other = positions[slot]
                if distance < distances[n]:
                    nearest[n], distances[n] = owners[other], distance
                if distance < distances[other]:
                    nearest[other], distances[other] = owners[n], distance
        recent[rank % WINDOW], positions[rank % WINDOW] = code, n


@kernel
def _most_voted(voted: Array, distances: Array, offsets: Array) -> Array:
    """Each image's candidates, filled up with -1. A nearer code's vote counts for more."""
    n_images = len(offsets) - 1
    chosen, votes = np.full((n_images, N_CANDIDATES), -1, np.int32), np.zeros(n_images)
    for image in range(n_images):
        own = range(offsets[image], offsets[image + 1])
        for n in own:
            if voted[n] >= 0:
                votes[voted[n]] += 2 * FARTHEST_MATCH - distances[n]
        for place in range(N_CANDIDATES):
            most = 0.0
            for n in own:
                if voted[n] >= 0 and votes[voted[n]] > most:
                    most, chosen[image, place] = votes[voted[n]], voted[n]
            votes[chosen[image, place]] = 0
        for n in own:
            votes[voted[n]] = 0
    return chosen
