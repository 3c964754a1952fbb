import numpy as np
import pytest
from scipy.stats import pearsonr

from mtsc_host import make_classifier
from mtsc_host.errors import MtscError
from mtsc_host.testing import check_classifier, easy_problem
from mtsc_interval import CifClassifier, DrCifClassifier, SpectralForest, TimeSeriesForest
from mtsc_interval.forest import IntervalForest
from mtsc_interval.intervals import by_either_end, by_start
from mtsc_interval.rise import spectral_table

NAMES = ["tsf", "rise", "cif", "drcif", "quant"]


def walks(length, n_cases=19):
    X = np.random.default_rng(length).normal(size=(n_cases, 2, length)).cumsum(axis=2)
    X[0], X[1, :, 1:] = 0.3, 0.7
    return X


def features_of(table, blocks):
    return np.concatenate(table[slice(*blocks)], axis=1)


@pytest.mark.parametrize("name", NAMES)
def test_the_contract(name):
    check_classifier(f"{name}(n_trees=30)")


def test_tsf_features_match_numpy():
    X = walks(50)
    forest = TimeSeriesForest(n_trees=5, random_state=0).fit(X, np.arange(len(X)) % 2)
    table, blocks = forest._tabulate(forest._source(X), slice(None))
    assert forest.intervals_.shape == (5, 7, 3)
    for intervals, tree_blocks in zip(forest.intervals_, blocks, strict=True):
        expected = []
        for channel, start, length in intervals:
            part = forest.scaling_.apply(X)[:, channel, start : start + length]
            expected += [part.mean(1), part.var(1), np.polyfit(range(length), part.T, 1)[0]]
        features = features_of(table, tree_blocks)[:, :21]
        np.testing.assert_allclose(features.T, expected, rtol=1e-5, atol=1e-9)
        assert not features[0, 1::3].any()


@pytest.mark.parametrize(("length", "size"), [(3, 8), (16, 32), (22, 32), (23, 64), (130, 256)])
def test_rise_features_match_numpy(length, size):
    X = walks(length + 2)
    table, blocks = spectral_table(X, np.array([[0, 1, 2], [1, 0, length]]), np.array([0, 0.5]))
    for case, (series, found) in enumerate(
        zip(X[:, 1, :length], features_of(table, blocks[1]), strict=True)
    ):
        spectrum = abs(np.fft.fft(np.pad(series, (0, size - length), "mean")))[1 : size // 2]
        lags = range(1, min(100, length - 4) + 1)
        # The first case is flat, and the second is flat after its first point.
        memory = [1 - case if case < 2 else pearsonr(series[:-k], series[k:])[0] for k in lags]
        expected = [abs(series.mean() - 0.5) - 0.5, *spectrum, *memory]
        np.testing.assert_allclose(found[: len(expected)], expected, rtol=1e-4, atol=1e-4)
        assert not found[len(expected) :].any()


@pytest.mark.parametrize("length", [1, 2, 3, 4, 5, 12])
def test_intervals_are_all_those_that_fit(length):
    generator, shortest = np.random.default_rng(0), min(4, length)
    fitting = {(s, n) for n in range(shortest, length + 1) for s in range(length - n + 1)}
    for drawn in (
        by_start(generator, (3000,), 3, length),
        by_either_end(generator, (3000,), 3, length, 4, length),
    ):
        assert set(drawn[:, 0]) == {0, 1, 2}
        assert set(map(tuple, drawn[:, 1:].tolist())) == fitting


@pytest.mark.parametrize("kind", [CifClassifier, DrCifClassifier])
def test_predicting_along_paths_equals_predicting_from_all_features(kind):
    X, y = walks(60, 90), np.arange(90) % 4
    model = kind(n_trees=12, random_state=0).fit(X[:40], y[:40])
    from_table = IntervalForest._votes(model, model._source(X), slice(0, 12))
    np.testing.assert_allclose(model.predict_proba(X), from_table / 12)


@pytest.mark.parametrize("kind", [TimeSeriesForest, SpectralForest, CifClassifier])
def test_held_out_cases_and_groups_are_unseen(kind):
    # Four near copies of each of 30 series with arbitrary labels.
    generator, groups = np.random.default_rng(0), np.arange(120) // 4
    X = generator.normal(size=(30, 1, 40))[groups] + generator.normal(0, 0.01, (120, 1, 40))
    y = groups % 3
    model = kind(n_trees=40, random_state=0)
    assert np.mean(model.fit_held_out(X, y).argmax(axis=1) == y) > 0.95
    assert np.mean(model.fit_held_out(X, y, groups).argmax(axis=1) == y) < 0.6
    assert np.mean(model.fit_held_out(X[::4], y[::4]).argmax(axis=1) == y[::4]) < 0.6
    with pytest.raises(MtscError, match="one group"):
        model.fit_held_out(X, y, 0 * groups)


@pytest.mark.parametrize("name", NAMES)
def test_a_time_limit_keeps_the_trees_grown_so_far(name):
    X, y = easy_problem(24, seed=0)
    model = make_classifier(name, time_limit=0, n_jobs=2)
    assert np.allclose(model.fit_held_out(X, y).sum(axis=1), 1)
    assert model.notes_ == {"trees_within_time_limit": 1}
    assert model.score(X, y) == 1
    assert model.temporal_importance().channels.sum() == pytest.approx(1)
    ample, free = (
        make_classifier(name, n_trees=20, time_limit=limit, random_state=0, n_jobs=1).fit(X, y)
        for limit in (1e6, None)
    )
    assert ample.notes_ == {}
    np.testing.assert_array_equal(ample.predict_proba(X[::-1] + X), free.predict_proba(X[::-1] + X))


@pytest.mark.parametrize("name", NAMES)
def test_values_far_from_the_training_data_get_probabilities(name):
    X, y = easy_problem(24, seed=0)
    model = make_classifier(name, n_trees=10).fit(X * 1e-90, y)
    assert np.allclose(model.predict_proba(X * 1e99).sum(axis=1), 1)


@pytest.mark.parametrize(
    "spec",
    [
        "tsf(n_trees=0)",
        "rise(weighting=best)",
        "cif(n_features=26)",
        "drcif(n_intervals=0)",
        "quant(max_features=2)",
        "quant(depth=0)",
        "cif(time_limit=soon)",
        "per-channel(base=3)",
    ],
)
def test_a_bad_parameter_is_named(spec):
    with pytest.raises(MtscError, match=spec.split("(")[1].split("=")[0]):
        make_classifier(spec).fit(*easy_problem(9, seed=0))
