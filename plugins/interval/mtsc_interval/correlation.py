"""Spectra and correlations of a window, with a case in each lane."""

from typing import Final

import numpy as np

from mtsc_host.arrays import Floats32
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, row, set_row
from mtsc_host.kit.vector import Vector, fma, maximum, minimum, registers, sqrt, where
from mtsc_interval.window import IMAGINARY, LAGS, PADDING, POWER, REAL, zeros

# Most features stop at an early lag. Past this one, two Fourier transforms give the rest for less.
_DIRECT_LAGS: Final = 256
_SUMS: Final = PADDING * LANES


@jit(inline=True, allocates=False)
def power_of_two(least: int) -> int:
    size = 1
    while size < least:
        size *= 2
    return size


@jit(allocates=False)
def power_spectrum(x: Floats32, n: int, size: int, work: Floats32, twiddles: Floats32) -> None:
    """Transform `n` rows padded with zeros to `size`, into `work[REAL]` and `work[POWER]`."""
    real, imaginary, power = work[REAL], work[IMAGINARY], work[POWER]
    # The radix-2 transform takes its input in bit-reversed order.
    reverse = 0
    for t in range(size):
        set_row(real, reverse, row(x, t) if t < n else zeros())
        set_row(imaginary, t, zeros())
        bit = size // 2
        while reverse & bit:
            reverse, bit = reverse ^ bit, bit // 2
        reverse |= bit
    half, step = 1, len(twiddles)
    while half < size:
        for pair in range(size // 2):
            k = pair & (half - 1)
            cos, sin = twiddles[np.uint64(k * step), 0], twiddles[np.uint64(k * step), 1]
            a, b = 2 * pair - k, 2 * pair - k + half
            turned_real = fma(row(real, b), cos, row(imaginary, b) * -sin)
            turned_imaginary = fma(row(real, b), sin, row(imaginary, b) * cos)
            first_real, first_imaginary = row(real, a), row(imaginary, a)
            set_row(real, a, first_real + turned_real)
            set_row(real, b, first_real - turned_real)
            set_row(imaginary, a, first_imaginary + turned_imaginary)
            set_row(imaginary, b, first_imaginary - turned_imaginary)
        half, step = 2 * half, step // 2
    for k in range(size):
        set_row(power, k, fma(row(real, k), row(real, k), row(imaginary, k) * row(imaginary, k)))


@jit(allocates=False)
def lag_product(x: Floats32, n: int, lag: int, work: Floats32, twiddles: Floats32) -> Vector:
    """The sum of x[t] * x[t + lag] over a padded series. Ask for lags 1, 2, 3 and on in turn."""
    lags = work[LAGS]
    if lag == _DIRECT_LAGS + 1:
        size = power_of_two(2 * n)
        power_spectrum(x, n, size, work, twiddles)
        power_spectrum(work[POWER], size, size, work, twiddles)
        for k in range(lag, n):
            set_row(lags, k, row(work[REAL], k) / size)
    elif lag < _DIRECT_LAGS and lag % PADDING == 1:
        sums = registers(np.float32, _SUMS)
        for k in range(PADDING):
            set_row(sums, k, zeros())
        for t in range(n - lag):
            for k in range(PADDING):
                set_row(sums, k, fma(row(x, t), row(x, t + lag + k), row(sums, k)))
        for k in range(PADDING):
            set_row(lags, lag + k, row(sums, k))
    return row(lags, lag)


@jit(allocates=False)
def pearson_by_lag(
    z: Floats32, n: int, n_lags: int, work: Floats32, twiddles: Floats32, out: Floats32
) -> None:
    """For lags 1 to `n_lags` (under 256), the correlation of the two overlapping pieces.

    It is 1 if both are flat, and 0 if one is.
    """
    # Welford's updates, from either end, give a flat piece exactly no variance.
    products, head_mean, head_squares = work[REAL], zeros(), zeros()
    tail_mean = tail_squares = zeros()
    for lag in range(1, n_lags + 1):
        set_row(products, lag, lag_product(z, n, lag, work, twiddles))
    for count in range(1, n):
        head, tail, weight = row(z, count - 1), row(z, n - count), np.float32(1 / count)
        head_step, tail_step = head - head_mean, tail - tail_mean
        head_mean, tail_mean = fma(head_step, weight, head_mean), fma(tail_step, weight, tail_mean)
        head_squares = fma(head_step, head - head_mean, head_squares)
        tail_squares = fma(tail_step, tail - tail_mean, tail_squares)
        if n - count <= n_lags:
            spread = sqrt(head_squares * tail_squares)
            ratio = (row(products, n - count) - head_mean * tail_mean * count) / spread
            if_flat = where(head_squares + tail_squares > 0, zeros(), 1)
            set_row(out, n - count - 1, where(spread > 0, maximum(minimum(ratio, 1), -1), if_flat))
