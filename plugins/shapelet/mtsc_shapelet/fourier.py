"""Normalised distances in long series, whose products with a shapelet come from an FFT.

A row of the transform has 32 shapelets: 16 as real parts and 16 as imaginary parts. Its rounding
error follows the whole series, so windows that are far quieter than that are measured directly.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.fft import fft

from mtsc_host.arrays import Array, Floats, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, positions, row
from mtsc_host.kit.threads import spans
from mtsc_host.kit.vector import aligned_zeros, any_of, cast, load, registers, sqrt, where
from mtsc_shapelet.fft import WIDTH, get, plan, put, times, transform
from mtsc_shapelet.strips import NO_MATCH, best_match, match_span, normalised_distances

#: Below either length, comparing each window in turn is quicker.
LEAST_SERIES = 400
LEAST_SHAPELET = 48
#: With this many shapelets in a call, the series' own transforms cost little.
GOOD_BATCH = 128
_ROWS_AT_ONCE = 64
# Not a literal, for which numba would compile a kernel a second time.
_NORMALISED: Any = np.True_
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
    order, roots = plan(size)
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
        real, imaginary = get(work, order[t])
        put(patterns, t, real, imaginary)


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
            real, imaginary = times(get(patterns, f), series.spectra[i, f])
            put(work, f, real, imaginary)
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
                    start, count = shapelet_starts[chosen[k]], min(last + 1 - t, LANES)
                    shapelet = shapelet_values[start : start + size]
                    best = match_span(steps, starts[targets[i]], t, count, shapelet, _NORMALISED)
                else:
                    for j in range(LANES):
                        products[j] = work[np.uint64(t + j), k]
                    factors = where(varies, 2 / sqrt(spread), 0)
                    distances = normalised_distances(row(products, 0), factors, energies[k])
                    best = best_match(distances, t, last)
                matches[k, i] = min(matches[k, i], best)
