"""What TSF, RISE, CIF and DrCIF share: each tree has random intervals and one hard vote."""

from abc import abstractmethod
from functools import partial
from typing import Any, ClassVar

import numpy as np

from mtsc_host import BaseClassifier
from mtsc_host.arrays import Array, Floats, Floats32, Ints
from mtsc_host.kit.deadline import Deadline
from mtsc_host.kit.per_channel import PerChannelEnsemble, shares
from mtsc_host.kit.rows import LANES
from mtsc_host.kit.scaling import Scaling
from mtsc_host.kit.threads import map_threads, spans, thread_count
from mtsc_host.kit.trees.forest import LEAF, Forest
from mtsc_host.kit.trees.grid import grow_grid
from mtsc_host.parameters import check_int, make_generator
from mtsc_interval.growing import MOST_TREES, Learn, grow_forest, limit_notes, out_of_bag, ten_folds
from mtsc_interval.importance import ExplainsByImportance, TemporalImportance, split_credit
from mtsc_interval.units import standardised

# A batch's table stays in the cache, and a default forest has enough batches for four threads.
_VALUES_PER_TABLE = 1 << 19
_TREES_PER_BATCH = 125
_VALUES_PER_PREDICTION = 1 << 22
_CASES_PER_PREDICTION = 1024


class IntervalForest(ExplainsByImportance, BaseClassifier):
    """After a fit, `intervals_` is (trees, intervals, 3): a channel, a start and a length."""

    feature_names: ClassVar[tuple[str, ...]]
    intervals_: Array

    def __init__(
        self,
        n_trees: int = 500,
        time_limit: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_trees = n_trees
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs

    @abstractmethod
    def _draw(self, generator: np.random.Generator, n_trees: int) -> None:
        """Set `intervals_`, and whatever else says which features each tree has."""

    @property
    @abstractmethod
    def _width(self) -> int:
        """About how many features a tree has."""

    @abstractmethod
    def _tabulate(self, source: Floats, trees: slice) -> tuple[Floats32, Ints]:
        """The features of these trees as one table, and each tree's blocks in it."""

    @abstractmethod
    def _locate(self, trees: Ints, features: Array) -> tuple[Array, Array]:
        """Which of its tree's intervals each feature reads, and its place in `feature_names`."""

    def _source(self, X: Floats) -> Floats:
        """What `_tabulate` reads."""
        return standardised(X, self.scaling_)

    def _learner(self, table: Floats32, seeds: Ints) -> Learn:
        return lambda growth: grow_grid(growth, table, seeds).forest(hard=True)

    def _in_time(self, intervals: Array) -> Array:
        """The stretch of the original series that each interval depends on."""
        return intervals

    def _fit(self, X: Floats, y: Ints) -> None:
        self._grow(X, y, estimate=False)

    def _fit_held_out(self, X: Floats, y: Ints) -> Floats:
        return self._grow(X, y, estimate=True)

    def _grow(self, X: Floats, y: Ints, estimate: bool) -> Floats:
        n_trees = check_int("n_trees", self.n_trees, most=MOST_TREES)
        deadline, generator = Deadline(self.time_limit), make_generator(self.random_state)
        self.scaling_ = Scaling.fit(X)
        self._draw(generator, n_trees)
        seeds, source, refits = generator.integers(2**31, size=n_trees), self._source(X), None
        if estimate and self.held_out_method == "OOB":
            refits = out_of_bag(y, self.groups_)
        elif estimate:
            refits = ten_folds(y, self.groups_, generator)
        self.forest_, held_out = grow_forest(
            y,
            seeds,
            lambda trees: self._tabulate(source, trees),
            self._learner,
            refits,
            self._batch_size(len(X)),
            deadline,
            self.n_jobs,
        )
        self.intervals_ = self.intervals_[: len(self.forest_.roots)]
        self.notes_ = limit_notes(self.forest_, n_trees)
        return held_out

    def _batch_size(self, n_cases: int) -> int:
        return min(max(_VALUES_PER_TABLE // (n_cases * self._width), 1), _TREES_PER_BATCH)

    def _predict_proba(self, X: Floats) -> Floats:
        votes = np.zeros((len(X), len(self.classes_)))
        most_cases = min(max(_VALUES_PER_PREDICTION // X[0].size, LANES), _CASES_PER_PREDICTION)
        n_trees = len(self.forest_.roots)
        shared_out = spans(n_trees, -(-n_trees // thread_count(self.n_jobs)))
        for cases in spans(len(X), most_cases):
            vote = partial(self._votes, self._source(X[cases]))
            votes[cases] = sum(map_threads(vote, shared_out, self.n_jobs))
        return shares(votes)

    def _votes(self, source: Floats, trees: slice) -> Floats:
        votes, size = np.zeros((len(source), len(self.classes_))), self._batch_size(len(source))
        for first in range(trees.start, trees.stop, size):
            batch = slice(first, min(first + size, trees.stop))
            votes += self._trees(batch).table_votes(*self._tabulate(source, batch))
        return votes

    def _trees(self, trees: slice) -> Forest:
        return self.forest_._replace(roots=self.forest_.roots[trees])

    def _importance(self, measure: str) -> TemporalImportance:
        splits = self.forest_.feature != LEAF
        trees = self.forest_.tree_of_node[splits]
        interval, kind = self._locate(trees, self.forest_.feature[splits])
        offered = self._in_time(self.intervals_)
        return TemporalImportance.of_splits(
            self.feature_names,
            (self.n_channels_, self.length_),
            offered.reshape(-1, 3),
            offered[trees, interval],
            kind,
            split_credit(self.forest_, measure),
        )


def equal_blocks(n_trees: int, n_features: int) -> Ints:
    """The blocks of trees that each have this many features, side by side in one table."""
    return (np.arange(n_trees)[:, None] + np.arange(2)) * -(-n_features // LANES)


class ForestPerChannel(ExplainsByImportance, PerChannelEnsemble):
    """`n_trees` is for each channel, and `time_limit` for all together."""

    member: ClassVar[type[IntervalForest]]

    def __init__(
        self,
        n_trees: int = 500,
        weighting: str = "accuracy",
        time_limit: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_trees = n_trees
        self.weighting = weighting
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _make_member(self, seed: int, time_limit: float | None) -> IntervalForest:
        return self.member(check_int("n_trees", self.n_trees, most=MOST_TREES), time_limit, seed)

    def _importance(self, measure: str) -> TemporalImportance:
        names = self.member.feature_names
        curves = np.zeros((len(names), self.n_channels_, self.length_))
        coverage, totals = np.zeros(curves.shape[1:]), np.zeros(self.n_channels_)
        for channel, member in enumerate(self.members_):
            if member is not None:
                # A tree counts by its weight in the vote.
                weight = self.channel_weights_[channel] / len(member.forest_.roots)
                part = member.temporal_importance(measure)
                curves[:, channel], coverage[channel] = weight * part.curves[:, 0], part.coverage[0]
                totals[channel] = weight * split_credit(member.forest_, measure).sum()
        return TemporalImportance(names, curves, totals / (totals.sum() or 1), coverage)
