import numpy as np
import pytest

from mtsc_host.kit import ridge_solvers
from mtsc_host.kit.ridge import fit_ridge
from mtsc_host.kit.ridge_batches import fit_ridge_in_batches, sample_cases

ALPHAS = np.logspace(0, 5, 6)


def low_rank(n_cases, n_features, rank):
    generator = np.random.default_rng(0)
    y = np.arange(n_cases) % 3
    hidden = generator.normal(size=(rank, n_cases)) + generator.normal(0, 0.4, (rank, 3))[:, y]
    return (generator.normal(size=(n_features, rank)) @ hidden + 50).astype(np.float32), y


def fit(features, y, asked, **options):
    def features_of(cases):
        asked.append(len(cases))
        return features.take(cases, axis=1)

    generator = np.random.default_rng(0)
    return fit_ridge_in_batches(
        features_of, y, ALPHAS, generator, most_exact=100, n_landmarks=40, **options
    )


@pytest.mark.parametrize("groups", [None, np.arange(2500) % 4], ids=["cases", "groups"])
def test_landmarks_that_span_the_data_give_the_exact_model(groups):
    (features, y), asked = low_rank(2500, 200, rank=12), []
    exact, expected = fit_ridge(features.copy(), y, ALPHAS, groups=groups, scale=False)
    ridge, held_out, notes = fit(features, y, asked, groups=groups, scale=False)
    assert (asked, notes, ridge.alpha) == ([40, 2048, 452], {"landmarks": 40}, exact.alpha)
    np.testing.assert_allclose(ridge.scores(features), exact.scores(features), atol=2e-3)
    np.testing.assert_allclose(held_out, expected, atol=2e-3)
    np.testing.assert_array_equal(
        fit(features, y, [], groups=groups, scale=False, n_jobs=2)[1], held_out
    )


def test_the_landmarks_scaling_is_folded_into_the_weights():
    features, y = low_rank(600, 200, rank=12)
    rescaled = features * np.logspace(-3, 3, 200, dtype=np.float32)[:, None]
    scores = [fit(part, y, [])[0].scores(part) for part in (features, rescaled)]
    np.testing.assert_allclose(*scores, atol=2e-3)


@pytest.mark.parametrize("shape", [(100, 200), (300, 30)], ids=["few cases", "few features"])
def test_small_problems_are_solved_exactly(shape):
    features, y = low_rank(*shape, rank=60)
    _, held_out, notes = fit(features, y, [])
    assert notes == {}
    np.testing.assert_array_equal(held_out, fit_ridge(features, y, ALPHAS)[1])


def test_constant_features_give_the_priors():
    y = (np.arange(200) % 4 == 0).astype(np.int64)
    features = np.ones((50, 200), np.float32)
    np.testing.assert_allclose(fit(features, y, [])[0].scores(features)[0], [0.5, -0.5])


def test_float32_rotation_agrees_with_float64(monkeypatch):
    features, y = low_rank(500, 30, rank=30)
    expected = fit_ridge(features.copy(), y, ALPHAS)[1]
    monkeypatch.setattr(ridge_solvers, "_FLOAT64_VALUES", 0)
    np.testing.assert_allclose(fit_ridge(features, y, ALPHAS)[1], expected, atol=1e-4)


def test_a_sample_keeps_proportions_and_rare_classes():
    y = np.repeat([0, 1, 2], [700, 299, 1])
    sample = sample_cases(y, 101, np.random.default_rng(0))
    assert np.bincount(y[sample]).tolist() == [70, 30, 1]
    assert (np.diff(sample) > 0).all()
