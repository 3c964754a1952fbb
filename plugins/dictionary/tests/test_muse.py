from collections import Counter
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from mtsc_dictionary import MUSEClassifier, muse, products
from mtsc_dictionary.bags import Bags
from mtsc_dictionary.logistic import fit_logistic
from mtsc_dictionary.muse_words import plan_blocks, select
from mtsc_host import MtscError, load_problem
from mtsc_host.testing import check_classifier


def damped(counts, training):
    return counts / np.sqrt(1 + (training**2.0).sum(axis=0) / 400)


def test_conformance():
    check_classifier("muse")


@pytest.mark.parametrize("n_classes", [2, 4])
def test_probabilities_match_naive_bags(walks, naive_fourier, n_classes):
    X, y = walks(18, 2, 12, n_classes)
    model = MUSEClassifier("width", False, 4).fit(X[:13], y[:13])
    scaled = (X - X[:13].mean((0, 2))[:, None]) / X[:13].std((0, 2))[:, None]
    signals = np.hstack([scaled, np.pad(abs(np.diff(scaled)), [(0, 0), (0, 0), (0, 1)])])
    bags = [Counter() for _ in X]
    for signal in range(4):
        for window in range(4, 13):
            windows = sliding_window_view(signals[:, signal], window, axis=1)
            values = np.apply_along_axis(naive_fourier, 2, windows, 4, 0, False)
            sample = values[:13, ::window].reshape(-1, 4).round(2)
            cuts = np.linspace(sample.min(axis=0), sample.max(axis=0), 5)[1:4].T
            for bag, letters in zip(bags, (values[..., None] >= cuts - 1e-9).sum(3), strict=True):
                words = [tuple(word) for word in letters]
                bigrams = zip(words, words[window:], strict=False)
                bag.update((signal, window, word) for word in [*words, *bigrams])

    def passes(word):
        has = np.array([word in bag for bag in bags[:13]])
        expected = [Fraction(int(has.sum() * size), 13) for size in np.bincount(y[:13])]
        return any((has[y[:13] == k].sum() - e) ** 2 / e >= 2 for k, e in enumerate(expected))

    kept = [word for word in set().union(*bags[:13]) if passes(word)]
    assert model.notes_["n_features"] == len(kept)
    counts = np.array([[bag[word] for word in kept] for bag in bags])
    features = damped(counts, counts[:13])
    own = expit(features[13:] @ features[:13].T @ model.coefficients_)
    expected = np.hstack([1 - own, own]) if n_classes == 2 else own / own.sum(1, keepdims=True)
    assert model.predict_proba(X[13:]) == pytest.approx(expected)


@pytest.mark.parametrize(("length", "n_words"), [(199, 190 + 180), (200, 191)])
def test_long_series_have_no_bigrams(length, n_words):
    # Only the first case is above the cuts, and its class is rare enough for its words to pass.
    y = np.arange(5).clip(max=1)
    X, cuts = np.ones((5, 1, length)) - 2 * y[:, None, None], np.tile([[0.0], [1.0]], (1, 1, 3))
    index = select(X, y, 0, np.array([10]), 0, cuts).cases
    assert index.counts[index.items == 0].sum() == n_words


@pytest.mark.parametrize("most_cases", [0, 4096], ids=["sparse", "gram"])
def test_both_products_match_the_dense_one(monkeypatch, most_cases):
    monkeypatch.setattr(products, "_MOST_GRAM_CASES", most_cases)
    monkeypatch.setattr(products, "_PANEL_WORDS", 7)
    monkeypatch.setattr(products, "_CHAINED_ENTRIES", 20)
    generator = np.random.default_rng(0)
    counts = generator.poisson(generator.exponential(0.2, 1200), (600, 1200))
    blocks = [
        Bags(part.indptr.astype(np.uint32), *np.array([part.indices, part.data], np.uint16))
        for part in map(csr_array, np.split(counts.T, 3))
    ]
    values, features = generator.normal(size=(600, 19)), damped(counts, counts)
    product = products.make_product(blocks, 600, 19, n_jobs=2)
    assert isinstance(product, partial) == bool(most_cases)
    assert product(values) == pytest.approx(features @ features.T @ values, abs=2e-3)


@pytest.mark.parametrize("n_features", [5, 200])
def test_the_solver_reaches_scikit_learns_optimum(n_features):
    generator = np.random.default_rng(0)
    X = generator.poisson(2, (50, n_features))
    signs = generator.choice([-1.0, -1, 1, 0], (50, 6))
    coefficients, scores = fit_logistic(lambda values: X @ (X.T @ values), signs, 1e-6)
    assert scores == pytest.approx(X @ X.T @ coefficients)
    for own, weights in zip(signs.T, coefficients.T @ X, strict=True):
        exact = LogisticRegression(fit_intercept=False, solver="newton-cg", tol=1e-9)
        assert weights == pytest.approx(exact.fit(X[own != 0], own[own != 0]).coef_[0], abs=1e-3)


def test_the_search_prefers_accuracy_then_short_words_then_order(walks):
    X, y = walks(60, 1, 8, seed=2)
    model = MUSEClassifier(random_state=0).fit(X, y)
    order = [(b, d, p) for b in ("depth", "width") for d in (True, False) for p in (2, 4, 6)]

    def accuracy(settings):
        single = MUSEClassifier(random_state=0)
        single._candidates = lambda: [muse.Settings(*settings)] * 2
        return single.fit(X, y).notes_["search_accuracy"]

    scores = {settings: accuracy(settings) for settings in order}
    assert min(scores.values()) < max(scores.values()) < 1
    assert model.settings_ == max(order, key=lambda settings: (scores[settings], -settings[2]))


def test_folds_solved_apart_or_together_agree(walks, monkeypatch):
    X, y = walks(24, 1, 14, seed=2)
    together = MUSEClassifier(random_state=0).fit(X, y).notes_
    monkeypatch.setattr(muse, "_SOLVER_CELLS", 3 * 24 * 3)
    assert MUSEClassifier(random_state=0).fit(X, y).notes_ == together


def test_the_budget_spares_the_core_problems_and_spreads_over_wide_ones():
    for shape in [(275, 9, 144), (137, 3, 206), (2459, 6, 36), (7494, 2, 8), (12, 4, 2500)]:
        plan, every = plan_blocks(shape, MUSEClassifier().max_words)
        assert len(plan) == every
    plan, _ = plan_blocks((267, 963, 144), MUSEClassifier().max_words)
    assert set(plan[:, 0]) == set(range(2 * 963))
    assert set(plan[:, 1]) == set(range(2, 145))


def test_a_budget_that_binds_is_kept_and_recorded(walks):
    X, y = walks(30, 3, 60)
    model = MUSEClassifier(max_words=40_000, random_state=0).fit(X[:21], y[:21])
    assert sum(int(part.cases.counts.sum()) for part in model.dictionaries_) <= 40_000
    assert model.notes_["max_words_reached"]
    assert model.notes_["share_of_windows"] == pytest.approx(0.12, abs=0.02)
    assert model.score(X[21:], y[21:]) > 0.8
    assert MUSEClassifier(max_words=1).fit(X, y).predict(X).shape == (30,)


def test_a_channel_past_the_limit_is_refused(walks, monkeypatch):
    monkeypatch.setattr(muse, "MOST_CHANNEL_VALUES", 100)
    with pytest.raises(MtscError, match="at most 100 values"):
        MUSEClassifier().fit(*walks(6, 1, 20))


def test_probabilities_are_near_javas(shared):
    train, test = load_problem("BasicMotions", data_dir=shared / "data/uea").resample(1)
    recorded = shared / "tsml-reference/results/MUSE/Predictions/BasicMotions/testFold1.csv"
    java = np.loadtxt(recorded, delimiter=",", skiprows=3, usecols=range(3, 7))
    ours = MUSEClassifier(random_state=1).fit(train.X, train.y).predict_proba(test.X)
    assert np.abs(ours - java[:, np.argsort(train.classes)]).mean() < 0.004
