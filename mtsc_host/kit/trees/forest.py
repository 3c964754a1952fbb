"""Fitted trees in flat arrays, and their votes."""

from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

import numpy as np

from mtsc_host.arrays import Array, Floats, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES
from mtsc_host.kit.threads import spans
from mtsc_host.kit.vector import registers

LEAF = -1
# Few enough (tree, case) pairs to stay in the cache.
_PAIRS_AT_ONCE = 1 << 15
_WALKERS: Final = 64

#: Given a tree, a feature and a case per entry, the float32 value of each. Entries for one node
#: are neighbours.
Measure = Callable[[Ints, Ints, Ints], Floats32]


class Forest(NamedTuple):
    """A case goes to node `link` if its `feature` is at most `threshold`, else to `link + 1`.

    At a leaf, `feature` is `LEAF` and `link` is the class. A mixed leaf's `link` is the number of
    classes plus its row in `mixed`, which holds class shares. A tree's nodes start at its root.
    """

    roots: Ints
    feature: Array
    threshold: Floats32
    link: Array
    #: A split's information gain, in bits per case of its node.
    gain: Floats32
    #: How many training cases reached the node.
    support: Array
    mixed: Floats32

    @property
    def tree_of_node(self) -> Ints:
        sizes = np.diff(self.roots, append=len(self.feature))
        return np.repeat(np.arange(len(self.roots)), sizes)

    def table_votes(
        self, table: Floats32, blocks: Ints | None = None, weights: Array | None = None
    ) -> Floats:
        """(cases, classes): the sum of the trees' votes, with `blocks` as in `Growth.start`.

        Given the training `weights`, each tree votes only on the cases that it did not see.
        """
        n_trees, n_cases = len(self.roots), table.shape[1]
        first_blocks = np.zeros(n_trees, np.int64) if blocks is None else blocks[:, 0].copy()
        seen = np.zeros((1, n_cases), bool) if weights is None else np.atleast_2d(weights > 0)
        votes = np.zeros((n_cases, self.mixed.shape[1]))
        _walk(self, table, first_blocks, np.ascontiguousarray(seen), votes)
        return votes

    def path_votes(self, measure: Measure, n_cases: int) -> Floats:
        """As `table_votes`, a level at a time, measuring only what each case meets on its way."""
        votes = np.zeros((n_cases, self.mixed.shape[1]))
        for span in spans(len(self.roots), max(1, _PAIRS_AT_ONCE // n_cases)):
            trees = np.repeat(np.arange(span.start, span.stop), n_cases)
            nodes, cases = self.roots[trees], np.arange(len(trees)) % n_cases
            features, spare = np.empty_like(trees), np.empty(n_cases, np.int64)
            while count := _drop_leaves(self, trees, nodes, cases, features, votes):
                trees, nodes, cases = trees[:count], nodes[:count], cases[:count]
                _descend(self, nodes, cases, measure(trees, features[:count], cases), spare)
        return votes


def join(forests: Sequence[Forest]) -> Forest:
    """One forest of all their trees, in order."""
    roots, links = [], []
    n_nodes = n_mixed = 0
    for forest in forests:
        is_mixed = forest.link >= forest.mixed.shape[1]
        shift = np.where(forest.feature == LEAF, n_mixed * is_mixed, n_nodes)
        roots.append(forest.roots + n_nodes)
        links.append(forest.link + shift.astype(np.int32))
        n_nodes, n_mixed = n_nodes + len(forest.link), n_mixed + len(forest.mixed)
    joined = Forest(*map(np.concatenate, zip(*forests, strict=True)))
    return joined._replace(roots=np.concatenate(roots), link=np.concatenate(links))


@jit(inline=True, allocates=False)
def _vote(forest: Forest, leaf: int, case: int, votes: Floats) -> None:
    link, n_classes = forest.link[leaf], votes.shape[1]
    if link < n_classes:
        votes[case, link] += 1
    else:
        for label in range(n_classes):
            votes[case, label] += forest.mixed[link - n_classes, label]


@jit(allocates=False)
def _walk(forest: Forest, table: Floats32, first_blocks: Ints, seen: Array, votes: Floats) -> None:
    """Several cases take their steps in turn, so that the CPU need not wait for one's next node."""
    nodes, cases = registers(np.uint64, _WALKERS), registers(np.uint64, _WALKERS)
    for tree in range(len(forest.roots)):
        seen_by_tree, features, case = seen[tree % len(seen)], table[first_blocks[tree] :], 0
        while case < len(votes):
            count = 0
            while case < len(votes) and count < _WALKERS:
                nodes[np.uint64(count)], cases[np.uint64(count)] = forest.roots[tree], case
                count += not seen_by_tree[np.uint64(case)]
                case += 1
            while count:
                walking, count = count, 0
                for i in range(walking):
                    node, walker = nodes[i], cases[i]
                    if forest.feature[node] == LEAF:
                        _vote(forest, node, walker, votes)
                        continue
                    block, lane = divmod(np.uint64(forest.feature[node]), np.uint64(LANES))
                    right = features[block, walker, lane] > forest.threshold[node]
                    at, count = np.uint64(count), count + 1
                    nodes[at], cases[at] = forest.link[node] + right, walker


@jit(allocates=False)
def _drop_leaves(
    forest: Forest, trees: Ints, nodes: Ints, cases: Ints, features: Ints, votes: Floats
) -> int:
    """Count the votes of the entries that are at a leaf, and move the rest to the front."""
    kept = 0
    for i in range(len(nodes)):
        feature = forest.feature[np.uint64(nodes[i])]
        if feature == LEAF:
            _vote(forest, nodes[i], cases[i], votes)
        else:
            at = np.uint64(kept)
            trees[at], nodes[at], cases[at], features[at] = trees[i], nodes[i], cases[i], feature
            kept += 1
    return kept


@jit(allocates=False)
def _descend(forest: Forest, nodes: Ints, cases: Ints, values: Floats32, spare: Ints) -> None:
    """Move each entry to its child node, keeping the entries for one node together."""
    i = 0
    while i < len(nodes):
        node, first, n_right = nodes[i], i, 0
        threshold, left = forest.threshold[node], forest.link[node]
        while i < len(nodes) and nodes[np.uint64(i)] == node:
            cases[np.uint64(i - n_right)] = spare[np.uint64(n_right)] = cases[np.uint64(i)]
            n_right += values[np.uint64(i)] > threshold
            i += 1
        for k in range(first, i - n_right):
            nodes[np.uint64(k)] = left
        for k in range(n_right):
            at = np.uint64(i - n_right + k)
            nodes[at], cases[at] = left + 1, spare[k]
