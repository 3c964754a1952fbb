"""The rotation forest (Rodriguez, Kuncheva and Alonso, 2006), with tsml's settings."""

from abc import abstractmethod
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mtsc_host import BaseClassifier
from mtsc_host.arrays import Array, Floats, Floats32, Ints
from mtsc_host.held_out import assign_folds
from mtsc_host.kit.deadline import Deadline
from mtsc_host.kit.jit import jit
from mtsc_host.kit.per_channel import shares
from mtsc_host.kit.threads import map_threads, spans
from mtsc_host.kit.trees.c45 import grow_c45
from mtsc_host.kit.trees.forest import LEAF, Forest, join
from mtsc_host.kit.trees.growth import Growth
from mtsc_host.kit.trees.ranked import rank_table
from mtsc_host.parameters import check_int, make_generator
from mtsc_shapelet.distance import ROUNDING
from mtsc_shapelet.rotation import rotate

MOST_TREES = 100_000
#: For the held-out estimate, each tree has a twin that leaves out one of this many folds.
N_FOLDS = 5
_CASES_PER_TASK = 256
_CASES_PER_BATCH = 4096
_BYTES_PER_TASK = 2 << 20
_MOST_TREES_PER_TASK = 20
# Bounds how many tasks' votes are held at once.
_TASKS_AT_ONCE = 64


class RotationForest(NamedTuple):
    """The trees, with only the rotated features that they split on."""

    #: A column is scaled as (value - low) * scale.
    low: Floats
    scale: Floats
    #: With no trees, when no column varies, the priors are the answer.
    trees: Forest | None
    priors: Floats
    #: (features, 3): each feature is a weighted sum of three columns.
    columns: Array
    weights: Floats32

    def probabilities(self, table: Array, n_jobs: int | None = 1) -> Floats:
        """`table` is (cases, columns)."""
        if (trees := self.trees) is None:
            return np.tile(self.priors, (len(table), 1))

        def vote(cases: slice) -> Floats:
            scaled = _scaled(table[cases], self.low, self.scale)
            measure = partial(_project, scaled, self.columns, self.weights)
            return trees.path_votes(measure, scaled.shape[1])

        votes = np.concatenate(map_threads(vote, spans(len(table), _CASES_PER_TASK), n_jobs))
        return shares(votes)


def fit_rotation_forest(
    table: Array,
    y: Ints,
    n_trees: int,
    generator: np.random.Generator,
    deadline: Deadline,
    folds: Ints | None,
    n_jobs: int | None,
) -> tuple[RotationForest, Floats]:
    """The forest, and held-out probabilities if `folds` are given."""
    low, ranges = table.min(axis=0).astype(float), np.ptp(table, axis=0).astype(float)
    varying = np.flatnonzero(ranges > ROUNDING * np.abs(low))
    scale = np.zeros(len(low))
    scale[varying] = 1 / ranges[varying]
    scaled, priors = _scaled(table, low, scale)[varying], np.bincount(y) / len(y)
    if not len(varying):
        nothing = RotationForest(low, scale, None, priors, varying, np.zeros(0, np.float32))
        return nothing, np.tile(priors, (len(y), 1))
    tasks = spans(n_trees, min(max(_BYTES_PER_TASK // scaled.nbytes, 1), _MOST_TREES_PER_TASK))
    seeds = generator.integers(2**63, size=len(tasks))

    def grow(task: int) -> tuple[tuple[Forest, Ints, Floats32], Floats | int] | None:
        trees = np.arange(n_trees)[tasks[task]]
        # Whatever the time, there is a tree for each fold to be held out of.
        if trees[0] >= N_FOLDS and deadline.passed:
            return None
        rotations = rotate(scaled, y, len(trees), np.random.default_rng(seeds[task]))
        table, blocks = rotations.table, rotations.blocks
        ranks = rank_table(table)
        forest = grow_c45(Growth.start(y, len(priors), blocks), table, ranks=ranks).forest()
        splits = forest.feature != LEAF
        grown = forest, *rotations.terms(forest.tree_of_node[splits], forest.feature[splits])
        if folds is None:
            return grown, 0
        seen = folds != trees[:, None] % (folds.max() + 1)
        twins = grow_c45(Growth.start(y, len(priors), blocks, seen), table, ranks=ranks).forest()
        return grown, twins.table_votes(table, blocks, seen)

    grown, votes = [], np.zeros((len(y), len(priors)))
    for batch in spans(len(tasks), _TASKS_AT_ONCE):
        for some, their_votes in filter(None, map_threads(grow, range(len(tasks))[batch], n_jobs)):
            grown.append(some)
            votes += their_votes
    held_out = shares(votes)
    forests, sources, weights = zip(*grown, strict=True)
    trees = join(forests)
    splits = trees.feature != LEAF
    trees.feature[splits] = np.arange(splits.sum())
    columns = varying[np.concatenate(sources)].astype(np.int32)
    return RotationForest(low, scale, trees, priors, columns, np.concatenate(weights)), held_out


class ForestOnTable(BaseClassifier):
    """What the classifiers that end in a rotation forest share."""

    held_out_method = f"cv_{N_FOLDS} of the trees"

    n_trees: int
    time_limit: float | None

    @abstractmethod
    def _table(self, X: Any) -> Array:
        """(cases, columns)."""

    def _fit_table(self, X: Any, y: Ints, generator: np.random.Generator, until: Deadline) -> None:
        """Learn whatever `_table` needs."""

    def _fit(self, X: Any, y: Ints) -> None:
        self._fit_forest(X, y, estimate=False)

    def _fit_held_out(self, X: Any, y: Ints) -> Floats:
        return self._fit_forest(X, y, estimate=True)

    def _fit_forest(self, X: Any, y: Ints, estimate: bool) -> Floats:
        n_trees = check_int("n_trees", self.n_trees, 1, MOST_TREES)
        deadline = Deadline(self.time_limit)
        for_table, for_folds, for_trees = make_generator(self.random_state).spawn(3)
        folds = assign_folds(y, self.groups_, N_FOLDS, for_folds) if estimate else None
        self.notes_: dict[str, Any] = {}
        self._fit_table(X, y, for_table, deadline)
        self.forest_, held_out = fit_rotation_forest(
            self._table(X), y, n_trees, for_trees, deadline, folds, self.n_jobs
        )
        if self.forest_.trees is not None and len(self.forest_.trees.roots) < n_trees:
            self.notes_["trees_within_time_limit"] = len(self.forest_.trees.roots)
        return held_out

    def _predict_proba(self, X: Any) -> Floats:
        tables = (self._table(X[batch]) for batch in spans(len(X), _CASES_PER_BATCH))
        return np.concatenate([self.forest_.probabilities(table, self.n_jobs) for table in tables])


class RotationForestClassifier(ForestOnTable):
    """C4.5 trees, each on its own rotation of a (cases, columns) table. Series are flattened."""

    def __init__(
        self,
        n_trees: int = 200,
        time_limit: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_trees = n_trees
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _table(self, X: Floats) -> Floats:
        return X.reshape(len(X), -1)


def _scaled(table: Array, low: Floats, scale: Floats) -> Floats32:
    """(columns, cases), with outliers brought within float32's range."""
    scaled = table - low
    scaled *= scale
    return np.asarray(scaled.clip(-1e20, 1e20, out=scaled).T, np.float32, order="C")


@jit
def _project(
    scaled: Floats32, columns: Array, weights: Floats32, _: Ints, features: Ints, cases: Ints
) -> Floats32:
    values = np.empty(len(cases), np.float32)
    for i in range(len(cases)):
        sources, factors, case = columns[features[i]], weights[features[i]], cases[i]
        a, b, c = scaled[sources[0], case], scaled[sources[1], case], scaled[sources[2], case]
        values[i] = a * factors[0] + b * factors[1] + c * factors[2]
    return values
