"""Convolution with fewer multiplications: out = outputs.T @ ((taps @ kernel) * (inputs @ tile)).

The kernel and a tile of the series each become a few *planes*, and only the product of the planes
mixes channels. A direct convolution mixes them once per tap and time point, and so costs more.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mtsc_host.arrays import Array, Floats32

# Small, and in reciprocal pairs, to keep rounding low. More points lose digits in float32.
_POINTS = np.array([0, np.inf, 1, -1, 2, -1 / 2, -2, 1 / 2, 4, -1 / 4, 3 / 4, -4 / 3])
_LONGEST_PERIOD = 160
# What a value that passes through memory costs, in multiplications.
_TRAFFIC = 6


class Tiling(NamedTuple):
    """Three matrices with a row per plane, and a column per input, tap or output of one tile."""

    inputs: Floats32
    taps: Floats32
    outputs: Floats32


def toom_cook(n_taps: int, span: int) -> Tiling:
    """Polynomial multiplication by values at `span` real points, transposed. For short kernels."""
    # As an angle, infinity is a point like any other, and no power overflows.
    angles = np.arctan(_POINTS[:span, None])

    def powers(count: int) -> Any:
        return np.sin(angles) ** np.arange(count) * np.cos(angles) ** np.arange(count)[::-1]

    return _narrowed(np.linalg.inv(powers(span)).T, powers(n_taps), powers(span - n_taps + 1))


def fourier(n_taps: int, step: int, period: int) -> Tiling:
    """A real Fourier transform, with three real products in place of each complex one."""
    angles = 2 * np.pi / period * np.outer(range(period // 2 + 1), range(step + n_taps - 1))
    cos, sin = np.cos(angles), np.sin(angles)
    real = 2 * np.arange(len(angles)) % period == 0
    c, s = cos[~real], sin[~real]
    # cos(input - tap - output), written as a sum of three products of one factor from each.
    return _narrowed(
        np.vstack([cos[real], 2 * (c + s), 2 * c, 2 * s]) / period,
        np.vstack([cos[real], c, s + c, s - c])[:, :n_taps],
        np.vstack([cos[real], c + s, -s, c])[:, :step],
    )


def _narrowed(*matrices: Array) -> Tiling:
    return Tiling(*(np.ascontiguousarray(matrix, np.float32) for matrix in matrices))


def cheapest(n_cases: int, length: int, n_taps: int, padded: bool, n_in: int, n_out: int) -> Tiling:
    """The tiling with least work in a training step on cases of `length`."""
    out_length = length if padded else length - n_taps + 1

    def work(step: int, planes: int) -> int:
        span = min(step + n_taps - 1, length)
        per_tile = 3 * n_in * (n_out + span + _TRAFFIC) + 2 * n_out * (step + _TRAFFIC)
        for_kernel = 3 * n_in * n_out * (n_taps + 2 * _TRAFFIC)
        return planes * (n_cases * -(-out_length // step) * per_tile + for_kernel)

    steps = range(1, min(out_length, _LONGEST_PERIOD - n_taps) + 1)
    choices = [(step, step + n_taps - 1) for step in steps]
    if padded and length + n_taps // 2 <= _LONGEST_PERIOD:
        # A lone tile wraps around, so that its two ends share their padding.
        choices.append((length, length + n_taps // 2))
    costs = [(work(s, (3 * p - 1) // 2), partial(fourier, n_taps, s, p)) for s, p in choices]
    for span in range(n_taps + 1, len(_POINTS) + 1):
        costs.append((work(span - n_taps + 1, span), partial(toom_cook, n_taps, span)))
    return min(costs, key=lambda cost: cost[0])[1]()
