"""SEQL (Ifrim and Wiuf, 2011): logistic regression over all substrings, one coordinate at a time.

Each step takes the substring whose presence has the steepest gradient, and gives it the best
weight. With many cases steps are guessed, and wrong ones taken back, so the path is the same.
"""

from typing import NamedTuple

import numpy as np

from mtsc_dictionary.guessing import GUESSES, Guesses, check, guess
from mtsc_dictionary.steepest import FLAT, NO_ROOM, Terms, search
from mtsc_dictionary.trie import CASES_PER_MASK, FIRST_CASE, SUPPORT, Trie, n_masks
from mtsc_host.arrays import Array, Floats, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.vector import aligned_zeros

#: The penalty is L1 * |weight| + L2 * weight^2 / 2.
L1, L2 = 0.2, 0.8
CONVERGED = 0.005
LEAST_STEP = 1e-8
MOST_STEPS = 5000


class Steps(NamedTuple):
    """The node that each step took, and the change in its weight."""

    nodes: Ints
    changes: Floats


class _Model(NamedTuple):
    #: Per case, and `against` is exp(-score).
    is_positive: Array
    scores: Floats
    against: Floats
    #: The probability less the label, as a whole number of 1 / `unit`, padded to whole masks.
    residuals: Array
    unit: int
    #: Room for `against` of one node's cases.
    odds: Floats
    #: Per step: its node, that node's weight before and after, and then the sum of |score|.
    path: Ints
    moves: Floats

    @classmethod
    def empty(cls, is_positive: Array) -> "_Model":
        n_cases = len(is_positive)
        unit = 2 * (2**30 // (n_cases + 1))
        residuals = aligned_zeros(n_masks(n_cases) * CASES_PER_MASK, np.int32)
        residuals[:n_cases] = unit // 2 - unit * is_positive
        per_case = is_positive, np.zeros(n_cases), np.ones(n_cases), residuals
        per_step = np.empty(MOST_STEPS, np.int64), np.empty((MOST_STEPS, 3))
        return cls(*per_case, unit, np.empty(n_cases), *per_step)


def learn(trie: Trie, is_positive: Array) -> tuple[Trie, Steps]:
    """Tell the positive cases from the rest. Returns the trie too, which may have moved."""
    model = _Model.empty(is_positive)
    trie, done = (_learn_by_search if trie.masks.size else _learn_by_guesses)(trie, model)
    return trie, Steps(model.path[:done].copy(), model.moves[:done, 1] - model.moves[:done, 0])


def _learn_by_search(trie: Trie, model: _Model) -> tuple[Trie, int]:
    terms, done = Terms.of(trie), 0
    while True:
        queue = np.empty((len(trie.nodes) + 1, 2), np.int64)
        done, finished = _search_steps(trie, terms, model, queue, done)
        if finished:
            return trie, done
        trie = trie.with_more_room()
        terms = Terms.of(trie, terms)


def _learn_by_guesses(trie: Trie, model: _Model) -> tuple[Trie, int]:
    terms, done, shortlist = Terms.of(trie), 0, np.empty(0, np.int64)
    guesses = Guesses.for_cases(trie.n_cases)
    while True:
        first, masks = done, trie.members(shortlist)
        done, finished = _guess_steps(trie, terms, model, shortlist, masks, guesses, done)
        while not (verdict := check(trie, terms, model.path[:done], shortlist, guesses)):
            trie = trie.with_more_room()
            terms = Terms.of(trie, terms)
        n_right, shortlist = verdict
        if finished and n_right == GUESSES:
            return trie, done
        _take_back(trie, terms, model, done, first + n_right)
        done = min(done, first + n_right)


@jit(allocates=False)
def _search_steps(
    trie: Trie, terms: Terms, model: _Model, queue: Ints, done: int
) -> tuple[int, bool]:
    """Go on from `done` steps. Returns their new number, and False if the trie needs more room."""
    finished = False
    while not finished:
        node = search(trie, terms, model.path[:done], model.residuals, queue)
        if node == NO_ROOM:
            break
        done, finished = _step(trie, terms, model, node, done)
    return done, finished


@jit(allocates=False)
def _guess_steps(
    trie: Trie,
    terms: Terms,
    model: _Model,
    shortlist: Ints,
    masks: Array,
    guesses: Guesses,
    done: int,
) -> tuple[int, bool]:
    first, finished = done, False
    while not finished and done < first + GUESSES:
        node = guess(trie, terms, shortlist, masks, model.residuals, guesses, done - first)
        done, finished = _step(trie, terms, model, node, done)
    return done, finished


@jit(allocates=False)
def _take_back(trie: Trie, terms: Terms, model: _Model, done: int, kept: int) -> None:
    for step in range(done - 1, kept - 1, -1):
        node = model.path[step]
        terms.joined[node] *= terms.joined[node] <= step
        _reweigh(trie, terms, model, node, model.moves[step, 0])


@jit(allocates=False)
def _step(trie: Trie, terms: Terms, model: _Model, node: int, done: int) -> tuple[int, bool]:
    """Give `node` its best weight. Returns the new number of steps, and whether to stop."""
    if node == FLAT:
        return done, True
    first, support, n_positive = trie.nodes[node, FIRST_CASE], trie.nodes[node, SUPPORT], 0
    for i in range(support):
        case = trie.cases[np.uint64(first + i)]
        model.odds[i] = model.against[case]
        n_positive += model.is_positive[case]
    before = terms.weights[node]
    after = _line_search(model.odds[:support], n_positive, before)
    if abs(after - before) <= LEAST_STEP:
        return done, True
    size = _reweigh(trie, terms, model, node, after) + (model.moves[done - 1, 2] if done else 0)
    model.moves[done, 0], model.moves[done, 1], model.moves[done, 2] = before, after, size
    model.path[done], terms.joined[node] = node, terms.joined[node] or done + 1
    converged = support * abs(after - before) <= CONVERGED * (1 + size)
    return done + 1, converged or done + 1 == len(model.path)


@jit(allocates=False)
def _reweigh(trie: Trie, terms: Terms, model: _Model, node: int, weight: float) -> float:
    """Set a node's weight. Returns the growth in the sum of the sizes of the scores."""
    change, first, growth = weight - terms.weights[node], trie.nodes[node, FIRST_CASE], 0.0
    terms.weights[node], factor = weight, np.exp(-change)
    terms.penalties[node] = model.unit * (L1 * np.sign(weight) + L2 * weight)
    for at in range(first, first + trie.nodes[node, SUPPORT]):
        case = trie.cases[np.uint64(at)]
        growth += abs(model.scores[case] + change) - abs(model.scores[case])
        model.scores[case] += change
        model.against[case] *= factor
        chance = int(model.unit / (1 + model.against[case]) + 0.5)
        model.residuals[case] = chance - model.unit * model.is_positive[case]
    return growth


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
