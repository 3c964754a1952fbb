"""The search of `steepest`, for many cases, where it would cost far more than the step it finds.

Steps are guessed from a shortlist. One search then checks `GUESSES` of them, one in each vector
lane, and the substrings that came nearest to the steepest make the next shortlist.
"""

from typing import NamedTuple

import numpy as np

from mtsc_dictionary.steepest import FLAT, NO_ROOM, Terms, rank, sums
from mtsc_dictionary.trie import (
    CASES_AT_ONCE,
    FIRST_CASE,
    FIRST_CHILD,
    LAST_CHILD,
    RANK,
    SUPPORT,
    Trie,
    expand,
)
from mtsc_host.arrays import Array, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.vector import (
    Vector,
    aligned_zeros,
    any_of,
    cast,
    greatest,
    lane,
    load,
    maximum,
    prefetch,
    splat,
    where,
)

GUESSES = 16
_SHORTLIST = 512
#: The gradient to beat in a lane that holds no guess.
_UNUSED = 2**62
_LANES = np.arange(GUESSES)


class Guesses(NamedTuple):
    """A lane per step: the size of its gradient, its substring's rank, and the residuals before."""

    gradients: Ints
    ranks: Ints
    #: (cases, GUESSES), and a row of zeros for the padding in lists of cases.
    residuals: Array

    @classmethod
    def for_cases(cls, n_cases: int) -> "Guesses":
        gradients, ranks = np.zeros((2, GUESSES), np.int64)
        return cls(gradients, ranks, aligned_zeros((n_cases + 1, GUESSES), np.int32))


@jit(allocates=False)
def guess(
    trie: Trie,
    terms: Terms,
    shortlist: Ints,
    masks: Array,
    residuals: Array,
    guesses: Guesses,
    turn: int,
) -> int:
    """The steepest node of the shortlist, which becomes the last guess, in lane `turn`."""
    best, steepest, best_rank = FLAT, 0, 0
    for row in range(len(shortlist)):
        node = shortlist[row]
        gradient = abs(sums(masks, row, residuals)[0] + terms.penalties[node])
        if gradient > steepest or (gradient == steepest and rank(trie, terms, node) < best_rank):
            best, steepest, best_rank = node, gradient, rank(trie, terms, node)
    guesses.gradients[turn:] = _UNUSED
    guesses.gradients[turn], guesses.ranks[turn] = steepest, best_rank
    for case in range(trie.n_cases):
        guesses.residuals[case, turn] = residuals[case]
    return best


def check(
    trie: Trie, terms: Terms, path: Ints, shortlist: Ints, guesses: Guesses
) -> tuple[int, Ints] | None:
    """The first wrong lane, or GUESSES, and the next shortlist. None if the trie needs room."""
    listed, nearness = np.zeros(len(trie.nodes), np.bool_), np.empty(len(trie.nodes), np.float32)
    listed[shortlist] = True
    # The bound does not hold for substrings with a penalty, so the search starts from those too.
    model, met = np.unique(path), np.empty(len(trie.nodes) + 1, np.int64)
    n_starts = trie.n_roots + len(model)
    met[: len(model)], met[len(model) : n_starts] = model, range(trie.n_roots)
    wrong, n_met = _search(trie, terms, guesses, listed, met, n_starts, nearness)
    if wrong == NO_ROOM:
        return None
    size = min(_SHORTLIST, n_met - trie.n_roots)
    return wrong, met[np.argpartition(nearness[:n_met], -size)[-size:]]


@jit(allocates=False)
def _search(
    trie: Trie,
    terms: Terms,
    guesses: Guesses,
    listed: Array,
    queue: Ints,
    tail: int,
    out: Floats32,
) -> tuple[int, int]:
    """The first wrong lane, and how many nodes were met. `out` is how near each came to winning."""
    nodes, head = trie.nodes, 0
    guessed, ranks = load(guesses.gradients, 0, GUESSES), load(guesses.ranks, 0, GUESSES)
    steepest, lanes, wrong, rival = guessed, load(_LANES, 0, GUESSES), GUESSES, -1
    while head < tail:
        prefetch(nodes, queue[min(head + 12, tail - 1)] * nodes.shape[1] + FIRST_CASE)
        prefetch(trie.cases, nodes[queue[min(head + 4, tail - 1)], FIRST_CASE])
        node, nearness, promising = queue[head], -np.inf, True
        if node >= trie.n_roots:
            gradient, bound = _gradient_and_bound(trie, node, guesses.residuals)
            gradient += terms.penalties[node]
            gradient, own_rank = maximum(gradient, -gradient), rank(trie, terms, node)
            # A step moves the gradient of a common substring further than that of a rare one.
            nearness = greatest(gradient - guessed) / np.sqrt(np.float32(nodes[node, SUPPORT]))
            beats = _beats(gradient, own_rank, steepest, ranks)
            # The shortlist has been compared already, with the penalties that it had at the time.
            if any_of(beats) and not listed[node]:
                wrong, rival = -greatest(where(beats, -lanes, -GUESSES)), head
                steepest = where(lanes > wrong, _UNUSED, steepest)
                steepest = where(lanes == wrong, lane(gradient, wrong), steepest)
                ranks = where(lanes == wrong, own_rank, ranks)
            promising = any_of(_beats(bound, nodes[node, RANK], steepest, ranks))
        out[head] = nearness
        head += 1
        if promising:
            if nodes[node, FIRST_CHILD] == 0 and not expand(trie, node):
                return NO_ROOM, 0
            for child in range(nodes[node, FIRST_CHILD], nodes[node, LAST_CHILD]):
                queue[tail] = child
                tail += terms.joined[child] == 0

    if rival >= 0:
        out[rival] = np.inf  # It is the next step, so the next guess is sure to be right.
    return wrong, tail


@jit(inline=True, allocates=False)
def _beats(gradient: Vector, own_rank: int, steepest: Vector, ranks: Vector) -> Vector:
    return (gradient > steepest) | (gradient == steepest) & (ranks > own_rank)


@jit(inline=True, allocates=False)
def _gradient_and_bound(trie: Trie, node: int, residuals: Array) -> tuple[Vector, Vector]:
    """The sum of a node's residuals, and the greatest size that a sum of some of them can have."""
    first = trie.nodes[node, FIRST_CASE]
    every = above = splat(np.int32(0), GUESSES)
    for at in range(first, first + trie.nodes[node, SUPPORT], CASES_AT_ONCE):
        for i in range(CASES_AT_ONCE):
            row = load(residuals, trie.cases[np.uint64(at + i)] * GUESSES, GUESSES)
            every += row
            above += maximum(row, 0)
    return cast(every, np.int64), cast(maximum(above, above - every), np.int64)
