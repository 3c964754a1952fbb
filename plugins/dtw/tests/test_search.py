"""Every training case is its own class here, so a prediction names the neighbour."""

import numpy as np
import pytest

from mtsc_dtw import search
from mtsc_host import make_classifier

N_TRAIN = 53


def walks(generator, shape):
    return generator.normal(size=shape).cumsum(axis=-1)


def ties(generator, shape):
    return generator.integers(0, 2, shape) * 0.1


def finer_than_float32(generator, shape):
    copies = walks(generator, (3, *shape[1:]))[generator.integers(0, 3, shape[0])]
    return copies + generator.normal(size=shape) * 10.0 ** generator.integers(-12, -4)


def far_apart_groups(generator, shape):
    return walks(generator, shape) + 1e7 * generator.integers(0, 3, (shape[0], 1, 1))


def wild_sizes(generator, shape):
    return walks(generator, shape) * 10.0 ** generator.integers(-60, 60, (shape[0], 1, 1))


def huge_queries(generator, shape):
    X = walks(generator, shape)
    X[N_TRAIN:] *= 10.0 ** np.arange(shape[0] - N_TRAIN)[:, None, None]
    return X


KINDS = {
    **{f.__name__: f for f in (walks, ties, finer_than_float32, far_apart_groups)},
    **{f.__name__: f for f in (wild_sizes, huge_queries)},
    "offset": lambda generator, shape: walks(generator, shape) + 1e12,
    "float64 underflow": lambda generator, shape: walks(generator, shape) * 1e-162,
    "constant": lambda generator, shape: np.ones(shape),
}


@pytest.mark.parametrize("metric", ["dtw-d", "dtw-i", "euclidean"])
@pytest.mark.parametrize("kind", KINDS)
def test_neighbours_equal_brute_force(naive, metric, kind):
    generator = np.random.default_rng(0)
    for trial, length in enumerate([1, 2, 3, 7, 8, 9, 16, 21, 30, 45] * 2):
        X = KINDS[kind](generator, (N_TRAIN + 20, generator.integers(1, 5), length))
        params = {} if metric == "euclidean" else {"window": generator.choice([0, 0.1, 0.4, 1, 1])}
        if params and trial >= 10:
            X = [case[:, : generator.integers(1, length + 1)].copy() for case in X]
        train, test = X[:N_TRAIN], X[N_TRAIN:]
        model = make_classifier(metric, **params)
        groups = generator.integers(0, 9, N_TRAIN) if trial % 2 else None
        held_out = model.fit_held_out(train, np.arange(N_TRAIN), groups)
        expected = naive.left_out(train, metric, groups=groups, **params)
        np.testing.assert_array_equal(held_out.argmax(axis=1), expected.argmin(axis=1))
        expected = naive.matrix(test, train, metric, **params)
        np.testing.assert_array_equal(model.predict(test), expected.argmin(axis=1))


@pytest.mark.parametrize("metric", ["dtw-d", "dtw-i"])
def test_long_series_in_many_pieces_on_two_threads(naive, metric, monkeypatch):
    monkeypatch.setattr(search, "_LEAST_TERMS", 1)
    X = walks(np.random.default_rng(1), (26, 2, 500))
    model = make_classifier(metric, n_jobs=2).fit(X[:20], np.arange(20))
    expected = naive.matrix(X[20:], X[:20], metric).argmin(axis=1)
    np.testing.assert_array_equal(model.predict(X[20:]), expected)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-30, 0), (1e30, 0), (1, 1e9)])
def test_the_screen_settles_ordinary_data_in_any_unit(monkeypatch, scale, shift):
    monkeypatch.setattr(search, "paired_distances", lambda *_: pytest.fail("a close call"))
    X = walks(np.random.default_rng(2), (60, 3, 30)) * scale + shift
    X[0] += 1e9 * scale  # One wild case costs the others nothing.
    make_classifier("dtw-d").fit(X[:40], np.arange(40)).predict(X[40:])
