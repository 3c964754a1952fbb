"""Normalised distances in long series, whose products with a shapelet come from an FFT.

A row of the transform has 32 shapelets: 16 as real parts and 16 as imaginary parts. Its rounding
error follows the whole series, so windows that are far quieter than that are measured directly.
"""

from functools import lru_cache
from typing import Any, Final, NamedTuple

import numpy as np
from scipy.fft import fft

from mtsc_host.arrays import Array, Floats, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, positions, row, set_row
from mtsc_host.kit.threads import spans
from mtsc_host.kit.vector import (
    Vector,
    aligned_zeros,
    any_of,
    cast,
    fma,
    load,
    registers,
    sqrt,
    where,
)
from mtsc_shapelet.strips import NO_MATCH, best_match, match_one, normalised_distances

#: Below either length, comparing each window in turn is quicker.
LEAST_SERIES = 400
LEAST_SHAPELET = 48
#: With this many shapelets in a call, the series' own transforms cost little.
GOOD_BATCH = 128
WIDTH: Final = 2 * LANES
# Not a literal, for which numba would compile a kernel a second time.
_FIRST: Any = np.int64(0)
_ROWS_AT_ONCE = 64
# So many rows of the transform fit in the first-level cache.
_CACHED_ROWS = 256
# A window's sum of squares over the series' variance. Above it, a distance is within about 1e-5.
_QUIET = 1e-2

#: Values, starts and lengths, of series or of shapelets.
Flat = tuple[Floats32, Ints, Ints]


class Series(NamedTuple):
    """What every shapelet needs to know about some rows, each scaled to variance 1."""

    #: In bit-reversed order.
    spectra: Array
    #: Of the values before each time.
    sums: Floats
    squares: Floats
    #: For how many points the value at each time lasts.
    plateaus: Array


def sizes(lengths: Ints, longest_shapelet: int) -> Ints:
    """The transform's size for series of these lengths, or 0 where none is worth while."""
    powers = np.ceil(np.log2(np.maximum(lengths, longest_shapelet))).astype(np.int64)
    return np.where(lengths >= LEAST_SERIES, 1 << powers, 0)


def match(rows: Flat, targets: Ints, shapelets: Flat, chosen: Ints, size: int) -> Ints:
    """The best matches, as (shapelets `chosen`, rows `targets`)."""
    matches = np.full((len(chosen), len(targets)), NO_MATCH)
    order, roots = _plan(size)
    patterns, work = aligned_zeros((size, WIDTH)), aligned_zeros((size + LANES, WIDTH))
    for part in spans(len(targets) if len(chosen) else 0, _ROWS_AT_ONCE):
        series = _describe(rows, targets[part], order)
        for tile in spans(len(chosen), WIDTH):
            _transform_shapelets(*shapelets, chosen[tile], order, roots, work, patterns)
            found = matches[tile, part].copy()
            _match(
                *rows, targets[part], series, *shapelets, chosen[tile], patterns, roots, work, found
            )
            matches[tile, part] = found
    return matches


@lru_cache(maxsize=8)
def _plan(size: int) -> tuple[Ints, Array]:
    """The bit-reversed order, and half of the roots of unity."""
    order = np.zeros(1, np.int64)
    while len(order) < size:
        order = np.concatenate([2 * order, 2 * order + 1])
    return order, np.exp(2j * np.pi * np.arange(size // 2) / size).astype(np.complex64)


def _describe(rows: Flat, targets: Ints, order: Ints) -> Series:
    levels = np.empty((len(targets), len(order)))
    sums, squares = np.zeros((2, len(targets), len(order) + LANES + 1))
    plateaus = np.zeros(sums.shape, np.int32)
    _sum_up(*rows, targets, levels, sums, squares, plateaus)
    spectra = fft(levels.astype(np.float32), norm="forward").take(order, axis=1)
    return Series(spectra, sums, squares, plateaus)


@jit(allocates=False)
def _sum_up(
    steps: Floats32,
    starts: Ints,
    lengths: Ints,
    targets: Ints,
    levels: Floats,
    sums: Floats,
    squares: Floats,
    plateaus: Array,
) -> None:
    size = levels.shape[1]
    for i in range(len(targets)):
        start, length = starts[targets[i]], lengths[targets[i]]
        level = total = power = 0.0
        for t in range(size):
            level += steps[start + t] if t < length else 0.0
            levels[i, t] = level
            total, power = total + level, power + level * level
        mean = total / size
        variance = power / size - mean * mean
        scale = 1 / np.sqrt(variance) if variance > 0 else 0.0
        total = power = 0.0
        for t in range(size):
            levels[i, t] = level = (levels[i, t] - mean) * scale
            total, power = total + level, power + level * level
            sums[i, t + 1], squares[i, t + 1] = total, power
        lasts = 0
        for t in range(size - 1, -1, -1):
            plateaus[i, t] = lasts = 1 if t + 1 < length and steps[start + t + 1] else lasts + 1


@jit(allocates=False)
def _transform_shapelets(
    values: Floats32,
    starts: Ints,
    lengths: Ints,
    chosen: Ints,
    order: Ints,
    roots: Array,
    work: Floats32,
    patterns: Floats32,
) -> None:
    for t in range(len(order)):
        for k in range(WIDTH):
            inside = k < len(chosen) and t < lengths[chosen[k]]
            work[order[t], k] = values[starts[chosen[k]] + t] if inside else 0
    transform(work, roots)
    for t in range(len(order)):
        real, imaginary = _get(work, order[t])
        _put(patterns, t, real, imaginary)


@jit(allocates=False)
def _match(
    steps: Floats32,
    starts: Ints,
    lengths: Ints,
    targets: Ints,
    series: Series,
    shapelet_values: Floats32,
    shapelet_starts: Ints,
    shapelet_lengths: Ints,
    chosen: Ints,
    patterns: Floats32,
    roots: Array,
    work: Floats32,
    matches: Ints,
) -> None:
    products, energies = registers(np.float32, LANES), registers(np.float32, WIDTH)
    strip = registers(np.int64, 4)
    shortest = len(patterns)
    for k in range(len(chosen)):
        start, size = shapelet_starts[chosen[k]], shapelet_lengths[chosen[k]]
        energies[k], shortest = 0, min(shortest, size)
        for j in range(size):
            if shapelet_values[start + j]:
                energies[k] = 1
                break
    for i in range(len(targets)):
        for f in range(len(patterns)):
            real, imaginary = _times(_get(patterns, f), series.spectra[i, f])
            _put(work, f, real, imaginary)
        transform(work, roots)
        sums, squares, length = series.sums[i], series.squares[i], lengths[targets[i]]
        for t in range(0, max(length - shortest, 0) + 1, LANES):
            for k in range(len(chosen)):
                size = shapelet_lengths[chosen[k]]
                last = max(length - size, 0)
                if t > last:
                    continue
                total = load(sums, t + size, LANES) - load(sums, t, LANES)
                power = load(squares, t + size, LANES) - load(squares, t, LANES)
                spread = cast(power * size - total * total, np.float32)
                varies = (load(series.plateaus[i], t, LANES) < size) & (positions() + t <= last)
                if any_of(varies & (spread < _QUIET * size)):
                    # The strip on its own, as a short series: its start, length, row and match.
                    strip[0], strip[1] = starts[targets[i]] + t, size + min(last - t, LANES - 1)
                    strip[2], start = 0, shapelet_starts[chosen[k]]
                    shapelet = shapelet_values[start : start + size]
                    match_one(steps, strip[:1], strip[1:2], strip[2:3], shapelet, True, strip[3:])
                    best = strip[3] + t
                else:
                    for j in range(LANES):
                        products[j] = work[np.uint64(t + j), k]
                    factors = where(varies, 2 / sqrt(spread), 0)
                    distances = normalised_distances(row(products, 0), factors, energies[k])
                    best = best_match(distances, t, last)
                matches[k, i] = min(matches[k, i], best)


@jit(allocates=False)
def transform(work: Floats32, roots: Array) -> None:
    """In place, the inverse DFT without its division, from bit-reversed order to the natural."""
    size, first_span = 2 * len(roots), 1
    while first_span * 4 <= size:
        first_span *= 4
    # A size that is no power of 4 starts with one pass on pairs.
    first_span = size // first_span
    block = min(size, _CACHED_ROWS // first_span)
    for first in range(0, size, block):
        for t in range(first, first + block * (first_span - 1), 2):
            (a, b), (c, d) = _get(work, t), _get(work, t + 1)
            _put(work, t, a + c, b + d)
            _put(work, t + 1, a - c, b - d)
        _passes(work, roots, first, block, first_span)
    _passes(work, roots, _FIRST, size, block)


@jit(allocates=False)
def _passes(work: Floats32, roots: Array, first: int, count: int, span: int) -> None:
    """Merge transforms of `span` rows in fours, until one has all `count` rows from `first`."""
    while span < count:
        stride = len(roots) // (2 * span)
        for group in range(first, first + count, 4 * span):
            for j in range(span):
                t, inner, outer = group + j, roots[2 * j * stride], roots[j * stride]
                ar, ai = _get(work, t)
                br, bi = _times(_get(work, t + span), inner)
                cr, ci = _get(work, t + 2 * span)
                dr, di = _times(_get(work, t + 3 * span), inner)
                er, ei = _times((cr + dr, ci + di), outer)
                fr, fi = _times((cr - dr, ci - di), outer)
                _put(work, t, ar + br + er, ai + bi + ei)
                _put(work, t + span, ar - br - fi, ai - bi + fr)
                _put(work, t + 2 * span, ar + br - er, ai + bi - ei)
                _put(work, t + 3 * span, ar - br + fi, ai - bi - fr)
        span *= 4


@jit(inline=True, allocates=False)
def _get(work: Floats32, t: int) -> tuple[Vector, Vector]:
    return row(work, 2 * t), row(work, 2 * t + 1)


@jit(inline=True, allocates=False)
def _put(work: Floats32, t: int, real: Vector, imaginary: Vector) -> None:
    set_row(work, 2 * t, real)
    set_row(work, 2 * t + 1, imaginary)


@jit(inline=True, allocates=False)
def _times(parts: tuple[Vector, Vector], factor: complex) -> tuple[Vector, Vector]:
    real, imaginary = parts
    return fma(real, factor.real, imaginary * -factor.imag), fma(
        real, factor.imag, imaginary * factor.real
    )
