"""Rule out, in float32, every training case that cannot be a query's nearest."""

from typing import NamedTuple

import numpy as np

from mtsc_dtw.blocks import LANES, Blocks, Queries, make_queries
from mtsc_dtw.bounds import Floors, corner_costs, diagonal_total, fill_floors
from mtsc_dtw.exact import band_radius
from mtsc_dtw.lanes import INFINITY, ZERO, helper, kernel, make_pair
from mtsc_dtw.packed import Packed
from mtsc_dtw.warping import Workspace, best_total
from mtsc_host.arrays import Array, Floats32, Ints
from mtsc_host.kit.vector import (
    Vector,
    any_of,
    least,
    load,
    registers,
    splat,
    sqrt,
    store,
    where,
)

# The last comparison is of two distances and no lower bound, so it needs only half the allowance
# for error, and a little for rounding. On long series that spares many close calls.
_FINAL_SHARE = 0.55


class Groups(NamedTuple):
    """A query passes over the lanes that have its own number."""

    queries: Ints
    lanes: Array


class _Findings(NamedTuple):
    #: (query, lane of any block): too high at worst, and right wherever it matters.
    distances: Floats32
    #: (query, block): bounds on the block's least distance.
    ceilings: Floats32
    floors: Floats32
    #: Per query: only a case whose distance is below this can be the nearest.
    limits: Floats32


def contenders(cases: Packed, blocks: Blocks, groups: Groups, window: float) -> tuple[Ints, Ints]:
    """Pairs of a query and a training case that may be its nearest, in the order of the queries."""
    queries, n_queries = make_queries(cases, blocks), len(cases.starts)
    shapes = (n_queries, blocks.members.size), *[(n_queries, len(blocks.starts))] * 2, n_queries
    found = _Findings(*(np.empty(shape, np.float32) for shape in shapes))
    _follow_diagonals(queries, blocks, groups, found)
    found.limits[:] = (found.ceilings.min(axis=1) + queries.slack) * queries.stretch
    if window > 0 or np.ptp(np.append(cases.lengths, blocks.lengths)) > 0:
        # The likeliest blocks go first, so that the limit falls early.
        visits, floors = found.ceilings.argsort(axis=1), Floors.make(queries, blocks)
        _warp(queries, blocks, groups, window, visits, floors, Workspace.make(blocks), found)
    close = np.flatnonzero(found.distances < found.limits[:, None])
    query, lane = np.divmod(close, blocks.members.size)
    if len(close) > n_queries:
        kept = _too_close_to_call(queries, query, found.distances.ravel()[close])
        query, lane = query[kept], lane[kept]
    return query, blocks.members.ravel()[lane]


def _too_close_to_call(queries: Queries, query: Ints, distances: Floats32) -> Array:
    """Which distances are within the final allowance of their query's least."""
    limits = np.full(len(queries.starts), np.inf)
    np.minimum.at(limits, query, distances.astype(np.float64))
    limits += _FINAL_SHARE * queries.slack
    limits *= queries.stretch.astype(np.float64) ** _FINAL_SHARE
    return np.asarray(distances < limits[query])


@kernel
def _follow_diagonals(queries: Queries, blocks: Blocks, groups: Groups, found: _Findings) -> None:
    n_blocks, n_parts = len(blocks.starts), len(blocks.centre) // blocks.width
    for b in range(n_blocks):
        for q in range(len(queries.starts)):
            distance = floor = _barred(groups, q, b)
            for part in range(n_parts):
                pair = make_pair(queries, q, blocks, b, part)
                first, last = corner_costs(pair)
                floor += sqrt(first + last if pair.n > 1 else last)
                distance += sqrt(diagonal_total(pair))
            store(found.distances, (q * n_blocks + b) * LANES, distance)
            found.ceilings[q, b], found.floors[q, b] = least(distance), least(floor)


@kernel
def _warp(
    queries: Queries,
    blocks: Blocks,
    groups: Groups,
    window: float,
    visits: Ints,
    floors: Floors,
    work: Workspace,
    found: _Findings,
) -> None:
    """Visit each query's blocks in the given order, and lower its limit as nearer cases turn up."""
    n_blocks, n_parts, radii = len(blocks.starts), len(floors.parts), registers(np.int32, LANES)
    for q in range(len(queries.starts)):
        for visit in range(n_blocks):
            b, limit = visits[q, visit], found.limits[q]
            if found.floors[q, b] >= limit:
                continue
            lengths = load(blocks.lengths, b * LANES, LANES)
            distance = floor = _barred(groups, q, b)
            for part in range(n_parts):
                pair = make_pair(queries, q, blocks, b, part)
                floor += fill_floors(pair, queries.ranges[q], blocks.ranges[b], lengths, floors)
            if not any_of(floor < limit):
                continue
            for lane in range(LANES):
                radii[lane] = band_radius(window, queries.lengths[q], blocks.lengths[b, lane])
            # `floor` takes each part's distance in place of its bound, as that becomes known.
            for part in range(n_parts):
                others = floor - load(floors.parts, part * LANES, LANES)
                budget = where(floor < limit, (limit - others) * (limit - others), ZERO)
                pair = make_pair(queries, q, blocks, b, part)
                total = best_total(pair, lengths, load(radii, 0, LANES), budget, floors, work)
                root = where(total < budget, sqrt(total), INFINITY)
                distance, floor = distance + root, others + root
                if not any_of(floor < limit):
                    break
            else:
                store(found.distances, (q * n_blocks + b) * LANES, distance)
                nearer = (least(distance) + queries.slack[q]) * queries.stretch[q]
                found.limits[q] = nearer if nearer < limit else limit


@helper
def _barred(groups: Groups, q: int, b: int) -> Vector:
    """Infinity in the lanes that the query must pass over, and zero elsewhere."""
    same = load(groups.lanes, b * LANES, LANES) == groups.queries[q]
    return where(same, INFINITY, splat(ZERO, LANES))
