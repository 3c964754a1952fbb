"""Ranks, paired tests, Holm's correction and cliques, on plain arrays."""

import math
from functools import lru_cache
from itertools import pairwise

import numpy as np
from scipy.special import ndtr, stdtr

from mtsc_host.arrays import Array, Floats

#: Values this close, relative to their size, are equal. It covers the order of a sum and a table
#: saved with nine digits, and is far below one case in 30 resamples of the largest problem.
TOLERANCE = 1e-8
#: The exact distribution takes time in the cube of this, and beyond it the normal one is close.
_MOST_EXACT = 200


def average_ranks(values: Floats, sizes: Floats) -> Floats:
    """From 1 for the least. `sizes` are those of the numbers that each value was computed from."""
    order = values.argsort()
    values, sizes = values[order], sizes[order]
    rises = values[1:] - values[:-1] > TOLERANCE * np.maximum(sizes[1:], sizes[:-1])
    ranks = np.empty(len(values))
    for start, end in pairwise([0, *(rises.nonzero()[0] + 1).tolist(), len(values)]):
        ranks[order[start:end]] = (start + end + 1) / 2
    return ranks


def wilcoxon(differences: Floats, sizes: Floats) -> float:
    """The two-sided signed-rank test. Zeros are dropped, and the p-value is exact despite ties."""
    kept = differences != 0
    if not kept.any():
        return 1.0
    ranks = average_ranks(np.abs(differences[kept]), sizes[kept])
    positive, total = ranks[differences[kept] > 0].sum(), ranks.sum()
    smaller = min(positive, total - positive)
    if len(ranks) > _MOST_EXACT:
        return float(2 * ndtr((2 * smaller - total) / math.sqrt(ranks @ ranks)))
    doubled = tuple(sorted((2 * ranks).astype(int).tolist()))
    return min(1.0, 2 * float(_rank_sum_distribution(doubled)[int(2 * smaller)]))


@lru_cache(maxsize=64)
def _rank_sum_distribution(ranks: tuple[int, ...]) -> Floats:
    """The chance of each sum or less, up to half the total, if a coin decides which ranks count."""
    ways = np.zeros(sum(ranks) // 2 + 1)
    ways[0] = 1
    for rank in ranks:
        ways[rank:] = ways[rank:] + ways[:-rank]
    return np.cumsum(ways / 2.0 ** len(ranks), dtype=np.float64)


def t_test(differences: Floats) -> float:
    """The two-sided paired test. NaN for a single difference."""
    n = len(differences)
    if n < 2:
        return math.nan
    mean, error = differences.mean(), differences.std(ddof=1) / math.sqrt(n)
    if error == 0:
        return float(mean == 0)
    return float(2 * stdtr(n - 1, -abs(mean) / error))


def holm(p_values: Floats) -> Floats:
    """Adjusted so that comparing each with alpha is the step-down procedure."""
    order = p_values.argsort()
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def cliques(differ: Array) -> list[range]:
    """The longest runs of two or more neighbours in which no two differ. `differ` is symmetric."""
    found: list[range] = []
    end = 0
    for start in range(len(differ)):
        end = reached = max(end, start + 1)
        while end < len(differ) and not differ[end, start:end].any():
            end += 1
        if end > reached:
            found.append(range(start, end))
    return found
