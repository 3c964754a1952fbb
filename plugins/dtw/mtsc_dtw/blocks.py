"""Training cases and queries in float32, laid out for the screen.

A *part* is a set of channels that share a warping path: all of them for DTW_D, and each one alone
for DTW_I. A distance is the sum, over the parts, of the root of the best path's total.
"""

from typing import NamedTuple

import numpy as np

from mtsc_dtw.packed import Packed
from mtsc_host.arrays import Array, Floats, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.vector import aligned_zeros, splat, store

#: Training cases in a block, one to a lane.
LANES = 16
#: Rows of the cost matrix in one pass over a block.
ROWS = 8

# Training values are scaled to this size, and queries are cut off at the next. Both are far from
# float32's underflow, and the squares of both can be summed without overflow.
_TRAINING_SIZE = 2.0**24
_QUERY_SIZE = 2.0**44
_ROUNDOFF = 2.0**-24


class Blocks(NamedTuple):
    """Block `b` is (part, `longest[b]`, channel of the part, lane), from `values[starts[b]]`.

    A shorter case repeats its last point, and the last block repeats its last case.
    """

    values: Floats32
    starts: Ints
    longest: Ints
    #: (block, lane): which training case it is, and its length.
    members: Ints
    lengths: Array
    #: (block, channel, low or high, lane): the range of its values.
    ranges: Floats32
    #: Channels in a part.
    width: int
    centre: Floats
    scale: float


class Queries(NamedTuple):
    """Query `q` is (channel, time), with `ROWS` infinities before each channel.

    Its first point is `values[starts[q]]`. A case can be its nearest in float64 only if that case's
    float32 distance is below `(least float32 distance + slack[q]) * stretch[q]`.
    """

    values: Floats32
    starts: Ints
    lengths: Ints
    #: As in `Blocks`, with one value in every lane.
    ranges: Floats32
    slack: Floats32
    stretch: Floats32


def make_blocks(cases: Packed, independent: bool) -> Blocks:
    n_cases, n_channels = len(cases.starts), cases.n_channels
    firsts = cases.starts[:, None] + cases.lengths[:, None] * np.arange(n_channels)
    low, high = (
        extreme.reduceat(cases.values, firsts.ravel()).reshape(firsts.shape)
        for extreme in (np.minimum, np.maximum)
    )
    # A median, so that a few wild cases cost the others no precision.
    centre = np.partition(low + high, n_cases // 2, axis=0)[n_cases // 2] / 2
    scale = _TRAINING_SIZE / max((high - centre).max(), (centre - low).max(), 1e-200)
    landmarks = [low, high, *(cases.values[firsts + t[:, None]] for t in _spaced(cases.lengths))]
    members = _group_alike(np.hstack(landmarks), cases.lengths)
    lengths = cases.lengths[members]
    longest = lengths.max(axis=1)
    sizes = longest * n_channels * LANES
    ranges = aligned_zeros((len(members), n_channels, 2, LANES))
    ranges[:] = ((np.stack([low, high]) - centre) * scale)[:, members].transpose(1, 3, 0, 2)
    blocks = Blocks(
        values=aligned_zeros(int(sizes.sum())),
        starts=sizes.cumsum() - sizes,
        longest=longest,
        members=members,
        lengths=lengths.astype(np.int32),
        ranges=ranges,
        width=1 if independent else n_channels,
        centre=centre,
        scale=float(scale),
    )
    _fill_blocks(cases, blocks)
    return blocks


def _spaced(lengths: Ints) -> list[Ints]:
    return [(lengths - 1) * step // 3 for step in range(4)]


def _group_alike(features: Floats, lengths: Ints) -> Ints:
    """Put like cases in a block, as a k-d tree would: a block is dropped only as a whole."""
    order = np.argsort(lengths, kind="stable")
    pending = [order]
    while pending:
        node = pending.pop()
        if len(node) <= LANES:
            continue
        # Cases of very different lengths stay sorted by length, or padding would swamp them.
        if lengths[node[-1]] <= 1.5 * lengths[node[0]]:
            sample = features[node[:: len(node) // LANES]]
            widest = np.abs(sample - sample.mean(axis=0)).sum(axis=0).argmax()
            node[:] = node[features[node, widest].argsort()]
        half = LANES * ((len(node) + 2 * LANES - 1) // (2 * LANES))
        pending += node[:half], node[half:]
    return np.append(order, np.full(-len(order) % LANES, order[-1])).reshape(-1, LANES)


def make_queries(cases: Packed, blocks: Blocks) -> Queries:
    """Narrow the queries, and bound the error of any float32 distance from each.

    With u the unit roundoff, narrowing moves a query's point q by at most u|q| and a training
    point x by u|x| <= u(|q| + |q - x|). The root of a path's total is a norm, so on a path of at
    most N cells it moves by at most 2u sqrt(N) max|q|, plus u times itself. Underflow in either
    precision acts as a further error in each value. All later sums are of positive terms, so
    they add a relative error, below (N/2 + 2 channels + 8)u after the root.

    A comparison involves two distances, and each lower bound errs no more than a distance does,
    so four times each error is enough.
    """
    n_channels = cases.n_channels
    sizes = (cases.lengths + ROWS) * n_channels
    values = np.full(sizes.sum(), np.inf, np.float32)
    starts = sizes.cumsum() - sizes + ROWS
    ranges = aligned_zeros((len(sizes), n_channels, 2, LANES))
    _fill_queries(cases, blocks.centre, blocks.scale, values, starts, ranges)
    peaks = np.maximum(-ranges[:, :, 0, 0], ranges[:, :, 1, 0], dtype=np.float64)
    n_cells = cases.lengths + blocks.longest.max()
    underflow = 2.0**-62 + 2.0**-536 * blocks.scale
    per_value = np.minimum(2 * _ROUNDOFF * peaks + underflow, _QUERY_SIZE)
    per_cell = np.sqrt((per_value**2).reshape(len(sizes), -1, blocks.width).sum(axis=2)).sum(axis=1)
    # A query that was cut off rules nothing out.
    slack = np.where(peaks.max(axis=1) < _QUERY_SIZE, 4 * np.sqrt(n_cells) * per_cell, 1e30)
    stretch = np.exp(4 * _ROUNDOFF * (n_cells / 2 + 2 * n_channels + 8))
    errors = slack.astype(np.float32), stretch.astype(np.float32)
    return Queries(values, starts, cases.lengths, ranges, *errors)


@jit(allocates=False)
def _fill_blocks(cases: Packed, blocks: Blocks) -> None:
    width = blocks.width
    for b in range(len(blocks.starts)):
        for c in range(cases.n_channels):
            first = blocks.starts[b] + (c // width * blocks.longest[b] * width + c % width) * LANES
            for lane in range(LANES):
                case = blocks.members[b, lane]
                length = cases.lengths[case]
                source = cases.starts[case] + c * length
                for t in range(blocks.longest[b]):
                    value = cases.values[source + min(t, length - 1)] - blocks.centre[c]
                    blocks.values[first + t * width * LANES + lane] = value * blocks.scale


@jit(allocates=False)
def _fill_queries(
    cases: Packed, centre: Floats, scale: float, values: Floats32, starts: Ints, ranges: Floats32
) -> None:
    for q in range(len(starts)):
        length = cases.lengths[q]
        for c in range(cases.n_channels):
            source, target = cases.starts[q] + c * length, starts[q] + c * (length + ROWS)
            low, high = np.inf, -np.inf
            for t in range(length):
                value = (cases.values[source + t] - centre[c]) * scale
                values[target + t] = value = value if abs(value) < _QUERY_SIZE else _QUERY_SIZE
                low, high = value if value < low else low, value if value > high else high
            at = 2 * (q * cases.n_channels + c) * LANES
            store(ranges, at, splat(np.float32(low), LANES))
            store(ranges, at + LANES, splat(np.float32(high), LANES))
