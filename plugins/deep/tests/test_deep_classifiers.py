"""Conformance, learning on real data, and class activation maps."""

import io

import numpy as np
import pytest
from matplotlib.figure import Figure

from mtsc_host import load_problem, make_classifier
from mtsc_host.testing import check_classifier, easy_problem


@pytest.mark.parametrize(
    "name", ["resnet(n_epochs=4)", "inceptiontime(n_networks=2,n_epochs=6)", "tapnet(n_epochs=2)"]
)
def test_conformance(name):
    check_classifier(name)


@pytest.mark.parametrize(
    "name",
    ["resnet(n_epochs=8)", "inceptiontime(n_networks=1,n_epochs=12)", "tapnet(n_epochs=20)"],
)
def test_a_short_run_learns_racket_sports(name, shared):
    train, test = load_problem("RacketSports", data_dir=shared / "data" / "uea").resample(0)
    model = make_classifier(name, random_state=0).fit(train.X, train.y)
    losses = model.loss_history_[0]
    assert losses[-1] < losses[0] / 5
    assert model.score(test.X, test.y) > 0.75  # Chance is a quarter.


def test_a_wild_case_gets_probabilities():
    X, y = easy_problem(9, seed=0)
    model = make_classifier("tapnet(n_epochs=1)", random_state=0).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X * 1e90).sum(axis=1), 1)


def test_per_channel_scale_finds_a_channel_in_small_units():
    X, y = easy_problem(45, seed=0)
    X[:, 0] = np.random.default_rng(0).normal(0, 1e6, X[:, 0].shape)
    name = "inceptiontime(n_networks=1,n_epochs=10,per_channel_scale=true)"
    assert make_classifier(name, random_state=0).fit(X[:24], y[:24]).score(X[24:], y[24:]) > 0.9


def bursts(n_cases, seed):
    """Noise, with a slow or a fast burst of 12 points somewhere."""
    generator = np.random.default_rng(seed)
    X, y = generator.normal(0, 0.2, (n_cases, 2, 90)), np.arange(n_cases) % 2
    starts = generator.integers(5, 70, n_cases)
    for case, label, start in zip(X, y, starts, strict=True):
        case[:, start : start + 12] += 2 * np.sin(np.arange(12) * (2.5 if label else 0.5))
    return X, np.array(["$slow$ $_", "fast"])[y], starts


@pytest.fixture(
    scope="module",
    params=["resnet(n_epochs=6,batch_size=8)", "inceptiontime(n_networks=2,n_epochs=10)"],
)
def fitted(request):
    return make_classifier(request.param, random_state=0).fit(*bursts(16, seed=0)[:2])


def test_a_maps_mean_plus_the_bias_is_the_logit(fitted):
    X = bursts(5, seed=1)[0]
    maps = fitted.class_activation_maps(X)
    assert maps.shape == (5, 2, 90)
    assert np.abs(fitted.intercept_).min() > 1e-4
    np.testing.assert_allclose(maps.mean(axis=2) + fitted.intercept_, fitted.logits(X), atol=1e-5)


def test_a_map_finds_the_burst(fitted):
    X, _, starts = bursts(10, seed=1)
    peaks = np.array([case[0].argmax() for case in fitted.explain(X).relevance])
    assert np.mean(np.abs(peaks - (starts + 6)) <= 12) >= 0.9


def test_the_plot_colours_each_class_by_its_map(fitted):
    X = bursts(4, seed=1)[0]
    X[0, 0, 3] = X[1, 1] = np.nan
    explanation, axes = fitted.explain(X), Figure().subplots()
    explanation.draw(axes)
    axes.figure.savefig(io.BytesIO(), format="svg")
    labels = [label.get_text() for label in axes.get_yticklabels()]
    assert labels == ["Case 0: $slow$ $_", "Case 2: $slow$ $_", "Case 1: fast", "Case 3: fast"]
    heat = explanation.relevance[1][0]
    np.testing.assert_allclose(axes.collections[2].get_array()[:89], (heat[1:] + heat[:-1]) / 2)

    fitted.explain(X[1:2]).draw(axes := Figure().subplots())
    assert [label.get_text() for label in axes.get_yticklabels()] == ["Channel 0", "Channel 1"]


def test_relevance_has_each_cases_own_shape():
    X, y = easy_problem(6, seed=0)
    cases = [case[:, :length] for case, length in zip(X, (1, 9, 20, 30, 40, 40), strict=True)]
    explanation = make_classifier("resnet(n_epochs=1)", random_state=0).fit(cases, y).explain(cases)
    assert [part.shape for part in explanation.relevance] == [case.shape for case in cases]
    explanation.draw(Figure().subplots())
