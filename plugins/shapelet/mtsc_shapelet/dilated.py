"""Match dilated shapelets that span all channels, by Manhattan distance.

The lanes hold 32 shapelets of one dilation, so that the best match and the count of close ones
need no work across lanes. Long series have many dilations with a few shapelets each, and for those
the lanes hold windows. A sum of |a - b| is found as twice the sum of max(a, b) less the sums of a
and of b, which takes two instructions a point in place of three.
"""

from typing import Final, NamedTuple

import numpy as np

from mtsc_host.arrays import Array, Cases, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, positions, row, set_row
from mtsc_host.kit.scaling import Scaling
from mtsc_host.kit.threads import map_threads, spans, thread_count
from mtsc_host.kit.vector import (
    Vector,
    aligned_zeros,
    cast,
    least,
    load,
    maximum,
    minimum,
    registers,
    splat,
    store,
    total,
    where,
)
from mtsc_shapelet.windows import Flat, fill_windows, n_windows

TILE: Final = 32
#: Per shapelet: the least distance, where it is first reached, and how many windows are close.
N_FEATURES: Final = 3
_AT_ONCE: Final = 4
_SUMS: Final = _AT_ONCE * TILE
_FEW_STATE: Final = TILE * N_FEATURES * LANES
# With so many windows, a group's last tile is quicker with them in the lanes, unless nearly full.
_MANY_WINDOWS = 64
_MOST_FEW = 24
_CASES_PER_TASK = 16


class Dilated(NamedTuple):
    """Shapelets in groups of one dilation and one kind, each group padded to whole tiles."""

    #: (tiles, channels, points, `TILE`).
    values: Floats32
    #: (tiles, `TILE`): each shapelet's sum, and the distance below which a window is close.
    totals: Floats32
    thresholds: Floats32
    #: Per group.
    dilations: Ints
    normalised: Array
    counts: Ints

    @classmethod
    def empty(
        cls, n_channels: int, length: int, dilations: Ints, normalised: Array, counts: Ints
    ) -> "Dilated":
        n_tiles = int((-(-counts // TILE)).sum())
        values = aligned_zeros((n_tiles, n_channels, length, TILE))
        totals, thresholds = aligned_zeros((2, n_tiles, TILE))
        return cls(values, totals, thresholds, dilations, normalised, counts)

    def layout(self) -> Ints:
        """Per group: its first tile, first shapelet, count, dilation and whether normalised."""
        tiles, counts = -(-self.counts // TILE), self.counts
        firsts = tiles.cumsum() - tiles, counts.cumsum() - counts
        return np.column_stack([*firsts, counts, self.dilations, self.normalised])


def transform(flat: Flat, shapelets: Dilated, n_jobs: int | None) -> Floats32:
    """(3 features per shapelet, cases)."""
    layout, n_cases = shapelets.layout(), len(flat.starts)
    features = np.empty((N_FEATURES * shapelets.counts.sum(), n_cases), np.float32)
    blocks, threads = spans(n_cases, _CASES_PER_TASK), thread_count(n_jobs)
    # Where blocks are few, threads share out the groups too.
    shares = 1 if len(blocks) >= 8 * threads else threads

    def run(task: tuple[slice, int]) -> None:
        cases, share = task
        state = aligned_zeros((N_FEATURES, int(shapelets.counts.max()) + TILE))
        groups, room = layout[share::shares].copy(), window_room(shapelets)
        _transform(flat, cases.start, cases.stop, groups, *shapelets[:3], room, state, features)

    map_threads(run, [(cases, share) for cases in blocks for share in range(shares)], threads)
    return features


def match_one(
    values: Floats32, dilation: int, normalised: bool, X: Cases, scaling: Scaling
) -> tuple[Floats32, Ints]:
    """The distance and offset of one (channels, points) shapelet's best match in each case."""
    group = np.array([dilation]), np.array([normalised]), np.array([1])
    alone = Dilated.empty(len(values), values.shape[1], *group)
    alone.values[0, ..., 0], alone.totals[0, 0] = values, values.sum()
    distances, offsets, _ = transform(Flat.of(X, scaling), alone, n_jobs=1)
    return distances, offsets.astype(np.int64)


def window_room(shapelets: Dilated) -> Floats32:
    return aligned_zeros((*shapelets.values.shape[1:3], LANES))


@jit(allocates=False)
def fill_group(
    flat: Flat,
    cases: Ints,
    offsets: Ints,
    dilation: int,
    normalised: int,
    room: Floats32,
    values: Floats32,
    totals: Floats32,
) -> None:
    """Copy these windows into tiles, as shapelets."""
    sums = registers(np.float32, LANES)
    for k in range(len(cases)):
        fill_windows(flat, cases[k], offsets[k], dilation, normalised, room, sums)
        totals[k // TILE, k % TILE] = sums[0]
        for channel in range(len(room)):
            for j in range(room.shape[1]):
                values[k // TILE, channel, j, k % TILE] = room[channel, j, 0]


@jit(allocates=False)
def fill_profiles(
    flat: Flat,
    cases: Ints,
    order: Ints,
    dilation: int,
    normalised: int,
    room: Floats32,
    values: Floats32,
    totals: Floats32,
    profiles: Floats32,
) -> None:
    """The distance from shapelet k to each window of `cases[k]`. `order` sorts the cases.

    The sums run in the same order as in the transform, so the distances agree to the bit.
    """
    sums, length = registers(np.float32, LANES), room.shape[1]
    first = 0
    for end in range(1, len(order) + 1):
        case = cases[order[first]]
        if end < len(order) and cases[order[end]] == case:
            continue
        count = n_windows(flat.lengths[case], length, dilation)
        for t in range(0, count, LANES):
            fill_windows(flat, case, t, dilation, normalised, room, sums)
            for k in order[first:end]:
                larger = splat(np.float32(0), LANES)
                for channel in range(len(room)):
                    for j in range(length):
                        weight = values[k // TILE, channel, j, k % TILE]
                        larger += maximum(row(room, channel * length + j), weight)
                distances = 2 * larger - (row(sums, 0) + totals[k // TILE, k % TILE])
                store(profiles[k], t, maximum(distances, 0))
        for k in order[first:end]:
            for t in range(count, profiles.shape[1]):
                profiles[k, t] = np.inf
        first = end


@jit(allocates=False)
def _transform(
    flat: Flat,
    first_case: int,
    end_case: int,
    groups: Ints,
    values: Floats32,
    totals: Floats32,
    thresholds: Floats32,
    room: Floats32,
    state: Floats32,
    features: Floats32,
) -> None:
    sums, by_lane = registers(np.float32, LANES), registers(np.float32, _FEW_STATE)
    for group in groups:
        first_tile, first, count = group[0], group[1], group[2]
        dilation, normalised = group[3], group[4]
        for case in range(first_case, end_case):
            windows = n_windows(flat.lengths[case], room.shape[1], dilation)
            few = count % TILE if windows >= _MANY_WINDOWS and count % TILE <= _MOST_FEW else 0
            last = first_tile - (few - count) // TILE
            tiles = slice(first_tile, last)
            for t in range(0, windows, LANES):
                fill_windows(flat, case, t, dilation, normalised, room, sums)
                end = min(t + LANES, windows)
                _match(room, sums, t, end, values[tiles], totals[tiles], thresholds[tiles], state)
                if few:
                    rest = values[last], totals[last], thresholds[last, :few]
                    _match_few(room, sums, t, end, *rest, by_lane)
            for k in range(few):
                best, place, close = _get_few(by_lane, k)
                state[0, count - few + k] = least(best)
                state[1, count - few + k] = least(where(best == least(best), place, np.inf))
                state[2, count - few + k] = total(close)
            for k in range(count):
                for part in range(N_FEATURES):
                    features[np.uint64((first + k) * N_FEATURES + part), case] = state[part, k]


@jit(allocates=False)
def _match(
    room: Floats32,
    sums: Floats32,
    first: int,
    end: int,
    values: Floats32,
    totals: Floats32,
    thresholds: Floats32,
    state: Floats32,
) -> None:
    """Bring each shapelet's features in `state` up to date with windows `first` to `end`."""
    n_points, stride = room.size // LANES, state.shape[1]
    points, larger = room.flat, registers(np.float32, _SUMS)
    zeros = splat(np.float32(0), TILE)
    for tile in range(len(values)):
        at = tile * TILE
        best, place, close = zeros + np.inf, zeros, zeros
        if first:
            best, place = load(state, at, TILE), load(state, stride + at, TILE)
            close = load(state, 2 * stride + at, TILE)
        own, threshold = load(totals, at, TILE), load(thresholds, at, TILE)
        for window in range(0, end - first, _AT_ONCE):
            a = b = c = d = zeros
            for j in range(n_points):
                weights, point = (
                    load(values, (tile * n_points + j) * TILE, TILE),
                    j * LANES + window,
                )
                a += maximum(points[np.uint64(point)], weights)
                b += maximum(points[np.uint64(point + 1)], weights)
                c += maximum(points[np.uint64(point + 2)], weights)
                d += maximum(points[np.uint64(point + 3)], weights)
            store(larger, 0, a), store(larger, TILE, b)
            store(larger, 2 * TILE, c), store(larger, 3 * TILE, d)
            for k in range(min(_AT_ONCE, end - first - window)):
                distance = 2 * load(larger, k * TILE, TILE) - (own + sums[window + k])
                best, place, close = _update(
                    best, place, close, distance, np.float32(first + window + k), threshold
                )
        store(state, at, best)
        store(state, stride + at, place)
        store(state, 2 * stride + at, close)


@jit(allocates=False)
def _match_few(
    room: Floats32,
    sums: Floats32,
    first: int,
    end: int,
    values: Floats32,
    totals: Floats32,
    thresholds: Floats32,
    by_lane: Floats32,
) -> None:
    """As `_match` for the start of one tile, with each shapelet's features kept per lane."""
    weights, larger = values.flat, registers(np.float32, _SUMS)
    zeros, times = splat(np.float32(0), LANES), positions() + first
    for lead in range(0, len(thresholds), _AT_ONCE):
        a = b = c = d = zeros
        for j in range(room.size // LANES):
            points, at = row(room, j), j * TILE + lead
            a += maximum(points, weights[np.uint64(at)])
            b += maximum(points, weights[np.uint64(at + 1)])
            c += maximum(points, weights[np.uint64(at + 2)])
            d += maximum(points, weights[np.uint64(at + 3)])
        set_row(larger, 0, a), set_row(larger, 1, b), set_row(larger, 2, c), set_row(larger, 3, d)
        for k in range(lead, min(lead + _AT_ONCE, len(thresholds))):
            distance = 2 * row(larger, k - lead) - (row(sums, 0) + totals[k])
            distance = where(times < end, distance, np.inf)
            best, place, close = _get_few(by_lane, k) if first else (zeros + np.inf, zeros, zeros)
            found = _update(best, place, close, distance, cast(times, np.float32), thresholds[k])
            for part in range(N_FEATURES):
                set_row(by_lane, k * N_FEATURES + part, found[part])


@jit(inline=True, allocates=False)
def _get_few(by_lane: Floats32, k: int) -> tuple[Vector, Vector, Vector]:
    at = k * N_FEATURES
    return row(by_lane, at), row(by_lane, at + 1), row(by_lane, at + 2)


@jit(inline=True, allocates=False)
def _update(
    best: Vector, place: Vector, close: Vector, distance: Vector, time: Vector, threshold: Vector
) -> tuple[Vector, Vector, Vector]:
    """The three features after one more window."""
    distance = maximum(distance, 0)
    close = where(distance < threshold, close + 1, close)
    return minimum(distance, best), where(distance < best, time, place), close
