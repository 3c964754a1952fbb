"""The random interval spectral ensemble (Lines, Taylor and Bagnall, 2018), one per channel."""

import numpy as np

from mtsc_host.arrays import Array, Floats, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, row, set_row
from mtsc_host.kit.trees.exact import grow_exact
from mtsc_host.kit.trees.ranked import rank_table
from mtsc_host.kit.vector import aligned_zeros, sqrt
from mtsc_interval.correlation import pearson_by_lag, power_spectrum
from mtsc_interval.forest import ForestPerChannel, IntervalForest
from mtsc_interval.growing import Learn
from mtsc_interval.intervals import by_either_end
from mtsc_interval.window import FIRST, POWER, gather, workspace

SHORTEST = 16
MOST_LAGS = 100


class SpectralForest(IntervalForest):
    """One channel's forest: the spectrum and the autocorrelations of one interval per tree."""

    held_out_method = "cv_10"
    feature_names = ("spectrum", "autocorrelation")

    def _draw(self, generator: np.random.Generator, n_trees: int) -> None:
        length = self.length_
        shortest = SHORTEST if length > SHORTEST else max(length // 2, 1)
        self.intervals_ = by_either_end(
            generator, (n_trees, 1), self.n_channels_, length, shortest, length
        )

    @property
    def _width(self) -> int:
        return self.length_ // 2 + min(self.length_ // 2, MOST_LAGS) + 1

    def _tabulate(self, source: Floats, trees: slice) -> tuple[Floats32, Ints]:
        origins = -self.scaling_.centre / self.scaling_.spread
        return spectral_table(source, self.intervals_[trees, 0], origins)

    def _learner(self, table: Floats32, seeds: Ints) -> Learn:
        ranks = rank_table(table)
        return lambda growth: grow_exact(growth, table, ranks).forest(hard=True)

    def _locate(self, trees: Ints, features: Array) -> tuple[Array, Array]:
        is_lag = features >= _n_frequencies(self.intervals_[trees, 0, 2])
        return np.zeros_like(features), is_lag.astype(int)


class RiseClassifier(ForestPerChannel):
    """A `SpectralForest` per channel, as the bake off ran it."""

    member = SpectralForest


def _n_frequencies(lengths: Array) -> Ints:
    return np.asarray(2 ** np.round(np.log2(lengths)), np.int64)


def spectral_table(source: Floats, intervals: Array, origins: Floats) -> tuple[Floats32, Ints]:
    """`origins` says where each channel's zero lay before it was centred."""
    lengths = intervals[:, 2]
    n_frequencies, n_lags = _n_frequencies(lengths), np.clip(lengths - 4, 0, MOST_LAGS)
    sizes = -(-(n_frequencies + n_lags) // LANES)
    blocks = np.column_stack([sizes.cumsum() - sizes, sizes.cumsum()])
    table = aligned_zeros((blocks[-1, 1], len(source), LANES))
    plan = np.column_stack([intervals, n_frequencies, n_lags, blocks[:, 0]])
    _extract(source, np.arange(len(source)), plan, table, *workspace(int(lengths.max())))
    # The first magnitude is |mean - origin|. Less |origin|, it keeps its order and its digits.
    origin, means = origins[intervals[:, :1]], table[blocks[:, 0], :, 0]
    above = np.where(origin > 0, -means, means)
    table[blocks[:, 0], :, 0] = np.maximum(above, -2 * abs(origin) - above)
    return table, blocks


@jit(allocates=False)
def _extract(
    source: Floats,
    cases: Ints,
    plan: Ints,
    table: Floats32,
    z: Floats32,
    work: Floats32,
    twiddles: Floats32,
) -> None:
    features = work[FIRST]
    for tree in plan:
        channel, start, n = tree[0], tree[1], tree[2]
        n_frequencies, n_lags, first_block = tree[3], tree[4], tree[5]
        for first in range(0, len(cases), LANES):
            some = cases[first : first + LANES]
            level, scale = gather(source, some, channel, start, n, z)
            power_spectrum(z, n, 2 * n_frequencies, work, twiddles)
            set_row(features, 0, level)
            for k in range(1, n_frequencies):
                set_row(features, k, sqrt(row(work[POWER], k)) * scale)
            pearson_by_lag(z, n, n_lags, work, twiddles, features[n_frequencies * LANES :])
            for k in range(n_frequencies + n_lags):
                column = table[first_block + k // LANES, first:, k % LANES]
                values = features[k * LANES :]
                for lane in range(len(some)):
                    column[lane] = values[lane]
