"""Apply ROCKET's kernels on the vector units, pooling as the outputs appear.

A block holds either 16 cases, interleaved so that each has a lane, or one case with its time points
in the lanes. Both are one flat run of values per channel, so one loop serves both, and a case's
features are the same to the bit in either.
"""

import numpy as np

from mtsc_host.arrays import Array, Cases, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.threads import map_threads, spans
from mtsc_host.kit.vector import (
    aligned_zeros,
    cast,
    fma,
    greatest,
    halves,
    least,
    load,
    maximum,
    splat,
    store,
    total,
    where,
)
from mtsc_rocket.blocks import BLOCK, fill_lanes, plan_blocks
from mtsc_rocket.kernels import Kernels

# Two vectors of 64 are eight 512-bit registers: enough independent sums to fill the FMA units.
LANES = 64
STEP = 2 * LANES
# Past this many values in the channels that one kernel reads, a block of 16 outgrows the L2 cache.
_CACHED_VALUES = 12_000
_KERNELS_PER_TASK = 1000


def plan_mixed_blocks(lengths: Ints, n_channels: int) -> list[Ints]:
    """As `plan_blocks`, with a block for each case where that is faster."""
    blocks: list[Ints] = []
    for cases in plan_blocks(lengths):
        longest = lengths[cases[0]]
        # Alone, a case's loads straddle cache lines and so cost double.
        steps_alone = 2 * np.ceil(lengths[cases] / STEP).sum()
        fits = longest * min(n_channels, 4) <= _CACHED_VALUES
        together = fits and steps_alone > np.ceil(longest * BLOCK / STEP)
        blocks += [cases] if together else list(cases[:, None])
    return blocks


def transform_block(cases: Cases, kernels: Kernels, threads: int = 1) -> Floats32:
    """(features, 1 or 16 cases): each kernel's share of positive outputs, then its maximum."""
    width = 1 if len(cases) == 1 else BLOCK
    lengths = np.resize([case.shape[1] for case in cases], width).astype(np.int32)
    margin = int(kernels.paddings.max())
    widest = int(((kernels.lengths - 1) * kernels.dilations).max()) + 1
    # Neighbouring channels share the zeros between them, and the last step may read past the end.
    stride = max(int(lengths.max()), widest) + margin
    block = aligned_zeros((margin + len(cases[0]) * stride + STEP, width))
    fill_lanes(block[margin:-STEP].reshape(-1, stride, width), cases)

    features = aligned_zeros((2 * len(kernels.lengths), width))
    lane_times = np.arange(LANES, dtype=np.int32) // width
    lane_lengths = np.resize(lengths, LANES)

    def apply(span: slice) -> None:
        rows = features[2 * span.start : 2 * span.stop]
        _convolve(block, margin, stride, lane_times, lane_lengths, *kernels.part(span), rows)

    # The kernels are sorted from light to heavy, so threads take small shares from the heavy end.
    count = len(kernels.lengths)
    map_threads(apply, spans(count, count if threads == 1 else _KERNELS_PER_TASK)[::-1], threads)
    return features


@jit
def _convolve(
    block: Floats32,
    margin: int,
    stride: int,
    lane_times: Array,
    lane_lengths: Array,
    lengths: Ints,
    dilations: Ints,
    paddings: Ints,
    biases: Floats32,
    channel_counts: Ints,
    channels: Ints,
    weights: Floats32,
    features: Floats32,
) -> None:
    width = block.shape[1]
    step = STEP // width
    times, case_lengths = load(lane_times, 0, LANES), load(lane_lengths, 0, LANES)
    longest = greatest(case_lengths)
    shortest = least(case_lengths)
    first_channel = first_weight = 0
    for k in range(len(lengths)):
        growth = 2 * paddings[k] - (lengths[k] - 1) * dilations[k]
        # A case shorter than an unpadded kernel continues with zeros to give one output.
        n_outputs = maximum(case_lengths + growth, 1)
        peak, positives = splat(np.float32(-np.inf), LANES), splat(np.float32(0), LANES)
        t = 0
        while t == 0 or t < longest + growth:
            early = late = splat(biases[k], LANES)
            w = first_weight
            for c in range(first_channel, first_channel + channel_counts[k]):
                at = (margin + channels[np.uint64(c)] * stride + t - paddings[k]) * width
                for _ in range(lengths[k]):
                    weight = weights[np.uint64(w)]
                    early = fma(weight, load(block, at, LANES), early)
                    late = fma(weight, load(block, at + LANES, LANES), late)
                    at += dilations[k] * width
                    w += 1
            if t + step > shortest + growth:
                early = where(times + t < n_outputs, early, -np.inf)
                late = where(times + (t + step // 2) < n_outputs, late, -np.inf)
            peak = maximum(peak, maximum(early, late))
            positives = where(early > 0, positives + 1, positives)
            positives = where(late > 0, positives + 1, positives)
            t += step

        if width == 1:
            features[2 * k, 0] = total(positives) / np.float32(greatest(n_outputs))
            features[2 * k + 1, 0] = greatest(peak)
        else:
            count = cast(maximum(load(lane_lengths, 0, BLOCK) + growth, 1), np.float32)
            low, high = halves(positives)
            first, second = halves(low + high)
            store(features, 2 * k * BLOCK, (first + second) / count)
            low, high = halves(peak)
            first, second = halves(maximum(low, high))
            store(features, (2 * k + 1) * BLOCK, maximum(first, second))
        first_channel += channel_counts[k]
        first_weight += channel_counts[k] * lengths[k]
