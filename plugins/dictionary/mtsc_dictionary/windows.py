"""Sliding windows over one channel of many cases, whose lengths may differ."""

from collections.abc import Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from mtsc_host import series
from mtsc_host.arrays import Cases, Floats, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.threads import spans

C = TypeVar("C", Floats, Cases)

#: A standardised value this close to a cut is on it, so that rounding never picks a letter.
ON_CUT = 1e-9
LONGEST_WINDOW = 100_000
_BATCH_POINTS = 1 << 21


class Rows(NamedTuple):
    """Series laid end to end. Case i is `values[starts[i] : starts[i + 1]]`."""

    values: Floats
    starts: Ints

    @classmethod
    def of(cls, matrix: Floats) -> "Rows":
        """From (cases, time)."""
        return cls(matrix.ravel(), np.arange(0, matrix.size + 1, matrix.shape[1]))

    @classmethod
    def of_channel(cls, X: Cases, channel: int, window: int) -> "Rows":
        """A series shorter than `window` is stretched to it, and so gives one word."""
        if not isinstance(X, list):
            return cls.of(series.stretch(X[:, channel], max(X.shape[2], window)))
        rows = [series.stretch(case[channel], max(case.shape[1], window)) for case in X]
        return cls(np.concatenate(rows), np.cumsum([0, *map(len, rows)]))

    def window_starts(self, window: int) -> Ints:
        """As `starts`, for an array with an entry per sliding window."""
        return self.starts - np.arange(len(self.starts)) * (window - 1)


def batches(X: C) -> Iterator[C]:
    """A few cases at a time, so that predicting holds a bounded number of a channel's words."""
    mean_length = sum(series.lengths(X)) // len(X)
    return (X[part] for part in spans(len(X), 1 + _BATCH_POINTS // mean_length))


def cover(weights: Floats, length: int) -> Floats:
    """Spread a weight per sliding window, on the last axis, evenly over the window's points."""
    window = length - weights.shape[-1] + 1
    before = np.cumsum(np.insert(weights, 0, 0, axis=-1), axis=-1)
    time = np.arange(length)
    first, last = np.maximum(time - window + 1, 0), np.minimum(time, weights.shape[-1] - 1)
    spread: Floats = (before[..., last + 1] - before[..., first]) / window
    return spread


@jit(allocates=False)
def running_sums(span: Floats, window: int, sums: Floats, squares: Floats) -> None:
    """Running sums for a span of fewer than two windows, taken from the point that all share.

    The window at t then sums to `sums[t + window] - sums[t]`, less that point's value each time.
    Nothing outside a window enters its sums, so a flat window is exactly flat beside any spike.
    """
    origin = span[window - 1]
    total = square = sums[window - 1] = squares[window - 1] = 0.0
    for t in range(window - 1, len(span)):
        gap = span[np.uint64(t)] - origin
        total += gap
        square += gap * gap
        sums[np.uint64(t + 1)], squares[np.uint64(t + 1)] = total, square
    total = square = 0.0
    for t in range(window - 2, -1, -1):
        gap = span[np.uint64(t)] - origin
        total -= gap
        square -= gap * gap
        sums[np.uint64(t)], squares[np.uint64(t)] = total, square
