import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mtsc_host import MtscError, load_problem
from mtsc_host.testing import check_classifier, easy_problem
from mtsc_rocket import RocketClassifier, RocketTransformer
from mtsc_rocket.convolution import transform_block
from mtsc_rocket.kernels import draw_channels, draw_kernels


def naive_features(case, kernels):
    """Per kernel, the least and the most that rounding can make of the share, and the maximum."""
    channels, weights, rows = iter(kernels.channels), iter(kernels.weights), []
    for length, dilation, padding, bias, count in zip(*kernels[:5], strict=True):
        span = (length - 1) * dilation
        n_outputs = max(case.shape[1] + 2 * padding - span, 1)
        output = np.full(n_outputs, float(bias))
        for _ in range(count):
            padded = np.pad(case[next(channels)], (padding, padding + span))
            for tap in range(length):
                output += next(weights) * padded[tap * dilation :][:n_outputs]
        rows.append([np.mean(output > 1e-4), np.mean(output > -1e-4), output.max()])
    return np.array(rows).T


@given(
    lengths=st.lists(st.integers(1, 300), min_size=1, max_size=16),
    n_channels=st.integers(1, 13),
    fitted_length=st.integers(1, 300),
    seed=st.integers(0, 1000),
)
def test_convolution_equals_its_naive_twin(lengths, n_channels, fitted_length, seed):
    generator = np.random.default_rng(seed)
    cases = [generator.normal(size=(n_channels, length)) for length in lengths]
    kernels = draw_kernels(6, n_channels, fitted_length, generator)
    together = transform_block(cases, kernels)
    for case, features in zip(cases, together.T, strict=False):
        low, high, peak = naive_features(case, kernels)
        assert ((low - 1e-6 <= features[::2]) & (features[::2] <= high + 1e-6)).all()
        np.testing.assert_allclose(features[1::2], peak, atol=1e-4)
        np.testing.assert_array_equal(transform_block([case], kernels)[:, 0], features)


def test_kernels_follow_the_papers_distributions():
    k = draw_kernels(30_000, 3, 101, np.random.default_rng(0))
    assert np.bincount(k.lengths)[[7, 9, 11]] / 30_000 == pytest.approx(1 / 3, abs=0.01)
    shares = np.bincount(k.channel_counts)[1:] / 30_000
    assert shares == pytest.approx(np.diff(np.log([1, 2, 3, 4])) / np.log(4), abs=0.01)
    spans = (k.lengths - 1) * k.dilations
    assert spans.max() == 96
    assert np.mean(k.dilations[k.lengths == 11] == 1) == pytest.approx(np.log10(2), abs=0.02)
    assert np.mean(k.paddings == 0) == pytest.approx(0.5, abs=0.01)
    assert ((k.paddings == 0) | (2 * k.paddings == spans)).all()
    taps = np.repeat(k.lengths, k.channel_counts)
    assert np.abs(np.add.reduceat(k.weights, np.cumsum(taps) - taps)).max() < 1e-5


def test_channels_are_distinct_and_uniform():
    rows = np.sort(draw_channels(np.full(20_000, 3), 5, np.random.default_rng(0)).reshape(-1, 3))
    subsets, counts = np.unique(rows, axis=0, return_counts=True)
    assert (np.diff(subsets) > 0).all()
    assert counts / 20_000 == pytest.approx([0.1] * 10, abs=0.01)


def test_kernels_longer_than_the_series_still_see_it():
    X = np.random.default_rng(0).normal(size=(20, 2, 8))
    maxima = RocketTransformer(300, random_state=0).fit_transform(X)[:, 1::2]
    assert (maxima.std(axis=0) > 0.01).all()


@pytest.mark.parametrize("ragged", [False, True])
def test_transform_keeps_the_cases_in_order(ragged):
    X = list(np.random.default_rng(0).normal(size=(35, 2, 50)))
    X = [case[:, : 50 - ragged * (7 * i % 11)] for i, case in enumerate(X)]
    transformer = RocketTransformer(2100, random_state=0).fit(X)
    alone = np.concatenate([transformer.transform([case]) for case in X])
    np.testing.assert_array_equal(transformer.set_params(n_jobs=2).transform(X), alone)


@pytest.mark.parametrize("spec", ["rocket(n_kernels=300)", "rocket(n_kernels=300,normalise=False)"])
def test_conformance(spec):
    check_classifier(spec)


def test_classifier_is_the_transform_under_scikit_learns_ridge():
    (X, y), (test_X, _) = easy_problem(45, seed=0), easy_problem(60, seed=1)
    noise = np.random.default_rng(0).normal(0, 2, test_X.shape)
    X, test_X = X + noise[:45], test_X + noise[::-1]
    ridge = RidgeClassifierCV(alphas=45 * np.logspace(-3, 3, 10))
    twin = make_pipeline(RocketTransformer(200, random_state=1), StandardScaler(), ridge).fit(X, y)
    model = RocketClassifier(200, random_state=1).fit(X, y)
    assert model.notes_["alpha"] == pytest.approx(ridge.alpha_)
    np.testing.assert_array_equal(model.predict(test_X), twin.predict(test_X))


def test_level_counts_only_without_normalising():
    y = np.arange(120) % 2
    X = np.random.default_rng(0).normal(size=(120, 1, 30)) + 3 * y[:, None, None]
    accuracy = {
        flag: RocketClassifier(100, flag, 0).fit(X[:40], y[:40]).score(X[40:], y[40:])
        for flag in (True, False)
    }
    assert accuracy[True] < 0.7 < 0.95 < accuracy[False]


@pytest.mark.parametrize("count", [0, 2.5, "many", 10**9])
def test_a_bad_kernel_count_is_named(count):
    with pytest.raises(MtscError, match="n_kernels must be a whole number from 1 to 1,000,000"):
        RocketClassifier(count).fit(*easy_problem(6, seed=0))


def test_accuracy_is_near_the_published(shared):
    problem = load_problem("RacketSports", data_dir=shared / "data/uea")
    splits = [problem.resample(k) for k in range(10)]
    ours = [RocketClassifier(random_state=0).fit(a.X, a.y).score(b.X, b.y) for a, b in splits]
    rows = (shared / "published/ROCKET_accuracy.csv").read_text().splitlines()
    (row,) = (row.split(",")[1:] for row in rows if row.startswith("RacketSports,"))
    assert np.mean(ours) > np.mean(np.array(row, float)) - 0.03
