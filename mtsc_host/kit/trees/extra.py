"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006), by information gain.

A node draws whole blocks of 16 features, so shuffle the features before making the table.
"""

import numpy as np

from mtsc_host.arrays import Array, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, positions, row
from mtsc_host.kit.trees.growth import Growth, class_runs, plant, split
from mtsc_host.kit.trees.scoring import information, uniform
from mtsc_host.kit.vector import Vector, greatest, lane, least, maximum, minimum, splat, where

# With few features, some lanes of two blocks are tried, so that neighbours do not always compete.
_FEWEST_BLOCKS = 2


def grow_extra(growth: Growth, table: Floats32, seeds: Ints, share: float) -> Growth:
    """Every tree sees the whole table. A node tries each feature with probability `share`."""
    n_blocks = min(max(int(np.ceil(share * len(table))), _FEWEST_BLOCKS), len(table))
    order = np.empty(len(table), np.int64)
    _grow(growth, table, seeds, n_blocks, share * len(table) / n_blocks, order)
    return growth


@jit(allocates=False)
def _grow(
    growth: Growth, table: Floats32, seeds: Ints, n_blocks: int, lane_share: float, order: Ints
) -> None:
    for tree in range(len(growth.roots)):
        for block in range(len(order)):
            order[block] = block
        node, seed, draw = plant(growth, tree), seeds[tree], 0
        while node < growth.size[0]:
            n_classes = class_runs(growth, node)
            if n_classes > 1:
                gains = thresholds = splat(np.float32(-1), LANES)
                features, tried = positions(), 0
                # If all that were drawn are constant here, one more is taken from the rest.
                while tried < n_blocks + len(order) and (tried < n_blocks or greatest(gains) < 0):
                    at, draw = tried % len(order), draw + 3
                    other = at + int(np.float64(lane(uniform(seed, draw), 0)) * (len(order) - at))
                    order[at], order[other] = order[other], order[at]
                    runs, where_in_range = growth.runs[: n_classes + 1], uniform(seed, draw + 1)
                    gain, threshold = _score(table[order[at]], growth.cases, runs, where_in_range)
                    luck = where(gain >= 0, uniform(seed, draw + 2), 1)
                    drawn = luck < lane_share if tried < n_blocks else luck == least(luck)
                    wins = drawn & (gain > gains)
                    gains, thresholds = where(wins, gain, gains), where(wins, threshold, thresholds)
                    features = where(wins, positions() + order[at] * LANES, features)
                    tried += 1
                best = np.float64(greatest(gains))
                if best >= 0:
                    luck = where(gains == best, uniform(seed, -draw), -1)
                    feature = greatest(where(luck == greatest(luck), features, 0))
                    cut = np.float64(lane(thresholds, feature % LANES))
                    split(growth, node, table, feature, cut, best)
            node += 1


@jit(inline=True, allocates=False)
def _score(
    values: Floats32, cases: Array, runs: Ints, where_in_range: Vector
) -> tuple[Vector, Vector]:
    """Each lane's threshold and its gain, which is -1 if the feature is constant in the node."""
    first, stop = runs[0], runs[len(runs) - 1]
    low = high = row(values, cases[first])
    for case in cases[first:stop]:
        low, high = minimum(low, row(values, case)), maximum(high, row(values, case))
    threshold = low + (high - low) * where_in_range
    threshold = where(threshold < high, threshold, low)
    in_node, in_classes = splat(np.int32(0), LANES), splat(np.float32(0), LANES)
    for k in range(len(runs) - 1):
        left = splat(np.int32(0), LANES)
        for case in cases[runs[k] : runs[k + 1]]:
            left = where(row(values, case) <= threshold, left + 1, left)
        in_node, in_classes = in_node + left, in_classes + information(runs[k + 1] - runs[k], left)
    gain = (information(stop - first, in_node) - in_classes) / (stop - first)
    return where(low < high, maximum(gain, 0), -1), threshold
