"""Grow a forest in batches of trees, with threads, a time limit and held-out votes."""

import threading
from collections.abc import Callable, Iterable
from itertools import pairwise, starmap, takewhile

import numpy as np

from mtsc_host import progress
from mtsc_host.arrays import Array, Floats, Floats32, Ints
from mtsc_host.held_out import N_FOLDS, assign_folds
from mtsc_host.kit.deadline import Deadline
from mtsc_host.kit.per_channel import shares
from mtsc_host.kit.threads import map_threads
from mtsc_host.kit.trees.bagging import bootstraps
from mtsc_host.kit.trees.forest import Forest, join
from mtsc_host.kit.trees.growth import Growth

MOST_TREES = 100_000

#: For a span of trees, their table and each one's blocks in it.
Tabulate = Callable[[slice], tuple[Floats32, Ints]]
#: Grows some trees. It is called once for each refit, and once more for the final trees.
Learn = Callable[[Growth], Forest]
#: Makes a `Learn` from the trees' table and a seed for each.
Learner = Callable[[Floats32, Ints], Learn]
#: For some trees' seeds, the case weights of each refit that the held-out votes come from.
Refits = Callable[[Ints], Iterable[Array]]


def grow_forest(
    y: Ints,
    seeds: Ints,
    tabulate: Tabulate,
    learner: Learner,
    refits: Refits | None,
    batch_size: int,
    deadline: Deadline,
    n_jobs: int | None,
) -> tuple[Forest, Floats]:
    """A tree per seed, or as many as time allows, and the held-out probabilities.

    The features ignore the labels, so a batch's table also serves all its refits.
    """
    n_classes = int(y.max()) + 1
    held_out, lock = np.zeros((len(y), n_classes)), threading.Lock()

    def grow(span: slice) -> Forest | None:
        if span.start > 0 and deadline.passed:
            return None
        table, blocks = tabulate(span)
        learn = learner(table, seeds[span])
        for weights in refits(seeds[span]) if refits else ():
            refit = learn(Growth.start(y, n_classes, blocks, weights))
            votes = refit.table_votes(table, blocks, weights)
            # Sums of a few float32 shares are exact in float64, so the threads' order is no matter.
            with lock:
                np.add(held_out, votes, out=held_out)
        forest = learn(Growth.start(y, n_classes, blocks))
        advance(len(blocks))
        return forest

    # Under a time limit the first batches are small, so that a short one is not overrun.
    edges = [0]
    while edges[-1] < len(seeds):
        size = batch_size if deadline.share() is None else min(edges[-1] + 1, batch_size)
        edges.append(min(edges[-1] + size, len(seeds)))
    with progress.task("Trees", len(seeds)) as advance:
        grown = map_threads(grow, starmap(slice, pairwise(edges)), n_jobs)
    finished = [forest for forest in takewhile(bool, grown) if forest]
    return join(finished), shares(held_out)


def ten_folds(y: Ints, groups: Ints | None, generator: np.random.Generator) -> Refits:
    folds = assign_folds(y, groups, N_FOLDS, generator)
    return lambda seeds: (folds != fold for fold in np.unique(folds))


def out_of_bag(y: Ints, groups: Ints | None) -> Refits:
    """One refit per tree, on a bootstrap of the cases or of whole groups."""
    return lambda seeds: [bootstraps(len(y), groups, len(seeds), np.random.default_rng(seeds[0]))]


def limit_notes(forest: Forest, wanted: int) -> dict[str, int]:
    return {"trees_within_time_limit": len(forest.roots)} if len(forest.roots) < wanted else {}
