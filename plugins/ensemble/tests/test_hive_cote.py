import time

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from mtsc_ensemble import HiveCoteClassifier, combine_files
from mtsc_host import BaseClassifier, MtscError, load_problem, make_classifier, run_experiment
from mtsc_host.kit.per_channel import PerChannelClassifier
from mtsc_host.registry import Registry
from mtsc_host.testing import check_classifier, easy_problem
from mtsc_results import read_results, results_path
from mtsc_rocket import RocketTransformer

FITS = []


class Scripted(BaseClassifier):
    """Right on the first `right` training cases, and sure of class `vote` ever after."""

    held_out_method = "script"
    fails = None

    def __init__(self, right=0, vote=0, time_limit=None, random_state=None, n_jobs=1):
        self.right, self.vote, self.time_limit = right, vote, time_limit
        self.random_state, self.n_jobs = random_state, n_jobs

    def _fit(self, X, y):
        raise AssertionError("a component is fitted once, with its estimate")

    def _fit_held_out(self, X, y):
        if self.vote == self.fails:
            raise KeyboardInterrupt
        FITS.append((self.vote, self.time_limit))
        return np.eye(3)[np.where(np.arange(len(y)) < self.right, y, (y + 1) % 3)]

    def _predict_proba(self, X):
        return np.eye(3)[[self.vote] * len(X)]


@pytest.fixture(autouse=True)
def _importable(monkeypatch):
    """Checkpoints find a class by its module's name."""
    monkeypatch.setattr(Scripted, "__module__", "mtsc_ensemble.hive_cote")
    monkeypatch.setattr("mtsc_ensemble.hive_cote.Scripted", Scripted, raising=False)
    FITS.clear()


def test_weights_are_training_accuracies_to_the_fourth_power():
    X, y = easy_problem(12, seed=0)
    model = HiveCoteClassifier([Scripted(12, 0), Scripted(6, 1), Scripted(0, 2)]).fit(X, y)
    assert list(model.accuracies_.values()) == [1, 0.5, 0]
    np.testing.assert_allclose(model.predict_proba(X[:1]), [[16 / 17, 1 / 17, 0]])
    useless = HiveCoteClassifier([Scripted(0, 0), Scripted(0, 1)]).fit(X, y)
    np.testing.assert_allclose(useless.predict_proba(X[:1]), [[0.5, 0.5, 0]])


def test_weights_by_channel_point_to_the_channel_that_matters():
    X, y = easy_problem(30, seed=0)
    X[:, 0] = np.random.default_rng(0).normal(size=X[:, 0].shape)
    components = [PerChannelClassifier("rocket(n_kernels=50)"), "rocket(n_kernels=50)"]
    model = HiveCoteClassifier(components, random_state=0).fit(X, y)
    ((name, weights),) = model.weights_by_channel_.items()
    assert weights.sum() == pytest.approx(model.weights_[name])
    assert weights[1] > 5 * weights[0]
    axes = Figure().subplots()
    model.explain(X).draw(axes)
    assert sum(bar.get_height() for bar in axes.patches) == pytest.approx(1)


def test_a_live_fit_equals_the_components_combined():
    X, y = easy_problem(18, seed=0)
    X = X + np.random.default_rng(0).normal(0, 2, X.shape)
    names = ["rocket(n_kernels=5)", "rocket(n_kernels=50)"]
    parts = [make_classifier(name, random_state=3) for name in names]
    trains = [part.fit_held_out(X, y) for part in parts]
    codes = np.unique(y, return_inverse=True)[1]
    train, test = HiveCoteClassifier.combine(trains, codes, [p.predict_proba(-X) for p in parts])
    model = HiveCoteClassifier(",".join(names), random_state=3)
    np.testing.assert_array_equal(model.fit_held_out(X, y), train)
    np.testing.assert_array_equal(model.predict_proba(-X), test)


def test_a_pipeline_can_be_a_component_and_gets_the_seed():
    X, y = easy_problem(24, seed=0)
    pipeline = make_pipeline(RocketTransformer(50), GaussianNB())
    model = HiveCoteClassifier([pipeline], random_state=3).fit(X, y)
    assert model.components_[repr(pipeline)][0].random_state == 3
    assert model.score(*easy_problem(30, seed=1)) > 0.9


def test_unused_time_passes_to_later_components(monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 10.0 * len(FITS))
    parts = [Scripted(vote=0), Scripted(vote=1, time_limit=7), Scripted(vote=2)]
    HiveCoteClassifier(parts, time_limit=90).fit(*easy_problem(6, seed=0))
    assert FITS == [(2, 30), (1, 7), (0, 70)]


def test_an_interrupted_fit_keeps_its_finished_components(tmp_path, monkeypatch):
    X, y = easy_problem(6, seed=0)
    parts = [Scripted(6, 0), Scripted(3, 1), Scripted(2, 2)]
    model = HiveCoteClassifier(parts, time_limit=60, checkpoint_dir=str(tmp_path), random_state=0)
    monkeypatch.setattr(Scripted, "fails", 0)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    monkeypatch.setattr(Scripted, "fails", None)
    model.set_params(n_jobs=2).fit(X, y)
    assert [vote for vote, _ in FITS] == [2, 1, 0]
    assert list(model.accuracies_.values()) == [1, 1 / 2, 1 / 3]
    model.fit(X + 1, y).set_params(time_limit=70).fit(X, y).set_params(random_state=1).fit(X, y)
    assert len(FITS) == 12


def test_a_missing_plugin_is_named_before_any_fit(monkeypatch):
    monkeypatch.setattr("mtsc_host.classifiers.installed", Registry)
    with pytest.raises(MtscError, match=r"no classifier 'rocket'.*mtsc-rocket"):
        HiveCoteClassifier(["rocket", Scripted()]).fit(*easy_problem(6, seed=0))
    assert not FITS


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"components": ()}, "at least one"),
        ({"components": "rocket, rocket"}, "twice"),
        ({"components": [3]}, "a classifier or its name"),
        ({"components": "rocket", "time_limit": -1}, "time_limit must be"),
        ({"components": "rocket", "checkpoint_dir": True}, "checkpoint_dir must be a folder"),
    ],
)
def test_bad_parameters_are_named(params, message):
    with pytest.raises(MtscError, match=message):
        HiveCoteClassifier(**params).fit(*easy_problem(6, seed=0))


SMALL = "stc(n_candidates=100,n_trees=10),tsf(n_trees=10),rise(n_trees=10),cboss(n_candidates=5)"


def test_conformance():
    check_classifier(HiveCoteClassifier(SMALL))


def test_a_run_builds_from_files_what_a_live_fit_gives(shared, tmp_path):
    problem = load_problem("ERing", data_dir=shared / "data/uea")
    run = run_experiment("stc,hive-cote", problem, tmp_path, resamples=[1], jobs=1)
    assert (run.n_run, run.failures) == (5, [])
    train, test = problem.resample(1)
    model = make_classifier("hive-cote", random_state=1).fit(train.X, train.y)
    assert list(model.weights_by_channel_) == ["stc", "tsf", "rise", "cboss"]
    written = read_results(results_path(tmp_path, "hive-cote", "ERing", "test", 1))
    columns = [written.classes.index(label) for label in model.classes_]
    for built in (written, combine_files(tmp_path, "ERing", 1)[1]):
        np.testing.assert_allclose(built.probabilities[:, columns], model.predict_proba(test.X))
    assert written.accuracy > 0.9
