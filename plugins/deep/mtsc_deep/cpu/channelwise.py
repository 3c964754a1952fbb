"""Batch normalisation with its activation, and max-pooling: layers that keep channels apart."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from mtsc_deep.cpu import CHANNEL_STEP as LANES
from mtsc_deep.cpu.convolution import array
from mtsc_deep.cpu.products import empty
from mtsc_host.arrays import Floats, Floats32
from mtsc_host.kit.jit import jit
from mtsc_host.kit.vector import Vector, cast, fma, load, maximum, splat, store, where

#: Rows summed in float32 before the sum moves to float64.
_RUN = 32


def moments(x: Tensor) -> Tensor:
    """Each channel's mean, and under it its variance."""
    rows = array(x).reshape(-1, x.shape[-1])
    sums = np.zeros((2, rows.shape[1]))
    _sum_about_first_row(rows, sums)
    shift, squares = sums / len(rows)
    return torch.from_numpy(np.array([rows[0] + shift, np.abs(squares - shift**2)], np.float32))


class Normalise(torch.autograd.Function):
    """Normalise, add `shortcut` if any, and multiply what is negative by `slope`.

    The gradient takes `statistics` to be the `moments` of `x` itself.
    """

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        gain: Tensor,
        offset: Tensor,
        shortcut: Tensor | None,
        statistics: Tensor,
        epsilon: float,
        slope: float,
    ) -> Tensor:
        mean, variance = array(statistics)
        ctx.mean, ctx.inverse_sd, ctx.slope = mean, (variance + epsilon) ** -0.5, np.float32(slope)
        ctx.scale, ctx.adds = array(gain) * ctx.inverse_sd, shortcut is not None
        values, out = array(x).ravel(), empty(*x.shape)
        added = values[:0] if shortcut is None else array(shortcut).ravel()
        _normalise(values, mean, ctx.scale, array(offset), added, ctx.slope, out.ravel())
        result = torch.from_numpy(out)
        ctx.save_for_backward(x, result)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, out = map(array, ctx.saved_tensors)
        d_sum, sums = empty(*x.shape), np.zeros((2, x.shape[-1]))
        _undo_activation(array(gradient), out, x, ctx.mean, ctx.slope, d_sum, sums)
        sums[1] *= ctx.inverse_sd
        d_offset, d_gain = sums.astype(np.float32)
        n_rows, d_x = x.size // x.shape[-1], empty(*x.shape) if ctx.adds else d_sum
        level, trend = d_offset / n_rows, d_gain * ctx.inverse_sd / n_rows
        _undo_normalising(d_sum, x, ctx.mean, ctx.scale, level, trend, d_x)
        d_shortcut = torch.from_numpy(d_sum) if ctx.adds else None
        return *map(torch.from_numpy, (d_x, d_gain, d_offset)), d_shortcut, None, None, None


@jit(inline=True, allocates=False)
def _accumulate(sums: Floats, position: int, run: Vector) -> None:
    store(sums, position, load(sums, position, LANES) + cast(run, np.float64))


@jit(allocates=False)
def _sum_about_first_row(rows: Floats32, sums: Floats) -> None:
    width = rows.shape[1]
    for start in range(0, len(rows), _RUN):
        for channel in range(0, width, LANES):
            origin = load(rows, channel, LANES)
            total = squares = splat(np.float32(0), LANES)
            for row in range(start, min(start + _RUN, len(rows))):
                value = load(rows, row * width + channel, LANES) - origin
                total, squares = total + value, fma(value, value, squares)
            _accumulate(sums, channel, total)
            _accumulate(sums, width + channel, squares)


@jit(allocates=False)
def _normalise(
    x: Floats32,
    mean: Floats32,
    scale: Floats32,
    offset: Floats32,
    added: Floats32,
    slope: np.float32,
    out: Floats32,
) -> None:
    for row in range(0, len(x), len(mean)):
        for channel in range(0, len(mean), LANES):
            centred = load(x, row + channel, LANES) - load(mean, channel, LANES)
            value = fma(centred, load(scale, channel, LANES), load(offset, channel, LANES))
            if len(added):
                value += load(added, row + channel, LANES)
            store(out, row + channel, where(value > 0, value, value * slope))


@jit(allocates=False)
def _undo_activation(
    d_out: Floats32,
    out: Floats32,
    x: Floats32,
    mean: Floats32,
    slope: np.float32,
    d_sum: Floats32,
    sums: Floats,
) -> None:
    """Also sum the gradient, and its product with the centred input, for each channel."""
    width = len(mean)
    for start in range(0, x.size, _RUN * width):
        for channel in range(0, width, LANES):
            centre = load(mean, channel, LANES)
            total = products = splat(np.float32(0), LANES)
            for at in range(start + channel, min(start + _RUN * width, x.size), width):
                value = load(d_out, at, LANES)
                value = where(load(out, at, LANES) > 0, value, value * slope)
                store(d_sum, at, value)
                total, products = total + value, fma(value, load(x, at, LANES) - centre, products)
            _accumulate(sums, channel, total)
            _accumulate(sums, width + channel, products)


@jit(allocates=False)
def _undo_normalising(
    d_sum: Floats32,
    x: Floats32,
    mean: Floats32,
    scale: Floats32,
    level: Floats32,
    trend: Floats32,
    d_x: Floats32,
) -> None:
    """Take from the gradient what only moves the batch's mean and variance."""
    for row in range(0, x.size, len(mean)):
        for channel in range(0, len(mean), LANES):
            centred = load(x, row + channel, LANES) - load(mean, channel, LANES)
            shared = fma(centred, load(trend, channel, LANES), load(level, channel, LANES))
            own = load(d_sum, row + channel, LANES) - shared
            store(d_x, row + channel, own * load(scale, channel, LANES))


class MaxPool(torch.autograd.Function):
    """The largest of each point and its two neighbours. The first of equals takes the gradient."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        ctx.save_for_backward(x)
        out = empty(*x.shape)
        _pool(array(x), out)
        return torch.from_numpy(out)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        d_x = empty(*gradient.shape)
        _undo_pool(array(ctx.saved_tensors[0]), array(gradient), d_x)
        return torch.from_numpy(d_x)


@jit(allocates=False)
def _pool(x: Floats32, out: Floats32) -> None:
    n_cases, length, width = x.shape
    for case in range(n_cases):
        for t in range(length):
            row = (case * length + t) * width
            back, on = width * (t > 0), width * (t < length - 1)
            for at in range(row, row + width, LANES):
                sides = maximum(load(x, at - back, LANES), load(x, at + on, LANES))
                store(out, at, maximum(sides, load(x, at, LANES)))


@jit(allocates=False)
def _undo_pool(x: Floats32, d_out: Floats32, d_x: Floats32) -> None:
    n_cases, length, width = x.shape
    zero = splat(np.float32(0), LANES)
    for case in range(n_cases):
        for t in range(length):
            row = (case * length + t) * width
            for at in range(row, row + width, LANES):
                here, share = load(x, at, LANES), load(d_out, at, LANES)
                before = load(x, at - width, LANES) if t > 0 else zero - np.inf
                after = load(x, at + width, LANES) if t < length - 1 else zero - np.inf
                first, last = (
                    (before >= here) & (before >= after),
                    (after > before) & (after > here),
                )
                # Earlier windows have already set this point and the one before it.
                so_far = load(d_x, at, LANES) if t > 0 else zero
                store(d_x, at, so_far + where(first | last, 0, share))
                if t > 0:
                    store(d_x, at - width, load(d_x, at - width, LANES) + where(first, share, 0))
                if t < length - 1:
                    store(d_x, at + width, where(last, share, 0))
