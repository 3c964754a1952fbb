"""The time series forest (Deng, Runger, Tuv and Vladimir, 2013), with one forest per channel."""

from math import isqrt

import numpy as np

from mtsc_host.arrays import Array, Floats, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES
from mtsc_host.kit.vector import aligned_zeros
from mtsc_interval.forest import ForestPerChannel, IntervalForest, equal_blocks
from mtsc_interval.intervals import by_start

SUM, SQUARES, MOMENT, CHANGES, ORIGIN = range(5)


class TimeSeriesForest(IntervalForest):
    """One channel's forest: the mean, variance and slope of √length intervals per tree."""

    held_out_method = "cv_10"
    feature_names = ("mean", "variance", "slope")

    def _draw(self, generator: np.random.Generator, n_trees: int) -> None:
        shape = (n_trees, isqrt(self.length_))
        self.intervals_ = by_start(generator, shape, self.n_channels_, self.length_)

    @property
    def _width(self) -> int:
        return 3 * int(self.intervals_.shape[1])

    def _source(self, X: Floats) -> Floats:
        return running_sums(super()._source(X))

    def _tabulate(self, source: Floats, trees: slice) -> tuple[Floats32, Ints]:
        intervals = self.intervals_[trees]
        blocks = equal_blocks(len(intervals), self._width)
        table = aligned_zeros((blocks[-1, 1], len(source), LANES))
        summarise(source, intervals, table)
        return table, blocks

    def _locate(self, trees: Ints, features: Array) -> tuple[Array, Array]:
        return features // 3, features % 3


class TsfClassifier(ForestPerChannel):
    """A `TimeSeriesForest` per channel, as the bake off ran it."""

    member = TimeSeriesForest


def running_sums(X: Floats) -> Floats:
    """(cases, channels, time + 1, 5), from which any interval's features take constant time."""
    sums = np.zeros((*X.shape[:2], X.shape[2] + 1, 5))
    sums[..., ORIGIN] = origin = X.mean(axis=2, keepdims=True)
    terms = sums[:, :, 1:]
    terms[..., SUM] = centred = X - origin
    terms[..., SQUARES] = centred**2
    terms[..., MOMENT] = centred * np.arange(X.shape[2])
    # Sums cannot tell a flat interval from rounding error, but a count of changes can.
    terms[:, :, 1:, CHANGES] = np.diff(X) != 0
    np.cumsum(sums[..., :ORIGIN], axis=2, out=sums[..., :ORIGIN])
    return sums


@jit(allocates=False)
def summarise(sums: Floats, intervals: Array, table: Floats32) -> None:
    n_blocks = len(table) // len(intervals)
    for first_case in range(0, len(sums), LANES):
        for tree in range(len(intervals)):
            for index in range(intervals.shape[1]):
                channel, start = intervals[tree, index, 0], intervals[tree, index, 1]
                n = np.float64(intervals[tree, index, 2])
                per_point, per_spread = 1 / n, 12 / (n * (n * n - 1)) if n > 1 else 0.0
                middle = start + (n - 1) / 2
                before, after = sums[:, channel, start], sums[:, channel, start + int(n)]
                changes_at_start = sums[:, channel, start + 1, CHANGES]
                a = tree * n_blocks * LANES + 3 * index
                means = table[a // LANES, :, a % LANES]
                variances = table[(a + 1) // LANES, :, (a + 1) % LANES]
                slopes = table[(a + 2) // LANES, :, (a + 2) % LANES]
                for case in range(first_case, min(first_case + LANES, len(sums))):
                    i = np.uint64(case)
                    total = after[i, SUM] - before[i, SUM]
                    means[i] = after[i, ORIGIN] + total * per_point
                    if after[i, CHANGES] > changes_at_start[i]:
                        squares = after[i, SQUARES] - before[i, SQUARES]
                        variances[i] = max(squares - total * total * per_point, 0.0) * per_point
                        moment = after[i, MOMENT] - before[i, MOMENT]
                        slopes[i] = (moment - middle * total) * per_spread
