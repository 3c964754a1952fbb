"""MiniRocket's 84 fixed kernels, and the dilations, channels and biases that are fitted to them."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from mtsc_host import series
from mtsc_host.arrays import Cases, Floats, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.vector import Vector, fma, load, splat, store
from mtsc_rocket.blocks import BLOCK, REACH, TAPS
from mtsc_rocket.kernels import draw_channels, log_uniform

#: Weight 2 at three taps and -1 at the other six, in every way.
WEIGHTS = np.array(
    [[2 if tap in high else -1 for tap in range(TAPS)] for high in combinations(range(TAPS), 3)],
    np.float32,
)
N_KERNELS = len(WEIGHTS)
MOST_DILATIONS = 32
_GOLDEN_RATIO = (1 + np.sqrt(5)) / 2


class Dilated(NamedTuple):
    """The 84 kernels at one dilation."""

    dilation: int
    #: 0 or 1. Kernels whose number has the other parity drop the outputs that see padding.
    parity: int
    #: Kernel k adds up `channels[channel_bounds[k] : channel_bounds[k + 1]]`.
    channel_bounds: Ints
    channels: Ints
    #: (84, biases per kernel).
    biases: Floats32


def spread_dilations(length: int, per_kernel: int) -> tuple[Ints, Ints]:
    """The distinct dilations, and how many of a kernel's biases each gets."""
    count = min(per_kernel, MOST_DILATIONS)
    exponents = np.linspace(0, np.log2((length - 1) / (TAPS - 1)), count)
    dilations, repeats = np.unique((2**exponents).astype(np.int64), return_counts=True)
    shares = repeats * per_kernel // count
    shares[: per_kernel - shares.sum()] += 1
    return dilations, shares


def fit_kernels(
    examples: Cases, length: int, n_biases: int, generator: np.random.Generator
) -> list[Dilated]:
    """A kernel's biases at a dilation are quantiles of its padded output on one random example."""
    dilations, shares = spread_dilations(length, max(n_biases // N_KERNELS, 1))
    n_channels, lengths = len(examples[0]), np.array(series.lengths(examples))
    values, starts = np.concatenate(list(examples), 1, dtype=np.float32), lengths.cumsum() - lengths

    n_pairs = len(dilations) * N_KERNELS
    channel_counts = log_uniform(np.full(n_pairs, min(n_channels, TAPS) + 1), generator)
    channels = draw_channels(channel_counts, n_channels, generator)
    bounds = np.append(0, channel_counts.cumsum())
    chosen = generator.integers(len(examples), size=(len(dilations), N_KERNELS))
    levels = np.arange(1, N_KERNELS * shares.sum() + 1) * _GOLDEN_RATIO % 1

    fitted = []
    for index, part in enumerate(np.split(levels, N_KERNELS * shares.cumsum()[:-1])):
        own = bounds[index * N_KERNELS : (index + 1) * N_KERNELS + 1]
        biases = np.empty((N_KERNELS, shares[index]), np.float32)
        kernels = Dilated(
            int(dilations[index]), index % 2, own - own[0], channels[own[0] : own[-1]], biases
        )
        sizes = lengths[chosen[index]]
        outputs = np.empty((N_KERNELS, sizes.max() + BLOCK), np.float32)
        row = np.empty(outputs.shape[1] + 2 * REACH * kernels.dilation, np.float32)
        _convolve_examples(values, starts[chosen[index]], sizes, kernels, row, outputs)
        outputs.sort()
        _read_quantiles(outputs, sizes, part, biases)
        fitted.append(kernels)
    return fitted


@jit(inline=True, allocates=False)
def respond(row: Floats32, at: int, gap: int, kernel: int) -> Vector:
    """16 outputs of one kernel, whose taps lie `gap` values apart."""
    output = splat(np.float32(0), BLOCK)
    for tap in range(TAPS):
        output = fma(WEIGHTS[kernel, tap], load(row, at + tap * gap, BLOCK), output)
    return output


@jit(allocates=False)
def _convolve_examples(
    values: Floats32, starts: Ints, sizes: Ints, kernels: Dilated, row: Floats32, outputs: Floats32
) -> None:
    margin = REACH * kernels.dilation
    for k in range(N_KERNELS):
        for t in range(len(row)):
            row[t] = 0
        for c in range(kernels.channel_bounds[k], kernels.channel_bounds[k + 1]):
            channel, middle = values[kernels.channels[c], starts[k] :], row[margin:]
            for t in range(sizes[k]):
                middle[t] += channel[t]
        for t in range(0, sizes[k], BLOCK):
            store(outputs, k * outputs.shape[1] + t, respond(row, t, kernels.dilation, k))
        for t in range(sizes[k], outputs.shape[1]):
            outputs[k, t] = np.inf


@jit(allocates=False)
def _read_quantiles(ordered: Floats32, sizes: Ints, levels: Floats, biases: Floats32) -> None:
    for k in range(N_KERNELS):
        for b in range(biases.shape[1]):
            position = levels[k * biases.shape[1] + b] * (sizes[k] - 1)
            below = int(position)
            low, high = ordered[k, below], ordered[k, below + 1]
            biases[k, b] = low + (position - below) * (high - low)
