"""Dilated windows across all channels, scaled or normalised in float64, 16 at a time."""

from typing import NamedTuple

import numpy as np

from mtsc_host import series
from mtsc_host.arrays import Cases, Floats, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, set_row
from mtsc_host.kit.scaling import Scaling
from mtsc_host.kit.vector import (
    Vector,
    cast,
    fma,
    load,
    maximum,
    minimum,
    registers,
    splat,
    sqrt,
    store,
    where,
)
from mtsc_shapelet.distance import ROUNDING

# Keeps the sums finite in float32, whatever a new case holds.
_FARTHEST = 1e15


class Flat(NamedTuple):
    """Cases end to end, with the scaling for raw windows."""

    values: Floats
    starts: Ints
    lengths: Ints
    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, X: Cases, scaling: Scaling) -> "Flat":
        values = np.concatenate([case.ravel() for case in X]) if isinstance(X, list) else X.ravel()
        lengths = np.array(series.lengths(X))
        return cls(values, (np.cumsum(lengths) - lengths) * len(X[0]), lengths, *scaling)


@jit(inline=True, allocates=False)
def n_windows(series_length: int, length: int, dilation: int) -> int:
    """A series shorter than the shapelet stays at its last value, and gives one window."""
    return max(series_length - (length - 1) * dilation, 1)


@jit(allocates=False)
def fill_windows(
    flat: Flat, case: int, first: int, dilation: int, normalised: int, out: Floats32, sums: Floats32
) -> None:
    """The 16 windows from `first` as (channels, points, windows), and the sum of each."""
    values, n_times, length = flat.values, flat.lengths[case], out.shape[1]
    edge = registers(np.float64, LANES)
    running = splat(np.float32(0), LANES)
    for channel in range(len(out)):
        at = flat.starts[case] + channel * n_times
        if normalised:
            origin = _points(values, at, first, n_times, edge)
            gaps = squares = splat(0.0, LANES)
            for j in range(1, length):
                gap = _points(values, at, first + j * dilation, n_times, edge) - origin
                gaps, squares = gaps + gap, fma(gap, gap, squares)
            mean = gaps * (1 / length)
            sd = sqrt(squares * (1 / length) - mean * mean)
            scale = where(sd > ROUNDING * abs(origin), 1 / sd, 0)
        else:
            origin, mean = splat(flat.centre[channel], LANES), splat(0.0, LANES)
            scale = splat(1 / flat.spread[channel], LANES)
        for j in range(length):
            gap = _points(values, at, first + j * dilation, n_times, edge) - origin
            point = cast((gap - mean) * scale, np.float32)
            point = maximum(minimum(point, _FARTHEST), -_FARTHEST)
            set_row(out, channel * length + j, point)
            running += point
    store(sums, 0, running)


@jit(inline=True, allocates=False)
def _points(values: Floats, at: int, time: int, n_times: int, edge: Floats) -> Vector:
    if time + LANES <= n_times:
        return load(values, at + time, LANES)
    for lane in range(LANES):
        edge[lane] = values[np.uint64(at + min(time + lane, n_times - 1))]
    return load(edge, 0, LANES)
