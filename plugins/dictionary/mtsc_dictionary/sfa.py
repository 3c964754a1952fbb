"""SFA (Schäfer and Högqvist, 2012): a window's first Fourier values, each cut into letters.

A vector holds eight frequencies, so the window slides in a few instructions whatever its length.
"""

from typing import NamedTuple

import numpy as np

from mtsc_dictionary.windows import ON_CUT, Rows, running_sums
from mtsc_host.arrays import Array, Floats, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.vector import Vector, floor, fma, load, registers, splat, store, total, where

FREQUENCIES = 8
#: Real and imaginary parts alternate in a word.
MOST_LETTERS = 2 * FREQUENCIES
#: A window of standardised data with a smaller sd is flat, and is not divided by it.
FLAT = 1e-9
_THREE_ROWS = 3 * MOST_LETTERS


class Fourier(NamedTuple):
    """Up to `MOST_LETTERS` Fourier values of a window, from frequency `lowest` upwards.

    With `scaled`, they are divided by sd * sqrt(window). Frequencies past half the window alias.
    """

    window: int
    letters: int
    lowest: int
    scaled: bool

    def sample(self, rows: Rows, cover_end: bool) -> Floats:
        """The values of each case's disjoint windows, as (letters, windows), rounded and sorted.

        `cover_end` adds a last window, aligned to the right, where points would be left over.
        """
        values = np.empty((self.letters, len(rows.values) // self.window + len(rows.starts)))
        room = basis_room(self.window)
        count = _disjoint(*rows, self.window, self.lowest, self.scaled, cover_end, room, values)
        sample: Floats = values[:, :count]
        sample.sort()
        return sample

    def words(self, rows: Rows, cuts: Floats, bits: int = 2) -> Array:
        """A uint64 for each sliding window, with `bits` per letter and the first letter lowest.

        A letter is the number of its row of `cuts` that the value exceeds.
        """
        n_windows = len(rows.values) - (len(rows.starts) - 1) * (self.window - 1)
        scales, words = np.empty(n_windows * self.scaled), np.zeros(n_windows, np.uint64)
        if self.scaled:
            sums, squares = np.empty((2, 2 * self.window))
            _window_scales(*rows, self.window, sums, squares, scales)
        for first in range(0, cuts.shape[1], 3):
            three = np.ascontiguousarray(cuts[:, first : first + 3])
            slide(
                *rows, self.window, self.lowest, scales, three, bits, basis_room(self.window), words
            )
        return words


def equal_depth(sample: Floats, alphabet: int) -> Floats:
    """BOSS's cuts, at even ranks. A value on a cut takes the lower letter."""
    cuts: Floats = sample[:, np.arange(1, alphabet) * sample.shape[1] // alphabet]
    return cuts + ON_CUT


def distinct_depth(sample: Floats, alphabet: int) -> Floats:
    """MUSE's cuts, at even ranks but never twice the same. A value on a cut goes up."""
    cuts: Floats = np.full((len(sample), alphabet - 1), np.inf)
    _distinct_ranks(sample, cuts)
    return cuts - ON_CUT


def equal_width(sample: Floats, alphabet: int) -> Floats:
    """Cuts spread evenly from the least value to the greatest. A value on a cut goes up."""
    least, greatest = sample[:, :1], sample[:, -1:]
    cuts: Floats = least + (greatest - least) * (np.arange(1, alphabet) / alphabet)
    return cuts - ON_CUT


@jit(allocates=False)
def _distinct_ranks(sample: Floats, cuts: Floats) -> None:
    count, alphabet = sample.shape[1], cuts.shape[1] + 1
    for letter in range(len(sample)):
        rank, previous = 0, -np.inf
        for cut in range(alphabet - 1):
            rank = max(rank, ((cut + 1) * count + alphabet - 1) // alphabet)
            while rank < count and sample[letter, rank] == previous:
                rank += 1
            if rank < count:
                previous = cuts[letter, cut] = sample[letter, rank]


def basis_room(window: int) -> Floats:
    """Working space for the kernels, for windows up to this long."""
    return np.empty((window + 1) * (MOST_LETTERS + 2))


@jit(allocates=False)
def _fill_basis(window: int, lowest: int, room: Floats) -> int:
    """Write a row per point, from the start of a cache line. Returns where that is in `room`."""
    first = (-np.int64(room.ctypes.data) & 63) // 8
    basis, circle = room[first:], room[(window + 1) * MOST_LETTERS :]
    for t in range(window // 2 + 1):
        cosine, sine = np.cos(2 * np.pi * t / window), np.sin(2 * np.pi * t / window)
        circle[2 * (window - t)], circle[2 * (window - t) + 1] = cosine, sine
        circle[2 * t], circle[2 * t + 1] = cosine, -sine
    for lane in range(FREQUENCIES):
        phase, step = 0, (lowest + lane) % window
        for at in range(lane, window * MOST_LETTERS, MOST_LETTERS):
            basis[np.uint64(at)] = circle[np.uint64(2 * phase)]
            basis[np.uint64(at + FREQUENCIES)] = circle[np.uint64(2 * phase + 1)]
            phase += step - (window if phase + step >= window else 0)
    return int(first)


@jit(inline=True, allocates=False)
def _scale(total: float, squares: float, window: int) -> float:
    """1 / (sd * sqrt(window)), from a window's sum and sum of squares about any origin."""
    spread = squares - total * total * (1 / window)
    scale: float = 1 / np.sqrt(spread if spread > window * FLAT**2 else window)
    return scale


@jit(allocates=False)
def _disjoint(
    values: Floats,
    starts: Ints,
    window: int,
    lowest: int,
    scaled: bool,
    cover_end: bool,
    room: Floats,
    out: Floats,
) -> int:
    basis = room[_fill_basis(window, lowest, room) :]
    rounded, count = registers(np.float64, MOST_LETTERS), 0
    for case in range(len(starts) - 1):
        last = starts[case + 1] - window
        for first in range(starts[case], starts[case + 1] if cover_end else last + 1, window):
            points = values[min(first, last) :]
            both, gaps, squares = splat(0.0, MOST_LETTERS), 0.0, 0.0
            for t in range(window):
                both = fma(load(basis, t * MOST_LETTERS, MOST_LETTERS), points[t], both)
                gap = points[t] - points[0]
                gaps += gap
                squares += gap * gap
            both *= _scale(gaps, squares, window) if scaled else 1.0
            # Two decimals, as published. A half goes up, even if rounding left it just short.
            store(rounded, 0, floor(both * 100 + (0.5 + 100 * ON_CUT)) / 100)
            for letter in range(len(out)):
                out[letter, count] = rounded[_lane(letter)]
            count += 1
    return count


@jit(allocates=False)
def _window_scales(
    values: Floats, starts: Ints, window: int, sums: Floats, squares: Floats, out: Floats
) -> None:
    done = 0
    sums_after, squares_after = sums[window:], squares[window:]
    for case in range(len(starts) - 1):
        end = starts[case + 1]
        for first in range(starts[case], end - window + 1, window):
            span, scales = values[first : min(first + 2 * window - 1, end)], out[done:]
            running_sums(span, window, sums, squares)
            for t in range(len(span) - window + 1):
                scales[t] = _scale(sums_after[t] - sums[t], squares_after[t] - squares[t], window)
            done += len(span) - window + 1


@jit(inline=True, allocates=False)
def _lane(letter: int) -> int:
    """Where a letter's value lies in a row of real parts and then imaginary ones."""
    return letter % 2 * FREQUENCIES + letter // 2


@jit(inline=True, allocates=False)
def _row(table: Array, row: int) -> tuple[Vector, Vector]:
    """The real and the imaginary half of a row of `MOST_LETTERS` values."""
    at = row * MOST_LETTERS
    return load(table, at, FREQUENCIES), load(table, at + FREQUENCIES, FREQUENCIES)


@jit(inline=True, allocates=False)
def _exceeded(values: Vector, low: Vector, middle: Vector, high: Vector, unit: Vector) -> Vector:
    upper = values > middle
    return where(upper, unit + unit, 0) | where(values > where(upper, high, low), unit, 0)


@jit(allocates=False)
def slide(
    values: Floats,
    starts: Ints,
    window: int,
    lowest: int,
    scales: Floats,
    cuts: Floats,
    bits: int,
    room: Floats,
    out: Array,
) -> None:
    """Add to each window's letters how many of up to three rising cuts they exceed.

    `scales` has a factor for each window's values, or is empty.
    """
    limits, units = registers(np.float64, _THREE_ROWS), registers(np.uint64, MOST_LETTERS)
    limits[:], units[:] = np.inf, 0
    for letter in range(len(cuts)):
        units[_lane(letter)] = 1 << (bits * letter)
        for cut in range(cuts.shape[1]):
            limits[cut * MOST_LETTERS + _lane(letter)] = cuts[letter, cut]
    low, middle, high, unit = _row(limits, 0), _row(limits, 1), _row(limits, 2), _row(units, 0)

    basis, done = room[_fill_basis(window, lowest, room) :], np.uint64(0)
    for case in range(len(starts) - 1):
        points = values[starts[case] : starts[case + 1]]
        # The sums keep the first window's phase. Turning them instead would let errors build up.
        real = imaginary = splat(0.0, FREQUENCIES)
        for t in range(window):
            cosine, sine = _row(basis, t)
            real, imaginary = fma(cosine, points[t], real), fma(sine, points[t], imaginary)
        phase, last = 0, len(points) - 1
        for t in range(len(points) - window + 1):
            cosine, sine = _row(basis, phase)
            scale = scales[done] if len(scales) else 1.0
            turned = fma(real, cosine, imaginary * sine) * scale
            letters = _exceeded(turned, low[0], middle[0], high[0], unit[0])
            turned = fma(imaginary, cosine, -real * sine) * scale
            out[done] += total(letters + _exceeded(turned, low[1], middle[1], high[1], unit[1]))
            done += np.uint64(1)
            change = points[np.uint64(min(t + window, last))] - points[t]
            real, imaginary = fma(cosine, change, real), fma(sine, change, imaginary)
            phase = phase + 1 if phase + 1 < window else 0
