"""Bounds on DTW that take time linear in the length, for a block of training cases at once."""

from typing import NamedTuple

from mtsc_dtw.blocks import LANES, ROWS, Blocks, Queries
from mtsc_dtw.lanes import FIRST, ZERO, Pair, block_at, gap_at, helper, query_at
from mtsc_host.arrays import Floats32
from mtsc_host.kit.vector import (
    Vector,
    aligned_zeros,
    fma,
    load,
    maximum,
    minimum,
    splat,
    sqrt,
    store,
    where,
)


class Floors(NamedTuple):
    """Lower bounds for one query against one block."""

    #: (part, lane): on the part's distance.
    parts: Floats32
    #: (part, time, lane): on the cost of the rows, or the columns, after this one.
    rows_ahead: Floats32
    columns_ahead: Floats32

    @classmethod
    def make(cls, queries: Queries, blocks: Blocks) -> "Floors":
        n_parts = len(blocks.centre) // blocks.width
        sizes = (), (int(queries.lengths.max()),), (int(blocks.longest.max()),)
        return cls(*(aligned_zeros((n_parts, *size, LANES)) for size in sizes))


@helper
def diagonal_total(pair: Pair) -> Vector:
    """An upper bound: the total of the path that goes straight until one series ends."""
    total, whole = splat(ZERO, LANES), min(pair.n, pair.m) // ROWS * ROWS
    for c in range(pair.width):
        channel = splat(ZERO, LANES)
        for start in range(0, whole, ROWS):
            run = splat(ZERO, LANES)  # Short sums of their own, which the CPU can overlap.
            for r in range(ROWS):
                gap = gap_at(pair, c, start + r, start + r)
                run = fma(gap, gap, run)
            channel += run
        for t in range(whole, max(pair.n, pair.m)):
            gap = gap_at(pair, c, min(t, pair.n - 1), min(t, pair.m - 1))
            channel += gap * gap
        total += channel
    return total


@helper
def corner_costs(pair: Pair) -> tuple[Vector, Vector]:
    """The first and the last cell, which every path visits."""
    first = last = splat(ZERO, LANES)
    for c in range(pair.width):
        start, end = gap_at(pair, c, FIRST, FIRST), gap_at(pair, c, pair.n - 1, pair.m - 1)
        first, last = fma(start, start, first), fma(end, end, last)
    return first, last


@helper
def fill_floors(
    pair: Pair, query_range: Floats32, block_range: Floats32, lengths: Vector, floors: Floors
) -> Vector:
    """A path visits both corners, and every row and column between.

    Each of those costs at least the gap from its point to the range of the other series.
    """
    first, last = corner_costs(pair)
    rows, at = last, pair.part * floors.rows_ahead.shape[1]
    store(floors.rows_ahead, (at + pair.n - 1) * LANES, splat(ZERO, LANES))
    for i in range(pair.n - 2, -1, -1):
        store(floors.rows_ahead, (at + i) * LANES, rows)
        cost = _outside(query_at(pair, FIRST, i), block_range, pair.part * pair.width)
        for c in range(1, pair.width):
            cost += _outside(query_at(pair, c, i), block_range, pair.part * pair.width + c)
        rows += cost if i else first

    columns, at = splat(ZERO, LANES), pair.part * floors.columns_ahead.shape[1]
    for j in range(pair.m - 1, -1, -1):
        store(floors.columns_ahead, (at + j) * LANES, columns)
        cost = _outside(block_at(pair, FIRST, j), query_range, pair.part * pair.width)
        for c in range(1, pair.width):
            cost += _outside(block_at(pair, c, j), query_range, pair.part * pair.width + c)
        at_or_past_the_end = where(lengths == j + 1, last, ZERO)
        columns += where(lengths > j + 1, cost if j else first, at_or_past_the_end)

    floor = sqrt(maximum(rows, columns))
    store(floors.parts, pair.part * LANES, floor)
    return floor


@helper
def _outside(x: Vector, ranges: Floats32, channel: int) -> Vector:
    """The squared gap to a channel's range. `ranges` is (channel, low or high, lane)."""
    at = 2 * channel * LANES
    gap = x - minimum(maximum(x, load(ranges, at, LANES)), load(ranges, at + LANES, LANES))
    return gap * gap
