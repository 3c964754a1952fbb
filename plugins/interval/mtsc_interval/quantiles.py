"""QUANT's features (Dempster, Schmidt and Webb, 2024): quantiles of dyadic intervals."""

from collections.abc import Callable

import numpy as np
from scipy.fft import rfft
from scipy.ndimage import uniform_filter1d

from mtsc_host import BaseTransformer
from mtsc_host.arrays import Floats, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, row, set_row, sort_rows
from mtsc_host.kit.scaling import Scaling
from mtsc_host.kit.threads import map_threads, spans
from mtsc_host.kit.vector import aligned_zeros, splat
from mtsc_host.parameters import check_int
from mtsc_interval.units import standardised

REPRESENTATIONS = ("values", "first differences", "second differences", "spectrum")
# The representations of this many values stay in the cache.
_VALUES_AT_ONCE = 1 << 15


def representations(X: Floats) -> list[Floats]:
    first = np.diff(X)
    smooth = uniform_filter1d(first, 5, mode="nearest")
    return [X, smooth, np.diff(first), np.abs(rfft(X))]


def dyadic_intervals(length: int, depth: int) -> Ints:
    """Rows of (start, length): halves, quarters and so on, each also shifted by half."""
    levels = []
    for level in range(min(depth, length.bit_length())):
        edges = np.arange(2**level + 1) * length // 2**level
        levels.append(np.column_stack([edges[:-1], widths := np.diff(edges)]))
        if level > 0 and np.sort(widths)[(len(widths) - 1) // 2] > 1:
            shift = -(-length // 2 ** (level + 1))
            levels.append(levels[-1][:-1] + np.array([shift, 0]))
    return np.concatenate(levels)


class Quantiles:
    """The transform, which the transformer and the classifier share."""

    min_length = 3

    depth: int
    divisor: int
    n_jobs: int | None

    def _plan(self, X: Floats) -> None:
        depth, divisor = check_int("depth", self.depth), check_int("divisor", self.divisor)
        self.scaling_ = Scaling.fit(X)
        parts = [dyadic_intervals(r.shape[-1], depth) for r in representations(X[0, 0])]
        start, length = np.concatenate(parts).T
        which = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        #: For one channel, rows of (representation, start, length, number of quantiles).
        self.intervals_ = np.column_stack([which, start, length, 1 + (length - 1) // divisor])

    @property
    def _n_features(self) -> int:
        return len(self.scaling_.centre) * int(self.intervals_[:, 3].sum())

    def _by_block(self, X: Floats, use: Callable[[slice, Floats32], None]) -> None:
        """Call `use` with each span of cases and its (features, cases)."""

        def run(span: slice) -> None:
            use(span, self._features(standardised(X[span], self.scaling_)))

        n_blocks = max(1, _VALUES_AT_ONCE // (LANES * X[0].size))
        map_threads(run, spans(len(X), n_blocks * LANES), self.n_jobs)

    def _features(self, X: Floats) -> Floats32:
        n_cases, n_channels, length = X.shape
        width = min(n_cases, LANES)
        if n_cases % width:
            X = np.concatenate([X, X[: -n_cases % width]])
        # A block is one channel of `width` cases, each in a lane.
        blocks = X.swapaxes(0, 1).reshape(-1, width, length)
        features = aligned_zeros((len(blocks), self._n_features // n_channels, LANES))
        room = aligned_zeros(length * LANES)
        for some in spans(len(blocks), max(1, _VALUES_AT_ONCE // (LANES * length))):
            parts = representations(blocks[some])
            rows = aligned_zeros((len(parts[0]), len(parts), length, LANES))
            for index, part in enumerate(parts):
                rows[:, index, : part.shape[2], :width] = part.swapaxes(1, 2)
            _quantiles(rows, self.intervals_, room, features[some])
        by_channel = features.reshape(n_channels, -1, *features.shape[1:]).swapaxes(1, 2)
        return by_channel.reshape(self._n_features, -1)[:, :n_cases]


class QuantTransformer(Quantiles, BaseTransformer):
    """About ten float32 features per value, channel by channel, in units of each channel's sd.

    Intervals go down to `depth` halvings, and one of L points gives about L / `divisor` quantiles.
    """

    def __init__(self, depth: int = 6, divisor: int = 4, n_jobs: int | None = 1) -> None:
        self.depth = depth
        self.divisor = divisor
        self.n_jobs = n_jobs

    def _fit(self, X: Floats, y: Ints | None) -> None:
        self._plan(X)

    def _transform(self, X: Floats) -> Floats32:
        features = np.empty((self._n_features, len(X)), np.float32)

        def keep(span: slice, block: Floats32) -> None:
            features[:, span] = block

        self._by_block(X, keep)
        return features.T


@jit(allocates=False)
def _quantiles(rows: Floats32, intervals: Ints, room: Floats32, out: Floats32) -> None:
    feature = 0
    for block in range(len(rows)):
        for interval in intervals:
            values, start = rows[block, interval[0]], interval[1]
            length, count = interval[2], interval[3]
            total = splat(np.float32(0), LANES)
            for t in range(length):
                set_row(room, t, row(values, start + t))
                total += row(room, t)
            sort_rows(room, length, None)
            mean, step = total / length, (length - 1) / (count - 1)
            for k in range(count):
                position = k * step if count > 1 else (length - 1) / 2
                below = int(position)
                low, high = row(room, below), row(room, min(below + 1, length - 1))
                quantile = low + (high - low) * (position - below)
                set_row(out, feature, quantile - mean if k % 2 else quantile)
                feature += 1
