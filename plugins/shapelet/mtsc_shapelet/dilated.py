"""Match dilated shapelets that span all channels, by Manhattan distance.

The lanes hold 32 shapelets of one dilation, so that the best match and the count of close ones
need no work across lanes. A sum of |a - b| is found as twice the sum of max(a, b) less the sums of
a and of b, which takes two instructions a point in place of three.
"""

from typing import Final, NamedTuple

import numpy as np

from mtsc_host import series
from mtsc_host.arrays import Array, Cases, Floats, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, row, set_row
from mtsc_host.kit.scaling import Scaling
from mtsc_host.kit.threads import map_threads, spans, thread_count
from mtsc_host.kit.vector import (
    Vector,
    aligned_zeros,
    cast,
    fma,
    load,
    maximum,
    minimum,
    registers,
    splat,
    sqrt,
    store,
    where,
)

TILE: Final = 32
#: Per shapelet: the least distance, where it is first reached, and how many windows are close.
N_FEATURES: Final = 3
_AT_ONCE: Final = 4
_SUMS: Final = _AT_ONCE * TILE
_CASES_PER_TASK = 16
# A spread this small beside the values themselves is their rounding error, in any unit.
_ROUNDING = 4 * np.finfo(np.float64).eps
# Keeps the sums finite in float32, whatever a new case holds.
_FARTHEST = 1e15


class Flat(NamedTuple):
    """Cases end to end, with the scaling for raw windows."""

    values: Floats
    starts: Ints
    lengths: Ints
    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, X: Cases, scaling: Scaling) -> "Flat":
        values = np.concatenate([case.ravel() for case in X]) if isinstance(X, list) else X.ravel()
        lengths = np.array(series.lengths(X))
        return cls(values, (np.cumsum(lengths) - lengths) * len(X[0]), lengths, *scaling)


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


@jit(inline=True, allocates=False)
def n_windows(series_length: int, length: int, dilation: int) -> int:
    """A series shorter than the shapelet stays at its last value, and gives one window."""
    return max(series_length - (length - 1) * dilation, 1)


@jit(allocates=False)
def fill_windows(
    flat: Flat, case: int, first: int, dilation: int, normalised: int, out: Floats32, sums: Floats32
) -> None:
    """The 16 windows from `first` as (channels, points, windows), and the sum of each."""
    values, n_times, length = flat.values, flat.lengths[case], out.shape[1]
    edge = registers(np.float64, LANES)
    total = splat(np.float32(0), LANES)
    for channel in range(len(out)):
        at = flat.starts[case] + channel * n_times
        if normalised:
            origin = _points(values, at, first, n_times, edge)
            gaps = squares = splat(0.0, LANES)
            for j in range(1, length):
                gap = _points(values, at, first + j * dilation, n_times, edge) - origin
                gaps, squares = gaps + gap, fma(gap, gap, squares)
            mean = gaps * (1 / length)
            sd = sqrt(squares * (1 / length) - mean * mean)
            scale = where(sd > _ROUNDING * abs(origin), 1 / sd, 0)
        else:
            origin, mean = splat(flat.centre[channel], LANES), splat(0.0, LANES)
            scale = splat(1 / flat.spread[channel], LANES)
        for j in range(length):
            gap = _points(values, at, first + j * dilation, n_times, edge) - origin
            point = cast((gap - mean) * scale, np.float32)
            point = maximum(minimum(point, _FARTHEST), -_FARTHEST)
            set_row(out, channel * length + j, point)
            total += point
    store(sums, 0, total)


@jit(inline=True, allocates=False)
def _points(values: Floats, at: int, time: int, n_times: int, edge: Floats) -> Vector:
    if time + LANES <= n_times:
        return load(values, at + time, LANES)
    for lane in range(LANES):
        edge[lane] = values[np.uint64(at + min(time + lane, n_times - 1))]
    return load(edge, 0, LANES)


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
    sums = registers(np.float32, LANES)
    for group in groups:
        first_tile, first, count, dilation, normalised = (
            group[0],
            group[1],
            group[2],
            group[3],
            group[4],
        )
        for case in range(first_case, end_case):
            windows = n_windows(flat.lengths[case], room.shape[1], dilation)
            for t in range(0, windows, LANES):
                fill_windows(flat, case, t, dilation, normalised, room, sums)
                tiles = slice(first_tile, first_tile - (-count // TILE))
                end = min(t + LANES, windows)
                _match(room, sums, t, end, values[tiles], totals[tiles], thresholds[tiles], state)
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
        total, threshold = load(totals, at, TILE), load(thresholds, at, TILE)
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
                distance = 2 * load(larger, k * TILE, TILE) - (total + sums[window + k])
                distance = maximum(distance, 0)
                place = where(distance < best, first + window + k, place)
                best = minimum(distance, best)
                close = where(distance < threshold, close + 1, close)
        store(state, at, best)
        store(state, stride + at, place)
        store(state, 2 * stride + at, close)
