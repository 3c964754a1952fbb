"""DTW in float32 from one query to a block of training cases at once, skipping what cannot win.

Rows of the cost matrix are the query's points and columns are the training cases'. A cell is dead
when its total, plus a lower bound on the rest of the path, is over the budget in every lane.
"""

from typing import Any, NamedTuple

import numpy as np

from mtsc_dtw.blocks import LANES, ROWS, Blocks, Queries
from mtsc_dtw.exact import band_radius
from mtsc_host.arrays import Array, Floats32, Ints
from mtsc_host.kit.jit import F, jit
from mtsc_host.kit.vector import (
    Vector,
    aligned_zeros,
    any_of,
    fma,
    greatest,
    least,
    load,
    maximum,
    minimum,
    registers,
    splat,
    sqrt,
    store,
    view,
    where,
)

ZERO, INFINITY = np.float32(0), np.float32(np.inf)
TILE = ROWS * LANES
# numba compiles a helper once more for each literal that it is passed.
FIRST: Any = np.int64(0)


def _helper(function: F) -> F:
    return _kernel(function, inline=True)


def _kernel(function: F, inline: bool = False) -> F:
    """Nothing here allocates, so drop numba's reference counts, which threads would fight over."""
    kernel = jit(inline=inline)(function)
    kernel.targetoptions["_nrt"] = False  # type: ignore[attr-defined]
    return kernel


class Groups(NamedTuple):
    """A query passes over the lanes that have its own number."""

    queries: Ints
    lanes: Array


class Findings(NamedTuple):
    #: (query, lane of any block): too high at worst, and right wherever it matters.
    distances: Floats32
    #: (query, block): bounds on the block's least distance.
    ceilings: Floats32
    floors: Floats32
    #: Per query: only a case whose distance is below this can be the nearest.
    limits: Floats32

    @classmethod
    def make(cls, queries: Queries, blocks: Blocks) -> "Findings":
        n_queries, n_blocks = len(queries.starts), len(blocks.starts)
        shapes = (n_queries, n_blocks * LANES), *[(n_queries, n_blocks)] * 2, n_queries
        return cls(*(np.empty(shape, np.float32) for shape in shapes))


class Workspace(NamedTuple):
    #: (column, lane): the last row that was finished.
    row: Floats32
    #: (part, time, lane): a lower bound on the cost of the rows, or columns, after this one.
    rows_ahead: Floats32
    columns_ahead: Floats32
    #: (part, lane): a lower bound on the part's distance.
    floors: Floats32
    #: (2, channel): the range of the query's values.
    query_range: Floats32
    radii: Array

    @classmethod
    def make(cls, queries: Queries, blocks: Blocks) -> "Workspace":
        n_channels, n_columns = len(blocks.centre), int(blocks.longest.max())
        n_parts = n_channels // blocks.width
        return cls(
            aligned_zeros((n_columns, LANES)),
            aligned_zeros((n_parts, int(queries.lengths.max()), LANES)),
            aligned_zeros((n_parts, n_columns, LANES)),
            aligned_zeros((n_parts, LANES)),
            np.empty((2, n_channels), np.float32),
            np.empty(LANES, np.int32),
        )


class _Pair(NamedTuple):
    """Where one part of a query and of a block start, their lengths, and the part's channels."""

    query: int
    n: int
    block: int
    m: int
    width: int


@_helper
def _pair(queries: Queries, q: int, blocks: Blocks, b: int, part: int) -> _Pair:
    n, m, width = queries.lengths[q], blocks.longest[b], blocks.width
    query = queries.starts[q] + part * width * (n + ROWS)
    return _Pair(query, n, blocks.starts[b] + part * width * m * LANES, m, width)


@_helper
def _point(values: Floats32, at: int) -> Vector:
    return splat(values[np.uint64(at)], LANES)  # Unsigned, to skip the test for a negative index.


@_helper
def _gap(query: Floats32, block: Floats32, pair: _Pair, c: int, i: int, j: int) -> Vector:
    x = load(block, pair.block + (j * pair.width + c) * LANES, LANES)
    return x - _point(query, pair.query + c * (pair.n + ROWS) + i)


@_helper
def _cost(query: Floats32, block: Floats32, pair: _Pair, i: int, j: int) -> Vector:
    cost = splat(ZERO, LANES)
    for c in range(pair.width):
        gap = _gap(query, block, pair, c, i, j)
        cost = fma(gap, gap, cost)
    return cost


@_kernel
def unwarped(queries: Queries, blocks: Blocks, groups: Groups, found: Findings) -> None:
    """Follow the diagonal, which bounds DTW from above, while its two ends bound it from below."""
    query, block = queries.values, blocks.values
    n_blocks, n_parts = len(blocks.starts), len(blocks.centre) // blocks.width
    for b in range(n_blocks):
        for q in range(len(queries.starts)):
            distance = floor = _barred(groups, q, b)
            for part in range(n_parts):
                pair = _pair(queries, q, blocks, b, part)
                total, ends = _diagonal(query, block, pair)
                distance, floor = distance + sqrt(total), floor + sqrt(ends)
            store(found.distances, (q * n_blocks + b) * LANES, distance)
            found.ceilings[q, b], found.floors[q, b] = least(distance), least(floor)


@_kernel
def warped(
    queries: Queries,
    blocks: Blocks,
    groups: Groups,
    window: float,
    visits: Ints,
    work: Workspace,
    found: Findings,
) -> None:
    """Visit each query's blocks in the given order, and lower its limit as nearer cases turn up."""
    n_blocks, n_parts = len(blocks.starts), len(work.floors)
    for q in range(len(queries.starts)):
        _find_range(queries, q, work.query_range)
        for visit in range(n_blocks):
            b, limit = visits[q, visit], found.limits[q]
            if found.floors[q, b] >= limit:
                continue
            distance = floor = _barred(groups, q, b)
            for part in range(n_parts):
                floor += _bound(_pair(queries, q, blocks, b, part), queries, blocks, b, part, work)
            if not any_of(floor < limit):
                continue
            for lane in range(LANES):
                work.radii[lane] = band_radius(window, queries.lengths[q], blocks.lengths[b, lane])
            lengths = load(blocks.lengths, b * LANES, LANES)
            # `floor` takes each part's distance in place of its bound, as that becomes known.
            for part in range(n_parts):
                others = floor - load(work.floors, part * LANES, LANES)
                budget = where(floor < limit, (limit - others) * (limit - others), ZERO)
                pair = _pair(queries, q, blocks, b, part)
                total = _best_total(
                    queries.values, blocks.values, pair, lengths, part, budget, work
                )
                root = where(total < budget, sqrt(total), INFINITY)
                distance, floor = distance + root, others + root
                if not any_of(floor < limit):
                    break
            else:
                store(found.distances, (q * n_blocks + b) * LANES, distance)
                nearer = (least(distance) + queries.slack[q]) * queries.stretch[q]
                found.limits[q] = nearer if nearer < limit else limit


@_helper
def _diagonal(query: Floats32, block: Floats32, pair: _Pair) -> tuple[Vector, Vector]:
    """The total of the path that goes straight until one series ends, and of its two ends alone."""
    total = ends = splat(ZERO, LANES)
    whole = min(pair.n, pair.m) // ROWS * ROWS
    for c in range(pair.width):
        channel = splat(ZERO, LANES)
        for start in range(0, whole, ROWS):
            # Short sums of their own, which the CPU can overlap.
            run = splat(ZERO, LANES)
            for r in range(ROWS):
                gap = _gap(query, block, pair, c, start + r, start + r)
                run = fma(gap, gap, run)
            channel += run
        for t in range(whole, max(pair.n, pair.m)):
            gap = _gap(query, block, pair, c, min(t, pair.n - 1), min(t, pair.m - 1))
            channel += gap * gap
        total += channel
        first = _gap(query, block, pair, c, FIRST, FIRST)
        last = _gap(query, block, pair, c, pair.n - 1, pair.m - 1)
        ends += fma(first, first, last * last) if pair.n > 1 else last * last
    return total, ends


@_helper
def _barred(groups: Groups, q: int, b: int) -> Vector:
    """Infinity in the lanes that the query must pass over, and zero elsewhere."""
    same = load(groups.lanes, b * LANES, LANES) == groups.queries[q]
    return where(same, INFINITY, splat(ZERO, LANES))


@_helper
def _find_range(queries: Queries, q: int, out: Floats32) -> None:
    for c in range(out.shape[1]):
        first = queries.starts[q] + c * (queries.lengths[q] + ROWS)
        low = high = queries.values[first]
        for at in range(first, first + queries.lengths[q]):
            value = queries.values[at]
            low, high = value if value < low else low, value if value > high else high
        out[0, c], out[1, c] = low, high


@_helper
def _bound(
    pair: _Pair, queries: Queries, blocks: Blocks, b: int, part: int, work: Workspace
) -> Vector:
    """Fill in one part's lower bounds.

    A path visits both corners, and every row and column between. Each of those costs at least the
    gap from its point to the range of the other series.
    """
    query, block, n_channels = queries.values, blocks.values, len(blocks.centre)
    first, last = (
        _cost(query, block, pair, FIRST, FIRST),
        _cost(query, block, pair, pair.n - 1, pair.m - 1),
    )

    rows, ahead = splat(ZERO, LANES), part * work.rows_ahead.shape[1]
    for i in range(pair.n - 1, -1, -1):
        store(work.rows_ahead, (ahead + i) * LANES, rows)
        cost = splat(ZERO, LANES)
        for c in range(pair.width):
            at = (b * n_channels + part * pair.width + c) * LANES
            x = _point(query, pair.query + c * (pair.n + ROWS) + i)
            gap = x - minimum(maximum(x, load(blocks.low, at, LANES)), load(blocks.high, at, LANES))
            cost = fma(gap, gap, cost)
        rows += last if i == pair.n - 1 else first if i == 0 else cost

    columns, ahead = splat(ZERO, LANES), part * work.columns_ahead.shape[1]
    lengths = load(blocks.lengths, b * LANES, LANES)
    for j in range(pair.m - 1, -1, -1):
        store(work.columns_ahead, (ahead + j) * LANES, columns)
        cost = splat(ZERO, LANES)
        for c in range(pair.width):
            channel = np.uint64(part * pair.width + c)
            low, high = work.query_range[0, channel], work.query_range[1, channel]
            x = load(block, pair.block + (j * pair.width + c) * LANES, LANES)
            gap = x - minimum(maximum(x, low), high)
            cost = fma(gap, gap, cost)
        columns = where(lengths > j + 1, columns + (first if j == 0 else cost), ZERO)
        columns = where(lengths == j + 1, last, columns)

    floor = sqrt(maximum(rows, columns))
    store(work.floors, part * LANES, floor)
    return floor


@_helper
def _best_total(
    query: Floats32,
    block: Floats32,
    pair: _Pair,
    lengths: Vector,
    part: int,
    budget: Vector,
    work: Workspace,
) -> Vector:
    """The best path's total, in the lanes where it is under the budget.

    A pass does `ROWS` rows, which share each load of the block and overlap in the CPU. It starts
    at the first live column of the row above, and ends at the first dead column past the last.
    """
    row, columns_ahead = work.row, work.columns_ahead
    first_row, first_column = part * work.rows_ahead.shape[1], part * columns_ahead.shape[1]
    radii = load(work.radii, 0, LANES)
    narrowest, widest = least(radii), greatest(radii)
    cells, costs = registers(np.float32, TILE), registers(np.float32, TILE)
    start = stop = 0
    # The first pass begins among the infinities before the query, so that the last one is whole.
    for i in range(-(-pair.n % ROWS), pair.n, ROWS):
        rows_ahead = load(work.rows_ahead, (first_row + i + ROWS - 1) * LANES, LANES)
        # Paths enter from a zero at row -1, column -1.
        corner = splat(ZERO if i == 0 else INFINITY, LANES)
        for r in range(ROWS):
            store(cells, r * LANES, splat(ZERO if i + r == -1 else INFINITY, LANES))
        j = start = max(start, i - widest - 1)
        while j < pair.m:
            for r in range(ROWS):
                gap = _gap(query, block, pair, FIRST, i + r, j)
                store(costs, r * LANES, gap * gap)
            for c in range(1, pair.width):
                for r in range(ROWS):
                    gap = _gap(query, block, pair, c, i + r, j)
                    store(costs, r * LANES, fma(gap, gap, load(costs, r * LANES, LANES)))
            if not i + ROWS - 1 - narrowest <= j <= max(i, 0) + narrowest:
                for r in range(ROWS):
                    outside = radii < abs(i + r - j)
                    store(costs, r * LANES, where(outside, INFINITY, load(costs, r * LANES, LANES)))

            above = load(row, j * LANES, LANES) if j < stop else splat(INFINITY, LANES)
            diagonal, corner = corner, above
            for r in range(ROWS):
                left = load(cells, r * LANES, LANES)
                above = _lesser(_lesser(left, diagonal), above) + load(costs, r * LANES, LANES)
                store(cells, r * LANES, above)
                diagonal = left
            store(row, j * LANES, above)
            j += 1
            if j > stop:
                for r in range(ROWS - 1):
                    above = _lesser(above, load(cells, r * LANES, LANES))
                if _is_dead(above, rows_ahead, columns_ahead, first_column + j - 1, budget):
                    break

        stop = j
        while start < stop and _is_dead(
            load(row, start * LANES, LANES), rows_ahead, columns_ahead, first_column + start, budget
        ):
            start += 1
        if start >= stop:
            break
        while _is_dead(
            load(row, (stop - 1) * LANES, LANES),
            rows_ahead,
            columns_ahead,
            first_column + stop - 1,
            budget,
        ):
            stop -= 1

    total = splat(INFINITY, LANES)
    for j in range(max(start, least(lengths) - 1), stop):
        total = where(lengths == j + 1, load(row, j * LANES, LANES), total)
    return total


@_helper
def _is_dead(
    total: Vector, rows_ahead: Vector, columns_ahead: Floats32, column: int, budget: Vector
) -> bool:
    rest = maximum(rows_ahead, load(columns_ahead, column * LANES, LANES))
    return not any_of(total + rest < budget)


@_helper
def _lesser(x: Vector, y: Vector) -> Vector:
    """Floats that are not negative sort as their bits do, and this frees the CPU's float adders."""
    return view(minimum(view(x, np.int32), view(y, np.int32)), np.float32)
