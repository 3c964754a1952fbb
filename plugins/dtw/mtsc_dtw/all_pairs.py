"""DTW in float64 between all pairs of cases of one length, with a case in each lane.

It gives the bits that `exact` does, which takes any lengths and one pair at a time.
"""

import numpy as np

from mtsc_host.arrays import Floats
from mtsc_host.kit.jit import jit
from mtsc_host.kit.threads import map_threads, spans
from mtsc_host.kit.vector import aligned_zeros, load, minimum, splat, store

LANES = 16


def all_distances(
    X: Floats, Y: Floats, window: float, independent: bool, n_jobs: int | None
) -> Floats:
    """A row per case of `X` and a column per case of `Y`. One array for both halves the work."""
    n_channels, length = X.shape[1:]
    width = 1 if independent else n_channels
    # (parts, cases, time, channels), where each part has a path of its own.
    rows = np.ascontiguousarray(X.reshape(len(X), -1, width, length).transpose(1, 0, 3, 2))
    out = np.zeros((len(X), len(Y)))

    def fill(columns: slice) -> None:
        cases = Y[columns].reshape(-1, len(rows), width, length)
        n_rows = min(columns.stop, len(X)) if Y is X else len(X)
        block = aligned_zeros((length, width, LANES), np.float64)
        work, totals = aligned_zeros((length, LANES), np.float64), np.empty((n_rows, LANES))
        for part in range(len(rows)):
            block[..., : len(cases)] = cases[:, part].T
            _best_totals(rows[part, :n_rows], block, int(window * length), work, totals)
            out[:n_rows, columns] += np.sqrt(totals[:, : len(cases)])

    map_threads(fill, spans(len(Y), LANES), n_jobs)
    return np.maximum(out, out.T) if Y is X else out


@jit(allocates=False)
def _best_totals(cases: Floats, block: Floats, radius: int, row: Floats, totals: Floats) -> None:
    """`row` holds a row of the cost matrix up to the cell in hand, and the row above from there."""
    length, width = block.shape[:2]
    outside = splat(np.inf, LANES)
    for case in range(len(cases)):
        for j in range(length):
            store(row, j * LANES, outside)
        for i in range(length):
            first, left, point = max(i - radius, 0), outside, cases[case, i]
            diagonal = splat(np.inf if i else 0.0, LANES)
            if first:
                diagonal = load(row, (first - 1) * LANES, LANES)
            for j in range(first, min(i + radius + 1, length)):
                cost = splat(0.0, LANES)
                for c in range(width):
                    gap = load(block, (j * width + c) * LANES, LANES) - point[c]
                    cost += gap * gap
                above = load(row, j * LANES, LANES)
                left = minimum(minimum(diagonal, above), left) + cost
                store(row, j * LANES, left)
                diagonal = above
        store(totals, case * LANES, load(row, (length - 1) * LANES, LANES))
