"""What is learned by leaving cases out: the warping window, and DTW_A's threshold."""

import numpy as np
from scipy.special import xlogy

from mtsc_dtw.search import Index
from mtsc_host.arrays import Array, Floats, Ints


def tune_window(index: Index, y: Ints, groups: Ints, n_jobs: int | None) -> float:
    """The smallest of 0%, 1%, ... 100% with the best leave-one-out accuracy.

    No distance grows with the window. So a case that has the same neighbour at the same distance
    under two windows has it under all those between, and bisection skips most of the searches.
    """
    windows = np.arange(101) / 100
    radii = np.outer(windows, np.unique(index.cases.lengths)).astype(np.int64).sum(axis=1)
    windows = windows[np.unique(radii, return_index=True)[1]]
    neighbours = np.empty((len(windows), len(y)), np.int64)
    distances = np.empty(neighbours.shape)

    def search(at: int, which: Ints) -> None:
        queries, window = index.cases.take(which), float(windows[at])
        neighbours[at, which] = found = index.nearest(
            queries, window, n_jobs, (groups[which], groups)
        )
        distances[at, which] = index.distances(queries, found, window, n_jobs)

    def fill_between(low: int, high: int) -> None:
        if (middle := (low + high) // 2) > low:
            neighbours[middle], distances[middle] = neighbours[low], distances[low]
            changes = (neighbours[low] != neighbours[high]) | (distances[low] != distances[high])
            search(middle, np.flatnonzero(changes))
            fill_between(low, middle)
            fill_between(middle, high)

    for end in (0, -1):
        search(end, np.arange(len(y)))
    fill_between(0, len(windows) - 1)
    return float(windows[(y[neighbours] == y).sum(axis=1).argmax()])


def learn_threshold(d_wins: Floats, i_wins: Floats, rule: str) -> float:
    """The score above which DTW_I answers, from the scores where only one of the two was right."""
    if not len(d_wins):
        return float(i_wins.min() - 0.1) if len(i_wins) else 1.0
    if not len(i_wins):
        return float(d_wins.max() + 0.1)
    scores = np.concatenate([d_wins, i_wins])
    if rule == "errors":
        d_below, i_below = (np.searchsorted(np.sort(wins), scores) for wins in (d_wins, i_wins))
        return float(scores[(len(d_wins) - d_below + i_below).argmin()])

    scores = np.unique(scores)
    d_below, i_below = (
        np.searchsorted(np.sort(wins), scores, "right") for wins in (d_wins, i_wins)
    )
    d_above, i_above = len(d_wins) - d_below, len(i_wins) - i_below
    # Gain is blind to direction: pass over the splits that would put DTW_I on its worse side.
    helps = i_above * d_below > d_above * i_below
    if not helps.any():
        return float(scores[-1] + 0.1 if len(d_wins) >= len(i_wins) else scores[0] - 0.1)
    left = _entropy(d_below, i_below) + _entropy(d_above, i_above)
    best = np.where(helps, left, np.inf).argmin()
    return float(scores[best : best + 2].mean())


def _entropy(a: Array, b: Array) -> Array:
    """Of `a + b` cases of two kinds, times their number."""
    weighted: Array = xlogy(a + b, a + b) - (xlogy(a, a) + xlogy(b, b))
    return weighted
