"""Sixteen fast Fourier transforms at once, of a size that is a power of two.

They run down the columns of `work`, whose rows hold 16 real parts and then 16 imaginary parts.
"""

from functools import lru_cache
from typing import Any, Final

import numpy as np

from mtsc_host.arrays import Array, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, row, set_row
from mtsc_host.kit.vector import Vector, fma

WIDTH: Final = 2 * LANES
# Not a literal, for which numba would compile a kernel a second time.
_FIRST: Any = np.int64(0)
# So many rows fit in the first-level cache.
_CACHED_ROWS = 256


@lru_cache(maxsize=8)
def plan(size: int) -> tuple[Ints, Array]:
    """The bit-reversed order, and half of the roots of unity."""
    order = np.zeros(1, np.int64)
    while len(order) < size:
        order = np.concatenate([2 * order, 2 * order + 1])
    return order, np.exp(2j * np.pi * np.arange(size // 2) / size).astype(np.complex64)


@jit(allocates=False)
def transform(work: Floats32, roots: Array) -> None:
    """In place, the inverse DFT without its division, from bit-reversed order to the natural."""
    size, first_span = 2 * len(roots), 1
    while first_span * 4 <= size:
        first_span *= 4
    # A size that is no power of 4 starts with one pass on pairs.
    first_span = size // first_span
    block = min(size, _CACHED_ROWS // first_span)
    for first in range(0, size, block):
        for t in range(first, first + block * (first_span - 1), 2):
            (a, b), (c, d) = get(work, t), get(work, t + 1)
            put(work, t, a + c, b + d)
            put(work, t + 1, a - c, b - d)
        _passes(work, roots, first, block, first_span)
    _passes(work, roots, _FIRST, size, block)


@jit(allocates=False)
def _passes(work: Floats32, roots: Array, first: int, count: int, span: int) -> None:
    """Merge transforms of `span` rows in fours, until one has all `count` rows from `first`."""
    while span < count:
        stride = len(roots) // (2 * span)
        for group in range(first, first + count, 4 * span):
            for j in range(span):
                t, inner, outer = group + j, roots[2 * j * stride], roots[j * stride]
                ar, ai = get(work, t)
                br, bi = times(get(work, t + span), inner)
                cr, ci = get(work, t + 2 * span)
                dr, di = times(get(work, t + 3 * span), inner)
                er, ei = times((cr + dr, ci + di), outer)
                fr, fi = times((cr - dr, ci - di), outer)
                put(work, t, ar + br + er, ai + bi + ei)
                put(work, t + span, ar - br - fi, ai - bi + fr)
                put(work, t + 2 * span, ar + br - er, ai + bi - ei)
                put(work, t + 3 * span, ar - br + fi, ai - bi - fr)
        span *= 4


@jit(inline=True, allocates=False)
def get(work: Floats32, t: int) -> tuple[Vector, Vector]:
    return row(work, 2 * t), row(work, 2 * t + 1)


@jit(inline=True, allocates=False)
def put(work: Floats32, t: int, real: Vector, imaginary: Vector) -> None:
    set_row(work, 2 * t, real)
    set_row(work, 2 * t + 1, imaginary)


@jit(inline=True, allocates=False)
def times(parts: tuple[Vector, Vector], factor: complex) -> tuple[Vector, Vector]:
    real, imaginary = parts
    a, b = factor.real, factor.imag
    return fma(real, a, imaginary * -b), fma(real, b, imaginary * a)
