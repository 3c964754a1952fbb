import itertools

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.preprocessing import scale

from mtsc_ensemble import AutoClassifier
from mtsc_ensemble.auto import focus, training
from mtsc_ensemble.auto.blend import blend, held_out_error, unit_gram
from mtsc_ensemble.auto.descriptors import Values, band_powers, polynomial_terms
from mtsc_ensemble.auto.focus import find_focus
from mtsc_ensemble.auto.stack import stack, trust, unmask
from mtsc_ensemble.auto.trees import grow_forest
from mtsc_ensemble.auto.views import Recipe, Region, fit_view, typical_scaling
from mtsc_host import MtscError, load_problem
from mtsc_host.kit import deadline
from mtsc_host.kit.deadline import Deadline
from mtsc_host.kit.ridge import signed_targets
from mtsc_host.kit.ridge_solvers import group_members
from mtsc_host.state import impurities
from mtsc_host.testing import check_classifier, easy_problem

NEVER = Deadline(None)


def small(**options):
    return AutoClassifier(n_kernels=100, n_trees=20, random_state=0, **options)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def gram_of(features):
    return unit_gram(features.astype(np.float32))[0]


def focus_on(X, y, groups=None):
    units = np.arange(len(y)) if groups is None else groups
    return find_focus(X, y, units, typical_scaling(X), np.random.default_rng(0), NEVER, 1)


def test_conformance():
    check_classifier(small())


@pytest.mark.parametrize("groups", [None, np.arange(24) % 5], ids=["cases", "groups"])
def test_held_out_error_equals_refitting_and_its_slopes_equal_differences(groups):
    grams = np.array([gram_of(noise(30, 24, seed=seed)) for seed in range(2)])
    targets, weights = signed_targets(np.arange(24) % 3), np.array([0.3, 0.7, 0.2])
    error, slopes = held_out_error(grams, weights, targets, group_members(groups))

    def refitted(weights):
        # A large constant in the kernel is an intercept with next to no penalty.
        gram, total = np.tensordot(weights[:2], grams, 1) + 1e5, 0
        units = np.arange(24) if groups is None else groups
        for held in (units == unit for unit in np.unique(units)):
            twin = KernelRidge(weights[2] + 1e-4 * weights[:2].sum(), kernel="precomputed")
            twin.fit(gram[~held][:, ~held], targets[~held])
            total += ((twin.predict(gram[held][:, ~held]) - targets[held]) ** 2).sum()
        return total

    assert error == pytest.approx(refitted(weights), rel=1e-4)
    steps = [refitted(weights + h) - refitted(weights - h) for h in 1e-3 * np.eye(3)]
    np.testing.assert_allclose(slopes, np.array(steps) / 2e-3, rtol=1e-2)


def test_the_blend_favours_the_view_that_carries_over_to_new_groups():
    groups = np.arange(120) // 6
    y = groups % 2
    general = gram_of(noise(40, 120) + 0.6 * y)
    personal = gram_of(noise(40, 20, seed=1)[:, groups] + 0.1 * noise(40, 120, seed=2))
    assert blend([general, personal], signed_targets(y), None, NEVER)[1] > 0.9
    assert blend([general, personal], signed_targets(y), groups, NEVER)[0] > 0.7


def test_a_forest_holds_out_whole_groups():
    groups = np.arange(200) // 5
    y, features = groups % 2, (noise(32, 40)[:, groups] + 0.05 * noise(32, 200)).astype(np.float32)
    alone, together = (
        np.mean(
            grow_forest(features, y, units, 50, np.random.default_rng(0), NEVER, 1)[1].argmax(1)
            == y
        )
        for units in (np.arange(200), groups)
    )
    assert together < 0.7 < 0.95 < alone


def test_the_stack_recovers_true_log_odds():
    scores, offsets = noise(3, 6000, 3), np.array([1, 0, -1])
    truth = 2 * scores[0] + 0.5 * scores[1] + offsets
    y = (truth + np.random.default_rng(1).gumbel(size=truth.shape)).argmax(axis=1)
    found = stack(scores, y, np.full(3, 1 / 3))
    np.testing.assert_allclose(found, [[2, 0.5, 0], offsets], atol=0.12)


def test_a_lucky_stack_is_not_trusted_and_a_sound_one_is():
    y, folds, prior = np.arange(24) % 3, np.arange(24) % 4, np.full(30, 1 / 30)
    lucky = [trust(noise(30, 24, 3, seed=seed), y, prior, folds) for seed in range(10)]
    assert np.mean(lucky) < 0.2
    assert trust(noise(30, 24, 3) + signed_targets(y), y, prior, folds) > 0.8


def test_a_middle_class_is_unmasked_but_a_left_out_label_is_not_read_back():
    y = np.arange(300) % 3
    targets = signed_targets(y)
    line = np.column_stack([y + 0.15 * noise(300), np.ones(300)])
    scores = line @ np.linalg.lstsq(line, targets)[0]
    matrix, offsets = unmask(scores, y)
    assert (
        np.mean(scores.argmax(1) == y)
        < 0.8
        < 0.98
        < np.mean((scores @ matrix + offsets).argmax(1) == y)
    )
    assert unmask((targets.sum(axis=0) - targets) / 299, y) is None


def test_descriptors_find_a_polynomials_degree_and_a_waves_band():
    time = np.linspace(-1, 1, 200)
    terms = polynomial_terms(time**3 + 1, 8)
    assert np.flatnonzero(np.abs(terms) > 1e-9).tolist() == [0, 1, 3]
    assert (terms**2).sum() == pytest.approx(((time**3 + 1) ** 2).sum())
    # The ten bands start at 0, 1, 4, 9, ... cycles.
    waves = np.sin(np.pi * np.array([[12], [55]]) * time) + 3 * time
    assert band_powers(waves, 10).argmax(axis=1).tolist() == [3, 7]


def test_a_view_standardises_the_features_that_it_keeps():
    X = noise(300, 2, 7)
    view, features = fit_view(
        Recipe("values", Values()), Region(np.arange(2), 0, 7), typical_scaling(X), X, 9, 0
    )
    kept = X.reshape(300, -1).T[view.kept]
    expected = (kept - kept.mean(axis=1, keepdims=True)) / kept.std(axis=1, keepdims=True)
    np.testing.assert_allclose([features, view.features(X)], [expected] * 2, atol=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_nothing_stands_out_in_noise(seed):
    assert focus_on(noise(60, 40, 64, seed=seed), np.arange(60) % (2 + seed)).regions == {}


def test_noise_seldom_stands_out_in_a_dozen_cases():
    found = [focus_on(noise(12, 2, 48, seed=seed), np.arange(12) % 3) for seed in range(40)]
    assert sum(bool(one.regions) for one in found) <= 2


def test_window_scores_equal_refitting():
    values, folds = noise(20, 1, 1, 30), np.arange(20) % 5
    targets = signed_targets(np.arange(20) % 2)
    summary = scale(np.hstack([f(values[:, 0, 0], 12) for f in (polynomial_terms, band_powers)]))
    predicted = np.empty_like(targets)
    for held in (folds == fold for fold in range(5)):
        ridge = Ridge(0.02 * 20).fit(summary[~held], targets[~held])
        predicted[held] = ridge.predict(summary[held]) - targets[~held].mean(axis=0)
    expected = (predicted * targets).sum() / np.linalg.norm(predicted) / np.linalg.norm(targets)
    found = focus._score_windows(values.astype(np.float32), targets, folds)
    assert found.item() == pytest.approx(expected, abs=1e-4)


def test_a_channel_that_only_tells_groups_apart_does_not_stand_out():
    groups = np.arange(120) // 6
    X, y = noise(120, 6, 32), groups % 2
    X[:, 2] += 3 * noise(20, 32, seed=1)[groups]
    assert focus_on(X, y).regions["best channels"].channels.tolist() == [2]
    assert focus_on(X, y, groups).regions == {}


def test_a_faint_bump_in_one_channel_of_many_is_found_and_named():
    y = np.arange(200) % 2
    X = 0.3 * noise(200, 30, 128).cumsum(axis=2)
    X[:, 11, 70:74] += 1.5 * y[:, None]
    model = small().fit(X[:100], y[:100])
    assert model.score(X[100:], y[100:]) > 0.93
    assert model.channel_scores_.argmax() == 11
    channels, start, stop = model.regions_["best interval"]
    assert channels.tolist() == [11]
    assert 70 - 32 < start <= 70 < 74 <= stop < 74 + 32
    assert sum(model.representations_.values()) == pytest.approx(1)
    assert "best" in next(iter(model.representations_))

    explanation, axes = model.explain(X[:1]), Figure().subplots()
    explanation.draw(axes)
    assert f"channels 11 at times {start} to {stop - 1}" in explanation.caption
    assert axes.patches[-1].get_width() == max(model.representations_.values())


def test_labels_that_mean_nothing_get_probabilities_near_chance():
    X, y = noise(260, 3, 30), np.arange(260) % 3
    probabilities = small().fit(X[:160], y[:160]).predict_proba(X[160:])
    assert probabilities.max(axis=1).mean() < 0.45


def test_a_long_series_gets_peaks_and_coarser_views():
    X, y = easy_problem(30, seed=0, length=1100)
    model = small().fit(X[:15], y[:15])
    assert "peaks" in model.representations_
    assert model.score(X[15:], y[15:]) == 1


@pytest.fixture
def low_limits(monkeypatch):
    for name, value in [("SAMPLE_SIZE", 45), ("_MOST_EXACT_CASES", 100), ("_N_LANDMARKS", 80)]:
        monkeypatch.setattr(training, name, value)
    monkeypatch.setattr(training, "_FEATURE_BUDGET", 1000)


@pytest.mark.parametrize("n_cases", [90, 240])
@pytest.mark.usefixtures("low_limits")
def test_many_cases_change_the_solver(n_cases):
    X, y = easy_problem(n_cases + 90, seed=0)
    X += 1.2 * noise(*X.shape)
    one, two = (small(n_jobs=n).fit(X[90:], y[90:], np.arange(n_cases) % 7) for n in (1, 2))
    assert one.notes_.get("landmarks") == (80 if n_cases > 100 else None)
    assert not list(impurities(one))
    probabilities = one.predict_proba(X[:90])
    assert probabilities[one.classes_ == y[:90, None]].mean() > 0.85
    np.testing.assert_array_equal(two.predict_proba(X[:90]), probabilities)


@pytest.mark.usefixtures("low_limits")
def test_no_time_still_gives_a_model_and_says_what_was_left_out():
    X, y = easy_problem(120, seed=0)
    model = small(time_limit=0).fit(X[:90], y[:90])
    assert list(model.representations_) == ["multirocket"]
    assert model.notes_["cases_used"] == 45
    assert model.notes_["representations_skipped"] == 15
    assert model.score(X[90:], y[90:]) > 0.9


@pytest.mark.usefixtures("low_limits")
def test_ample_time_uses_every_case(monkeypatch):
    monkeypatch.setattr(deadline.time, "monotonic", itertools.count().__next__)
    model = small(time_limit=1e6).fit(*easy_problem(90, seed=0))
    assert not {"cases_used", "representations_skipped", "fewest_trees"} & set(model.notes_)


@pytest.mark.parametrize("name", ["n_kernels", "n_trees", "time_limit"])
def test_a_bad_parameter_is_named(name):
    with pytest.raises(MtscError, match=name):
        AutoClassifier(**{name: -1}).fit(*easy_problem(6, seed=0))


def test_accuracy_and_calibration_on_a_real_problem(shared):
    train, test = load_problem("Libras", data_dir=shared / "data/uea").resample(1)
    model = AutoClassifier(random_state=0).fit(train.X, train.y)
    accuracy = model.score(test.X, test.y)
    assert accuracy > 0.92
    assert model.predict_proba(test.X).max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)
