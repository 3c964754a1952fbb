"""The time series tree (Deng, Runger, Tuv and Vladimir, 2013), as tsml grows it.

Each feature has 20 evenly spaced thresholds, fixed at the root. The greatest information gain wins,
then the widest margin in standard deviations, then chance.
"""

from typing import Final

import numpy as np

from mtsc_host.arrays import Array, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, positions, row, set_row
from mtsc_host.kit.trees.growth import Growth, class_runs, plant, split
from mtsc_host.kit.trees.scoring import TIE, information, uniform
from mtsc_host.kit.vector import (
    aligned_zeros,
    any_of,
    fma,
    greatest,
    maximum,
    minimum,
    registers,
    splat,
    sqrt,
    where,
)

# The twentieth threshold is the maximum, which separates nothing.
N_CUTS: Final = 19
_CUT_LANES: Final = N_CUTS * LANES


def grow_grid(growth: Growth, table: Floats32, seeds: Ints) -> Growth:
    width = int(np.diff(growth.blocks).max())
    cuts, gains = aligned_zeros((2, width, N_CUTS, LANES))
    _grow(growth, table, seeds, cuts, gains, *aligned_zeros((2, width, LANES)))
    return growth


@jit(allocates=False)
def _grow(
    growth: Growth,
    table: Floats32,
    seeds: Ints,
    cuts: Floats32,
    gains: Floats32,
    scales: Floats32,
    peaks: Floats32,
) -> None:
    for tree in range(len(growth.roots)):
        features = table[growth.blocks[tree, 0] : growth.blocks[tree, 1]]
        root = node = plant(growth, tree)
        _lay_cuts(
            features, growth.cases[growth.bounds[tree] : growth.bounds[tree + 1]], cuts, scales
        )
        while node < growth.size[0]:
            n_classes = class_runs(growth, node)
            if n_classes > 1:
                runs = growth.runs[: n_classes + 1]
                cases = growth.cases[runs[0] : runs[n_classes]]
                gain = _score(features, growth.cases, runs, cuts, gains, peaks)
                if gain > TIE:
                    seed = seeds[tree] + node - root
                    cut = _break_tie(features, cases, cuts, scales, gains, peaks, gain - TIE, seed)
                    block, step, lane = cut // _CUT_LANES, cut // LANES % N_CUTS, cut % LANES
                    threshold = np.float64(cuts[block, step, lane])
                    split(growth, node, features, block * LANES + lane, threshold, gain)
            node += 1


@jit(allocates=False)
def _lay_cuts(features: Floats32, cases: Array, cuts: Floats32, scales: Floats32) -> None:
    """Each feature's thresholds, and the reciprocal of its spread."""
    for block in range(len(features)):
        values = features[block]
        low = high = row(values, cases[0])
        for case in cases:
            low, high = minimum(low, row(values, case)), maximum(high, row(values, case))
        for step in range(N_CUTS):
            set_row(cuts, block * N_CUTS + step, low + (high - low) / N_CUTS * step)
        # In units of the range, so that squares neither overflow nor vanish.
        per_range = where(high - low > 1e-30, 1 / (high - low), 1)
        sums = squares = splat(np.float32(0), LANES)
        for case in cases:
            x = (row(values, case) - low) * per_range
            sums, squares = sums + x, fma(x, x, squares)
        set_row(scales, block, per_range / sqrt(maximum(squares - sums * sums / len(cases), 0.25)))


@jit(allocates=False)
def _score(
    features: Floats32, cases: Array, runs: Ints, cuts: Floats32, gains: Floats32, peaks: Floats32
) -> float:
    """Fill `gains` for every threshold and `peaks` for every feature, and return the best."""
    in_class, in_node = registers(np.int32, _CUT_LANES), registers(np.int32, _CUT_LANES)
    no_cases, nothing = splat(np.int32(0), LANES), splat(np.float32(0), LANES)
    size, best = runs[len(runs) - 1] - runs[0], nothing
    for block in range(len(features)):
        values, block_cuts, block_gains = features[block], cuts[block], gains[block]
        for step in range(N_CUTS):
            set_row(in_node, step, no_cases)
            set_row(block_gains, step, nothing)
        for k in range(len(runs) - 1):
            _count_left(values, cases[runs[k] : runs[k + 1]], block_cuts, in_class)
            class_size = runs[k + 1] - runs[k]
            for step in range(N_CUTS):
                left = row(in_class, step)
                set_row(in_node, step, row(in_node, step) + left)
                set_row(block_gains, step, row(block_gains, step) - information(class_size, left))
        peak = nothing
        for step in range(N_CUTS):
            gain = (information(size, row(in_node, step)) + row(block_gains, step)) * (1 / size)
            set_row(block_gains, step, gain)
            peak = maximum(peak, gain)
        set_row(peaks, block, peak)
        best = maximum(best, peak)
    return np.float64(greatest(best))


@jit(inline=True, allocates=False)
def _count_left(values: Floats32, cases: Array, cuts: Floats32, out: Array) -> None:
    counts = registers(np.int32, _CUT_LANES)
    for step in range(N_CUTS):
        set_row(counts, step, splat(np.int32(0), LANES))
    for case in cases:
        x = row(values, case)
        for step in range(N_CUTS):
            count = row(counts, step)
            set_row(counts, step, where(x <= row(cuts, step), count + 1, count))
    for step in range(N_CUTS):
        set_row(out, step, row(counts, step))


@jit(allocates=False)
def _break_tie(
    features: Floats32,
    cases: Array,
    cuts: Floats32,
    scales: Floats32,
    gains: Floats32,
    peaks: Floats32,
    least_gain: float,
    seed: int,
) -> int:
    """Of the thresholds with that gain, the flat position of the one with the widest margin."""
    widest, luckiest = splat(np.float32(-1), LANES), splat(np.float32(-1), LANES)
    chosen = positions()
    for block in range(len(features)):
        if not any_of(row(peaks, block) >= least_gain):
            continue
        values = features[block]
        for cut in range(block * N_CUTS, (block + 1) * N_CUTS):
            tied = row(gains, cut) >= least_gain
            if any_of(tied):
                margin = splat(np.float32(np.inf), LANES)
                for case in cases:
                    margin = minimum(margin, abs(row(values, case) - row(cuts, cut)))
                margin, luck = margin * row(scales, block), uniform(seed, cut)
                wins = tied & ((margin > widest) | ((margin == widest) & (luck > luckiest)))
                widest, luckiest = where(wins, margin, widest), where(wins, luck, luckiest)
                chosen = where(wins, positions() + cut * LANES, chosen)
    luckiest = where(widest == greatest(widest), luckiest, -1)
    return int(greatest(where(luckiest == greatest(luckiest), chosen, 0)))
