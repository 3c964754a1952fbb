"""The host's evaluators. Each scores one results file.

The definitions are scikit-learn's, and the tests hold them to it. Its functions spend far longer
checking their input than these take in all. Precision, recall, F1 and specificity are unweighted
means over classes, with two classes too, so none depends on how a program numbers the classes.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mtsc_host.arrays import Ints
from mtsc_results import Results

_LEAST_PROBABILITY = float(np.finfo(np.float64).eps)


class _Class(NamedTuple):
    """How many cases are rightly put in a class, belong to it, and are put in it."""

    hits: int
    cases: int
    calls: int


# A file's evaluators run one after another, so remembering one file lets them share the counting.
@lru_cache(maxsize=1)
def confusion_matrix(results: Results) -> Ints:
    """Counts of cases, with a row per true class and a column per predicted one."""
    size = results.probabilities.shape[1]
    pairs = results.true.astype(np.int64, copy=False) * size + results.predicted
    return np.bincount(pairs, minlength=size * size).reshape(size, size)


@lru_cache(maxsize=1)
def _classes(results: Results) -> list[_Class]:
    """Those that occur among the true or the predicted classes."""
    matrix = confusion_matrix(results)
    counts = (matrix.diagonal().tolist(), matrix.sum(axis=1).tolist(), matrix.sum(axis=0).tolist())
    return [_Class(*each) for each in zip(*counts, strict=True) if any(each)]


def _mean_ratio(fractions: list[tuple[int, int]]) -> float:
    return sum([part / whole for part, whole in fractions if whole]) / len(fractions)


def accuracy(results: Results) -> float:
    return results.accuracy


def balanced_accuracy(results: Results) -> float:
    return _mean_ratio([(c.hits, c.cases) for c in _classes(results) if c.cases])


def precision(results: Results) -> float:
    return _mean_ratio([(c.hits, c.calls) for c in _classes(results)])


def recall(results: Results) -> float:
    return _mean_ratio([(c.hits, c.cases) for c in _classes(results)])


def f1(results: Results) -> float:
    return _mean_ratio([(2 * c.hits, c.cases + c.calls) for c in _classes(results)])


def specificity(results: Results) -> float:
    n = len(results.true)
    return _mean_ratio([(n - c.cases - c.calls + c.hits, n - c.cases) for c in _classes(results)])


def mcc(results: Results) -> float:
    n = len(results.true)
    covariance, true_variance, predicted_variance = 0, n * n, n * n
    for hits, cases, calls in _classes(results):
        covariance += n * hits - cases * calls
        true_variance -= cases * cases
        predicted_variance -= calls * calls
    return covariance / math.sqrt(true_variance * predicted_variance) if covariance else 0.0


def nll(results: Results) -> float:
    given = results.probabilities[np.arange(len(results.true)), results.true]
    clipped = np.minimum(np.maximum(given, _LEAST_PROBABILITY), 1 - _LEAST_PROBABILITY)
    return -float(np.log(clipped).sum()) / len(given)


def auroc(results: Results) -> float:
    """Each class against the rest, weighted by its cases. With two classes, the second's area."""
    true, probabilities = results.true, results.probabilities
    n, n_classes = probabilities.shape
    sizes = np.bincount(true, minlength=n_classes).tolist()
    if max(sizes) == n:
        return math.nan
    first = 1 if n_classes == 2 else 0
    columns = probabilities[:, first:].T.copy()
    columns.sort()
    by_class = true.argsort(kind="stable")
    own = probabilities[by_class, true[by_class]]

    total, start = 0.0, sum(sizes[:first])
    for column, size in zip(columns, sizes[first:], strict=True):
        # Mann and Whitney's count. A tied case is in one search but not the other: half a point.
        members = own[start : start + size]
        members.sort()  # Searches in order are several times as fast.
        below = sum((column.searchsorted(members) + column.searchsorted(members, "right")).tolist())
        total += (below - size * size) / (2 * (n - size))
        start += size
    return total / int(sum(sizes[first:]))


def fit_time(results: Results) -> float:
    return _recorded(results.fit_seconds)


def predict_time(results: Results) -> float:
    return _recorded(results.predict_seconds)


def peak_memory(results: Results) -> float:
    return _recorded(results.peak_memory_bytes) / 2**20


def _recorded(cost: float | None) -> float:
    return math.nan if cost is None else cost
