"""The best threshold of each feature among all, and the unpruned entropy tree that follows.

`find_cuts` serves features that are made afresh for a node. A tree on a fixed table uses `ranked`.
"""

from typing import NamedTuple

import numpy as np

from mtsc_host.arrays import Array, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, merge_rows, positions, row, set_row, sort_rows
from mtsc_host.kit.trees.growth import Growth, class_runs, plant, split
from mtsc_host.kit.trees.ranked import RankedCuts, find_ranked_cuts, rank_table, threshold_at
from mtsc_host.kit.trees.scoring import TIE, information
from mtsc_host.kit.vector import aligned_zeros, minimum, splat, store, where


class Cuts(NamedTuple):
    """What `find_cuts` says of each feature at one node, and the room that it works in."""

    #: In bits per case, or -1 where no cut is allowed.
    gain: Floats32
    #: Half way between the values on either side.
    threshold: Floats32
    n_left: Floats32
    #: How many cuts were allowed.
    n_cuts: Floats32
    values: Floats32
    changes: Floats32
    by_class: Floats32
    by_node: Floats32

    @classmethod
    def empty(cls, growth: Growth) -> "Cuts":
        n_features, n_cases = LANES * int(np.diff(growth.blocks).max()), len(growth.spare)
        return cls(
            *aligned_zeros((4, n_features)),
            # An odd gap, or the two would compete for the same sets of the cache.
            *aligned_zeros((2, (n_cases | 1) * LANES)),
            *aligned_zeros((2, n_cases + len(growth.runs) + LANES)),
        )


@jit(allocates=False)
def find_cuts(table: Floats32, cases: Array, runs: Ints, min_leaf: int, cuts: Cuts) -> None:
    """Fill `cuts` for a node, given `growth.cases` and `growth.runs[: n_classes + 1]`.

    A cut never parts equal values, and the lowest wins a tie. A case of weight k is listed k times.
    """
    n_classes = len(runs) - 1
    first, size = runs[0], runs[n_classes] - runs[0]
    _tabulate(size, cuts.by_node)
    for k in range(n_classes):
        _tabulate(runs[k + 1] - runs[k], cuts.by_class[runs[k] - first :])
    values, changes, by_class, by_node = cuts.values, cuts.changes, cuts.by_class, cuts.by_node
    for block in range(len(table)):
        for i in range(size):
            set_row(values, i, row(table[block], cases[np.uint64(first + i)]))
            set_row(changes, i, splat(by_class[i + 1] - by_class[i], LANES))
        # What a case changes on crossing to the left depends only on its rank in its class.
        for k in range(n_classes):
            sort_rows(values[(runs[k] - first) * LANES :], runs[k + 1] - runs[k], None)
        merged = 1
        while merged < n_classes:
            for k in range(merged, n_classes, 2 * merged):
                start, stop = runs[k - merged] - first, runs[min(k + merged, n_classes)] - first
                merge_rows(values, start, runs[k] - first, stop, changes)
            merged *= 2

        best = splat(np.float32(-size), LANES)
        in_classes = below = above = n_left = n_cuts = splat(np.float32(0), LANES)
        for i in range(1, size - min_leaf + 1):
            in_classes += row(changes, i - 1)
            if i >= min_leaf:
                low, high, gain = row(values, i - 1), row(values, i), by_node[i] - in_classes
                wins = (low < high) & (gain > best + TIE * size)
                best, n_left = where(wins, gain, best), where(wins, i, n_left)
                below, above = where(wins, low, below), where(wins, high, above)
                n_cuts = where(low < high, n_cuts + 1, n_cuts)
        middle = below / 2 + above / 2
        set_row(cuts.gain, block, best / size)
        set_row(cuts.threshold, block, where((below < middle) & (middle < above), middle, below))
        set_row(cuts.n_left, block, n_left)
        set_row(cuts.n_cuts, block, n_cuts)


@jit(allocates=False)
def _tabulate(size: int, out: Floats32) -> None:
    """`information` for 0 to `size` cases on the left, and zeros up to the end of a vector."""
    for left in range(0, size + 1, LANES):
        store(out, left, information(size, minimum(positions() + left, size)))


@jit(allocates=False)
def best_feature(cuts: Cuts | RankedCuts, n_features: int) -> int:
    """The first with the greatest gain, or -1 if none gains anything."""
    chosen, to_beat = -1, TIE
    for feature in range(n_features):
        if cuts.gain[feature] > to_beat:
            chosen, to_beat = feature, cuts.gain[feature] + TIE
    return chosen


def grow_exact(growth: Growth, table: Floats32, ranks: Array | None = None) -> Growth:
    """Calls on one table can share its `ranks`, from `rank_table`."""
    ranks = rank_table(table) if ranks is None else ranks
    _grow(growth, table, ranks, 1, RankedCuts.empty(growth))
    return growth


@jit(allocates=False)
def _grow(growth: Growth, table: Floats32, ranks: Array, min_leaf: int, cuts: RankedCuts) -> None:
    for tree in range(len(growth.roots)):
        blocks = slice(growth.blocks[tree, 0], growth.blocks[tree, 1])
        features, their_ranks = table[blocks], ranks[blocks]
        node = plant(growth, tree)
        while node < growth.size[0]:
            runs = growth.runs[: class_runs(growth, node) + 1]
            if len(runs) > 2:
                find_ranked_cuts(their_ranks, growth.cases, runs, min_leaf, cuts)
                best = best_feature(cuts, len(features) * LANES)
                if best >= 0:
                    cases = growth.cases[runs[0] : runs[-1]]
                    threshold = threshold_at(features, their_ranks, cases, best, cuts.rank[best])
                    split(growth, node, features, best, threshold, np.float64(cuts.gain[best]))
            node += 1
