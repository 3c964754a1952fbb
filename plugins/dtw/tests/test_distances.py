import numpy as np
import pytest

from mtsc_dtw import dtw_d, dtw_i, euclidean, pairwise_distances
from mtsc_host import MtscError


def test_values_worked_by_hand():
    a, b = [[1, 1, 1, 6], [0, 3, 0, 0]], [[1, 6, 6, 6], [0, 0, 3, 0]]
    assert dtw_d(a[0], b[0]) == 0
    assert dtw_d(a[0], b[0], window=0.25) == 5
    assert dtw_i(a, b) == 0
    assert dtw_i(a, b, window=0) == np.sqrt(50) + np.sqrt(18)
    assert dtw_d(a, b) == np.sqrt(18)
    assert dtw_d(a, b, window=0) == euclidean(a, b) == np.sqrt(68)


@pytest.mark.parametrize("metric", ["dtw-d", "dtw-i"])
@pytest.mark.parametrize("window", [0, 0.05, 0.3, 1])
def test_every_bit_equals_the_twin_at_any_lengths(naive, metric, window):
    generator = np.random.default_rng(0)
    X = [generator.normal(size=(3, length)) for length in (1, 1, 2, 5, 8, 9, 10, 17, 40, 40, 41)]
    expected = naive.matrix(X, X, metric, window)
    assert np.isfinite(expected).all()
    np.testing.assert_array_equal(pairwise_distances(X, X, metric, window), expected)
    np.testing.assert_array_equal(pairwise_distances(X, None, metric, window, n_jobs=2), expected)


@pytest.mark.parametrize("metric", ["dtw-d", "dtw-i"])
@pytest.mark.parametrize(("length", "window"), [(1, 0.3), (3, 0.3), (11, 0), (11, 0.3), (9, 1)])
def test_every_bit_equals_the_twin_at_one_length(naive, metric, length, window):
    X = np.random.default_rng(0).normal(size=(19, 3, length))
    expected = naive.matrix(X, X, metric, window)
    np.testing.assert_array_equal(pairwise_distances(X[:5], X, metric, window), expected[:5])
    np.testing.assert_array_equal(pairwise_distances(X, None, metric, window, n_jobs=2), expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dtw_d(np.ones((2, 4)), np.ones((3, 4))), "2 channels with 3"),
        (lambda: euclidean([1, 2], [1, 2, 3]), "not 2 and 3"),
        (lambda: dtw_d([1, np.nan], [1, 2]), "NaN"),
        (lambda: dtw_i([1, np.inf], [1, 2]), "infinity"),
        (lambda: dtw_d([1], [1], window=5), "window must be"),
        (lambda: pairwise_distances([[1]], metric="lcss"), "metric must be"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(MtscError, match=message):
        call()
