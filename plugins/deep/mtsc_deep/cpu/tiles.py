"""Cut a batch into tiles, and take them to their planes and back."""

from typing import Any

import numpy as np

from mtsc_deep.cpu.products import empty, product
from mtsc_deep.cpu.tilings import cheapest
from mtsc_host.arrays import Floats32
from mtsc_host.kit.jit import jit
from mtsc_host.kit.threads import spans

#: Tiles that go through the three stages together, while their planes are in the cache.
_BLOCK = 128
#: Each piece of a batch sums its own gradient, so that threads change no result.
_PIECE, _MOST_PIECES = _BLOCK, 8


def planes(count: int, rows: int, width: int) -> Floats32:
    """An odd number of rows apart, or the planes would all fall in a few sets of the cache."""
    return empty(count, rows | 1, width)[:, :rows]


class Tiles:
    """Tiles are numbered case by case, and within a case through time."""

    def __init__(self, n_cases: int, length: int, kernel: tuple[int, ...], padded: bool) -> None:
        n_taps, n_in, n_out = kernel
        self.tiling = cheapest(n_cases, length, n_taps, padded, n_in, n_out)
        self.step = self.tiling.outputs.shape[1]
        self.padding = (n_taps - 1) // 2 if padded else 0
        self.out_length = length if padded else length - n_taps + 1
        self.per_case = -(-self.out_length // self.step)

    def pieces(self, n_cases: int) -> list[slice]:
        """Runs of whole cases, since neighbouring tiles add to the same inputs."""
        count = min(max(n_cases * self.per_case // _PIECE, 1), _MOST_PIECES)
        return spans(n_cases, -(-n_cases // count))

    def blocks(self, cases: slice) -> list[range]:
        tiles = range(cases.start * self.per_case, cases.stop * self.per_case)
        count = -(-len(tiles) // _BLOCK)
        return [tiles[span] for span in spans(len(tiles), -(-len(tiles) // count))]

    def of_inputs(self, series: Floats32, block: range) -> Floats32:
        return self._gather(self.tiling.inputs, self.padding, series, block)

    def of_outputs(self, series: Floats32, block: range) -> Floats32:
        return self._gather(self.tiling.outputs, 0, series, block)

    def set_outputs(self, series: Floats32, block: range, stack: Floats32) -> None:
        self._move(self.tiling.outputs, 0, series, block, stack, gathers=False)

    def set_inputs(self, series: Floats32, block: range, stack: Floats32) -> None:
        self._move(self.tiling.inputs, self.padding, series, block, stack, gathers=False)

    def _gather(self, matrix: Floats32, padding: int, series: Floats32, block: range) -> Floats32:
        stack = planes(len(matrix), len(block), series.shape[2])
        self._move(matrix, padding, series, block, stack, gathers=True)
        return stack

    def _move(
        self,
        matrix: Floats32,
        padding: int,
        series: Floats32,
        block: range,
        stack: Floats32,
        gathers: bool,
    ) -> None:
        tiles = block.start, len(block), self.per_case, self.step, padding
        shape = *matrix.shape, *series.shape[1:], stack.strides[0] // stack.itemsize
        _transform(matrix.ravel(), series.ravel(), stack[0, 0], tiles, shape, gathers)


@jit(allocates=False)
def _transform(
    matrix: Floats32, series: Floats32, stack: Floats32, tiles: Any, shape: Any, gathers: bool
) -> None:
    """Gather each tile's planes from the series, or make the series from tiles in order."""
    first, count, per_case, step, padding = tiles
    n_planes, span, length, width, plane_size = shape
    # Typed as variables, since numba compiles `product` again for each constant.
    one, yes, no = np.int64(1), np.bool_(True), np.bool_(False)
    for index in range(count):
        case, tile = divmod(first + index, per_case)
        start = tile * step - padding
        # The padding is zeros, so its columns of the matrix are left out.
        low, high = max(0, -start), min(span, length - start)
        origin, in_stack = (case * length + start) * width, (index * width, plane_size, one)
        if gathers:
            in_series, sizes = (origin + low * width, width, one), (n_planes, high - low, width)
            product(matrix, (low, span, one), series, in_series, stack, in_stack, sizes, no)
            continue
        # Add where the tile before has written, and set the rest.
        fresh = min(max(span - step, low), high) if tile else low
        for begin, end, add in ((low, fresh, yes), (fresh, high, no)):
            in_series, sizes = (origin + begin * width, width, one), (end - begin, n_planes, width)
            product(matrix, (begin, one, span), stack, in_stack, series, in_series, sizes, add)
