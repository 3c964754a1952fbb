"""Fluctuation analysis: at what time scale the growth of a series' running sum changes."""

from typing import Final

import numpy as np

from mtsc_host.arrays import Floats32
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import log2, row, set_row
from mtsc_host.kit.vector import Vector, fma, maximum, minimum, sqrt, where
from mtsc_interval.window import FIRST, SECOND, THIRD, zeros

N_SCALES: Final = 50
SMALLEST_SCALE: Final = 5
#: Each of the two lines needs this many scales.
FEWEST_SCALES: Final = 6
# Shorter series have too few scales for two lines.
_SHORTEST: Final = 32


@jit(allocates=False)
def scaling_break(z: Floats32, n: int, by_range: bool, work: Floats32) -> Vector:
    """The share of scales before the break between two lines fitted to fluctuation by scale.

    A block fluctuates by its range about a line or else, as in DFA, by its residuals, and then on
    every second point.
    """
    if n < _SHORTEST:
        return zeros()
    walk, log_fluctuations, log_scales = work[FIRST], work[SECOND], work[THIRD]
    stride, running = 1 if by_range else 2, zeros()
    for t in range(n // stride):
        running += row(z, t * stride)
        set_row(walk, t, running)

    growth = (n // 2 / SMALLEST_SCALE) ** (1 / (N_SCALES - 1))
    count, previous, exact = 0, 0, float(SMALLEST_SCALE)
    for _ in range(N_SCALES):
        size, exact = int(exact + 0.5), exact * growth
        if size > previous:
            mean_square = _fluctuation(walk, n // stride // size, size, by_range)
            set_row(log_fluctuations, count, log2(mean_square))
            set_row(log_scales, count, log2(zeros() + size))
            count, previous = count + 1, size
    if count < 2 * FEWEST_SCALES:
        return zeros()

    # The walk is no longer needed, so the lines' errors take its place.
    for k in range(count):
        set_row(walk, k, zeros())
    _add_line_errors(log_scales, log_fluctuations, count, walk)
    least, answer = zeros() + np.inf, zeros()
    for k in range(FEWEST_SCALES - 1, count - FEWEST_SCALES):
        answer = where(row(walk, k) < least, (k + 1) / count, answer)
        least = minimum(least, row(walk, k))
    return answer


@jit(inline=True, allocates=False)
def _fluctuation(walk: Floats32, n_blocks: int, size: int, by_range: bool) -> Vector:
    middle, total = np.float32((size - 1) / 2), zeros()
    per_point, per_spread = np.float32(1 / size), np.float32(12 / (size * (size * size - 1.0)))
    for first in range(0, n_blocks * size, size):
        # The sum of the running sums gives the slope without a product at each point.
        origin, sums, sums_of_sums = row(walk, first), zeros(), zeros()
        for t in range(first, first + size):
            sums_of_sums += sums
            sums += row(walk, t) - origin
        slope = (sums * middle - sums_of_sums) * per_spread
        line, low, high = sums * per_point - slope * middle, zeros(), zeros()
        for t in range(first, first + size):
            residual, line = row(walk, t) - origin - line, line + slope
            if by_range:
                low, high = minimum(low, residual), maximum(high, residual)
            else:
                high = fma(residual, residual, high)
        total += (high - low) * (high - low) if by_range else high * per_point
    return total / n_blocks


@jit(inline=True, allocates=False)
def _add_line_errors(xs: Floats32, ys: Floats32, count: int, errors: Floats32) -> None:
    """Add to each row the residual norms of the lines through the points from each end up to it."""
    for backwards in range(2):
        mean_x = mean_y = xx = xy = squares = zeros()
        for seen in range(count):
            k = count - 1 - seen if backwards else seen
            dx, dy = row(xs, k) - mean_x, row(ys, k) - mean_y
            # Summing each point's error of prediction avoids a difference of large squares.
            if seen > 1:
                miss = dy - xy / xx * dx
                squares += miss * miss / (1 + 1 / seen + dx * dx / xx)
            share = seen / (seen + 1)
            xx, xy = fma(dx * share, dx, xx), fma(dx * share, dy, xy)
            mean_x, mean_y = fma(dx, 1 - share, mean_x), fma(dy, 1 - share, mean_y)
            set_row(errors, k, row(errors, k) + sqrt(squares))
