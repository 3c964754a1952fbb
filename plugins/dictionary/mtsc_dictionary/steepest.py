"""Find the substring with the steepest gradient, by branch and bound.

A longer substring is in no more cases than its prefix, which bounds its gradient, so most of the
trie is never visited. Residuals and gradients are whole numbers, so their sums are exact in any
order, and equal gradients truly tie. A tie goes to the lower rank.
"""

from typing import NamedTuple

import numpy as np

from mtsc_dictionary.trie import CASES_PER_MASK, FIRST_CHILD, LAST_CHILD, RANK, Trie, expand
from mtsc_host.arrays import Array, Floats, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.vector import load, maximum, splat, total, where

#: In place of a node.
FLAT, NO_ROOM = -1, -2
_CASE_BITS = (1 << np.arange(CASES_PER_MASK)).astype(np.uint32)


class Terms(NamedTuple):
    """What the model makes of each node of the trie."""

    weights: Floats
    #: The penalty's part of the gradient.
    penalties: Ints
    #: The step, counted from 1, at which it joined the model, or 0.
    joined: Ints

    @classmethod
    def of(cls, trie: Trie, old: "Terms | None" = None) -> "Terms":
        """For all the nodes that the trie has room for: zeros, after any `old` values."""
        terms = cls(np.zeros(len(trie.nodes)), *np.zeros((2, len(trie.nodes)), np.int64))
        for new, values in zip(terms, old or (), strict=False):
            new[: len(values)] = values
        return terms


@jit(allocates=False)
def search(trie: Trie, terms: Terms, path: Ints, residuals: Array, queue: Ints) -> int:
    """The steepest node of a trie that has masks. Breadth first, which is the order of rank."""
    nodes, best, steepest = trie.nodes, FLAT, 0
    # The bound does not hold for substrings with a penalty, so those are scored apart.
    for step in range(len(path)):
        if terms.joined[path[step]] == step + 1:
            gradient = abs(sums(trie.masks, path[step], residuals)[0] + terms.penalties[path[step]])
            if gradient > steepest:
                best, steepest = path[step], gradient
    head, tail = 0, trie.n_roots
    for root in range(tail):
        queue[root, 0], queue[root, 1] = root, 2**62
    while head < tail:
        parent, bound = queue[head, 0], queue[head, 1]
        head += 1
        if bound <= steepest:
            continue
        if nodes[parent, FIRST_CHILD] == 0 and not expand(trie, parent):
            return NO_ROOM
        for child in range(nodes[parent, FIRST_CHILD], nodes[parent, LAST_CHILD]):
            gradient, above = sums(trie.masks, child, residuals)
            if abs(gradient) > steepest and not terms.joined[child]:
                best, steepest = child, abs(gradient)
            queue[tail, 0], queue[tail, 1] = child, max(above, above - gradient)
            tail += queue[tail, 1] > steepest
    return best


@jit(inline=True, allocates=False)
def rank(trie: Trie, terms: Terms, node: int) -> int:
    """The model's substrings by age, and then the others by length, position and spelling."""
    place: int = terms.joined[node] if terms.joined[node] else trie.nodes[node, RANK]
    return place


@jit(inline=True, allocates=False)
def sums(masks: Array, row: int, residuals: Array) -> tuple[int, int]:
    """The sum of the residuals of a row's cases, and of those among them that are above zero."""
    case_bits = load(_CASE_BITS, 0, CASES_PER_MASK)
    every = above = splat(np.int32(0), CASES_PER_MASK)
    for mask in range(masks.shape[1]):
        values = load(residuals, mask * CASES_PER_MASK, CASES_PER_MASK)
        values = where(case_bits & masks[np.uint64(row), mask] != 0, values, 0)
        every += values
        above += maximum(values, 0)
    return int(total(every)), int(total(above))
