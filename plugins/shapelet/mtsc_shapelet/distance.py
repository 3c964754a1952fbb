"""The subsequence distance: from a shapelet to the nearest window of a series.

The lanes of a vector hold a strip of 16 neighbouring windows. Four strips, of one series or of
several, are measured together, so any set of series of any lengths keeps the vector units busy.

For the normalised distance a series is stored as its steps, and each window is summed up again from
its own first point. No level ever reaches float32, and a flat window is exactly flat.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mtsc_host.arrays import Array, Cases, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.scaling import Scaling
from mtsc_host.kit.vector import (
    cast,
    fma,
    lane,
    least,
    load,
    maximum,
    registers,
    reinterpret,
    splat,
    sqrt,
    store,
    where,
)

STRIP = 16
STRIPS = 4
LANES = STRIP * STRIPS
#: How many shapelets share one pass over the windows, and so share the windows' means and spreads.
TILE = 4
_TILE_LANES = TILE * LANES

# A step this small beside the values themselves is their rounding error, in any unit.
_ROUNDING = 4 * np.finfo(np.float64).eps
# Beside a series' largest step of 1. Smaller squares lose digits in float32.
_LEAST_SQUARES = 1e-30
_NO_MATCH = np.iinfo(np.int64).max
_OFFSETS = np.arange(STRIP, dtype=np.int32)


class Rows(NamedTuple):
    """Univariate series end to end. Channel c of case i is row `i * n_channels + c`."""

    values: Floats32
    starts: Ints
    lengths: Ints


class Shapelets(NamedTuple):
    """Shapelets end to end, normalised if they are for the normalised distance."""

    values: Floats32
    starts: Ints
    lengths: Ints

    def one(self, index: int) -> Floats32:
        return self.values[self.starts[index] :][: self.lengths[index]]


def raw_scaling(X: Cases, per_channel: bool = True) -> Scaling:
    """Centred on the median: one wild value would move the mean, and cost the rest their digits."""
    channels = (
        np.concatenate([case[c] for case in X]) if isinstance(X, list) else X[:, c]
        for c in range(len(X[0]))
    )
    medians = np.array([np.median(values) for values in channels])
    return Scaling.fit(X, per_channel=per_channel)._replace(centre=medians)


def pack(X: Cases, longest: int, normalised: bool) -> Rows:
    """For shapelets of up to `longest` points. A shorter series stays at its last value."""
    parts = [case[None] for case in X] if isinstance(X, list) else [X]
    lengths = np.concatenate([np.full(p.shape[0] * p.shape[1], p.shape[2]) for p in parts])
    room = np.maximum(lengths, longest)
    starts = np.cumsum(room) - room
    # Lanes past a row's last window read on into the next row, and are then ignored.
    rows = Rows(np.zeros(room.sum() + longest + STRIP, np.float32), starts, lengths)
    first = 0
    for part in parts:
        series = part.reshape(-1, part.shape[2])
        _fill_rows(series, normalised, longest, rows.values, starts[first:])
        first += len(series)
    return rows


def cut(rows: Rows, sources: Ints, offsets: Ints, lengths: Ints, normalised: bool) -> Shapelets:
    """The windows at these offsets of these rows."""
    shapelets = Shapelets(
        np.empty(lengths.sum(), np.float32), np.cumsum(lengths) - lengths, lengths
    )
    _cut_all(rows.values, rows.starts[sources] + offsets, normalised, *shapelets)
    return shapelets


def nearest(
    rows: Rows, targets: Ints, shapelets: Shapelets, chosen: Ints, normalised: bool
) -> tuple[Floats32, Array]:
    """The distances and offsets of the best matches, as (shapelets `chosen`, rows `targets`).

    A raw distance is the sum of squares. A normalised one is their mean, from 0 to 4, and is
    quickest with `chosen` in order of length.
    """
    matches = np.empty((len(chosen) + TILE, len(targets)), np.int64)
    if normalised:
        weights = np.empty(TILE * shapelets.lengths[chosen].max(), np.float32)
        _match_tiles(*rows, targets, *shapelets, chosen, weights, matches.ravel())
    else:
        for index, out in zip(chosen, matches, strict=False):
            match_one(*rows, targets, shapelets.one(index), False, out)
    matches = matches[: len(chosen)]
    return (matches >> 32).astype(np.int32).view(np.float32), matches.astype(np.int32)


@jit(inline=True, allocates=False)
def distance_of(match: int) -> float:
    distance: float = lane(reinterpret(splat(np.int32(match >> 32), 1), np.float32), 0)
    return distance


@jit(allocates=False)
def cut_one(values: Floats32, at: int, normalised: bool, out: Floats32) -> None:
    if not normalised:
        for j in range(len(out)):
            out[j] = values[at + j]
        return
    level = sums = squares = 0.0
    for j in range(1, len(out)):
        level += values[at + j]
        sums += level
        squares += level * level
    squares -= sums * sums / len(out)
    scale = np.sqrt(len(out) / squares) if squares > _LEAST_SQUARES else 0.0
    level = -sums / len(out)
    out[0] = level * scale
    for j in range(1, len(out)):
        level += values[at + j]
        out[j] = level * scale


def _matcher(name: str, tile: int, normalised: bool) -> Callable[..., None]:
    """Compile the search for one kind of distance, with the size of its tile as a constant."""

    def match(
        values: Floats32,
        starts: Ints,
        lengths: Ints,
        rows: Ints,
        weights: Floats32,
        sizes: Ints,
        matches: Ints,
    ) -> None:
        """Set `matches[k * len(rows) + i]` to the distance's bits above the offset's.

        `weights` interleaves the tile's shapelets, padded with zeros, and `sizes` must not fall.
        """
        for i in range(tile * len(rows)):
            matches[i] = _NO_MATCH
        owner, first, at = (
            registers(np.int64, STRIPS),
            registers(np.int64, STRIPS),
            registers(np.int64, STRIPS),
        )
        gathered = registers(np.float32, LANES)
        running, sums = registers(np.float32, _TILE_LANES), registers(np.float32, _TILE_LANES)
        scales, energy = registers(np.float32, _TILE_LANES), registers(np.float32, TILE)
        zeros = splat(np.float32(0), LANES)
        if normalised:
            for k in range(tile):
                # The mean square of a normalised shapelet or window is 1, or 0 if it is flat.
                j = 0
                while j < sizes[k] and weights[j * tile + k] == 0:
                    j += 1
                energy[k] = j < sizes[k]

        i = t = 0
        while i < len(rows):
            for s in range(STRIPS):
                owner[s], first[s] = min(i, len(rows) - 1), t
                at[s] = starts[rows[owner[s]]] + t
                t += STRIP
                if t > lengths[rows[owner[s]]] - sizes[0]:
                    i, t = i + 1, 0

            for k in range(tile):
                store(running, k * LANES, zeros)
            level = levels = squares = scale = zeros
            done = 1 if normalised else 0
            for k in range(tile):
                for j in range(done, sizes[k]):
                    for s in range(STRIPS):
                        store(gathered, s * STRIP, load(values, at[s] + j, STRIP))
                    if normalised:
                        level += load(gathered, 0, LANES)
                        levels += level
                        squares = fma(level, level, squares)
                        for other in range(tile):
                            weight = weights[np.uint64(j * tile + other)]
                            dot = load(running, other * LANES, LANES)
                            store(running, other * LANES, fma(level, weight, dot))
                    else:
                        gap = load(gathered, 0, LANES) - weights[np.uint64(j)]
                        store(running, 0, fma(gap, gap, load(running, 0, LANES)))
                if normalised:
                    if sizes[k] > done:
                        spread = squares * sizes[k] - levels * levels
                        scale = where(spread > _LEAST_SQUARES, 2 / sqrt(spread), 0)
                    store(scales, k * LANES, scale)
                done = sizes[k]
            for k in range(tile):
                store(sums, k * LANES, load(running, k * LANES, LANES))

            for s in range(STRIPS):
                offsets = load(_OFFSETS, 0, STRIP) + first[s]
                for k in range(tile):
                    found = load(sums, k * LANES + s * STRIP, STRIP)
                    if normalised:
                        factor = load(scales, k * LANES + s * STRIP, STRIP)
                        both = cast(factor > 0, np.float32) + energy[k]
                        found = maximum(both - found * factor, 0)
                    last = max(lengths[rows[owner[s]]] - sizes[k], 0)
                    bits = reinterpret(where(offsets <= last, found, np.inf), np.int32)
                    best = least((cast(bits, np.int64) << 32) | cast(offsets, np.int64))
                    slot = np.uint64(k * len(rows) + owner[s])
                    matches[slot] = min(matches[slot], best)

    # numba names the machine code and its cache file after the function.
    match.__qualname__ = name
    return jit(allocates=False)(match)


_match_raw = _matcher("match_raw", 1, normalised=False)
_match_normalised = _matcher("match_normalised", 1, normalised=True)
_match_tile = _matcher("match_tile", TILE, normalised=True)


@jit(allocates=False)
def match_one(
    values: Floats32,
    starts: Ints,
    lengths: Ints,
    rows: Ints,
    shapelet: Floats32,
    normalised: bool,
    matches: Ints,
) -> None:
    """One shapelet's best match in each of `rows`, for `distance_of`."""
    size = registers(np.int64, 1)
    size[0] = len(shapelet)
    if normalised:
        _match_normalised(values, starts, lengths, rows, shapelet, size, matches)
    else:
        _match_raw(values, starts, lengths, rows, shapelet, size, matches)


@jit(allocates=False)
def _match_tiles(
    values: Floats32,
    starts: Ints,
    lengths: Ints,
    rows: Ints,
    shapelet_values: Floats32,
    shapelet_starts: Ints,
    shapelet_lengths: Ints,
    chosen: Ints,
    weights: Floats32,
    matches: Ints,
) -> None:
    sizes, members = registers(np.int64, TILE), registers(np.int64, TILE)
    first = 0
    while first < len(chosen):
        # A tile ends early where the lengths fall, and its last shapelet fills it up.
        end = first + 1
        for k in range(TILE):
            more = k > 0 and end < len(chosen)
            if more and shapelet_lengths[chosen[end]] >= sizes[k - 1]:
                end += 1
            members[k] = chosen[end - 1]
            sizes[k] = shapelet_lengths[members[k]]
        for k in range(TILE):
            start = shapelet_starts[members[k]]
            for j in range(sizes[TILE - 1]):
                weights[j * TILE + k] = shapelet_values[start + j] if j < sizes[k] else 0
        _match_tile(values, starts, lengths, rows, weights, sizes, matches[first * len(rows) :])
        first = end


@jit(allocates=False)
def _cut_all(
    values: Floats32, ats: Ints, normalised: bool, out: Floats32, starts: Ints, lengths: Ints
) -> None:
    for k in range(len(ats)):
        cut_one(values, ats[k], normalised, out[starts[k] : starts[k] + lengths[k]])


@jit(allocates=False)
def _fill_rows(series: Array, normalised: bool, longest: int, out: Floats32, starts: Ints) -> None:
    length = series.shape[1]
    for row in range(len(series)):
        x, at = series[row], starts[row]
        if not normalised:
            for t in range(max(length, longest)):
                out[at + t] = x[min(t, length - 1)]
            continue
        largest = 0.0
        for t in range(1, length):
            largest = max(largest, abs(x[t] - x[t - 1]))
        for t in range(1, length):
            step = x[t] - x[t - 1]
            out[at + t] = step / largest if abs(step) > _ROUNDING * abs(x[t]) else 0
