"""Sort each of 16 lanes with Batcher's bitonic network, three or four stages to a pass.

Rows stay in registers through a pass, so keys have no separate payload: put it in their low bits.
A *bitonic* sequence rises and then falls, or is a rotation of one that does.
"""

from typing import Any, TypeAlias

import numpy as np

from mtsc_host.arrays import Array
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, row, set_row
from mtsc_host.kit.vector import Vector, maximum, minimum, splat

Four: TypeAlias = tuple[Vector, Vector, Vector, Vector]

# Not literals, for each of which numba would compile a helper again.
_FIRST: Any = np.int64(0)
_NEXT: Any = np.int64(1)


def room_for(count: int) -> int:
    """The rows that sorting or merging `count` keys may overwrite."""
    return 1 << max(count - 1, 15).bit_length()


@jit(allocates=False)
def sort_keys(keys: Array, count: int) -> None:
    """Sort each lane of the first `count` rows of a flat array of integers."""
    size = 4 * _NEXT
    while size < count:
        size *= 2
    _pad(keys, count, size)
    if size == 4:
        _put(keys, _FIRST, _NEXT, _sort_four(_get(keys, _FIRST, _NEXT)))
        return
    for end in range(16, count + 16, 16):
        low, high = _sort_eight(keys, end - 16)
        if size > 8:
            more_low, more_high = _sort_eight(keys, end - 8)
            _put_sixteen(keys, end - 16, low, high, more_high[::-1], more_low[::-1])
        else:
            _put(keys, _FIRST, _NEXT, low), _put(keys, _FIRST + 4, _NEXT, high)
        # Runs are merged as soon as they are whole, while they are still in the cache.
        span = 32
        while span <= size and (end & (span - 1) == 0 or end >= count):
            first, step = (end - 1) & -span, span >> 3
            if first + 4 * step < count:
                for i in range(step):
                    # Read backwards, the second half makes the whole bitonic.
                    lower, upper = first + i, first + 5 * step - 1 - i
                    low, high = _order_eight(_get(keys, lower, step), _get(keys, upper, step)[::-1])
                    _put(keys, lower, step, low), _put(keys, upper, step, high)
                _order_spans(keys[first * LANES :], min(span, count - first), step)
            span *= 2


@jit(allocates=False)
def merge_keys(keys: Array, count: int, others: Array, n_others: int) -> None:
    """Add the sorted rows of `others` to the `count` sorted rows of `keys`."""
    size = 16 * _NEXT
    while size < count + n_others:
        size *= 2
    _pad(keys, count, size - n_others)
    for i in range(n_others):
        set_row(keys, size - 1 - i, row(others, i))
    _order_spans(keys, count + n_others, size)


@jit(allocates=False)
def _order_spans(keys: Array, count: int, span: int) -> None:
    """Sort each bitonic run of `span` rows, but for those that hold only padding."""
    while span > 16:
        step = span >> 3
        start = 0
        while start < count:
            for lower in range(start, start + step):
                upper = lower + 4 * step
                low, high = _order_eight(_get(keys, lower, step), _get(keys, upper, step))
                _put(keys, lower, step, low), _put(keys, upper, step, high)
            start += span
        span = step
    for at in range(0, count, 16):
        a, b = _get(keys, at, _NEXT), _get(keys, at + 4, _NEXT)
        _put_sixteen(keys, at, a, b, _get(keys, at + 8, _NEXT), _get(keys, at + 12, _NEXT))


@jit(inline=True, allocates=False)
def _pad(keys: Array, first: int, stop: int) -> None:
    for i in range(first, stop):
        set_row(keys, i, splat(keys.dtype.type(np.iinfo(keys.dtype).max), LANES))


@jit(inline=True, allocates=False)
def _sort_eight(keys: Array, first: int) -> tuple[Four, Four]:
    rising, other = _sort_four(_get(keys, first, _NEXT)), _sort_four(_get(keys, first + 4, _NEXT))
    return _order_eight(rising, other[::-1])


@jit(inline=True, allocates=False)
def _sort_four(rows: Four) -> Four:
    (a, b), (c, d) = _order(rows[0], rows[1]), _order(rows[2], rows[3])
    (a, c), (b, d) = _order(a, c), _order(b, d)
    b, c = _order(b, c)
    return a, b, c, d


@jit(inline=True, allocates=False)
def _put_sixteen(keys: Array, first: int, a: Four, b: Four, c: Four, d: Four) -> None:
    """Store a bitonic sequence in order."""
    (a, c), (b, d) = _order_pairs(a, c), _order_pairs(b, d)
    (a, b), (c, d) = _order_eight(a, b), _order_eight(c, d)
    _put(keys, first, _NEXT, a), _put(keys, first + 4, _NEXT, b)
    _put(keys, first + 8, _NEXT, c), _put(keys, first + 12, _NEXT, d)


@jit(inline=True, allocates=False)
def _order_eight(first: Four, second: Four) -> tuple[Four, Four]:
    """Sort a bitonic sequence."""
    low, high = _order_pairs(first, second)
    return _order_four(low), _order_four(high)


@jit(inline=True, allocates=False)
def _order_four(rows: Four) -> Four:
    """Sort a bitonic sequence."""
    (a, c), (b, d) = _order(rows[0], rows[2]), _order(rows[1], rows[3])
    return _order(a, b) + _order(c, d)


@jit(inline=True, allocates=False)
def _order_pairs(x: Four, y: Four) -> tuple[Four, Four]:
    a, b, c, d = _order(x[0], y[0]), _order(x[1], y[1]), _order(x[2], y[2]), _order(x[3], y[3])
    return (a[0], b[0], c[0], d[0]), (a[1], b[1], c[1], d[1])


@jit(inline=True, allocates=False)
def _order(x: Vector, y: Vector) -> tuple[Vector, Vector]:
    return minimum(x, y), maximum(x, y)


@jit(inline=True, allocates=False)
def _get(keys: Array, at: int, step: int) -> Four:
    return row(keys, at), row(keys, at + step), row(keys, at + 2 * step), row(keys, at + 3 * step)


@jit(inline=True, allocates=False)
def _put(keys: Array, at: int, step: int, rows: Four) -> None:
    set_row(keys, at, rows[0]), set_row(keys, at + step, rows[1])
    set_row(keys, at + 2 * step, rows[2]), set_row(keys, at + 3 * step, rows[3])
