"""The slow twin: DTW as the paper writes it, with the whole matrix and tsml's order of sums."""

from types import SimpleNamespace

import numpy as np
import pytest
from numba import njit


@njit
def dtw_d(a, b, window):
    n, m = a.shape[1], b.shape[1]
    radius = max(int(window * max(n, m)), abs(n - m))
    total = np.empty((n + 1, m + 1))
    total.fill(np.inf)
    total[0, 0] = 0
    for i in range(n):
        for j in range(m):
            if abs(i - j) <= radius:
                cost = 0.0
                for c in range(len(a)):
                    cost += (a[c, i] - b[c, j]) * (a[c, i] - b[c, j])
                total[i + 1, j + 1] = min(total[i, j], total[i, j + 1], total[i + 1, j]) + cost
    return np.sqrt(total[n, m])


def dtw_i(a, b, window):
    total = 0.0
    for c in range(len(a)):
        total += dtw_d(a[c : c + 1], b[c : c + 1], window)
    return total


def matrix(X, Y, metric, window=1.0):
    distance = dtw_i if metric == "dtw-i" else dtw_d
    window = 0.0 if metric == "euclidean" else float(window)
    return np.array([[distance(a, b, window) for b in Y] for a in X])


def left_out(X, metric, window=1.0, groups=None):
    groups = np.arange(len(X)) if groups is None else groups
    return np.where(groups[:, None] == groups, np.inf, matrix(X, X, metric, window))


@pytest.fixture(scope="session")
def naive():
    return SimpleNamespace(matrix=matrix, left_out=left_out)
