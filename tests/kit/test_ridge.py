import numpy as np
import pytest
from sklearn.linear_model import Ridge, RidgeCV

from mtsc_host.kit.ridge import fit_ridge, fit_sharpness, signed_targets
from mtsc_host.kit.ridge_solvers import gram_matrix, solve_dual, solve_primal

ALPHAS = np.logspace(-2, 4, 7)


def problem(n_cases, n_features):
    generator = np.random.default_rng(n_cases)
    y = np.arange(n_cases) % 3
    X = generator.normal(size=(n_cases, n_features)) + generator.normal(0, 0.5, (3, n_features))[y]
    return X.astype(np.float32), y


@pytest.mark.parametrize("groups", [None, np.arange(30) % 7], ids=["cases", "groups"])
@pytest.mark.parametrize("n_features", [8, 80], ids=["primal", "dual"])
def test_held_out_residuals_equal_refitting(n_features, groups):
    X, y = problem(30, n_features)
    X, targets = X - X.mean(axis=0), signed_targets(y) - signed_targets(y).mean(axis=0)
    units = np.arange(30) if groups is None else groups
    refitted = np.empty((len(ALPHAS), *targets.shape))
    for alpha, residuals in zip(ALPHAS, refitted, strict=True):
        for held in (units == unit for unit in np.unique(units)):
            twin = Ridge(alpha).fit(X[~held].astype(float), targets[~held])
            residuals[held] = targets[held] - twin.predict(X[held])
    if n_features < 30:
        solution = solve_primal(X.T.copy(), targets, ALPHAS, groups)
    else:
        solution = solve_dual(gram_matrix(X.T), targets, ALPHAS, groups)
    best = (refitted**2).mean(axis=(1, 2)).argmin()
    assert solution.alpha == ALPHAS[best]
    np.testing.assert_allclose(solution.residuals, refitted[best], atol=1e-4)


@pytest.mark.parametrize("shape", [(40, 300), (300, 40), (1010, 1100)], ids=str)
def test_scores_equal_scikit_learns_on_any_number_of_threads(shape):
    X, y = problem(*shape)
    X = 3 * X + 100
    standard = (X - X.mean(axis=0, dtype=float)) / X.std(axis=0, dtype=float)
    twin = RidgeCV(ALPHAS).fit(standard, signed_targets(y))
    (one, held_out), (two, again) = (fit_ridge(X.T.copy(), y, ALPHAS, n_jobs=n) for n in (1, 2))
    assert one.alpha == twin.alpha_
    np.testing.assert_allclose(one.scores(X.T), twin.predict(standard), atol=1e-3)
    np.testing.assert_array_equal(two.scores(X.T[:, 3:4]), one.scores(X.T)[3:4])
    np.testing.assert_array_equal(held_out, again)


@pytest.mark.parametrize("n_features", [2, 50])
def test_constant_features_give_the_priors_order(n_features):
    features = np.full((n_features, 9), 0.1, np.float32)
    ridge, _ = fit_ridge(features.copy(), np.array([0] + [1] * 8), ALPHAS)
    np.testing.assert_allclose(ridge.scores(features + 5), [[-7 / 9, 7 / 9]] * 9)


def test_a_penalty_below_the_rounding_error_is_passed_over():
    X, y = problem(60, 2)
    X = np.tile(X, 2000)
    ridge, held_out = fit_ridge(X.T.copy(), y, np.array([1e-9, 1e3]))
    assert ridge.alpha == 1e3
    assert np.isfinite(held_out).all()


def test_sharpness_recovers_the_scale_of_true_log_odds():
    generator = np.random.default_rng(0)
    scores = generator.normal(size=(5000, 3))
    y = (2.5 * scores + generator.gumbel(size=scores.shape)).argmax(axis=1)
    assert fit_sharpness(scores, y) == pytest.approx(2.5, rel=0.06)
    assert 0 < fit_sharpness(-scores, y) < 0.1
