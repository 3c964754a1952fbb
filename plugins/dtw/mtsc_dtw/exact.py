"""DTW in float64, with tsml's order of operations, so that ties and last bits agree with it.

The cells of an anti-diagonal do not depend on one another, so they fill the lanes of a vector.
"""

import numpy as np

from mtsc_dtw.packed import Packed
from mtsc_host.arrays import Floats
from mtsc_host.kit.jit import jit
from mtsc_host.kit.vector import load, minimum, splat, store

LANES = 8


def paired_distances(first: Packed, second: Packed, window: float, independent: bool) -> Floats:
    """The distance between each case of `first` and the case of `second` at the same position."""
    out = np.zeros(len(first.starts))
    stride = max(first.lengths.max(initial=0), second.lengths.max(initial=0)) + 2 * LANES
    width = 1 if independent else first.n_channels
    a, b = np.zeros((2, width, stride))
    _paired_distances(first, second, window, a, b, np.empty(3 * stride), out)
    return out


@jit(allocates=False)
def band_radius(window: float, n: int, m: int) -> int:
    """The largest |i - j| on a path. It always lets the path reach the last cell."""
    longer, shorter = (n, m) if n > m else (m, n)
    radius = int(window * longer)
    return radius if radius > longer - shorter else longer - shorter


@jit(allocates=False)
def _paired_distances(
    first: Packed, second: Packed, window: float, a: Floats, b: Floats, work: Floats, out: Floats
) -> None:
    width = len(a)
    for pair in range(len(out)):
        n, m = first.lengths[pair], second.lengths[pair]
        for part in range(first.n_channels // width):
            for c in range(width):
                at = first.starts[pair] + (part * width + c) * n
                for t in range(n):
                    a[c, t] = first.values[at + t]
                at = second.starts[pair] + (part * width + c) * m
                for t in range(m):
                    b[c, m - 1 - t] = second.values[at + t]
            out[pair] += np.sqrt(_best_total(a, n, b, m, band_radius(window, n, m), work))


@jit(allocates=False)
def _best_total(a: Floats, n: int, reversed_b: Floats, m: int, radius: int, work: Floats) -> float:
    """`work` holds three anti-diagonals, each with row `i` at position `i + 1`."""
    width, stride = a.shape
    older, old, new = 0, stride, 2 * stride
    work[older], work[old], work[old + 1], work[older + 1] = 0, np.inf, np.inf, np.inf
    for diagonal in range(n + m - 1):
        low = max(0, max(diagonal - m + 1, (diagonal - radius + 1) >> 1))
        high = min(n - 1, min(diagonal, (diagonal + radius) >> 1))
        for i in range(low, high + 1, LANES):
            cost = splat(0.0, LANES)
            for c in range(width):
                at = c * stride + i
                gap = load(a, at, LANES) - load(reversed_b, at + m - 1 - diagonal, LANES)
                cost += gap * gap
            straight = minimum(load(work, old + i, LANES), load(work, old + i + 1, LANES))
            store(work, new + i + 1, minimum(straight, load(work, older + i, LANES)) + cost)
        work[new + low] = work[new + high + 2] = np.inf
        older, old, new = old, new, older
    total: float = work[old + n]
    return total
