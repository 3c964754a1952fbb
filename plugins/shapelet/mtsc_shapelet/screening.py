"""Match one shapelet in long series: an FFT screens the windows, and the few left are measured.

The result is that of `match_one`. `fourier` fills the lanes with shapelets, but a tree has one at a
time, so here a series runs along the lanes: lane p holds its points p, p + 16, p + 32 and so on.
"""

from typing import Any, Final, NamedTuple

import numpy as np

from mtsc_host.arrays import Array, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, row, set_row
from mtsc_host.kit.vector import aligned_zeros, any_of, fma, load, splat
from mtsc_shapelet.fft import WIDTH, get, plan, put, transform
from mtsc_shapelet.strips import NO_MATCH, STRIP, STRIPS, match_one, match_span

# So many windows take no longer to measure than one.
_SPAN: Final = STRIP * STRIPS
# Shorter series have too few shapelets that would gain.
_LEAST_SERIES = 800
# A point of the transform takes as long as comparing this many pairs of points.
_COST = 80
# Generous bounds on rounding: of the FFT beside its operands' norms, and of the direct distances.
_FFT_ERROR = 4e-6
_RAW_ERROR = 3e-5
_NORMALISED_ERROR = 2e-3
# Not a literal, for which numba would compile a kernel a second time.
_RAW: Any = np.False_


class Screen(NamedTuple):
    """The plan of the transform, and one thread's room."""

    order: Ints
    roots: Array
    #: Two series, which are the real and the imaginary part of one transform.
    levels: Floats32
    spectra: Floats32
    products: Floats32
    #: Per frequency, the real and then the imaginary parts of 32 shifts of the shapelet.
    pattern: Floats32
    #: Per window, the least that its distance can be.
    floors: Floats32

    @classmethod
    def for_length(cls, longest: int) -> "Screen | None":
        if longest < _LEAST_SERIES:
            return None
        size = 1 << (longest - 1).bit_length()
        levels, (spectra, products) = aligned_zeros((2, size)), aligned_zeros((2, 2 * size))
        order, roots = plan(size // LANES)
        pattern, floors = aligned_zeros(4 * size), aligned_zeros(size + _SPAN)
        return cls(order, roots, levels, spectra, products, pattern, floors)


@jit(allocates=False)
def match_rows(
    values: Floats32,
    starts: Ints,
    lengths: Ints,
    rows: Ints,
    shapelet: Floats32,
    normalised: bool,
    screen: Screen | None,
    matches: Ints,
) -> None:
    """As `match_one`, by whichever way is quicker."""
    if screen is not None:
        pairs = 0
        for target in rows:
            pairs += len(shapelet) * max(lengths[target] - len(shapelet) + 1, 1)
        if pairs > _COST * screen.levels.shape[1] * (len(rows) + 2):
            match_screened(values, starts, lengths, rows, shapelet, normalised, screen, matches)
            return
    match_one(values, starts, lengths, rows, shapelet, normalised, matches)


@jit(allocates=False)
def match_screened(
    values: Floats32,
    starts: Ints,
    lengths: Ints,
    rows: Ints,
    shapelet: Floats32,
    normalised: bool,
    screen: Screen,
    matches: Ints,
) -> int:
    """Returns how many windows had to be measured."""
    size, measured = len(shapelet), 0
    # Both sides lose the shapelet's mean, which changes no distance and keeps the norms small.
    centre = np.float32(_sums(shapelet)[0] / size)
    energy = _transform_shapelet(shapelet, centre, screen)
    for first in range(0, len(rows), 2):
        pair, power = rows[first : first + 2], 0.0
        for part in range(2):
            target = pair[min(part, len(pair) - 1)]
            series = values[starts[target] : starts[target] + max(lengths[target], size)]
            _fill_levels(series, normalised, centre, screen.levels[part])
            power += _sums(screen.levels[part, : len(series)])[1]
        _correlate(screen)
        error = _FFT_ERROR * np.sqrt(power * energy) + 1e-12 * power
        for part in range(len(pair)):
            count, best = max(lengths[pair[part]] - size + 1, 1), NO_MATCH
            ceiling = _bound(screen, part, count, size, normalised, energy, error)
            for t in range(0, count, _SPAN):
                if any_of(~(load(screen.floors, t, _SPAN) > ceiling)):
                    start, span = starts[pair[part]], min(count - t, _SPAN)
                    best = min(best, match_span(values, start, t, span, shapelet, normalised))
                    measured += span
            matches[first + part] = best
    return measured


@jit(reorder=True, allocates=False)
def _sums(values: Floats32) -> tuple[float, float]:
    """Of the values and of their squares."""
    total = squares = 0.0
    for t in range(len(values)):
        value = np.float64(values[t])
        total, squares = total + value, squares + value * value
    return total, squares


@jit(allocates=False)
def _fill_levels(series: Floats32, normalised: bool, centre: np.float32, levels: Floats32) -> None:
    if normalised:
        level = 0.0
        for t in range(len(series)):
            level += series[t]
            levels[t] = level
        series = levels[: len(series)]
        centre = np.float32(_sums(series)[0] / len(series))
    for t in range(len(series)):
        levels[t] = series[t] - centre
    for t in range(len(series), len(levels)):
        levels[np.uint64(t)] = 0


@jit(allocates=False)
def _transform_shapelet(shapelet: Floats32, centre: np.float32, screen: Screen) -> float:
    """Fill `pattern`, whose entry k is for lane 15 - k, and return the sum of squares."""
    order, work, levels = screen.order, screen.spectra, screen.levels[0]
    _fill_levels(shapelet, _RAW, centre, levels)
    scale = np.float32(1 / len(order))
    for half in range(2):
        for t in range(len(order)):
            for k in range(LANES):
                at = ((t + 1 - half) * LANES - 1 - k) & (len(levels) - 1)
                work[np.uint64(order[t] * WIDTH + k)] = levels[np.uint64(at)] * scale
            set_row(work, 2 * order[t] + 1, splat(np.float32(0), LANES))
        transform(work, screen.roots)
        for f in range(len(order)):
            real, imaginary = get(work, f)
            set_row(screen.pattern, 4 * f + half, real)
            set_row(screen.pattern, 4 * f + 2 + half, imaginary)
    return _sums(levels[: len(shapelet)])[1]


@jit(allocates=False)
def _correlate(screen: Screen) -> None:
    """Set `products` to each window's product with the shapelet, negated for the second series."""
    order, spectra, pattern = screen.order, screen.spectra, screen.pattern
    for t in range(len(order)):
        put(spectra, order[t], row(screen.levels, t), row(screen.levels, len(order) + t))
    transform(spectra, screen.roots)
    for f in range(len(order)):
        # Lane r of the products takes each lane p of the series with lane p - r of the shapelet.
        ac = bd = ad = bc = splat(np.float32(0), LANES)
        for p in range(LANES):
            a, b = spectra[np.uint64(f * WIDTH + p)], spectra[np.uint64(f * WIDTH + LANES + p)]
            at = 2 * f * WIDTH + LANES - 1 - p
            c, d = load(pattern, at, LANES), load(pattern, at + WIDTH, LANES)
            ac, bd, ad, bc = fma(c, a, ac), fma(d, b, bd), fma(d, a, ad), fma(c, b, bc)
        put(screen.products, order[f], ac + bd, ad - bc)
    transform(screen.products, screen.roots)


@jit(allocates=False)
def _bound(
    screen: Screen, part: int, count: int, size: int, normalised: bool, energy: float, error: float
) -> float:
    """Fill `floors`, and return the most that the best distance can be."""
    levels, floors, ceiling = screen.levels[part], screen.floors, np.inf
    total, squares = _sums(levels[: size - 1])
    leaving, factor = 0.0, 2.0 if part else -2.0
    for t in range(count):
        entering = np.float64(levels[np.uint64(t + size - 1)])
        total += entering - leaving
        squares += entering * entering - leaving * leaving
        leaving = np.float64(levels[t])
        cross = factor * screen.products[np.uint64(t + (t & -LANES) + part * LANES)]
        if normalised:
            # A flat window gets no floor, because this is then infinite or NaN.
            scale = 1 / np.sqrt(squares * size - total * total)
            estimate, slack = 2 + cross * scale, 2 * error * scale + _NORMALISED_ERROR
        else:
            estimate, slack = squares + energy + cross, 2 * error + _RAW_ERROR * (squares + energy)
        floors[t] = estimate - slack
        ceiling = estimate + slack if estimate + slack < ceiling else ceiling
    for t in range(count, count + _SPAN):
        floors[np.uint64(t)] = np.inf
    return ceiling
