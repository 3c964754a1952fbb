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
    reinterpret,
    store,
    where,
)

LANES: Final = 16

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
                lower, upper = i * LANES, (i + distance) * LANES
                a, b = load(keys, lower, LANES), load(keys, upper, LANES)
                store(keys, lower, minimum(b, a))
                store(keys, upper, maximum(a, b))
                if payload is not None:
                    c, d = load(payload, lower, LANES), load(payload, upper, LANES)
                    store(payload, lower, where(b < a, d, c))
                    store(payload, upper, where(b < a, c, d))
                k += 1
                i = k + (k & -p) + offset  # The k-th index whose bit p equals `offset`.
            q, offset, distance = q // 2, p, q - p
        p //= 2
