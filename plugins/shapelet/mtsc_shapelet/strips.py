"""Find a shapelet's nearest window by comparing it with each in turn.

The lanes of a vector hold a strip of 16 neighbouring windows. Four strips, of one series or of
several, are measured together, so any set of series of any lengths keeps the vector units busy.
A *match* is an int64 with the distance's bits above the offset's, so the least is the first best.
"""

from collections.abc import Callable

import numpy as np

from mtsc_host.arrays import Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import positions
from mtsc_host.kit.vector import (
    Vector,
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

#: Beside a series' largest step of 1, less is flat. Smaller squares lose digits in float32.
LEAST_SQUARES = 1e-30
NO_MATCH = np.iinfo(np.int64).max


@jit(inline=True, allocates=False)
def distance_of(match: int) -> float:
    distance: float = lane(reinterpret(splat(np.int32(match >> 32), 1), np.float32), 0)
    return distance


@jit(inline=True, allocates=False)
def normalised_distances(products: Vector, factors: Vector, energy: float) -> Vector:
    """`factors` are 2 over each window's length and sd, and `energy` is the shapelet's mean square.

    Both are 0 for what is flat. Otherwise the distance is twice 1 less the correlation.
    """
    return maximum(cast(factors > 0, np.float32) + energy - products * factors, 0)


@jit(inline=True, allocates=False)
def best_match(distances: Vector, first: int, last: int) -> int:
    """In a strip from offset `first`, where no window starts after `last`."""
    offsets = positions() + first
    bits = reinterpret(where(offsets <= last, distances, np.inf), np.int32)
    match: int = least((cast(bits, np.int64) << 32) | cast(offsets, np.int64))
    return match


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
        """Set `matches[k * len(rows) + i]` to the best match of shapelet k in `rows[i]`.

        `weights` interleaves the tile's shapelets, padded with zeros, and `sizes` must not fall.
        """
        for i in range(tile * len(rows)):
            matches[i] = NO_MATCH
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
                        scale = where(spread > LEAST_SQUARES, 2 / sqrt(spread), 0)
                    store(scales, k * LANES, scale)
                done = sizes[k]
            for k in range(tile):
                store(sums, k * LANES, load(running, k * LANES, LANES))

            for s in range(STRIPS):
                for k in range(tile):
                    found = load(sums, k * LANES + s * STRIP, STRIP)
                    if normalised:
                        factor = load(scales, k * LANES + s * STRIP, STRIP)
                        found = normalised_distances(found, factor, energy[k])
                    last = max(lengths[rows[owner[s]]] - sizes[k], 0)
                    slot = np.uint64(k * len(rows) + owner[s])
                    matches[slot] = min(matches[slot], best_match(found, first[s], last))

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
def match_span(
    values: Floats32, start: int, first: int, count: int, shapelet: Floats32, normalised: bool
) -> int:
    """The best match among `count` windows from offset `first` of the row at `start`."""
    # They make a short row of their own: its start, length, number and match.
    own = registers(np.int64, 4)
    own[0], own[1], own[2] = start + first, len(shapelet) + count - 1, 0
    match_one(values, own[:1], own[1:2], own[2:3], shapelet, normalised, own[3:])
    match: int = own[3] + first
    return match


@jit(allocates=False)
def match_tiles(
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
