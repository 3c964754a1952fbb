"""SEQL (Ifrim and Wiuf, 2011): logistic regression over all substrings, one coordinate at a time.

Each step takes the substring whose presence has the steepest gradient. A longer substring is in
no more cases than its prefix, which bounds its gradient, so most of the trie is never visited.
"""

from typing import NamedTuple

import numpy as np

from mtsc_dictionary.trie import ALPHABET, CASES_PER_MASK, FIRST_CHILD, LAST_CHILD, Trie, expand
from mtsc_host.arrays import Array, Floats, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.vector import aligned_zeros, load, splat, total, where

#: The penalty is L1 * |weight| + L2 * weight^2 / 2.
L1, L2 = 0.2, 0.8
CONVERGED = 0.005
LEAST_STEP = 1e-8
MOST_STEPS = 5000
_NO_ROOM = -2
_CASE_BITS = (1 << np.arange(CASES_PER_MASK)).astype(np.uint32)


class Steps(NamedTuple):
    """The node that each step took, and the change in its weight."""

    nodes: Ints
    changes: Floats


def learn(trie: Trie, n_cases: int, positives: range) -> tuple[Trie, Steps]:
    """Tell the cases in `positives` from the rest. Returns the trie too, which may have moved."""
    steps = Steps(np.empty(MOST_STEPS, np.int64), np.empty(MOST_STEPS))
    while True:
        residuals = aligned_zeros((2, trie.members.shape[1] * CASES_PER_MASK), np.int32)
        count = _descend(trie, n_cases, positives.start, positives.stop, residuals, *steps)
        if count != _NO_ROOM:
            return trie, Steps(steps.nodes[:count], steps.changes[:count])
        trie = trie.with_more_room()


@jit
def _descend(
    trie: Trie, n_cases: int, first: int, last: int, residuals: Array, path: Ints, changes: Floats
) -> int:
    """Returns the number of steps.

    `residuals` has a row for the positive cases and one for the negative. They are whole numbers
    of 1 / `unit`, so their sums are exact in any order, and equal gradients truly tie.
    """
    unit = 2 * (2**30 // (n_cases + 1))
    scores, against = np.zeros(n_cases), np.ones(n_cases)  # `against` is exp(-score).
    for case in range(n_cases):
        residuals[0 if first <= case < last else 1, case] = unit // 2
    masks = (first // CASES_PER_MASK, (last - 1) // CASES_PER_MASK + 1)
    model, weights, size, magnitude = np.empty(len(path), np.int64), np.empty(len(path)), 0, 0.0
    in_model = np.zeros(len(trie.nodes), np.bool_)
    queue, places = np.empty((len(trie.nodes), 2), np.int64), np.empty(ALPHABET + 1, np.int64)
    seen = np.zeros((ALPHABET + 1, residuals.shape[1]), np.uint8)
    cases, odds = np.empty(n_cases + 1, np.uint32), np.empty(n_cases)

    for step in range(len(path)):
        # The bound does not hold for substrings with a penalty, so those are scored apart.
        slot, steepest = -1, 0
        for i in range(size):
            positive, negative = _sums(trie.members, model[i], residuals, masks)
            penalty = L1 * np.sign(weights[i]) + L2 * weights[i]
            gradient = abs(negative - positive + int(unit * penalty))
            if gradient > steepest:
                slot, steepest = i, gradient
        node = _search(trie, residuals, masks, in_model, steepest, queue, places, seen)
        if node == _NO_ROOM:
            return _NO_ROOM
        if node >= 0:
            slot, model[size], weights[size], in_model[node] = size, node, 0.0, True
            size += 1
        if slot < 0:
            return step

        count = n_positive = 0
        mask_row = trie.members[model[slot]]
        for case in range(n_cases):
            cases[count] = case
            count += mask_row[case // CASES_PER_MASK] >> (case % CASES_PER_MASK) & 1
        for i in range(count):
            odds[i] = against[cases[i]]
            n_positive += first <= cases[i] < last
        change = _line_search(odds[:count], n_positive, weights[slot]) - weights[slot]
        if abs(change) <= LEAST_STEP:
            return step
        weights[slot] += change
        path[step], changes[step], factor = model[slot], change, np.exp(-change)
        for i in range(count):
            own = cases[i]
            magnitude += abs(scores[own] + change) - abs(scores[own])
            scores[own] += change
            against[own] *= factor
            chance, is_positive = 1 / (1 + against[own]), first <= own < last
            residuals[1 - is_positive, own] = unit * abs(is_positive - chance) + 0.5
        if count * abs(change) <= CONVERGED * (1 + magnitude):
            return step + 1
    return len(path)


@jit(allocates=False)
def _search(
    trie: Trie,
    residuals: Array,
    masks: tuple[int, int],
    in_model: Array,
    steepest: int,
    queue: Ints,
    places: Ints,
    seen: Array,
) -> int:
    """The new substring with a gradient above `steepest`, or -1.

    Breadth first, so the shortest and then the alphabetically first wins a tie.
    """
    nodes, head, tail, best = trie.nodes, 0, trie.sizes[0], -1
    for root in range(tail):
        queue[root, 0], queue[root, 1] = root, 2**62
    while head < tail:
        parent, bound = queue[head, 0], queue[head, 1]
        head += 1
        if bound <= steepest:
            continue
        if nodes[parent, FIRST_CHILD] == 0:
            if trie.sizes[1] + ALPHABET >= len(nodes):
                return _NO_ROOM
            expand(trie, parent, places, seen)
        for child in range(nodes[parent, FIRST_CHILD], nodes[parent, LAST_CHILD]):
            positive, negative = _sums(trie.members, child, residuals, masks)
            if abs(negative - positive) > steepest and not in_model[child]:
                best, steepest = child, abs(negative - positive)
            queue[tail, 0], queue[tail, 1] = child, max(positive, negative)
            tail += max(positive, negative) > steepest
    return best


@jit(inline=True, allocates=False)
def _sums(members: Array, node: int, residuals: Array, masks: tuple[int, int]) -> tuple[int, int]:
    """The residuals of the node's positive cases, which lie in `masks`, and of its others."""
    row, case_bits = np.uint64(node), load(_CASE_BITS, 0, CASES_PER_MASK)
    positive = negative = splat(np.int32(0), CASES_PER_MASK)
    for mask in range(masks[0], masks[1]):
        values = load(residuals, mask * CASES_PER_MASK, CASES_PER_MASK)
        positive += where(case_bits & members[row, np.uint64(mask)] != 0, values, 0)
    for mask in range(members.shape[1]):
        values = load(residuals, residuals.shape[1] + mask * CASES_PER_MASK, CASES_PER_MASK)
        negative += where(case_bits & members[row, mask] != 0, values, 0)
    return int(total(positive)), int(total(negative))


@jit(reorder=True, allocates=False)
def _derivatives(odds: Floats, change: float) -> tuple[float, float]:
    """The sums of the cases' probabilities p and of p * (1 - p), after a change in their scores."""
    factor, chances, curvature = np.exp(-change), 0.0, 0.0
    for i in range(len(odds)):
        chance = 1 / (1 + odds[i] * factor)
        chances += chance
        curvature += chance * (1 - chance)
    return chances, curvature


@jit(allocates=False)
def _line_search(odds: Floats, n_positive: int, weight: float) -> float:
    """The weight of least penalised loss, by Newton's method inside a shrinking bracket."""
    at_zero = _derivatives(odds, -weight)[0] - n_positive
    if abs(at_zero) <= L1:
        return 0.0
    pull = -L1 if at_zero > 0 else L1
    farthest = -(at_zero + pull) / L2
    low, high = min(0.0, farthest), max(0.0, farthest)
    best = min(max(weight, low), high)
    for _ in range(100):
        chances, curvature = _derivatives(odds, best - weight)
        slope = chances - n_positive + pull + L2 * best
        move = -slope / (curvature + L2)
        if abs(move) < 1e-5:
            return best + move
        low, high = (low, best) if slope > 0 else (best, high)
        best = (
            best + move
            if low < best + move < high and abs(move) < 0.9 * (high - low)
            else (low + high) / 2
        )
    return best
