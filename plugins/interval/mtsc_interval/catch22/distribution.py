"""Features of the values and of their steps, from histograms, sorting and plain sums."""

from typing import Any

import numpy as np

from mtsc_host.arrays import Floats32
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, log2, row, set_row, sort_rows
from mtsc_host.kit.vector import (
    Vector,
    floor,
    fma,
    greatest,
    maximum,
    minimum,
    splat,
    sqrt,
    where,
)
from mtsc_interval.window import (
    FIRST,
    SECOND,
    centre,
    extremes,
    histogram,
    sum_of_squares,
    zeros,
)

# Not a literal, for which numba would compile `histogram` again.
_N_PAIRS: Any = np.int64(25)


@jit(allocates=False)
def mode(z: Floats32, n: int, n_bins: int, work: Floats32) -> Vector:
    """The centre of the fullest of equal bins, or the mean centre of several."""
    symbols, counts = work[FIRST], work[SECOND]
    low, high = extremes(z, n)
    per_width = where(high > low, n_bins / (high - low), 0)
    for t in range(n):
        set_row(symbols, t, minimum(floor((row(z, t) - low) * per_width), n_bins - 1))
    histogram(symbols, n, n_bins, counts)
    most, ties, bins = extremes(counts, n_bins)[1], zeros(), zeros()
    for k in range(n_bins):
        fullest = row(counts, k) == most
        ties, bins = where(fullest, ties + 1, ties), where(fullest, bins + k, bins)
    return low + (high - low) / n_bins * (bins / ties + 0.5)


@jit(allocates=False)
def histogram_information(z: Floats32, n: int, scale: Vector, work: Floats32) -> Vector:
    """The mutual information of points two apart, in five bins that overhang the range by 0.1."""
    symbols, counts = work[FIRST], work[SECOND]
    low, high = extremes(z, n)
    per_width = 5 / ((high - low) * scale + 0.2)
    for t in range(n):
        set_row(symbols, t, minimum(floor(fma(row(z, t) - low, scale, 0.1) * per_width), 4))
    for t in range(n - 2):
        set_row(symbols, t, fma(row(symbols, t), 5, row(symbols, t + 2)))
    histogram(symbols, n - 2, _N_PAIRS, counts)
    bits = zeros()
    for a in range(5):
        earlier = later = zeros()
        for b in range(5):
            both = row(counts, 5 * a + b)
            bits += both * log2(both)
            earlier, later = earlier + both, later + row(counts, 5 * b + a)
        bits -= earlier * log2(earlier) + later * log2(later)
    # Rounding must not tell apart the many short intervals that carry no information.
    bits = bits / (n - 2) + log2(zeros() + (n - 2))
    return where(bits > 1e-5, bits * np.log(2), 0)


@jit(allocates=False)
def step_statistics(z: Floats32, n: int, scale: Vector) -> tuple[Vector, Vector]:
    """The mean cube of the steps, and the share of them that exceed 0.04."""
    cubes = large = zeros()
    for t in range(n - 1):
        step = (row(z, t + 1) - row(z, t)) * scale
        cubes, large = fma(step * step, step, cubes), where(abs(step) > 0.04, large + 1, large)
    return cubes / (n - 1), large / (n - 1)


@jit(allocates=False)
def forecast_error(z: Floats32, n: int, work: Floats32) -> Vector:
    """The sd of the error in forecasting each point by the mean of the three before it."""
    if n < 5:
        return zeros()
    errors = work[FIRST]
    for t in range(n - 3):
        set_row(errors, t, row(z, t + 3) - (row(z, t) + row(z, t + 1) + row(z, t + 2)) * (1 / 3))
    centre(errors, n - 3)
    return sqrt(sum_of_squares(errors, n - 3) / (n - 4))


@jit(allocates=False)
def quartiles(z: Floats32, n: int, work: Floats32) -> tuple[Vector, Vector]:
    """The median and the interquartile range."""
    ordered, found = work[FIRST], work[SECOND]
    for t in range(n):
        set_row(ordered, t, row(z, t))
    sort_rows(ordered, n, None)
    for k in range(3):
        below, rest = divmod((n - 1) * (k + 1), 4)
        low, high = row(ordered, below), row(ordered, min(below + 1, n - 1))
        set_row(found, k, fma(high - low, rest / 4, low))
    return row(found, 1), row(found, 2) - row(found, 0)


@jit(allocates=False)
def outlier_timing(z: Floats32, n: int, sign: float, work: Floats32) -> Vector:
    """Over thresholds 0, 0.01, 0.02 and on: the median of the median time of the points above.

    Thresholds stop where about 2% of the points above 0 are left. In place of a median for each
    threshold, a binary search asks how many of those medians are no later than some time.
    """
    depths, times, n_above = work[FIRST], work[SECOND], zeros()
    for t in range(n):
        # Minus the number of thresholds that the point reaches, so that the highest sort first.
        depth = -maximum(floor(row(z, t) * (100 * sign)) + 1, 0)
        n_above = where(depth < 0, n_above + 1, n_above)
        set_row(depths, t, depth)
        set_row(times, t, zeros() + (t + 1))
    sort_rows(depths, n, times)
    reaches_second = row(depths, 0) < -1

    count, last_kept = int(greatest(n_above)), floor((n_above + 0.5) / 50) + 1
    n_thresholds = zeros() + 1
    for k in range(min(count, n // 50 + 2)):
        n_thresholds = where(last_kept == k, maximum(-row(depths, k), 1), n_thresholds)
    # The k + 1 highest points are those above exactly this many thresholds.
    set_row(depths, n, zeros())
    for k in range(count):
        weight = maximum(row(depths, k + 1), -n_thresholds) - maximum(row(depths, k), -n_thresholds)
        set_row(depths, k, weight)

    middles = zeros()
    for side in range(2):
        rank = floor((n_thresholds + (side + 1)) / 2)
        early, late, unsure = zeros(), zeros() + 2 * n, 2 * n  # In half steps.
        while unsure > 1:
            guess, unsure = floor((early + late) / 2), (unsure + 1) // 2
            enough = _medians_by(guess, times, depths, count) >= rank
            early, late = where(enough, early, guess), where(enough, guess, late)
        middles += late
    return where(reaches_second, middles / (2 * n) - 1, 0)


@jit(inline=True, allocates=False)
def _medians_by(twice_limit: Vector, times: Floats32, weights: Floats32, count: int) -> Vector:
    """The total weight of those leading runs of `times` whose median is at most the limit."""
    limit, found, balance = twice_limit / 2, zeros(), zeros()
    latest_before, earliest_after = zeros(), splat(np.float32(np.inf), LANES)
    for k in range(count):
        time = row(times, k)
        before = time <= limit
        balance += where(before, zeros() + 1, -1)
        latest_before = where(before, maximum(latest_before, time), latest_before)
        earliest_after = where(before, earliest_after, minimum(earliest_after, time))
        # With as many times on each side, the median lies half way between the nearest two.
        by_then = where(latest_before + earliest_after <= twice_limit, balance + 1, balance) > 0
        found = where(by_then, found + row(weights, k), found)
    return found
