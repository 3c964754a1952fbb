"""Apply MiniRocket's kernels to a block of cases, and pool each output against its biases."""

import numpy as np

from mtsc_host.arrays import Array, Cases, Floats32
from mtsc_host.kit.jit import jit
from mtsc_host.kit.threads import map_threads, spans
from mtsc_host.kit.vector import (
    Vector,
    aligned_zeros,
    cast,
    greatest,
    halves,
    least,
    load,
    maximum,
    splat,
    store,
    where,
)
from mtsc_rocket.blocks import BLOCK, REACH, interleave, padded_row, sum_channels
from mtsc_rocket.fixed_kernels import N_KERNELS, Dilated, respond

# Counting alone is so light that it takes four time points at once to keep the vector units busy.
_WIDE = 4 * BLOCK


def count_biases(kernels: list[Dilated]) -> int:
    return sum(dilated.biases.size for dilated in kernels)


def pool_block(cases: Cases, kernels: list[Dilated], features: Floats32, threads: int = 1) -> None:
    """Fill (biases, 1 or 4 poolings, 16 cases), by dilation, then kernel, then bias."""
    block, lengths = interleave(cases)
    starts = np.cumsum([0, *(dilated.biases.size for dilated in kernels[:-1])])

    def apply(span: slice) -> None:
        widest = kernels[span][-1].dilation
        row, outputs = padded_row(block, widest), aligned_zeros(block[0].size + _WIDE)
        for dilated, start in zip(kernels[span], starts[span], strict=True):
            spare = REACH * (widest - dilated.dilation)
            own_row = row[spare : len(row) - spare]
            _pool(block, lengths, dilated, own_row, outputs, features[start:])

    map_threads(apply, spans(len(kernels), len(kernels) if threads == 1 else 1), threads)


@jit(allocates=False)
def _pool(
    block: Floats32,
    lane_lengths: Array,
    kernels: Dilated,
    row: Floats32,
    outputs: Floats32,
    features: Floats32,
) -> None:
    lengths, margin = load(lane_lengths, 0, BLOCK), REACH * kernels.dilation
    bounds, n_biases = kernels.channel_bounds, kernels.biases.shape[1]
    for k in range(N_KERNELS):
        sum_channels(block, kernels.channels[bounds[k] : bounds[k + 1]], row)
        trim = margin * ((k + kernels.parity) % 2)
        # A case too short to have an output without padding keeps its padding.
        first = where(lengths > 2 * trim, splat(np.int32(trim), BLOCK), 0)
        last = lengths - first
        start, stop = least(first), greatest(last)
        # Outputs outside a case's own range are below every bias.
        for t in range(start, stop):
            output = respond(row, t * BLOCK, kernels.dilation * BLOCK, k)
            store(outputs, t * BLOCK, where((first <= t) & (last > t), output, -np.inf))
        store(outputs, stop * BLOCK, splat(np.float32(-np.inf), _WIDE))

        count = cast(last - first, np.float32)
        for b in range(n_biases):
            bias, at = kernels.biases[k, b], (k * n_biases + b) * features.shape[1] * BLOCK
            if features.shape[1] == 1:
                store(features, at, _count_above(outputs, start, stop, bias) / count)
                continue
            above, stretch, height, position = _describe_above(outputs, start, stop, bias, first)
            store(features, at, above / count)
            store(features, at + BLOCK, stretch)
            store(features, at + 2 * BLOCK, where(above > 0, height / above - bias, 0))
            store(features, at + 3 * BLOCK, where(above > 0, position / above, -1))


@jit(inline=True, allocates=False)
def _count_above(outputs: Floats32, start: int, stop: int, bias: float) -> Vector:
    above = splat(np.int32(0), _WIDE)
    for i in range(start * BLOCK, stop * BLOCK, _WIDE):
        above = where(load(outputs, i, _WIDE) > bias, above + 1, above)
    low, high = halves(above)
    first, second = halves(low + high)
    return cast(first + second, np.float32)


@jit(inline=True, allocates=False)
def _describe_above(
    outputs: Floats32, start: int, stop: int, bias: float, first: Vector
) -> tuple[Vector, Vector, Vector, Vector]:
    """Of the outputs above the bias: the count, the longest run, their sum and their positions'."""
    above = run = longest = splat(np.int32(0), BLOCK)
    height = position = splat(np.float32(0), BLOCK)
    index = cast(start - first, np.float32)
    for t in range(start, stop):
        output = load(outputs, t * BLOCK, BLOCK)
        is_above = output > bias
        above = where(is_above, above + 1, above)
        run = where(is_above, run + 1, 0)
        longest = maximum(longest, run)
        height = where(is_above, height + output, height)
        position = where(is_above, position + index, position)
        index += 1
    return cast(above, np.float32), cast(longest, np.float32), height, position
