"""Convolutions by `tilings`, and those of one tap, forward and backward."""

from functools import lru_cache, reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mtsc_deep.cpu.products import array, empty, multiply, transposed
from mtsc_deep.cpu.tiles import Tiles, planes
from mtsc_host.arrays import Floats32
from mtsc_host.kit.threads import map_threads

#: A prediction is tiled as if in a batch of this size, so that it rounds alike in any.
_NOMINAL_CASES = 32
#: With fewer products than this, about 10 ms of work, waking threads costs more than they save.
THREADED_PRODUCTS = 2**31

_tiles = lru_cache(maxsize=256)(Tiles)


class Pointwise(torch.autograd.Function):
    """`x @ weight`."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        out = empty(*x.shape[:-1], weight.shape[1])
        multiply(_rows(array(x)), array(weight)[None], _rows(out))
        return torch.from_numpy(out)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor]:
        x, weight = map(array, ctx.saved_tensors)
        d_out, d_weight = _rows(array(gradient)), empty(*weight.shape)
        multiply(_rows(x).mT, d_out, d_weight[None])
        if not ctx.needs_input_grad[0]:
            return None, torch.from_numpy(d_weight)
        d_x = empty(*x.shape)
        multiply(d_out, transposed(weight[None]), _rows(d_x))
        return torch.from_numpy(d_x), torch.from_numpy(d_weight)


def _rows(values: Floats32) -> Floats32:
    return values.reshape(1, -1, values.shape[-1])


class Tiled(torch.autograd.Function):
    """The convolution of `x` with a kernel of (taps, in, out)."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, kernel: Tensor, padded: bool, threads: int) -> Tensor:
        ctx.save_for_backward(x, kernel)
        series = array(x)
        n_cases = len(series) if any(ctx.needs_input_grad) else _NOMINAL_CASES
        tiles = ctx.tiles = _tiles(n_cases, x.shape[1], kernel.shape, padded)
        ctx.threads = threads if len(x) * x.shape[1] * kernel.numel() >= THREADED_PRODUCTS else 1
        mixer = _mixer(tiles, array(kernel))
        out = empty(len(series), tiles.out_length, kernel.shape[2])

        def run(piece: slice) -> None:
            for block in tiles.blocks(piece):
                tiles.set_outputs(out, block, _mix(tiles.of_inputs(series, block), mixer))

        map_threads(run, tiles.pieces(len(series)), ctx.threads)
        return torch.from_numpy(out)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        series, kernel = map(array, ctx.saved_tensors)
        tiles: Tiles = ctx.tiles
        d_out, d_x = array(gradient), None
        if ctx.needs_input_grad[0]:
            d_x = torch.from_numpy(empty(*series.shape))
            unmixer = _mixer(tiles, transposed(kernel))

        def run(piece: slice) -> Floats32:
            d_mixer = planes(len(tiles.tiling.taps), *kernel.shape[1:])
            for index, block in enumerate(tiles.blocks(piece)):
                d_mixed = tiles.of_outputs(d_out, block)
                multiply(tiles.of_inputs(series, block).mT, d_mixed, d_mixer, add=index > 0)
                if d_x is not None:
                    tiles.set_inputs(d_x.numpy(), block, _mix(d_mixed, unmixer))
            return _combine(tiles.tiling.taps.T, d_mixer, empty(*kernel.shape))

        d_kernel = reduce(np.add, map_threads(run, tiles.pieces(len(series)), ctx.threads))
        return d_x, torch.from_numpy(d_kernel), None, None


def _mixer(tiles: Tiles, kernel: Floats32) -> Floats32:
    """The kernel's planes."""
    taps = tiles.tiling.taps
    return _combine(taps, kernel, planes(len(taps), *kernel.shape[1:]))


def _combine(matrix: Floats32, stack: Floats32, out: Floats32) -> Floats32:
    """A weighted sum of the stack's matrices for each row of `matrix`."""
    multiply(matrix[None], stack.reshape(1, len(stack), -1), out.reshape(1, len(out), -1))
    return out


def _mix(tiles: Floats32, mixer: Floats32) -> Floats32:
    mixed = planes(len(mixer), tiles.shape[1], mixer.shape[2])
    multiply(tiles, mixer, mixed)
    return mixed
