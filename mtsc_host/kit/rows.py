"""Work on rows of 16 float32 values, where each lane is a problem of its own."""

from typing import Any, Final

import numpy as np

from mtsc_host.arrays import Floats32
from mtsc_host.kit.jit import jit
from mtsc_host.kit.vector import (
    Vector,
    cast,
    fma,
    load,
    maximum,
    minimum,
    registers,
    reinterpret,
    store,
    where,
)

LANES: Final = 16

_FOUR_ROWS: Final = 4 * LANES
_POSITIONS = np.arange(LANES, dtype=np.int32)
_BITS_OF_ROOT_HALF = int(np.sqrt(np.float32(0.5)).view(np.int32))
_TWICE_LOG2_E = 2 / np.log(2)


@jit(inline=True, allocates=False)
def row(array: Any, index: int) -> Vector:
    """Row `index` of a C-contiguous array whose last axis is the lanes."""
    return load(array, index * LANES, LANES)


@jit(inline=True, allocates=False)
def set_row(array: Any, index: int, values: Vector) -> None:
    store(array, index * LANES, values)


@jit(inline=True, allocates=False)
def positions() -> Vector:
    """0 to 15, as int32."""
    return load(_POSITIONS, 0, LANES)


@jit(inline=True, allocates=False)
def log2(x: Vector) -> Vector:
    """For positive values. Zero gives -127, so that x * log2(x) is 0 there."""
    exponent = (reinterpret(x, np.int32) - _BITS_OF_ROOT_HALF) >> 23
    near_one = reinterpret(reinterpret(x, np.int32) - (exponent << 23), np.float32)
    s = (near_one - 1) / (near_one + 1)
    square = s * s
    atanh = s * fma(fma(fma(square, 1 / 7, 1 / 5), square, 1 / 3), square, 1)
    return fma(atanh, _TWICE_LOG2_E, cast(exponent, np.float32))


@jit(allocates=False)
def sort_rows(keys: Floats32, count: int, payload: Floats32 | None) -> None:
    """Sort each lane of the first `count` rows, and move `payload` along with them.

    This is Batcher's merge exchange, whose comparisons do not depend on the values.
    """
    top = 1
    while 2 * top < count:
        top *= 2
    p = top
    while p > 0:
        q, offset, distance = top, 0, p
        while distance > 0:
            k, i = 0, offset
            while i + distance < count:
                _order(keys, payload, i, i + distance)
                k += 1
                i = k + (k & -p) + offset  # The k-th index whose bit p equals `offset`.
            q, offset, distance = q // 2, p, q - p
        p //= 2


@jit(allocates=False)
def merge_rows(keys: Floats32, low: int, middle: int, high: int, payload: Floats32) -> None:
    """As `sort_rows`, for rows `low` to `high` that are sorted on either side of `middle`.

    This is Batcher's bitonic merge, with `i` counted outwards from the middle. Stores are its
    limit, so it does two stages at once, on four rows in registers.
    """
    for i in range(min(middle - low, high - middle)):
        _order(keys, payload, middle - 1 - i, middle + i)
    held, carried = registers(np.float32, _FOUR_ROWS), registers(np.float32, _FOUR_ROWS)
    for upper in range(2):
        count, gap = high - middle if upper else middle - low, 1
        while gap < count:
            gap *= 2
        while gap > 1:
            k, i, gap = 0, 0, max(gap // 4, 1)
            while i + gap < count:
                at = middle + i if upper else middle - 1 - i - 3 * gap
                if i + 3 * gap < count:
                    for r in range(4):
                        set_row(held, r, row(keys, at + r * gap))
                        set_row(carried, r, row(payload, at + r * gap))
                    for r in range(2):
                        _order(held, carried, r, r + 2)
                    for r in range(2):
                        _order(held, carried, 2 * r, 2 * r + 1)
                    for r in range(4):
                        set_row(keys, at + r * gap, row(held, r))
                        set_row(payload, at + r * gap, row(carried, r))
                else:  # Only two or three of the four rows exist.
                    if i + 2 * gap < count:
                        first = at if upper else at + gap
                        _order(keys, payload, first, first + 2 * gap)
                    first = at if upper else at + 2 * gap
                    _order(keys, payload, first, first + gap)
                k += 1
                i = k + 3 * (k & -gap)


@jit(inline=True, allocates=False)
def _order(keys: Floats32, payload: Floats32 | None, lower: int, upper: int) -> None:
    a, b = row(keys, lower), row(keys, upper)
    set_row(keys, lower, minimum(b, a))
    set_row(keys, upper, maximum(a, b))
    if payload is not None:
        c, d = row(payload, lower), row(payload, upper)
        set_row(payload, lower, where(b < a, d, c))
        set_row(payload, upper, where(b < a, c, d))
