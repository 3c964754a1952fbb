"""Features of how a series depends on its past. Each takes lags only until every lane is done."""

import numpy as np

from mtsc_host.arrays import Floats, Floats32
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, log2, row, set_row
from mtsc_host.kit.vector import (
    Vector,
    any_of,
    cast,
    floor,
    fma,
    greatest,
    lane,
    maximum,
    minimum,
    reinterpret,
    sqrt,
    where,
)
from mtsc_interval.correlation import lag_product, pearson_by_lag, power_of_two, power_spectrum
from mtsc_interval.window import (
    FIRST,
    POWER,
    SECOND,
    THIRD,
    centre,
    histogram,
    sum_of_squares,
    zeros,
)


@jit(allocates=False)
def first_crossing(
    x: Floats32, n: int, level: float, work: Floats32, twiddles: Floats32
) -> tuple[Vector, Vector]:
    """Where the autocorrelation first falls to `level`: the whole lag, and the interpolated one.

    Both are 0 for a flat lane.
    """
    previous = sum_of_squares(x, n)
    pending, target = previous > 0, previous * level
    whole = exact = where(pending, zeros() + n, 0)
    for lag in range(1, n):
        if not any_of(pending):
            break
        product = lag_product(x, n, lag, work, twiddles)
        found = pending & (product <= target)
        whole = where(found, lag, whole)
        exact = where(found, lag - (target - product) / (previous - product), exact)
        pending, previous = pending & ~found, product
    return whole, exact


@jit(allocates=False)
def first_minimum(z: Floats32, n: int, work: Floats32, twiddles: Floats32) -> Vector:
    """The lag of the autocorrelation's first strict local minimum."""
    before = middle = sum_of_squares(z, n)
    pending = middle > 0
    answer = where(pending, zeros() + n, 0)
    for lag in range(1, n):
        if not any_of(pending):
            break
        after = lag_product(z, n, lag, work, twiddles)
        found = pending & (middle < before) & (middle < after)
        answer, pending = where(found, lag - 1, answer), pending & ~found
        before, middle = middle, after
    return answer


@jit(allocates=False)
def information_minimum(z: Floats32, n: int, work: Floats32, twiddles: Floats32) -> Vector:
    """One less than the lag of the first minimum of the Gaussian mutual information."""
    n_lags, correlations = min(40, (n + 1) // 2), work[FIRST]
    pearson_by_lag(z, n, n_lags, work, twiddles, correlations)
    answer = zeros() + n_lags
    for k in range(n_lags - 2, 0, -1):
        # The information grows with the size of the correlation, so their minima coincide.
        neighbours = minimum(abs(row(correlations, k - 1)), abs(row(correlations, k + 1)))
        answer = where(abs(row(correlations, k)) < neighbours, k, answer)
    return answer


@jit(allocates=False)
def steps_memory(z: Floats32, n: int, work: Floats32, twiddles: Floats32) -> Vector:
    """The first zero of the steps' autocorrelation."""
    steps = work[FIRST]
    for t in range(n - 1):
        set_row(steps, t, row(z, t + 1) - row(z, t))
    centre(steps, n - 1)
    return first_crossing(steps, n - 1, 0.0, work, twiddles)[0]


@jit(allocates=False)
def spline_basis(n: int, basis: Floats) -> None:
    """Five orthonormal rows that span the cubic splines with one knot in the middle."""
    for t in range(n):
        x = (t - (n // 2 - 1)) / n
        basis[0, t], basis[1, t], basis[2, t], basis[3, t] = 1, x, x * x, x * x * x
        basis[4, t] = max(x * x * x, 0.0)
    for k in range(5):
        for earlier in range(k):
            overlap = _dot(basis[k], basis[earlier], n)
            for t in range(n):
                basis[k, t] -= overlap * basis[earlier, t]
        per_norm = 1 / np.sqrt(_dot(basis[k], basis[k], n))
        for t in range(n):
            basis[k, t] *= per_norm


@jit(reorder=True, allocates=False)
def _dot(a: Floats, b: Floats, n: int) -> float:
    total = 0.0
    for t in range(n):
        total += a[t] * b[t]
    return total


@jit(allocates=False)
def periodicity(
    z: Floats32, n: int, scale: Vector, basis: Floats, work: Floats32, twiddles: Floats32
) -> Vector:
    """One less than the lag of the first clear peak in the autocovariance, once detrended."""
    n_lags, residuals = (n + 2) // 3, work[FIRST]
    if n_lags < 4:
        return zeros()
    a = b = c = d = e = zeros()
    for t in range(n):
        x = row(z, t)
        a, b, c = fma(x, basis[0, t], a), fma(x, basis[1, t], b), fma(x, basis[2, t], c)
        d, e = fma(x, basis[3, t], d), fma(x, basis[4, t], e)
    for t in range(n):
        trend = fma(c, basis[2, t], fma(b, basis[1, t], a * basis[0, t]))
        set_row(residuals, t, (row(z, t) - fma(e, basis[4, t], fma(d, basis[3, t], trend))) * scale)
    centre(residuals, n)

    # No autocovariance is over 1.5 times the variance, so a small one cannot rise by 0.01.
    pending = sum_of_squares(residuals, n) > 0.003 * n
    answer, trough, before, middle = zeros(), zeros() + np.inf, zeros(), zeros()
    for lag in range(1, n_lags + 1):
        if not any_of(pending):
            break
        after = lag_product(residuals, n, lag, work, twiddles) / (n - lag)
        if lag > 2:
            trough = where((middle < before) & (middle < after), middle, trough)
            peak = (middle > before) & (middle > after) & (middle >= 0)
            found = pending & peak & (middle - trough >= 0.01)
            answer, pending = where(found, lag - 2, answer), pending & ~found
        before, middle = middle, after
    return answer


@jit(allocates=False)
def embedding_misfit(
    z: Floats32, n: int, scale: Vector, first_zero: Vector, work: Floats32
) -> Vector:
    """How far the step lengths in a two-dimensional embedding are from an exponential law."""
    steps, delayed, counts = work[FIRST], work[SECOND], work[THIRD]
    delays = minimum(first_zero, n // 10)
    sizes = (n - 1) - delays
    for t in range(n - 1):
        set_row(steps, t, row(z, t + 1) - row(z, t))
    for case in range(LANES):
        ahead = int(lane(delays, case)) * LANES
        for t in range(int(lane(sizes, case))):
            delayed[np.uint64(t * LANES + case)] = steps[np.uint64(t * LANES + case + ahead)]

    total, squares, low, high = zeros(), zeros(), zeros() + np.inf, zeros()
    for t in range(n - 1):
        length = sqrt(fma(row(steps, t), row(steps, t), row(delayed, t) * row(delayed, t))) * scale
        length = where(sizes > t, length, np.nan)
        low, high = minimum(length, low), maximum(length, high)
        total = where(sizes > t, total + length, total)
        set_row(steps, t, length)
    mean = total / sizes
    for t in range(n - 1):
        gap = where(sizes > t, row(steps, t) - mean, 0)
        squares = fma(gap, gap, squares)
    sd = sqrt(squares / (sizes - 1))

    # Scott's rule, whose bins number fewer than the points.
    n_bins = -floor((low - high) * _exp2(log2(sizes) / 3) / (3.5 * sd))
    n_bins = where(sd >= 0.001, minimum(n_bins, n), 0)
    width, most_bins = (high - low) / n_bins, int(greatest(n_bins))
    for t in range(n - 1):
        set_row(steps, t, minimum(n_bins - 1, floor((row(steps, t) - low) / width)))
    histogram(steps, n - 1, most_bins, counts)
    misfit = zeros()
    for k in range(most_bins):
        expected = _exp2((low + width * (k + 0.5)) / (mean * -np.log(2))) / mean
        misfit = where(n_bins > k, misfit + abs(row(counts, k) / sizes - expected), misfit)
    return misfit / n_bins


@jit(inline=True, allocates=False)
def _exp2(power: Vector) -> Vector:
    power = maximum(power, -100)
    whole = floor(power + 0.5)
    x, series = (power - whole) * np.log(2), zeros() + 1
    for term in range(7, 0, -1):
        series = fma(series * x, 1 / term, 1)
    return series * reinterpret((cast(whole, np.int32) + 127) << 23, np.float32)


@jit(allocates=False)
def spectrum_summary(
    z: Floats32, n: int, work: Floats32, twiddles: Floats32
) -> tuple[Vector, Vector]:
    """The power in the lowest fifth of the frequencies, and the frequency that halves the power."""
    size, power = power_of_two(n), work[POWER]
    power_spectrum(z, n, size, work, twiddles)
    n_bins, running, low_power, centroid = size // 2 + 1, zeros(), zeros(), zeros()
    for k in range(n_bins):
        running += row(power, k) * (2 if 0 < k < n_bins - 1 else 1)
        set_row(power, k, running)
        if k + 1 == n_bins // 5:
            low_power = running
    for k in range(n_bins - 1, -1, -1):
        centroid = where(row(power, k) > running / 2, 2 * np.pi * k / size, centroid)
    return low_power / (n * size), centroid
