"""One interval of up to 16 cases, with a case in each lane, and sums over its rows.

Features read `z`, the interval with mean 0 and sample sd 1, beside its `level` and `scale`. So
float32 loses nothing to a large offset. A flat interval has zeros in `z` and a scale of 0.
"""

from typing import Final

import numpy as np

from mtsc_host.arrays import Floats, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, row, set_row
from mtsc_host.kit.vector import (
    Vector,
    aligned_zeros,
    cast,
    fma,
    maximum,
    minimum,
    registers,
    splat,
    sqrt,
    where,
)

#: A series is followed by this many rows of zeros, so that lags can be taken several at a time.
PADDING: Final = 8
#: The parts of `work`. The first four are for `correlation`, and the rest for any feature.
LAGS, REAL, IMAGINARY, POWER, FIRST, SECOND, THIRD = range(7)
# Smaller sums of squares have lost their digits to underflow.
_FLAT = 1e-30


def workspace(longest: int) -> tuple[Floats32, Floats32, Floats32]:
    """`z`, `work` and the twiddle factors, for intervals of up to `longest` points."""
    size = max(2 << (longest - 1).bit_length(), 128)
    angles = np.arange(size // 2) * (-2 * np.pi / size)
    twiddles = np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
    # The odd row count keeps the parts out of each other's cache sets.
    work = aligned_zeros((THIRD + 1, (size + 9) * LANES))
    return aligned_zeros((longest + PADDING) * LANES), work, twiddles


@jit(inline=True, allocates=False)
def zeros() -> Vector:
    return splat(np.float32(0), LANES)


@jit(allocates=False)
def gather(
    source: Floats, cases: Ints, channel: int, start: int, n: int, z: Floats32
) -> tuple[Vector, Vector]:
    """Fill `z` from up to 16 cases, and return their level and scale."""
    origins = registers(np.float32, LANES)
    if len(cases) < LANES:
        for t in range(n):
            set_row(z, t, zeros())
    set_row(origins, 0, zeros())
    for lane in range(len(cases)):
        series = source[cases[lane], channel, start:]
        origin, at = series[0], np.uint64(lane)
        origins[lane] = origin
        for t in range(n):
            z[at] = series[t] - origin
            at += np.uint64(LANES)
    shift = centre(z, n)
    squares = sum_of_squares(z, n)
    scale = where(squares > _FLAT, sqrt(squares / (n - 1)), 0)
    per_scale = where(squares > _FLAT, 1 / scale, 0)
    for t in range(n):
        set_row(z, t, row(z, t) * per_scale)
    return row(origins, 0) + shift, scale


@jit(allocates=False)
def centre(x: Floats32, n: int) -> Vector:
    """Subtract the mean of `n` rows, pad them, and return the mean."""
    total = zeros()
    for t in range(n):
        total += row(x, t)
    mean = total / n
    for t in range(n):
        set_row(x, t, row(x, t) - mean)
    for t in range(n, n + PADDING):
        set_row(x, t, zeros())
    return mean


@jit(allocates=False)
def sum_of_squares(x: Floats32, n: int) -> Vector:
    total = zeros()
    for t in range(n):
        total = fma(row(x, t), row(x, t), total)
    return total


@jit(allocates=False)
def extremes(x: Floats32, n: int) -> tuple[Vector, Vector]:
    low = high = row(x, 0)
    for t in range(1, n):
        low, high = minimum(low, row(x, t)), maximum(high, row(x, t))
    return low, high


@jit(allocates=False)
def histogram(symbols: Floats32, n: int, n_bins: int, counts: Floats32) -> None:
    """How many of `n` rows hold 0, 1, 2 and so on, for five values in a pass."""
    for first in range(0, n_bins, 5):
        found = registers(np.int32, 80)
        for k in range(5):
            set_row(found, k, splat(np.int32(0), LANES))
        for t in range(n):
            symbol = row(symbols, t) - first
            for k in range(5):
                set_row(found, k, where(symbol == k, row(found, k) + 1, row(found, k)))
        for k in range(5):
            set_row(counts, first + k, cast(row(found, k), np.float32))
