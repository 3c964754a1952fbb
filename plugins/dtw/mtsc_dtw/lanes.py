"""What the float32 kernels share: how they compile, and how they read a query against a block.

Rows of the cost matrix are the query's points, and columns are the training cases'.
"""

from typing import Any, NamedTuple

import numpy as np

from mtsc_dtw.blocks import LANES, ROWS, Blocks, Queries
from mtsc_host.arrays import Floats32
from mtsc_host.kit.jit import jit
from mtsc_host.kit.vector import Vector, load, splat

ZERO, INFINITY = np.float32(0), np.float32(np.inf)
#: Index 0. numba would compile a helper a second time if it were passed the literal.
FIRST: Any = np.int64(0)

kernel = jit(allocates=False)
helper = jit(inline=True, allocates=False)


class Pair(NamedTuple):
    """One part of a query of length `n`, against that part of a block of length `m`."""

    query: Floats32
    query_start: int
    n: int
    block: Floats32
    block_start: int
    m: int
    width: int
    part: int


@helper
def make_pair(queries: Queries, q: int, blocks: Blocks, b: int, part: int) -> Pair:
    n, m, width = queries.lengths[q], blocks.longest[b], blocks.width
    query_start = queries.starts[q] + part * width * (n + ROWS)
    block_start = blocks.starts[b] + part * width * m * LANES
    return Pair(queries.values, query_start, n, blocks.values, block_start, m, width, part)


@helper
def query_position(pair: Pair, c: int, i: int) -> int:
    return pair.query_start + c * (pair.n + ROWS) + i


@helper
def query_at(pair: Pair, c: int, i: int) -> Vector:
    # Unsigned, to skip the test for a negative index.
    return splat(pair.query[np.uint64(query_position(pair, c, i))], LANES)


@helper
def block_at(pair: Pair, c: int, j: int) -> Vector:
    return load(pair.block, pair.block_start + (j * pair.width + c) * LANES, LANES)


@helper
def gap_at(pair: Pair, c: int, i: int, j: int) -> Vector:
    return block_at(pair, c, j) - query_at(pair, c, i)
