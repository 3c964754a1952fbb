"""C4.5 (Quinlan, 1993) on numeric features, with the defaults of Weka's J48.

Pruning replaces a subtree by a leaf. It does not raise a branch into its parent's place.
"""

import numpy as np
from scipy.special import ndtri

from mtsc_host.arrays import Array, Floats, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, log2, row, set_row
from mtsc_host.kit.trees.forest import LEAF
from mtsc_host.kit.trees.growth import Growth, class_runs, plant, split
from mtsc_host.kit.trees.ranked import RankedCuts, find_ranked_cuts, rank_table, threshold_at
from mtsc_host.kit.trees.scoring import TIE, information
from mtsc_host.kit.vector import any_of, cast, lane, splat, total, where

_LARGEST_MIN_LEAF = 25
_BELOW_AVERAGE = 1e-3
_LEAF_PREFERENCE = 0.1


def grow_c45(
    growth: Growth,
    table: Floats32,
    min_leaf: int = 2,
    confidence: float | None = 0.25,
    ranks: Array | None = None,
) -> Growth:
    """A lower `confidence` prunes more, and None not at all.

    Calls on one table can share its `ranks`, from `rank_table`.
    """
    ranks = rank_table(table) if ranks is None else ranks
    _grow(growth, table, ranks, min_leaf, RankedCuts.empty(growth))
    if confidence is not None:
        size = growth.size[0]
        _prune(growth, confidence, float(ndtri(1 - confidence)), np.empty(size))
        _compact(growth, np.empty(size, np.int64))
    return growth


@jit(allocates=False)
def _grow(growth: Growth, table: Floats32, ranks: Array, min_leaf: int, cuts: RankedCuts) -> None:
    for tree in range(len(growth.roots)):
        blocks = slice(growth.blocks[tree, 0], growth.blocks[tree, 1])
        features, their_ranks = table[blocks], ranks[blocks]
        node = plant(growth, tree)
        while node < growth.size[0]:
            n_classes = class_runs(growth, node)
            runs = growth.runs[: n_classes + 1]
            size = runs[n_classes] - runs[0]
            # A large node's children each need a tenth of an average class.
            tenth = -(-size // (10 * (len(growth.runs) - 1)))
            smallest = max(min_leaf, min(tenth, _LARGEST_MIN_LEAF))
            if n_classes > 1 and size >= 2 * smallest:
                find_ranked_cuts(their_ranks, growth.cases, runs, smallest, cuts)
                best = _best_ratio(cuts, len(features), size)
                if best >= 0:
                    cases = growth.cases[runs[0] : runs[n_classes]]
                    threshold = threshold_at(features, their_ranks, cases, best, cuts.rank[best])
                    split(growth, node, features, best, threshold, np.float64(cuts.gain[best]))
            node += 1


@jit(allocates=False)
def _best_ratio(cuts: RankedCuts, n_blocks: int, size: int) -> int:
    """The feature with the best gain ratio among those of at least average gain, or -1."""
    gains = useful = splat(np.float32(0), LANES)
    for block in range(n_blocks):
        # A feature pays for the bits that name its threshold.
        n_cuts = row(cuts.n_cuts, block)
        gain = row(cuts.gain, block) - log2(cast(n_cuts, np.float32)) * (1 / size)
        gain = where((n_cuts > 0) & (gain > TIE), gain, 0)
        gains, useful = gains + gain, useful + cast(gain > 0, np.float32)
        set_row(cuts.gain, block, gain)
    chosen, to_beat, least_gain = -1, 0.0, total(gains) / total(useful) - _BELOW_AVERAGE
    for block in range(n_blocks):
        gain = row(cuts.gain, block)
        ratios = gain * size / information(size, row(cuts.n_left, block))
        ratios = where((gain > 0) & (gain >= least_gain), ratios, 0)
        if any_of(ratios > to_beat):
            for k in range(LANES):
                if lane(ratios, k) > to_beat:
                    chosen, to_beat = block * LANES + k, lane(ratios, k) + TIE
    return chosen


@jit(allocates=False)
def _prune(growth: Growth, confidence: float, z: float, errors: Floats) -> None:
    """From the leaves up, keep a split only if it lowers the pessimistic count of errors."""
    counts = growth.runs
    for index in range(len(errors) - 1, -1, -1):
        node, most = growth.nodes[index], 0
        for label in range(len(counts)):
            counts[label] = 0
        for case in growth.cases[node.first : node.stop]:
            counts[growth.y[case]] += 1
            most = max(most, counts[growth.y[case]])
        n = node.stop - node.first
        errors[index] = n * _error_bound(n, n - most, confidence, z)
        if node.feature != LEAF:
            as_split = errors[node.left] + errors[node.left + 1]
            if errors[index] <= as_split + _LEAF_PREFERENCE:
                node.feature, node.threshold, node.gain = LEAF, 0, 0
            else:
                errors[index] = as_split


@jit(allocates=False)
def _error_bound(n: int, wrong: int, confidence: float, z: float) -> float:
    """The upper confidence limit of a leaf's error rate."""
    if wrong == 0:
        return float(1 - confidence ** (1 / n))
    rate = (wrong + 0.5) / n
    spread = z * np.sqrt(rate * (1 - rate) / n + z * z / (4 * n * n))
    return float((rate + z * z / (2 * n) + spread) / (1 + z * z / n))


@jit(allocates=False)
def _compact(growth: Growth, source: Ints) -> None:
    """Drop the nodes below new leaves. The rest keep their order, so they can move in place."""
    size = 0
    for tree in range(len(growth.roots)):
        source[size] = growth.roots[tree]
        growth.roots[tree] = index = size
        size += 1
        while index < size:
            growth.nodes[index] = growth.nodes[source[index]]
            node = growth.nodes[index]
            if node.feature != LEAF:
                source[size], source[size + 1] = node.left, node.left + 1
                node.left = size
                size += 2
            index += 1
    growth.size[0] = size
