"""Small matrix products on strided operands, with no packing and no threads of their own.

A BLAS is several times slower at these shapes. Each output is one sum taken in order, so it does
not depend on the rows around it. Rows of the right operand and of the result are contiguous, and a
multiple of `CHANNEL_STEP` wide.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features

from mtsc_deep.cpu import CHANNEL_STEP
from mtsc_host.arrays import Floats32
from mtsc_host.kit.jit import jit
from mtsc_host.kit.vector import aligned_zeros, fma, load, prefetch, registers, splat, store

#: Where a matrix lies in a flat array: its first entry, and the steps to the next row and column.
Place = tuple[Any, Any, Any]

# Six rows of this many sums fill the registers.
_WIDE = 64 if get_host_cpu_features().get("avx512f") else 16
_NARROW = min(_WIDE, CHANNEL_STEP)
# Long sums are taken in parts, so that their operands stay in the cache.
_DEPTH = 128
#: Values in a cache line.
LINE = 16
# Blocks of this many values come new from the system, where numpy's huge pages save most faults.
_ALWAYS_FRESH = 2**23


def array(tensor: torch.Tensor) -> Floats32:
    return tensor.contiguous().numpy()


def keep_freed_memory() -> None:
    """glibc keeps twice the largest block yet freed, and otherwise faults in each step's anew."""
    np.empty(_ALWAYS_FRESH - 2**12, np.float32)


def empty(*shape: int) -> Floats32:
    """Unset memory that starts on a cache line."""
    if math.prod(shape) >= _ALWAYS_FRESH:
        return aligned_zeros(shape)
    return torch.empty(shape, dtype=torch.float32, device="cpu").numpy()


def _block(height: int, lanes: int) -> Callable[..., None]:
    """A kernel for up to `height` rows and `lanes` columns, whose sums stay in registers."""
    size = height * lanes

    @jit(inline=True, allocates=False)
    def block(
        a: Floats32,
        at_a: Place,
        b: Floats32,
        at_b: Place,
        out: Floats32,
        at_out: Place,
        rows: int,
        depth: int,
        add: bool,
        ahead: int,
    ) -> None:
        sums = registers(np.float32, size)
        for row in range(height):
            store(sums, row * lanes, splat(np.float32(0), lanes))
            for line in range(0, lanes, LINE):
                prefetch(out, at_out[0] + row * at_out[1] + line + ahead)
        for k in range(depth):
            right = load(b, at_b[0] + k * at_b[1], lanes)
            for row in range(height):
                left = a[np.uint64(at_a[0] + min(row, rows - 1) * at_a[1] + k * at_a[2])]
                store(sums, row * lanes, fma(left, right, load(sums, row * lanes, lanes)))
        for row in range(height):
            if row < rows:
                position, total = at_out[0] + row * at_out[1], load(sums, row * lanes, lanes)
                store(out, position, total + load(out, position, lanes) if add else total)

    return block


_wide, _low, _narrow = _block(6, _WIDE), _block(2, _WIDE), _block(6, _NARROW)


@jit(inline=True)
def _moved(place: Place, row: int, column: int) -> Place:
    return place[0] + row * place[1] + column * place[2], place[1], place[2]


@jit(allocates=False)
def product(
    a: Floats32,
    at_a: Place,
    b: Floats32,
    at_b: Place,
    out: Floats32,
    at_out: Place,
    shape: tuple[int, int, int],
    add: bool | np.bool_,
) -> None:
    """Set `out` to `a @ b`, or add that to it. `shape` is (rows, depth, width)."""
    rows, depth, width = shape
    # Short sums would wait on a cold output, so the rows or columns to come are fetched early.
    ahead = 12 * width if at_out[1] == width <= 512 else min(width, 256)
    for k in range(0, depth, _DEPTH):
        part, adds, row = min(_DEPTH, depth - k), add or k > 0, 0
        while row < rows:
            left, column = _moved(at_a, row, k), 0
            height = 6 if rows - row > 4 or width < _WIDE else 2
            while column < width:
                right, target = _moved(at_b, k, column), _moved(at_out, row, column)
                if width - column < _WIDE:
                    _narrow(
                        a, left, b, right, out, target, min(height, rows - row), part, adds, ahead
                    )
                    column += _NARROW
                    continue
                if height == 6:
                    _wide(a, left, b, right, out, target, rows - row, part, adds, ahead)
                else:
                    _low(a, left, b, right, out, target, rows - row, part, adds, ahead)
                column += _WIDE
            row += height


def multiply(a: Floats32, b: Floats32, out: Floats32, add: bool = False) -> None:
    """`product` for each matrix in three stacks, which may be views with any strides."""
    # Each goes as its first entry and its strides, so that every layout shares one compilation.
    shape = len(out), out.shape[1], a.shape[2], out.shape[2]
    _multiply(
        a[0, 0, :1], a.strides, b[0, 0, :1], b.strides, out[0, 0, :1], out.strides, shape, add
    )


@jit(allocates=False)
def _multiply(
    a: Floats32,
    a_strides: Any,
    b: Floats32,
    b_strides: Any,
    out: Floats32,
    out_strides: Any,
    shape: tuple[int, int, int, int],
    add: bool,
) -> None:
    for i in range(shape[0]):
        left, right, target = _place(a_strides, i), _place(b_strides, i), _place(out_strides, i)
        product(a, left, b, right, out, target, shape[1:], add)


@jit(inline=True)
def _place(strides: Any, matrix: int) -> Place:
    return matrix * strides[0] // 4, strides[1] // 4, strides[2] // 4


def transposed(stack: Floats32) -> Floats32:
    """A contiguous copy with each matrix transposed."""
    out = empty(len(stack), stack.shape[2], stack.shape[1])
    _transpose(stack, out)
    return out


@jit(allocates=False)
def _transpose(stack: Floats32, out: Floats32) -> None:
    count, rows, columns = stack.shape
    for i in range(count):
        for strip in range(0, rows, LINE):
            for column in range(columns):
                # Ask for the next strip and the next matrix, a line at a time and in order.
                place = (i * rows + strip) * columns + column * LINE
                prefetch(stack, place + LINE * columns)
                prefetch(out, place + rows * columns)
                for row in range(LINE):
                    at = np.uint64(strip + row)
                    out[i, column, at] = stack[i, at, column]
