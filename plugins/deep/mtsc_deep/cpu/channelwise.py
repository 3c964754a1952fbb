"""Batch normalisation with its activation, and max-pooling: layers that keep channels apart."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from mtsc_deep.cpu import CHANNEL_STEP as LANES
from mtsc_deep.cpu.products import LINE, array, empty
from mtsc_host.arrays import Floats, Floats32
from mtsc_host.kit.jit import jit
from mtsc_host.kit.vector import Vector, cast, fma, load, maximum, prefetch, splat, store, where

#: Rows summed in float32 before the sum moves to float64.
_RUN = 32
#: Each channel's mean, inverse sd, and gain times that; and the activation's slope.
_Settings = tuple[Floats32, Floats32, Floats32, np.float32]


class Moments(torch.autograd.Function):
    """Each channel's mean, and under it its variance."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        moments = torch.from_numpy(_moments(array(x)))
        ctx.save_for_backward(x, moments)
        return moments

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        x, (mean, _) = ctx.saved_tensors
        d_mean, d_variance = gradient * (len(mean) / x.numel())
        d_x: Tensor = x - mean
        return d_x.mul_(2 * d_variance).add_(d_mean)


class Normalise(torch.autograd.Function):
    """Normalise, add `shortcut` if any, and multiply what is negative by `slope`.

    With no `statistics` it takes the `Moments` of `x`.
    """

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        gain: Tensor,
        offset: Tensor,
        shortcut: Tensor | None,
        statistics: Tensor | None,
        epsilon: float,
        slope: float,
    ) -> Tensor:
        values, out = array(x), empty(*x.shape)
        mean, variance = _moments(values) if statistics is None else array(statistics)
        inverse_sd = (variance + epsilon) ** -0.5
        settings = mean, inverse_sd, array(gain) * inverse_sd, np.float32(slope)
        added = values[:0] if shortcut is None else array(shortcut)
        _normalise(values, settings, array(offset), added, out)
        ctx.settings, ctx.own_statistics = settings, statistics is None
        result = torch.from_numpy(out)
        ctx.save_for_backward(x, result)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, out = map(array, ctx.saved_tensors)
        adds, d_sum = ctx.needs_input_grad[3], empty(*x.shape)
        d_x = empty(*x.shape) if adds else d_sum
        d_offset, d_gain = sums = _undo_activation(array(gradient), out, x, ctx.settings, d_sum)
        _undo_normalising(d_sum, x, ctx.settings, sums if ctx.own_statistics else 0 * sums, d_x)
        d_shortcut, d_statistics = torch.from_numpy(d_sum) if adds else None, None
        if ctx.needs_input_grad[4]:
            _, inverse_sd, scale, _ = ctx.settings
            d_statistics = torch.from_numpy(-scale * np.stack([d_offset, d_gain * inverse_sd / 2]))
        return *map(torch.from_numpy, (d_x, d_gain, d_offset)), d_shortcut, d_statistics, None, None


@jit(inline=True, allocates=False)
def _accumulate(sums: Floats, position: int, run: Vector) -> None:
    store(sums, position, load(sums, position, LANES) + cast(run, np.float64))


@jit(inline=True, allocates=False)
def _fetch_next_run(values: Floats32, position: int, width: int) -> None:
    """The CPU does not foresee a walk down the columns."""
    for line in range(0, LANES, LINE):
        prefetch(values, position + _RUN * width + line)


@jit
def _moments(x: Floats32) -> Floats32:
    """Summed about the first row, which keeps their digits when the mean is large."""
    width = x.shape[2]
    sums, moments = np.zeros((2, width)), np.empty((2, width), np.float32)
    for start in range(0, x.size, _RUN * width):
        for channel in range(0, width, LANES):
            origin = load(x, channel, LANES)
            total = squares = splat(np.float32(0), LANES)
            for at in range(start + channel, min(start + _RUN * width, x.size), width):
                _fetch_next_run(x, at, width)
                value = load(x, at, LANES) - origin
                total, squares = total + value, fma(value, value, squares)
            _accumulate(sums, channel, total)
            _accumulate(sums, width + channel, squares)
    for channel in range(width):
        shift, square = sums[0, channel] * width / x.size, sums[1, channel] * width / x.size
        moments[0, channel], moments[1, channel] = x[0, 0, channel] + shift, abs(square - shift**2)
    return moments


@jit(allocates=False)
def _normalise(
    x: Floats32, settings: _Settings, offset: Floats32, added: Floats32, out: Floats32
) -> None:
    mean, _, scale, slope = settings
    for row in range(0, x.size, len(mean)):
        for channel in range(0, len(mean), LANES):
            centred = load(x, row + channel, LANES) - load(mean, channel, LANES)
            value = fma(centred, load(scale, channel, LANES), load(offset, channel, LANES))
            if len(added):
                value += load(added, row + channel, LANES)
            store(out, row + channel, where(value > 0, value, value * slope))


@jit
def _undo_activation(
    d_out: Floats32, out: Floats32, x: Floats32, settings: _Settings, d_sum: Floats32
) -> Floats32:
    """Set `d_sum`. Return the gradient of each channel's offset, and under it that of its gain."""
    mean, inverse_sd, _, slope = settings
    width = len(mean)
    sums, narrowed = np.zeros((2, width)), np.empty((2, width), np.float32)
    for start in range(0, x.size, _RUN * width):
        for channel in range(0, width, LANES):
            centre = load(mean, channel, LANES)
            total = products = splat(np.float32(0), LANES)
            for at in range(start + channel, min(start + _RUN * width, x.size), width):
                _fetch_next_run(x, at, width)
                _fetch_next_run(out, at, width)
                _fetch_next_run(d_sum, at, width)
                value = load(d_out, at, LANES)
                value = where(load(out, at, LANES) > 0, value, value * slope)
                store(d_sum, at, value)
                total, products = total + value, fma(value, load(x, at, LANES) - centre, products)
            _accumulate(sums, channel, total)
            _accumulate(sums, width + channel, products * load(inverse_sd, channel, LANES))
    for at in range(0, sums.size, LANES):
        store(narrowed, at, cast(load(sums, at, LANES), np.float32))
    return narrowed


@jit(allocates=False)
def _undo_normalising(
    d_sum: Floats32, x: Floats32, settings: _Settings, sums: Floats32, d_x: Floats32
) -> None:
    """Take from the gradient what only moves the batch's mean and variance."""
    mean, inverse_sd, scale, _ = settings
    width = len(mean)
    for row in range(0, x.size, width):
        for channel in range(0, width, LANES):
            centred = load(x, row + channel, LANES) - load(mean, channel, LANES)
            trend = load(sums, width + channel, LANES) * load(inverse_sd, channel, LANES)
            shared = fma(centred, trend, load(sums, channel, LANES)) * (width / x.size)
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
