"""ROCKET's random kernels (Dempster, Petitjean and Webb, 2020), in their multivariate form."""

from typing import NamedTuple

import numpy as np

from mtsc_host.arrays import Array, Floats32, Ints

LENGTHS = (7, 9, 11)


class Kernels(NamedTuple):
    """One entry per kernel, but for `channels` and `weights`, which list each kernel's in turn."""

    lengths: Ints
    dilations: Ints
    paddings: Ints
    biases: Floats32
    channel_counts: Ints
    channels: Ints
    #: By kernel, then channel, then tap.
    weights: Floats32

    def part(self, span: slice) -> "Kernels":
        def within(sizes: Ints) -> slice:
            return slice(sizes[: span.start].sum(), sizes[: span.stop].sum())

        return Kernels(
            self.lengths[span],
            self.dilations[span],
            self.paddings[span],
            self.biases[span],
            self.channel_counts[span],
            self.channels[within(self.channel_counts)],
            self.weights[within(self.channel_counts * self.lengths)],
        )


def draw_kernels(
    count: int, n_channels: int, series_length: int, generator: np.random.Generator
) -> Kernels:
    lengths = generator.choice(LENGTHS, count)
    channel_counts = log_uniform(np.minimum(n_channels, lengths) + 1, generator)
    # A kernel longer than the series is not dilated, and is padded so that it has an output.
    dilations = log_uniform(np.maximum((series_length - 1) / (lengths - 1), 1), generator)
    padded = (generator.random(count) < 0.5) | (lengths > series_length)
    paddings = padded * (lengths - 1) * dilations // 2

    # Order means nothing to the model, and alike neighbours keep the loops' branches predictable.
    order = np.lexsort((paddings, dilations, lengths, channel_counts))
    lengths, dilations, paddings, channel_counts = (
        values[order] for values in (lengths, dilations, paddings, channel_counts)
    )

    channels = draw_channels(channel_counts, n_channels, generator)
    taps = np.repeat(lengths, channel_counts)
    weights = generator.standard_normal(taps.sum(), np.float32)
    means = np.add.reduceat(weights, np.cumsum(taps) - taps) / taps.astype(np.float32)
    weights -= np.repeat(means, taps)
    biases = generator.uniform(-1, 1, count).astype(np.float32)
    return Kernels(lengths, dilations, paddings, biases, channel_counts, channels, weights)


def log_uniform(bounds: Array, generator: np.random.Generator) -> Ints:
    """floor(2 ** u) with u uniform between 0 and log2(bound), for each bound."""
    draws: Ints = (bounds ** generator.random(len(bounds))).astype(np.int64)
    return draws


def draw_channels(counts: Ints, n_channels: int, generator: np.random.Generator) -> Ints:
    """`counts[k]` distinct channels for each k in turn, by Floyd's sampling."""
    chosen = np.full((counts.max(), len(counts)), -1)
    for step in range(len(chosen)):
        active = np.flatnonzero(counts > step)
        highest = n_channels - counts[active] + step
        picks = generator.integers(highest + 1)
        taken = (chosen[:step, active] == picks).any(axis=0)
        chosen[step, active] = np.where(taken, highest, picks)
    return chosen.T[chosen.T >= 0]
