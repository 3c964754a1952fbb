"""The canonical interval forest (Middlehurst, Large and Bagnall, 2020), and DrCIF (2021)."""

from math import isqrt, sqrt
from typing import Any, ClassVar

import numpy as np
from scipy.fft import rfft

from mtsc_host.arrays import Array, Floats, Floats32, Ints
from mtsc_host.kit.threads import spans
from mtsc_host.kit.trees.growth import as_table
from mtsc_host.parameters import check_int
from mtsc_interval.catch22.features import NAMES, SLOPE, Extractor
from mtsc_interval.forest import IntervalForest, equal_blocks
from mtsc_interval.intervals import by_either_end

MOST_INTERVALS = 10_000
_VALUES_AT_ONCE = 1 << 18


class _CanonicalForest(IntervalForest):
    """Each tree draws `n_features` of the pool, kept in `features_`, for all its intervals."""

    held_out_method = "OOB"
    pool: ClassVar[int]

    n_features: int
    n_intervals: int | None

    def _draw_features(self, generator: np.random.Generator, n_trees: int) -> None:
        count = check_int("n_features", self.n_features, most=self.pool)
        every = np.tile(np.arange(self.pool, dtype=np.int8), (n_trees, 1))
        self.features_ = generator.permuted(every, axis=1)[:, :count].copy()

    def _n_intervals(self, default: int) -> int:
        if self.n_intervals is None:
            return default
        return check_int("n_intervals", self.n_intervals, most=MOST_INTERVALS)

    @property
    def _width(self) -> int:
        return int(self.intervals_.shape[1] * self.features_.shape[1])

    def _tabulate(self, source: Floats, trees: slice) -> tuple[Floats32, Ints]:
        intervals = self.intervals_[trees]
        kinds = np.repeat(self.features_[trees], intervals.shape[1], axis=0)
        extractor = Extractor(source, int(intervals[..., 2].max()))
        columns = extractor.columns(intervals.reshape(-1, 3), kinds)
        tables = [as_table(tree) for tree in columns.reshape(len(intervals), -1, len(source))]
        return np.concatenate(tables), equal_blocks(len(intervals), self._width)

    def _votes(self, source: Floats, trees: slice) -> Floats:
        intervals, kinds = self.intervals_[trees], self.features_[trees]
        extractor = Extractor(source, int(intervals[..., 2].max()))

        def measure(trees: Ints, features: Ints, cases: Ints) -> Floats32:
            firsts = np.flatnonzero(np.diff(trees * self._width + features, prepend=-1))
            tree, (interval, slot) = trees[firsts], np.divmod(features[firsts], kinds.shape[1])
            return extractor.entries(intervals[tree, interval], kinds[tree, slot], cases, firsts)

        return self._trees(trees).path_votes(measure, len(source))

    def _locate(self, trees: Ints, features: Array) -> tuple[Array, Array]:
        interval, slot = np.divmod(features, self.features_.shape[1])
        return interval, self.features_[trees, slot].astype(int)


class CifClassifier(_CanonicalForest):
    """catch22 with the mean, variance and slope, on √(length * channels) intervals per tree."""

    pool = SLOPE + 1
    feature_names = NAMES[:pool]

    def __init__(
        self,
        n_trees: int = 500,
        n_features: int = 8,
        n_intervals: int | None = None,
        time_limit: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        super().__init__(n_trees, time_limit, random_state, n_jobs)
        self.n_features = n_features
        self.n_intervals = n_intervals

    def _draw(self, generator: np.random.Generator, n_trees: int) -> None:
        channels, length = self.n_channels_, self.length_
        shape = (n_trees, self._n_intervals(isqrt(length * channels)))
        self.intervals_ = by_either_end(generator, shape, channels, length, 4, length)
        self._draw_features(generator, n_trees)


class DrCifClassifier(_CanonicalForest):
    """CIF with four more summaries, on the series, its differences and its spectrum.

    The three lie end to end on the time axis of `intervals_`, and `n_intervals` is for each.
    """

    min_length = 2
    pool = len(NAMES)
    feature_names = tuple(
        f"{name}{of}" for of in ("", " of differences", " of spectrum") for name in NAMES
    )

    def __init__(
        self,
        n_trees: int = 500,
        n_features: int = 10,
        n_intervals: int | None = None,
        time_limit: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        super().__init__(n_trees, time_limit, random_state, n_jobs)
        self.n_features = n_features
        self.n_intervals = n_intervals

    @property
    def _edges(self) -> Ints:
        """Where each representation starts, and where the last ends."""
        n_frequencies = 1 << (self.length_ - 1).bit_length() - 1
        return np.cumsum([0, self.length_, self.length_ - 1, n_frequencies])

    def _source(self, X: Floats) -> Floats:
        source = np.empty((*X.shape[:2], self._edges[-1]))
        values, differences, spectrum = np.split(source, self._edges[1:-1], axis=2)
        values[:] = super()._source(X)
        np.subtract(values[..., 1:], values[..., :-1], out=differences)
        size = 2 * spectrum.shape[2]
        for cases in spans(len(X), max(_VALUES_AT_ONCE // X[0].size, 1)):
            # Padding with the mean changes only the first term, which keeps its sign.
            means = values[cases].mean(axis=2, keepdims=True)
            spectrum[cases] = np.abs(rfft(values[cases] - means, size)[..., :-1])
            spectrum[cases, :, :1] = size * means
        return source

    def _draw(self, generator: np.random.Generator, n_trees: int) -> None:
        parts = []
        for first, length in zip(self._edges, np.diff(self._edges).tolist(), strict=False):
            shape = (n_trees, self._n_intervals(int(4 + sqrt(length * self.n_channels_) / 3)))
            parts.append(by_either_end(generator, shape, self.n_channels_, length, 5, length // 2))
            parts[-1][..., 1] += first
        self.intervals_ = np.concatenate(parts, axis=1)
        self._draw_features(generator, n_trees)

    def _representation(self, starts: Array) -> Ints:
        return np.searchsorted(self._edges, starts, side="right") - 1

    def _locate(self, trees: Ints, features: Array) -> tuple[Array, Array]:
        interval, kind = super()._locate(trees, features)
        return interval, kind + self.pool * self._representation(
            self.intervals_[trees, interval, 1]
        )

    def _in_time(self, intervals: Array) -> Array:
        channel, start, length = np.moveaxis(intervals, -1, 0)
        which = self._representation(start)
        start = np.choose(which, [start, start - self.length_, 0])
        return np.stack([channel, start, np.choose(which, [length, length + 1, self.length_])], -1)
