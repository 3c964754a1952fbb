"""QUANT (Dempster, Schmidt and Webb, 2024): interval quantiles under extremely randomised trees."""

from typing import Any

import numpy as np

from mtsc_host import BaseClassifier
from mtsc_host.arrays import Floats, Floats32, Ints
from mtsc_host.kit.deadline import Deadline
from mtsc_host.kit.per_channel import shares
from mtsc_host.kit.rows import LANES
from mtsc_host.kit.trees.extra import grow_extra
from mtsc_host.kit.trees.forest import LEAF
from mtsc_host.kit.trees.growth import as_table, whole_table
from mtsc_host.kit.vector import aligned_zeros
from mtsc_host.parameters import check_float, check_int, make_generator
from mtsc_interval.growing import MOST_TREES, Learn, Refits, grow_forest, limit_notes, out_of_bag
from mtsc_interval.importance import ExplainsByImportance, TemporalImportance, split_credit
from mtsc_interval.quantiles import REPRESENTATIONS, Quantiles

_TREES_PER_BATCH = 20


class QuantClassifier(Quantiles, ExplainsByImportance, BaseClassifier):
    """`QuantTransformer`'s features, of which a tree tries the share `max_features` at a split."""

    held_out_method = "OOB"

    def __init__(
        self,
        n_trees: int = 200,
        max_features: float = 0.1,
        depth: int = 6,
        divisor: int = 4,
        time_limit: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_trees = n_trees
        self.max_features = max_features
        self.depth = depth
        self.divisor = divisor
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X: Floats, y: Ints) -> None:
        self._grow(X, y, None)

    def _fit_held_out(self, X: Floats, y: Ints) -> Floats:
        return self._grow(X, y, out_of_bag(y, self.groups_))

    def _grow(self, X: Floats, y: Ints, refits: Refits | None) -> Floats:
        n_trees = check_int("n_trees", self.n_trees, most=MOST_TREES)
        share = check_float("max_features", self.max_features, most=1)
        deadline, generator = Deadline(self.time_limit), make_generator(self.random_state)
        self._plan(X)
        shuffled = generator.permutation(self._n_features)
        table = aligned_zeros((-(-len(shuffled) // LANES), len(X), LANES))

        def keep(span: slice, features: Floats32) -> None:
            table[:, span] = as_table(features[shuffled])

        def learner(table: Floats32, seeds: Ints) -> Learn:
            return lambda growth: grow_extra(growth, table, seeds, share).forest()

        self._by_block(X, keep)
        forest, held_out = grow_forest(
            y,
            generator.integers(2**31, size=n_trees),
            lambda span: (table, whole_table(table, span.stop - span.start)),
            learner,
            refits,
            _TREES_PER_BATCH,
            deadline,
            self.n_jobs,
        )
        splits = forest.feature != LEAF
        forest.feature[splits] = shuffled[forest.feature[splits]]
        self.forest_, self.notes_ = forest, limit_notes(forest, n_trees)
        return held_out

    def _predict_proba(self, X: Floats) -> Floats:
        votes = np.empty((len(X), len(self.classes_)))

        def vote(span: slice, features: Floats32) -> None:
            votes[span] = self.forest_.table_votes(as_table(features))

        self._by_block(X, vote)
        return shares(votes)

    def _importance(self, measure: str) -> TemporalImportance:
        which, start, length, count = self.intervals_.T
        # The spectrum reads the whole series.
        spectral = which == REPRESENTATIONS.index("spectrum")
        start, length = np.where(spectral, 0, start), np.where(spectral, self.length_, length)
        channels = np.arange(self.n_channels_)[:, None]
        offered = np.stack(np.broadcast_arrays(channels, start, length), axis=-1)
        splits = self.forest_.feature != LEAF
        channel, feature = np.divmod(self.forest_.feature[splits], count.sum())
        interval = np.repeat(np.arange(len(count)), count)[feature]
        return TemporalImportance.of_splits(
            REPRESENTATIONS,
            (self.n_channels_, self.length_),
            offered.reshape(-1, 3),
            offered[channel, interval],
            which[interval],
            split_credit(self.forest_, measure),
        )
