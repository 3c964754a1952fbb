import numpy as np
import pycatch22
import pytest
from scipy.signal import lfilter
from scipy.stats import iqr

from mtsc_interval import Catch22Transformer
from mtsc_interval.catch22.features import CATCH22_NAMES, MEAN, NAMES, Extractor

LENGTHS = [10, 11, 17, 31, 32, 33, 50, 64, 99, 150, 301, 1500]
EVERY_KIND = np.arange(len(NAMES))[None]


def varied_series(length, count=40):
    """From white noise to random walks, some with a cycle and some with heavy tails."""
    generator = np.random.default_rng(length)
    for memory in np.linspace(-0.5, 1.2, count).clip(max=1):
        noise = generator.standard_t(generator.choice([3, 30]), length)
        cycle = np.sin(np.arange(length) * generator.uniform(0.01, 1))
        yield lfilter([1], [1, -memory], noise) + generator.choice([0, 3]) * cycle


def whole(X):
    return Extractor(X[:, None].copy(), X.shape[1]).columns([[0, 0, X.shape[1]]], EVERY_KIND)[0].T


@pytest.fixture(scope="module")
def both():
    series = [x for length in LENGTHS for x in varied_series(length)]
    theirs = [pycatch22.catch22_all(x.tolist()) for x in series]
    assert tuple(theirs[0]["names"]) == CATCH22_NAMES
    ours = Catch22Transformer().fit_transform([x[None] for x in series])
    return ours, np.nan_to_num([row["values"] for row in theirs])


@pytest.mark.parametrize("name", CATCH22_NAMES)
def test_each_feature_matches_pycatch22(both, name):
    ours, theirs = (values[:, CATCH22_NAMES.index(name)] for values in both)
    # In float32, a point can fall on the other side of a bin's edge.
    assert (~np.isclose(ours, theirs, rtol=1e-4, atol=1e-5)).sum() <= 2


def test_the_forests_keep_level_and_scale():
    X = np.array(list(varied_series(45)))
    z = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, ddof=1, keepdims=True)
    plain, moved = whole(z), whole(3 * z + 2)
    for name, expected in [
        ("DN_HistogramMode_5", lambda v: 3 * v + 2),
        ("CO_trev_1_num", lambda v: 27 * v),
        ("SP_Summaries_welch_rect_area_5_1", lambda v: 9 * v),
        ("FC_LocalSimple_mean3_stderr", lambda v: 3 * v),
        ("DN_OutlierInclude_p_001_mdrmd", lambda v: v),
    ]:
        kind = NAMES.index(name)
        np.testing.assert_allclose(moved[:, kind], expected(plain[:, kind]), rtol=1e-4, atol=1e-4)
    steps = (abs(np.diff(X / 50)) > 0.04).mean(axis=1)
    np.testing.assert_allclose(whole(X / 50)[:, NAMES.index("MD_hrv_classic_pnn40")], steps, 1e-6)


@pytest.mark.parametrize("length", [2, 3, 4, 21])
def test_the_summaries_match_numpy(length):
    X = np.array(list(varied_series(length)))
    slopes = np.polyfit(np.arange(length), X.T, 1)[0]
    expected = [X.mean(1), X.var(1, ddof=1), slopes, np.median(X, 1), iqr(X, 1), X.min(1), X.max(1)]
    np.testing.assert_allclose(whole(X)[:, MEAN:].T, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("length", [1, 2, 3, 4, 5, 9, 40, 700])
def test_awkward_series_have_defined_features_whatever_shares_their_vector(length):
    time = np.arange(length, dtype=float)
    noise = np.random.default_rng(0).normal(size=length)
    X = np.array([0 * time + 7, time, time == 1, time % 2, time**3, 1e11 * noise, 1e-20 * noise])
    together = whole(np.concatenate([X, list(varied_series(length))]))[: len(X)]
    assert np.isfinite(together).all()
    np.testing.assert_array_equal(together, [whole(x[None])[0] for x in X])
    levels = [name for name, value in zip(NAMES, together[0], strict=True) if value == 7]
    assert levels == [*CATCH22_NAMES[:2], "mean", "median", "minimum", "maximum"]
    assert np.count_nonzero(together[0]) == len(levels)


def test_the_transformer_ignores_units_and_keeps_channels_apart():
    X = np.array(list(varied_series(60))).reshape(20, 2, 60)
    transformer = Catch22Transformer(n_jobs=2).fit(X)
    features = transformer.transform(X)
    np.testing.assert_array_equal(features[:, 22:], Catch22Transformer().fit_transform(X[:, 1]))
    assert transformer.get_feature_names_out()[22] == "1_DN_HistogramMode_5"
    for moved in (X * 1e90, X * 1e-90, X + 1e7):
        np.testing.assert_allclose(transformer.transform(moved), features, rtol=1e-3, atol=1e-4)
