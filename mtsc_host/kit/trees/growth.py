"""The nodes and cases of growing trees, whatever rule chooses their splits.

for tree in range(len(growth.roots)):
    node = plant(growth, tree)
    while node < growth.size[0]:
        n_classes = class_runs(growth, node)
        if n_classes > 1:
            ...  # Find the best feature and threshold, and if it gains anything:
            split(growth, node, table[first_block:], feature, threshold, gain)
        node += 1
"""

from typing import NamedTuple

import numpy as np

from mtsc_host.arrays import Array, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES
from mtsc_host.kit.trees.forest import LEAF, Forest
from mtsc_host.kit.vector import aligned_zeros

#: A node owns `cases[first:stop]`. Its children are `left` and `left + 1`.
NODE = np.dtype(
    [(name, np.int32) for name in ("first", "stop", "feature", "left")]
    + [(name, np.float32) for name in ("threshold", "gain")],
    align=True,
)


def as_table(columns: Array) -> Floats32:
    """From (features, cases) to (blocks, cases, 16). Spare lanes are 0, and so never split."""
    n_features, n_cases = columns.shape
    whole, rest = divmod(n_features, LANES)
    table = aligned_zeros((whole + (rest > 0), n_cases, LANES))
    table[:whole] = columns[: whole * LANES].reshape(whole, LANES, n_cases).transpose(0, 2, 1)
    table[whole:, :, :rest] = columns[whole * LANES :].T
    return table


class Growth(NamedTuple):
    y: Ints
    #: Each tree's cases in turn, from `bounds[tree]`. Within a node they stay in class order.
    cases: Array
    bounds: Ints
    #: Each tree's first block of the table, and the one after its last.
    blocks: Ints
    roots: Ints
    nodes: Array
    #: How many nodes there are so far, in an array so that kernels can change it.
    size: Ints
    #: Filled by `class_runs`.
    runs: Ints
    spare: Array

    @classmethod
    def start(cls, y: Ints, n_classes: int, blocks: Ints, weights: Array | None = None) -> "Growth":
        """A tree per row of `blocks`, which is (trees, 2). A tree numbers its features from 0.

        `weights`, of (cases) or (trees, cases), says how many times a tree sees each case: a
        bootstrap's counts, or a mask of training cases. Every tree must see at least one.
        """
        n_trees, order = len(blocks), np.argsort(y, kind="stable").astype(np.int32)
        counts = np.ones(len(y), np.int64) if weights is None else weights[..., order].astype(int)
        sizes = np.broadcast_to(counts.sum(axis=-1), n_trees)
        if counts.ndim == 1:
            cases = np.tile(np.repeat(order, counts), n_trees)
        else:
            cases = np.repeat(np.tile(order, n_trees), counts.ravel())
        return cls(
            y=y,
            cases=cases,
            bounds=np.concatenate([[0], np.cumsum(sizes)]),
            blocks=np.ascontiguousarray(blocks, np.int64),
            roots=np.empty(n_trees, np.int64),
            nodes=np.empty(2 * len(cases), NODE),
            size=np.zeros(1, np.int64),
            runs=np.empty(n_classes + 1, np.int64),
            spare=np.empty(sizes.max(), np.int32),
        )

    def forest(self, hard: bool = False) -> Forest:
        """Leaves hold class shares or, if `hard`, one vote shared among their commonest classes."""
        nodes, n_classes = self.nodes[: self.size[0]], len(self.runs) - 1
        link, mixed = np.empty(len(nodes), np.int32), np.empty((len(nodes), n_classes), np.float32)
        n_mixed = _fill_leaves(self, hard, link, mixed)
        feature, threshold, gain = (nodes[name].copy() for name in ("feature", "threshold", "gain"))
        support = nodes["stop"] - nodes["first"]
        return Forest(self.roots, feature, threshold, link, gain, support, mixed[:n_mixed].copy())


def whole_table(table: Floats32, n_trees: int = 1) -> Ints:
    """`blocks` for trees that each see every feature."""
    return np.tile([0, len(table)], (n_trees, 1))


@jit(inline=True, allocates=False)
def _add_leaf(nodes: Array, size: Ints, first: int, stop: int) -> int:
    index: int = size[0]
    node = nodes[index]
    node.first, node.stop, node.feature, node.left = first, stop, LEAF, 0
    node.threshold = node.gain = 0
    size[0] += 1
    return index


@jit(inline=True, allocates=False)
def plant(growth: Growth, tree: int) -> int:
    """Add a tree's root, and return its number. Later nodes of the tree follow it."""
    root = _add_leaf(growth.nodes, growth.size, growth.bounds[tree], growth.bounds[tree + 1])
    growth.roots[tree] = root
    return root


@jit(inline=True, allocates=False)
def class_runs(growth: Growth, node: int) -> int:
    """How many classes the node has. The k-th of them is `cases[runs[k] : runs[k + 1]]`."""
    return _class_runs(
        growth.y, growth.cases, growth.nodes[node].first, growth.nodes[node].stop, growth.runs
    )


@jit(allocates=False)
def _class_runs(y: Ints, cases: Array, first: int, stop: int, runs: Ints) -> int:
    runs[0], count, previous = first, 1, y[cases[first]]
    if previous != y[cases[stop - 1]]:
        for i in range(first + 1, stop):
            label = y[np.uint32(cases[np.uint64(i)])]
            runs[np.uint64(count)] = i
            count += label != previous
            previous = label
    runs[count] = stop
    return count


@jit(allocates=False)
def split(
    growth: Growth, node: int, table: Floats32, feature: int, threshold: float, gain: float
) -> None:
    """Give a leaf two children, neither of which may be empty. `gain` is in bits per case."""
    parent, cases, spare = growth.nodes[node], growth.cases, growth.spare
    parent.feature, parent.threshold, parent.gain = feature, threshold, gain
    column, n_right = table[feature // LANES, :, feature % LANES], 0
    for i in range(parent.first, parent.stop):
        cases[np.uint64(i - n_right)] = spare[np.uint64(n_right)] = case = cases[np.uint64(i)]
        n_right += column[np.uint32(case)] > parent.threshold
    middle = parent.stop - n_right
    for i in range(n_right):
        cases[np.uint64(middle + i)] = spare[i]
    parent.left = _add_leaf(growth.nodes, growth.size, parent.first, middle)
    _add_leaf(growth.nodes, growth.size, middle, parent.stop)


@jit(allocates=False)
def _fill_leaves(growth: Growth, hard: bool, link: Array, mixed: Floats32) -> int:
    n_mixed, n_classes = 0, mixed.shape[1]
    for index in range(len(link)):
        node = growth.nodes[index]
        if node.feature != LEAF:
            link[index] = node.left
            continue
        shares, most = mixed[n_mixed], np.float32(0)
        for label in range(n_classes):
            shares[label] = 0
        for i in range(node.first, node.stop):
            label = growth.y[growth.cases[i]]
            shares[label] += 1
            if shares[label] > most:
                link[index], most = label, shares[label]
        if most == node.stop - node.first:
            continue
        kept = 0.0
        for label in range(n_classes):
            if hard and shares[label] < most:
                shares[label] = 0
            kept += shares[label]
        if kept > most:
            for label in range(n_classes):
                shares[label] /= kept
            link[index] = n_classes + n_mixed
            n_mixed += 1
    return n_mixed
