"""A rotation forest's rotations: the principal axes of 16 groups of three columns at a time."""

from typing import Final, NamedTuple

import numpy as np

from mtsc_host.arrays import Array, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, row, set_row
from mtsc_host.kit.trees.scoring import uniform
from mtsc_host.kit.vector import (
    Vector,
    aligned_zeros,
    cast,
    floor,
    fma,
    maximum,
    registers,
    splat,
    sqrt,
    where,
)

GROUP: Final = 3
_TRIPLE: Final = GROUP * LANES
# Jacobi's method converges quadratically, and three by three is exact in float32 after four.
_SWEEPS = 4
# Columns run from 0 to 1. Less spread than this is rounding, and so is a smaller eigenvalue.
_FLAT = 1e-6
_NULL = 1e-5


class Rotations(NamedTuple):
    """One rotation per tree. Group g of a tree has lane g % 16 of its block g // 16."""

    #: The rotated cases, and each tree's blocks of them, for the tree learner.
    table: Floats32
    blocks: Ints
    #: (trees, blocks, 3 columns, lanes), and the weights as (trees, blocks, 3 axes, 3, lanes).
    sources: Ints
    axes: Floats32

    def terms(self, trees: Ints, features: Array) -> tuple[Ints, Floats32]:
        """For each of these trees' features, its three columns and their weights."""
        block, axis, lane = np.unravel_index(features, self.sources.shape[1:])
        return self.sources[trees, block, :, lane], self.axes[trees, block, axis, :, lane]


def rotate(columns: Floats32, y: Ints, n_trees: int, generator: np.random.Generator) -> Rotations:
    """`columns` is (columns, cases), with values from 0 to 1."""
    n_columns, class_sizes = len(columns), np.bincount(y)
    n_groups, n_blocks = -(-n_columns // GROUP), -(-n_columns // _TRIPLE)
    # The last group is filled with random repeats, and spare lanes get no axes.
    order = generator.integers(n_columns, size=(n_trees, n_blocks * _TRIPLE))
    order[:, :n_columns] = np.arange(n_columns)
    generator.permuted(order[:, :n_columns], axis=1, out=order[:, :n_columns])
    sources = order.reshape(n_trees, n_blocks, LANES, GROUP).swapaxes(2, 3).copy()
    axes = aligned_zeros((n_trees, n_blocks, GROUP, GROUP, LANES))
    tables = aligned_zeros((n_trees, n_blocks * GROUP, len(y), LANES))
    room = aligned_zeros((len(class_sizes), LANES)), aligned_zeros((len(y), LANES))
    for tree, seed in enumerate(generator.integers(2**31, size=n_trees)):
        _rotate(
            columns, y, class_sizes, sources[tree], n_groups, seed, *room, axes[tree], tables[tree]
        )
    blocks = np.add.outer(np.arange(n_trees), [0, 1]) * n_blocks * GROUP
    return Rotations(tables.reshape(-1, len(y), LANES), blocks, sources, axes)


@jit(allocates=False)
def _rotate(
    columns: Floats32,
    y: Ints,
    class_sizes: Ints,
    sources: Ints,
    n_groups: int,
    seed: int,
    included: Floats32,
    sample: Floats32,
    axes: Floats32,
    table: Floats32,
) -> None:
    for block in range(len(sources)):
        values = table[block * GROUP : (block + 1) * GROUP]
        for k in range(GROUP):
            gather(columns, sources[block, k], values[k])
        first_draw = block * (len(y) + len(class_sizes) + 1)
        draw_sample(y, class_sizes, seed, first_draw, included, sample)
        principal_axes(values, sample, axes[block])
        for lane in range(n_groups - block * LANES, LANES):
            for k in range(GROUP * GROUP):
                axes[block, k // GROUP, k % GROUP, lane] = 0
        n_cases, weights = len(y), axes[block]
        for i in range(n_cases):
            a, b, c = row(values, i), row(values, n_cases + i), row(values, 2 * n_cases + i)
            for k in range(GROUP):
                u, v, w = row(weights, 3 * k), row(weights, 3 * k + 1), row(weights, 3 * k + 2)
                set_row(values, k * n_cases + i, a * u + b * v + c * w)


@jit(allocates=False)
def gather(columns: Floats32, sources: Ints, out: Floats32) -> None:
    for i in range(len(out)):
        for lane in range(LANES):
            out[i, lane] = columns[np.uint64(sources[lane]), i]


@jit(allocates=False)
def draw_sample(
    y: Ints, class_sizes: Ints, seed: int, first_draw: int, included: Floats32, sample: Floats32
) -> None:
    """Per lane, 1 for a random half of the cases of a random set of classes, and 0 for the rest."""
    n_classes = len(class_sizes)
    left = splat(np.float32(0), LANES)
    for label in range(n_classes):
        set_row(included, label, cast(uniform(seed, first_draw + label) < 0.5, np.float32))
        left += row(included, label) * class_sizes[label]
    empty, fallback = left == 0, floor(uniform(seed, first_draw + n_classes) * n_classes)
    for label in range(n_classes):
        added = cast(empty & (fallback == label), np.float32)
        set_row(included, label, row(included, label) + added)
        left += added * class_sizes[label]
    wanted = left - floor(left / 2)
    wanted = where(wanted < 2, left, wanted)
    # Selection sampling: each case is taken with the chance that leaves exactly enough.
    for i in range(len(y)):
        chance, eligible = uniform(seed, first_draw + n_classes + 1 + i), row(included, y[i])
        taken = where(chance * left < wanted, eligible, 0)
        set_row(sample, i, taken)
        left, wanted = left - eligible, wanted - taken


@jit(allocates=False)
def principal_axes(values: Floats32, sample: Floats32, axes: Floats32) -> None:
    """`axes[k]` weighs the three columns to give component k of the sample's correlations."""
    n_cases = len(sample)
    zeros = splat(np.float32(0), LANES)
    count = mean_a = mean_b = mean_c = zeros
    for i in range(n_cases):
        taken = row(sample, i)
        count += taken
        mean_a = fma(taken, row(values, i), mean_a)
        mean_b = fma(taken, row(values, n_cases + i), mean_b)
        mean_c = fma(taken, row(values, 2 * n_cases + i), mean_c)
    mean_a, mean_b, mean_c = mean_a / count, mean_b / count, mean_c / count
    aa = bb = cc = ab = ac = bc = zeros
    for i in range(n_cases):
        taken = row(sample, i)
        a = (row(values, i) - mean_a) * taken
        b = (row(values, n_cases + i) - mean_b) * taken
        c = (row(values, 2 * n_cases + i) - mean_c) * taken
        aa, bb, cc = fma(a, a, aa), fma(b, b, bb), fma(c, c, cc)
        ab, ac, bc = fma(a, b, ab), fma(a, c, ac), fma(b, c, bc)

    # Entry k of `between` is for the pair that leaves column k out.
    scales, diagonal = registers(np.float32, _TRIPLE), registers(np.float32, _TRIPLE)
    between = registers(np.float32, _TRIPLE)
    set_row(between, 0, bc), set_row(between, 1, ac), set_row(between, 2, ab)
    set_row(diagonal, 0, aa), set_row(diagonal, 1, bb), set_row(diagonal, 2, cc)
    for k in range(GROUP):
        sd = sqrt(row(diagonal, k) / count)
        set_row(scales, k, where(sd > _FLAT, 1 / sd, 0))
        set_row(diagonal, k, zeros + 1)
    for k in range(GROUP):
        both = row(scales, (k + 1) % GROUP) * row(scales, (k + 2) % GROUP)
        set_row(between, k, row(between, k) / count * both)
        for j in range(GROUP):
            # A column that is flat in the sample passes through as it is.
            set_row(axes, k * GROUP + j, maximum(row(scales, k), 1) * (j == k))

    for step in range(_SWEEPS * GROUP):
        r, p, q = step % GROUP, (step + 1) % GROUP, (step + 2) % GROUP
        tangent = _tangent(row(diagonal, q) - row(diagonal, p), row(between, r))
        cosine = 1 / sqrt(fma(tangent, tangent, 1))
        set_row(diagonal, p, row(diagonal, p) - tangent * row(between, r))
        set_row(diagonal, q, row(diagonal, q) + tangent * row(between, r))
        set_row(between, r, zeros)
        _turn(between, q, p, cosine, tangent * cosine)
        for j in range(GROUP):
            _turn(axes, p * GROUP + j, q * GROUP + j, cosine, tangent * cosine)
    for k in range(GROUP * GROUP):
        set_row(axes, k, where(row(diagonal, k // GROUP) > _NULL, row(axes, k), 0))


@jit(inline=True, allocates=False)
def _tangent(gap: Vector, off_diagonal: Vector) -> Vector:
    """Of the smaller angle that clears `off_diagonal`."""
    twice = where(gap < 0, -2 * off_diagonal, 2 * off_diagonal)
    return where(abs(twice) > 1e-9, twice / (abs(gap) + sqrt(fma(gap, gap, twice * twice))), 0)


@jit(inline=True, allocates=False)
def _turn(rows: Floats32, first: int, second: int, cosine: Vector, sine: Vector) -> None:
    x, y = row(rows, first), row(rows, second)
    set_row(rows, first, cosine * x - sine * y)
    set_row(rows, second, sine * x + cosine * y)
