"""Extremely randomised trees on one view. They find the few good features that a ridge dilutes."""

import numpy as np

from mtsc_host.arrays import Array, Floats, Floats32, Ints
from mtsc_host.kit.deadline import Deadline
from mtsc_host.kit.threads import map_threads
from mtsc_host.kit.trees.extra import grow_extra
from mtsc_host.kit.trees.forest import Forest, join
from mtsc_host.kit.trees.growth import Growth, as_table, whole_table

N_FOLDS = 5
_FEATURE_SHARE = 0.1


def draw_folds(units: Ints, generator: np.random.Generator) -> Ints:
    """Each case's fold. `units` numbers from 0 the groups, or the cases, that stay together."""
    return generator.permutation(int(units.max()) + 1)[units] % N_FOLDS


def grow_forest(
    features: Floats32,
    y: Ints,
    units: Ints,
    n_trees: int,
    generator: np.random.Generator,
    deadline: Deadline,
    n_jobs: int | None,
) -> tuple[Forest, Floats]:
    """The forest and its held-out scores. Trees come in rounds, and each leaves out one fold."""
    table, n_folds = as_table(features), min(N_FOLDS, int(units.max()) + 1)
    streams = generator.spawn(-(-n_trees // n_folds))

    def grow(stream: np.random.Generator) -> tuple[Forest, Array] | None:
        if deadline.passed and stream is not streams[0]:
            return None
        seen = draw_folds(units, stream) != np.arange(n_folds)[:, None]
        growth = Growth.start(y, int(y.max()) + 1, whole_table(table, n_folds), seen)
        seeds = stream.integers(2**31, size=n_folds)
        return grow_extra(growth, table, seeds, _FEATURE_SHARE).forest(), seen

    forests, seen = zip(*filter(None, map_threads(grow, streams, n_jobs)), strict=True)
    forest = join(forests)
    return forest, _signed(forest.table_votes(table, weights=np.concatenate(seen)) / len(forests))


def forest_scores(forest: Forest, features: Floats32) -> Floats:
    return _signed(forest.table_votes(as_table(features)) / len(forest.roots))


def _signed(shares: Floats) -> Floats:
    """On the scale of a ridge's scores."""
    return 2 * shares - 1
