"""DTW in float32 from one query to a block of training cases, skipping cells that cannot win."""

from typing import NamedTuple

import numpy as np

from mtsc_dtw.blocks import LANES, ROWS, Blocks
from mtsc_dtw.bounds import Floors
from mtsc_dtw.lanes import FIRST, INFINITY, ZERO, Pair, block_at, helper, query_position
from mtsc_host.arrays import Floats32
from mtsc_host.kit.vector import (
    Vector,
    aligned_zeros,
    any_of,
    fma,
    least,
    load,
    maximum,
    minimum,
    registers,
    reinterpret,
    splat,
    store,
    where,
)

_TILE = ROWS * LANES


class Workspace(NamedTuple):
    #: (column, lane): the last row that was finished.
    row: Floats32
    #: The query's points in this pass, side by side so that many channels still fit the cache.
    points: Floats32

    @classmethod
    def make(cls, blocks: Blocks) -> "Workspace":
        row = aligned_zeros((int(blocks.longest.max()), LANES))
        return cls(row, aligned_zeros(blocks.width * ROWS))


@helper
def best_total(
    pair: Pair, lengths: Vector, radii: Vector, budget: Vector, floors: Floors, work: Workspace
) -> Vector:
    """The best path's total, in the lanes where it is under the budget.

    A pass does `ROWS` rows, which share each load of the block and overlap in the CPU, and leaves
    the last of them in `row`. Only the columns from `start` to `stop` are live there. The next
    pass begins at `start`, and ends at the first column past `stop` that is dead in all its rows.
    Cells outside the window cost infinity, so the same rule keeps a pass near the diagonal.
    """
    narrowest, row, points = least(radii), work.row, work.points
    cells, costs = registers(np.float32, _TILE), registers(np.float32, _TILE)
    start = stop = FIRST
    # The first pass begins among the infinities before the query, so that the last one is whole.
    for i in range(-(-pair.n % ROWS), pair.n, ROWS):
        # Paths enter from a zero at row -1, column -1.
        corner = splat(ZERO if i == 0 else INFINITY, LANES)
        for r in range(ROWS):
            store(cells, r * LANES, splat(ZERO if i + r == -1 else INFINITY, LANES))
        for c in range(pair.width):
            store(points, c * ROWS, load(pair.query, query_position(pair, c, i), ROWS))
        j, bottom = start, i + ROWS - 1
        while j < pair.m:
            _fill_costs(pair, points, j, costs)
            if not bottom - narrowest <= j <= max(i, 0) + narrowest:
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
                if _is_dead(above, floors, pair.part, bottom, j - 1, budget):
                    break

        while _is_dead(load(row, start * LANES, LANES), floors, pair.part, bottom, start, budget):
            start += 1
            if start == j:
                return splat(INFINITY, LANES)
        j -= 1
        while _is_dead(load(row, j * LANES, LANES), floors, pair.part, bottom, j, budget):
            j -= 1
        stop = j + 1

    total = splat(INFINITY, LANES)
    for j in range(max(start, least(lengths) - 1), stop):
        total = where(lengths == j + 1, load(row, j * LANES, LANES), total)
    return total


@helper
def _fill_costs(pair: Pair, points: Floats32, j: int, costs: Floats32) -> None:
    for r in range(ROWS):
        gap = block_at(pair, FIRST, j) - points[r]
        store(costs, r * LANES, gap * gap)
    for c in range(1, pair.width):
        for r in range(ROWS):
            gap = block_at(pair, c, j) - points[np.uint64(c * ROWS + r)]
            store(costs, r * LANES, fma(gap, gap, load(costs, r * LANES, LANES)))


@helper
def _is_dead(total: Vector, floors: Floors, part: int, i: int, j: int, budget: Vector) -> bool:
    """Whether every path through this cell goes over the budget, in every lane."""
    rows = load(floors.rows_ahead, (part * floors.rows_ahead.shape[1] + i) * LANES, LANES)
    columns = load(floors.columns_ahead, (part * floors.columns_ahead.shape[1] + j) * LANES, LANES)
    return not any_of(total + maximum(rows, columns) < budget)


@helper
def _lesser(x: Vector, y: Vector) -> Vector:
    """Floats that are not negative sort as their bits do, and this frees the CPU's float adders."""
    return reinterpret(minimum(reinterpret(x, np.int32), reinterpret(y, np.int32)), np.float32)
