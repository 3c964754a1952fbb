"""C4.5 (Quinlan, 1993) on numeric features, with the defaults of Weka's J48.

Pruning replaces a subtree by a leaf. It does not raise a branch into its parent's place.
"""

import numpy as np
from scipy.special import ndtri

from mtsc_host.arrays import Floats, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, log2, row, set_row
from mtsc_host.kit.trees.exact import Cuts, find_cuts
from mtsc_host.kit.trees.forest import LEAF
from mtsc_host.kit.trees.growth import Growth, class_runs, plant, split
from mtsc_host.kit.trees.scoring import TIE, information
from mtsc_host.kit.vector import cast, total, where

_LARGEST_MIN_LEAF = 25
_BELOW_AVERAGE = 1e-3
_LEAF_PREFERENCE = 0.1


def grow_c45(
    growth: Growth, table: Floats32, min_leaf: int = 2, confidence: float | None = 0.25
) -> Growth:
    """A lower `confidence` prunes more, and None not at all."""
    _grow(growth, table, min_leaf, Cuts.empty(growth))
    if confidence is not None:
        size = growth.size[0]
        _prune(growth, confidence, float(ndtri(1 - confidence)), np.empty(size))
        _compact(growth, np.empty(size, np.int64))
    return growth


@jit(allocates=False)
def _grow(growth: Growth, table: Floats32, min_leaf: int, cuts: Cuts) -> None:
    for tree in range(len(growth.roots)):
        features = table[growth.blocks[tree, 0] : growth.blocks[tree, 1]]
        node = plant(growth, tree)
        while node < growth.size[0]:
            n_classes = class_runs(growth, node)
            size = growth.runs[n_classes] - growth.runs[0]
            # A large node's children each need a tenth of an average class.
            tenth = -(-size // (10 * (len(growth.runs) - 1)))
            smallest = max(min_leaf, min(tenth, _LARGEST_MIN_LEAF))
            if n_classes > 1 and size >= 2 * smallest:
                find_cuts(features, growth.cases, growth.runs[: n_classes + 1], smallest, cuts)
                best = _best_ratio(cuts, len(features), size)
                if best >= 0:
                    threshold, gain = np.float64(cuts.threshold[best]), np.float64(cuts.gain[best])
                    split(growth, node, features, best, threshold, gain)
            node += 1


@jit(allocates=False)
def _best_ratio(cuts: Cuts, n_blocks: int, size: int) -> int:
    """The feature with the best gain ratio among those of at least average gain, or -1."""
    gains = useful = 0.0
    for block in range(n_blocks):
        # A feature pays for the bits that name its threshold.
        gain = row(cuts.gain, block) - log2(row(cuts.n_cuts, block)) / size
        gain = where((row(cuts.n_cuts, block) > 0) & (gain > TIE), gain, 0)
        gains, useful = gains + total(gain), useful + total(cast(gain > 0, np.float32))
        set_row(cuts.gain, block, gain)
        # The counts are no longer needed, so the ratios take their place.
        split_bits = information(size, cast(row(cuts.n_left, block), np.int32)) / size
        set_row(cuts.n_cuts, block, where(gain > 0, gain / split_bits, 0))
    chosen, to_beat, least_gain = -1, 0.0, gains / useful - _BELOW_AVERAGE
    for feature in range(n_blocks * LANES):
        if cuts.n_cuts[feature] > to_beat and cuts.gain[feature] >= least_gain:
            chosen, to_beat = feature, cuts.n_cuts[feature] + TIE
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
