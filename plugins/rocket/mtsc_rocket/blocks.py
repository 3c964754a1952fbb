"""Blocks of 16 cases, interleaved so that each case has a vector lane."""

import numpy as np

from mtsc_host import series
from mtsc_host.arrays import Array, Cases, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.vector import aligned_zeros, load, store

BLOCK = 16
#: The length of MiniRocket's and Hydra's kernels, and how many taps lie on each side of the centre.
TAPS = 9
REACH = TAPS // 2


def plan_blocks(lengths: Ints) -> list[Ints]:
    """Positions of the cases in each block. Long blocks come first, to even out the threads."""
    return np.split(np.argsort(-lengths, kind="stable"), range(BLOCK, len(lengths), BLOCK))


def fill_lanes(channels: Floats32, cases: Cases) -> None:
    """Copy the cases into (channels, time, lanes)."""
    for lane, case in enumerate(cases):
        channels[:, : case.shape[1], lane] = case


def interleave(cases: Cases) -> tuple[Floats32, Array]:
    """(channels, time, 16) with zeros after a case's end, and each lane's length."""
    lengths = np.resize(series.lengths(cases), BLOCK).astype(np.int32)
    block = aligned_zeros((len(cases[0]), int(lengths.max()), BLOCK))
    fill_lanes(block, cases)
    return block, lengths


def place_columns(features: Floats32, positions: Ints, block: Floats32) -> None:
    """Copy a block's (features, lanes) to the columns of its cases."""
    if np.array_equal(positions, positions[0] + np.arange(BLOCK)):
        _place_neighbours(features, int(positions[0]), block)
    else:
        features[:, positions] = block[:, : len(positions)]


@jit(allocates=False)
def _place_neighbours(features: Floats32, first: int, block: Floats32) -> None:
    for f in range(len(features)):
        store(features, f * features.shape[1] + first, load(block, f * BLOCK, BLOCK))


def differences(cases: Cases) -> Cases:
    return [np.diff(case) for case in cases] if isinstance(cases, list) else np.diff(cases)


def padded_row(block: Floats32, dilation: int) -> Floats32:
    """Room for one channel, between the zeros that a kernel of this dilation reaches."""
    return aligned_zeros((block.shape[1] + 2 * REACH * dilation, BLOCK))


@jit(allocates=False)
def sum_channels(block: Floats32, channels: Ints, row: Floats32) -> None:
    """Into the middle of `row`. A kernel with one set of weights for all may add them first."""
    size = block.shape[1] * BLOCK
    margin = (row.size - size) // 2
    for i in range(0, size, BLOCK):
        store(row, margin + i, load(block, channels[0] * size + i, BLOCK))
    for c in range(1, len(channels)):
        start = channels[c] * size
        for i in range(0, size, BLOCK):
            store(row, margin + i, load(row, margin + i, BLOCK) + load(block, start + i, BLOCK))
