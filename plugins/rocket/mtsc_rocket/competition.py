"""Hydra's groups of kernels, which compete at each time point for the largest and least output."""

from typing import NamedTuple

import numpy as np

from mtsc_host.arrays import Array, Cases, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.threads import map_threads
from mtsc_host.kit.vector import aligned_zeros, fma, load, registers, splat, store, where
from mtsc_rocket.blocks import BLOCK, TAPS, differences, interleave, padded_row, sum_channels

#: Kernels in a group.
RIVALS = 8
_TALLY_SIZE = 2 * RIVALS * BLOCK


class Groups(NamedTuple):
    """Both arrays start with the axes (dilations 1, 2, 4, ...; series or differences; groups)."""

    #: Then the channels that the group adds up.
    channels: Ints
    #: Then (kernels, taps).
    weights: Floats32

    @property
    def n_features(self) -> int:
        return 2 * self.weights.size // TAPS


def draw_groups(count: int, n_channels: int, length: int, generator: np.random.Generator) -> Groups:
    shape = (((length - 1) // (TAPS - 1)).bit_length(), 2, count // 2)
    weights = generator.standard_normal((*shape, RIVALS, TAPS), np.float32)
    weights -= weights.mean(axis=-1, keepdims=True)
    weights /= np.abs(weights).sum(axis=-1, keepdims=True)
    per_group = 1 if n_channels == 1 else np.clip(n_channels // 2, 2, 8)
    return Groups(generator.integers(n_channels, size=(*shape, per_group)), weights)


def compete_block(cases: Cases, groups: Groups, threads: int = 1) -> Floats32:
    """(features, 16 cases). Per group: each kernel's sum of wins, then each one's count of lows."""
    blocks = [interleave(cases), interleave(differences(cases))]
    features = aligned_zeros((*groups.channels.shape[:3], _TALLY_SIZE))

    def apply(at: tuple[int, ...]) -> None:
        dilation, (block, lengths) = 2 ** at[0], blocks[at[1]]
        row = padded_row(block, dilation)
        _compete(
            block, lengths, dilation, groups.channels[at], groups.weights[at], row, features[at]
        )

    map_threads(apply, np.ndindex(features.shape[:2]), threads)
    return features.reshape(-1, BLOCK)


@jit(allocates=False)
def _compete(
    block: Floats32,
    lane_lengths: Array,
    dilation: int,
    channels: Ints,
    weights: Floats32,
    row: Floats32,
    features: Floats32,
) -> None:
    lengths = load(lane_lengths, 0, BLOCK)
    zero, nobody = splat(np.float32(0), BLOCK), splat(np.int32(-1), BLOCK)
    tally = registers(np.float32, _TALLY_SIZE)
    for g in range(len(weights)):
        sum_channels(block, channels[g], row)
        for k in range(2 * RIVALS):
            store(tally, k * BLOCK, zero)
        for t in range(block.shape[1]):
            highest, lowest, winner, loser = zero - np.inf, zero + np.inf, nobody, nobody
            for k in range(RIVALS):
                output = zero
                for tap in range(TAPS):
                    values = load(row, (t + tap * dilation) * BLOCK, BLOCK)
                    output = fma(weights[g, k, tap], values, output)
                higher, lower = output > highest, output < lowest
                highest, winner = where(higher, output, highest), where(higher, k, winner)
                lowest, loser = where(lower, output, lowest), where(lower, k, loser)
            winner, loser = where(lengths > t, winner, nobody), where(lengths > t, loser, nobody)
            for k in range(RIVALS):
                wins, lows = load(tally, k * BLOCK, BLOCK), load(tally, (RIVALS + k) * BLOCK, BLOCK)
                store(tally, k * BLOCK, where(winner == k, wins + highest, wins))
                store(tally, (RIVALS + k) * BLOCK, where(loser == k, lows + 1, lows))
        for k in range(2 * RIVALS):
            store(features, g * _TALLY_SIZE + k * BLOCK, load(tally, k * BLOCK, BLOCK))
