"""Each feature's best cut, as in `exact`, for deep trees that repay ranking the table first.

A *key* is one int32. Its high bits hold a case's rank, and its low bits what the case changes in
the gain on crossing to the left. So keys sort without a payload, and their sums are exact.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

from mtsc_host.arrays import Array, Floats32, Ints
from mtsc_host.kit.bitonic import merge_keys, room_for, sort_keys
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, positions, row, set_row
from mtsc_host.kit.trees.growth import Growth
from mtsc_host.kit.vector import aligned_zeros, cast, maximum, registers, reinterpret, splat, where

_MOST_RANK_BITS = 16
# A class with a quarter of a node's cases is merged in. Smaller ones are quicker to sort together.
_LARGE = 4
_FEW = 16


class RankedCuts(NamedTuple):
    """What `find_ranked_cuts` says of each feature at one node, and the room that it works in."""

    #: In bits per case. Where it is 0, the next two mean nothing.
    gain: Floats32
    #: The highest rank on the left.
    rank: Array
    n_left: Array
    #: How many cuts were allowed.
    n_cuts: Array
    keys: Array
    class_keys: Array
    changes: Array
    by_node: Array
    #: How many low bits a key has. Information is in units of 1 / `scale` bits, as is x log x.
    low_bits: int
    scale: float
    x_log_x: Ints

    @classmethod
    def empty(cls, growth: Growth) -> "RankedCuts":
        n_features, n_cases = LANES * int(np.diff(growth.blocks).max()), len(growth.spare)
        rank, n_left, n_cuts = aligned_zeros((3, n_features), np.int32)
        # A class is sorted where it lies, and its padding may reach twice as far.
        keys, class_keys = aligned_zeros((2, (2 * room_for(n_cases) + 1) * LANES), np.int32)
        changes, by_node = np.empty((2, n_cases + 1), np.int32)
        found = aligned_zeros(n_features), rank, n_left, n_cuts
        return cls(*found, keys, class_keys, changes, by_node, *_units(max(n_cases, len(growth.y))))


@lru_cache(maxsize=4)
def _units(n_cases: int) -> tuple[int, float, Ints]:
    """As fine as leaves room for one case's change in a key, and for a node's gain in an int32."""
    low_bits = 31 - min(n_cases.bit_length(), _MOST_RANK_BITS)
    scale = min(2 ** (low_bits - 1) / (np.log2(n_cases) + 2), 2**30 / n_cases)
    counts = np.arange(n_cases + 1)
    return low_bits, float(scale), np.round(xlogy(counts, counts) / np.log(2) * scale).astype(int)


def rank_table(table: Floats32) -> Array:
    """Each value's place among its feature's distinct values.

    With more than 65,536 cases, neighbouring values share a place.
    """
    ranks = aligned_zeros(table.shape, np.uint16)
    _rank(table, aligned_zeros(room_for(table.shape[1]) * LANES, np.int64), ranks)
    return ranks


@jit(allocates=False)
def _rank(table: Floats32, keys: Ints, ranks: Array) -> None:
    n_cases = table.shape[1]
    places, found = registers(np.int32, LANES), registers(np.uint16, LANES)
    surplus = 0
    while n_cases > 1 << (_MOST_RANK_BITS + surplus):
        surplus += 1
    for block in range(len(table)):
        for i in range(n_cases):
            value = row(table[block], i)
            size = reinterpret(abs(value), np.int32)
            in_order = cast(where(value < 0, -size, size), np.int64)
            set_row(keys, i, in_order << 32 | cast(positions() + i * LANES, np.int64))
        sort_keys(keys, n_cases)
        rank, previous, out = splat(np.int32(0), LANES), row(keys, 0) >> 32, ranks[block].flat
        for i in range(n_cases):
            value = row(keys, i) >> 32
            rank, previous = where(value > previous, rank + 1, rank), value
            set_row(places, 0, cast(row(keys, i), np.int32))
            set_row(found, 0, cast(rank >> surplus, np.uint16))
            for k in range(LANES):
                out[np.uint32(places[k])] = found[k]


@jit(allocates=False)
def find_ranked_cuts(
    ranks: Array, cases: Array, runs: Ints, min_leaf: int, cuts: RankedCuts
) -> None:
    """Fill `cuts` for a node, given `growth.cases` and `growth.runs[: n_classes + 1]`.

    A cut never parts equal values, and the lowest wins a tie.
    """
    first, size, low = runs[0], runs[len(runs) - 1] - runs[0], (1 << cuts.low_bits) - 1
    keys, by_node, x_log_x, zero = cuts.keys, cuts.by_node, cuts.x_log_x, low // 2
    # What a case changes depends only on how many of its class are already on the left.
    for k in range(len(runs) - 1):
        for i in range(runs[k], runs[k + 1]):
            left, right = i - runs[k], runs[k + 1] - i
            change = x_log_x[left + 1] + x_log_x[right - 1] - x_log_x[left] - x_log_x[right]
            cuts.changes[i - first] = zero + change
    for i in range(size + 1):
        by_node[i] = x_log_x[size] - x_log_x[i] - x_log_x[size - i] - i * zero
    rounding = 2 * len(runs)

    for block in range(len(ranks)):
        _sort_node(ranks[block], cases, runs, cuts.low_bits, cuts.changes, keys, cuts.class_keys)
        in_classes = best = below = n_left = n_cuts = splat(np.int32(0), LANES)
        for i in range(min_leaf - 1):
            in_classes += row(keys, i) & low
        for i in range(min_leaf, size - min_leaf + 1):
            key = row(keys, i - 1)
            in_classes += key & low
            allowed = (key | low) < row(keys, i)
            gain = where(allowed, in_classes + by_node[np.uint64(i)], 0)
            wins = gain > best + rounding
            below, n_left = where(wins, key, below), where(wins, i, n_left)
            best, n_cuts = maximum(gain, best), where(allowed, n_cuts + 1, n_cuts)
        bits = cast(where(n_left > 0, best, 0), np.float32) * (1 / cuts.scale)
        set_row(cuts.gain, block, bits * (1 / size))
        set_row(cuts.rank, block, below >> cuts.low_bits)
        set_row(cuts.n_left, block, n_left)
        set_row(cuts.n_cuts, block, n_cuts)


@jit(inline=True, allocates=False)
def _sort_node(
    ranks: Array, cases: Array, runs: Ints, low_bits: int, changes: Array, keys: Array, spare: Array
) -> None:
    """Sort each class, which tells each case its change, and then all the classes together."""
    first, size = runs[0], runs[len(runs) - 1] - runs[0]
    count: Any = np.int64(0)  # Not a literal, for which numba would compile the sorts again.
    for large in range(2):
        n_sorted = 0
        for k in range(len(runs) - 1):
            start, n = runs[k], runs[k + 1] - runs[k]
            if (n * _LARGE >= size > _FEW) != large:
                continue
            merges = large and count > 0
            own = spare if merges else keys[count * LANES :]
            for i in range(n):
                case = cases[np.uint64(start + i)]
                set_row(own, i, cast(row(ranks, case), np.int32) << low_bits)
            if n > 1:
                sort_keys(own, n)
            for i in range(n):
                set_row(own, i, row(own, i) | changes[np.uint64(start - first + i)])
            if merges:
                merge_keys(keys, count, spare, n)
            count, n_sorted = count + n, n_sorted + 1
        if not large and n_sorted > 1:
            sort_keys(keys, count)


@jit(allocates=False)
def threshold_at(table: Floats32, ranks: Array, cases: Array, feature: int, rank: int) -> float:
    """Half way between the values of `cases` on either side of a cut."""
    block, lane = feature // LANES, feature % LANES
    below, above = np.float32(-np.inf), np.float32(np.inf)
    for case in cases:
        value, left = table[block, case, lane], ranks[block, case, lane] <= rank
        below, above = max(below, value if left else below), min(above, above if left else value)
    middle = np.float32(below / 2 + above / 2)
    return np.float64(middle if below < middle < above else below)
