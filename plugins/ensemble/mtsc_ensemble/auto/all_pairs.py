"""DTW from every case to every prototype, all of one length, with a prototype in each lane.

The results are those of `mtsc_dtw.pairwise_distances`, which takes any lengths, a pair at a time.
"""

import numpy as np

from mtsc_host.arrays import Floats
from mtsc_host.kit.jit import jit
from mtsc_host.kit.vector import aligned_zeros, load, minimum, splat, store

LANES = 16


def dtw_to_prototypes(X: Floats, prototypes: Floats, window: float) -> Floats:
    """(cases, prototypes), from two arrays of (cases, channels, time)."""
    count, n_channels, length = prototypes.shape
    n_blocks = -(-count // LANES)
    blocks = aligned_zeros((n_blocks, length, n_channels, LANES), np.float64)
    blocks.transpose(0, 3, 2, 1)[np.divmod(np.arange(count), LANES)] = prototypes
    totals, row = np.empty((len(X), n_blocks * LANES)), aligned_zeros((length, LANES), np.float64)
    _best_totals(np.ascontiguousarray(X.mT), blocks, int(window * length), row, totals)
    return np.sqrt(totals[:, :count])


@jit(allocates=False)
def _best_totals(cases: Floats, blocks: Floats, radius: int, row: Floats, totals: Floats) -> None:
    """`row` holds a row of the cost matrix up to the cell in hand, and the row above from there."""
    n_blocks, length, n_channels = blocks.shape[:3]
    outside = splat(np.inf, LANES)
    for b in range(n_blocks):
        for case in range(len(cases)):
            for j in range(length):
                store(row, j * LANES, outside)
            for i in range(length):
                first, left, point = max(i - radius, 0), outside, cases[case, i]
                diagonal = splat(np.inf if i else 0.0, LANES)
                if first:
                    diagonal = load(row, (first - 1) * LANES, LANES)
                for j in range(first, min(i + radius + 1, length)):
                    cost, at = splat(0.0, LANES), (b * length + j) * n_channels
                    for c in range(n_channels):
                        gap = load(blocks, (at + c) * LANES, LANES) - point[c]
                        cost += gap * gap
                    above = load(row, j * LANES, LANES)
                    left = minimum(minimum(diagonal, above), left) + cost
                    store(row, j * LANES, left)
                    diagonal = above
            store(totals, (case * n_blocks + b) * LANES, load(row, (length - 1) * LANES, LANES))
