import numpy as np
import pytest
from scipy.stats import zscore

from mtsc_dtw.tuning import learn_threshold
from mtsc_host import MtscError, load_problem, make_classifier
from mtsc_host.held_out import fit_held_out
from mtsc_host.testing import check_classifier


def shifted_bumps(n_cases, seed):
    """Hard enough that the window matters, and that DTW_D and DTW_I disagree."""
    generator = np.random.default_rng(seed)
    y = np.arange(n_cases) % 3
    peaks = 6 + 4 * y[:, None, None] + generator.normal(0, 2.5, (n_cases, 2, 1))
    X = np.exp(-(((np.arange(24) - peaks) / (1.5 + y[:, None, None] / 2)) ** 2))
    return X + generator.normal(0, 0.15, X.shape), y


@pytest.mark.parametrize(
    "spec",
    [
        *("dtw-d", "dtw-i", "dtw-a", "euclidean"),
        *("dtw-d(window=cv,normalise=true)", "dtw-a(window=0.2,threshold=gain)"),
    ],
)
def test_conformance(spec):
    check_classifier(spec)


@pytest.mark.parametrize(
    "problem", ["AtrialFibrillation", "BasicMotions", "ERing", "Epilepsy", "Libras", "RacketSports"]
)
def test_predictions_equal_those_recorded_from_tsml(shared, problem):
    data = load_problem(problem, shared / "data" / "uea")
    for name in ("dtw-d", "dtw-i", "dtw-a"):
        folder = shared / "tsml-reference/results" / name.upper().replace("-", "_") / "Predictions"
        files = sorted((folder / problem).glob("testFold*.csv"))
        assert files
        for file in files:
            train, test = data.resample(int(file.stem.removeprefix("testFold")))
            recorded = np.loadtxt(file, int, delimiter=",", skiprows=3, usecols=1)
            predicted = make_classifier(name).fit(train.X, train.y).predict(test.X)
            np.testing.assert_array_equal(predicted, np.array(data.classes)[recorded], str(file))


@pytest.mark.parametrize("metric", ["dtw-d", "dtw-i"])
@pytest.mark.parametrize("seed", range(3))
def test_the_tuned_window_is_the_smallest_of_the_best(naive, metric, seed):
    X, y = shifted_bumps(24, seed)
    groups = np.arange(24) // 6 if seed == 1 else None
    if seed == 2:
        X = [case[:, : 22 + index % 3].copy() for index, case in enumerate(X)]
    right = [
        (y[naive.left_out(X, metric, percent / 100, groups).argmin(axis=1)] == y).sum()
        for percent in range(101)
    ]
    assert len(set(right)) > 2
    model = make_classifier(metric, window="cv")
    assert fit_held_out(model, X, y, groups)[1].startswith("cv_")
    assert model.window_ == np.argmax(right) / 100


def test_normalising_is_per_case_and_channel():
    (X, y), (test_X, _) = shifted_bumps(30, 0), shifted_bumps(30, 1)
    expected = make_classifier("dtw-d").fit(zscore(X, axis=2), y).predict(zscore(test_X, axis=2))
    gains = np.random.default_rng(0).uniform(1, 50, (30, 2, 1))
    model = make_classifier("dtw-d", normalise=True).fit(X * gains, y)
    np.testing.assert_array_equal(model.predict(test_X / gains + gains), expected)


@pytest.mark.parametrize("rule", ["errors", "gain"])
def test_adaptive_equals_the_twin(naive, rule):
    (X, y), (test_X, _) = shifted_bumps(90, 0), shifted_bumps(60, 1)

    def ask(d, i):
        return y[d.argmin(axis=1)], y[i.argmin(axis=1)], d.min(axis=1) / (i.min(axis=1) + 1e-9)

    by_d, by_i, scores = ask(naive.left_out(X, "dtw-d"), naive.left_out(X, "dtw-i"))

    def threshold(kept):
        d_wins, i_wins = (by_d == y) & (by_i != y) & kept, (by_i == y) & (by_d != y) & kept
        assert d_wins.any()
        assert i_wins.any()
        return learn_threshold(scores[d_wins], scores[i_wins], rule)

    model = make_classifier("dtw-a", threshold=rule)
    without_each = [threshold(np.arange(90) != case) for case in range(90)]
    expected = np.where(scores > without_each, by_i, by_d)
    np.testing.assert_array_equal(model.fit_held_out(X, y).argmax(axis=1), expected)
    assert model.threshold_ == threshold(True)
    by_d, by_i, scores = ask(naive.matrix(test_X, X, "dtw-d"), naive.matrix(test_X, X, "dtw-i"))
    expected = np.where(scores > model.threshold_, by_i, by_d)
    np.testing.assert_array_equal(model.predict(test_X), expected)
    tiny = make_classifier("dtw-a", threshold=rule).fit(X * 1e-12, y)
    assert tiny.threshold_ == pytest.approx(model.threshold_)


@pytest.mark.parametrize(
    ("d_wins", "i_wins", "by_errors", "by_gain"),
    [
        ([], [], 1, 1),
        ([], [3, 2], 1.9, 1.9),
        ([3, 2], [], 3.1, 3.1),
        ([1, 2], [4, 5], 4, 3),
        ([1, 2, 3, 6], [4, 5, 7], 4, 3.5),
        ([4, 1, 2], [3, 5], 3, 2.5),
        ([4, 5, 6], [1, 2], 6, 6.1),
        ([4], [1, 2], 1, 0.9),
        ([2], [2], 2, 2.1),
    ],
)
def test_thresholds_worked_by_hand(d_wins, i_wins, by_errors, by_gain):
    wins = np.array(d_wins, float), np.array(i_wins, float)
    assert learn_threshold(*wins, "errors") == pytest.approx(by_errors)
    assert learn_threshold(*wins, "gain") == pytest.approx(by_gain)


@pytest.mark.parametrize(
    ("spec", "groups", "message"),
    [
        ("dtw-d(window=10)", None, "window must be a number from 0 to 1"),
        ("dtw-i(window=best)", None, "or 'cv'"),
        ("dtw-a(threshold=0.5)", None, "threshold must be one of"),
        ("euclidean(normalise=yes)", None, "normalise must be one of"),
        ("dtw-a", [7] * 9, "one group"),
    ],
)
def test_refusals(spec, groups, message):
    with pytest.raises(MtscError, match=message):
        make_classifier(spec).fit(*shifted_bumps(9, 0), groups)
