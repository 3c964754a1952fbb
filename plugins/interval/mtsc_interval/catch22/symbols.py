"""Features of a series written in two or three symbols."""

from typing import Any

import numpy as np

from mtsc_host.arrays import Floats32
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, log2, row, set_row, sort_rows
from mtsc_host.kit.vector import Vector, cast, floor, fma, greatest, lane, maximum, splat, where
from mtsc_interval.window import FIRST, SECOND, THIRD, histogram, zeros

# Not a literal, for which numba would compile `histogram` again.
_N_MOVES: Any = np.int64(9)


@jit(allocates=False)
def longest_stretch(z: Floats32, n: int, falling: bool) -> Vector:
    """The longest run of falls, or of points above the mean. One in the middle counts an extra."""
    longest = run = zeros()
    for t in range(1, n - 1):
        run += 1
        longest = maximum(longest, run)
        run = where(row(z, t + 1) < row(z, t) if falling else row(z, t) > 0, run, 0)
    return longest


@jit(allocates=False)
def transition_variance(z: Floats32, n: int, steps: Vector, work: Floats32) -> Vector:
    """Of every `steps`-th point's moves between terciles: the summed variance by destination."""
    kept, counts = work[THIRD], floor((n - 0.5) / steps) + 1
    counts = where(steps > 0, counts, 0)  # A flat lane has no step.
    for t in range(int(greatest(counts))):
        set_row(kept, t, splat(np.float32(np.inf), LANES))
    for case in range(LANES):
        step = int(lane(steps, case)) * LANES
        for t in range(int(lane(counts, case))):
            kept[np.uint64(t * LANES + case)] = z[np.uint64(t * step + case)]
    moves, variance = work[SECOND], zeros()
    _count_moves(kept, counts, work[FIRST], moves)
    for to in range(3):
        a, b, c = row(moves, to), row(moves, 3 + to), row(moves, 6 + to)
        variance += (a - b) * (a - b) + (b - c) * (b - c) + (c - a) * (c - a)
    return variance / (6 * (counts - 1) * (counts - 1))


@jit(allocates=False)
def motif_entropy(z: Floats32, n: int, work: Floats32) -> Vector:
    """The entropy of the moves between terciles."""
    moves, bits = work[SECOND], zeros()
    _count_moves(z, zeros() + n, work[FIRST], moves)
    for k in range(_N_MOVES):
        share = row(moves, k) / (n - 1)
        bits -= share * log2(share)
    return bits * np.log(2)


@jit(allocates=False)
def _count_moves(x: Floats32, counts: Vector, symbols: Floats32, moves: Floats32) -> None:
    """Row 3a + b counts moves from tercile a to b. Past its count, a lane holds infinity."""
    n = int(greatest(counts))
    for t in range(n):
        set_row(symbols, t, row(x, t))
    sort_rows(symbols, n, None)
    # No value lies between a Hazen quantile and the point below it, so that point can be the cut.
    lower_rank, upper_rank = floor(counts / 3 - 0.5), floor(2 * counts / 3 - 0.5)
    lower = upper = row(symbols, 0)
    for t in range(2 * n // 3 + 1):
        lower = where(lower_rank == t, row(symbols, t), lower)
        upper = where(upper_rank == t, row(symbols, t), upper)
    previous = zeros()
    for t in range(n):
        symbol = cast(row(x, t) > lower, np.float32) + cast(row(x, t) > upper, np.float32)
        set_row(symbols, t, where(counts > t, fma(previous, 3, symbol), -1))
        previous = symbol
    histogram(symbols[LANES:], n - 1, _N_MOVES, moves)
