import numpy as np
import pytest
from scipy.special import softmax
from sklearn.exceptions import NotFittedError

from mtsc_host import BaseClassifier, MtscError, series
from mtsc_host.held_out import assign_folds, fit_held_out
from mtsc_host.testing import CHECKS, check_classifier, easy_problem

NAN = np.nan


class Nearest(BaseClassifier):
    def __init__(self, random_state=None, n_jobs=1):
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X, y):
        self.cases_, self.y_ = X.copy(), y

    def _predict_proba(self, X):
        distances = ((X[:, None] - self.cases_) ** 2).sum(axis=(2, 3))
        nearest = np.stack([distances[:, self.y_ == c].min(axis=1) for c in np.unique(self.y_)], 1)
        return softmax(-nearest / (nearest.mean(axis=1, keepdims=True) + 1e-300), axis=1)


def test_a_sound_classifier_conforms():
    check_classifier(Nearest())


def after_fit(change):
    return {"_fit": lambda self, X, y: (Nearest._fit(self, X, y), change(self, X))}


def after_predict(change):
    return {"_predict_proba": lambda self, X: change(self, X, Nearest._predict_proba(self, X))}


def nan_when(condition):
    return after_predict(lambda self, X, p: p * NAN if condition(self, X) else p)


FAULTS = {
    "estimator": after_fit(lambda self, X: setattr(self, "cases_", X)),
    "scikit_learn": {"predict": lambda self, X: Nearest.predict(self, X).astype(str)},
    "probabilities_and_labels": after_predict(lambda self, X, p: np.eye(3)[p.argmax(axis=1)]),
    "seed": after_predict(lambda self, X, p: softmax(p * self.n_jobs, axis=1)),
    "independence": after_predict(lambda self, X, p: softmax(p * X.std(), axis=1)),
    "input_forms": nan_when(lambda self, X: X.shape[1] == 1),
    "lengths": {"handles_unequal_lengths": True},
    "gaps": {"_regular": lambda self, cases, gaps: cases},
    "constant_channels": nan_when(lambda self, X: not X.std(axis=2).all()),
    "short_series": after_fit(lambda self, X: X[0, 0, 8]),
    "rare_classes": nan_when(lambda self, X: np.bincount(self.y_).min() < 2),
    "units": after_fit(lambda self, X: setattr(self, "cases_", X.astype(np.float32))),
    "refusals": {"_prepare": lambda self, X: np.clip(X, -9, 9)},
    "state": after_fit(lambda self, X: setattr(self, "extra_", [{"key": object()}])),
    "held_out": {"held_out_method": "OOB"},
    "groups": nan_when(lambda self, X: self.groups_ is not None),
}


@pytest.mark.parametrize("check", CHECKS)
def test_every_check_can_fail(check):
    Faulty = type("Faulty", (Nearest,), FAULTS[check])
    with pytest.raises(AssertionError, match=f"\n  {check}: (?!Pickl)"):
        check_classifier(Faulty(), skip=set(CHECKS) - {check})


def test_gaps_are_interpolated_and_an_empty_channel_takes_the_training_mean():
    X = np.array([[[NAN, 1, NAN, NAN, 4, NAN]], [[NAN] * 6]])
    model = Nearest().fit(X, ["a", "b"])
    np.testing.assert_array_equal(model.cases_[:, 0], [[1, 1, 2, 3, 4, 4], [2.5] * 6])
    assert np.isnan(X).sum() == 10


def test_lengths_are_stretched_to_the_longest_within_twice_the_mean():
    model = Nearest().fit([[0, 4], [0, 1, 2, 3, 9]], ["a", "b"])
    np.testing.assert_array_equal(model.cases_[:, 0], [[0, 1, 2, 3, 4], [0, 1, 2, 3, 9]])
    assert Nearest().fit([np.ones(10)] * 9 + [np.ones(910)], np.arange(10) % 2).length_ == 200


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        (np.ones(4), "ab", r"shape \(4,\)"),
        (np.ones((2, 0)), "ab", "empty"),
        ([], "", "empty"),
        ([["1", "x"], ["2", "3"]], "ab", "real numbers"),
        (np.ones((2, 3), complex), "ab", "complex"),
        ([[[1, 2], [3]], [[1, 2], [3, 4]]], "ab", "one length for a case's channels"),
        ([np.ones((2, 5)), np.ones((3, 4))], "ab", "case 1 has 3 channels and case 0 has 2"),
        ([[1, NAN], [1, 1e200]], "ab", "past the limit of 1e.100, in case 1, channel 0, at time 1"),
        ([[1], [2]], ["a", NAN], "no value for case 1"),
        ([[1], [2]], [None, "a"], "no value for case 0"),
    ],
)
def test_bad_input_is_refused_and_leaves_no_half_fitted_model(X, y, cause):
    model = Nearest().fit(*easy_problem(6, seed=0))
    with pytest.raises(MtscError, match=cause):
        model.fit(X, list(y))
    with pytest.raises(NotFittedError):
        model.predict([[1]])


def test_the_text_nan_is_a_label():
    assert list(Nearest().fit([[1], [2]], np.array(["nan", "NA"], object)).classes_) == [
        "NA",
        "nan",
    ]


def test_folds_spread_classes_and_keep_groups_whole():
    generator, y = np.random.default_rng(0), np.repeat([0, 1], [40, 20])
    folds = assign_folds(y, None, 10, generator)
    assert all(list(np.bincount(y[folds == fold])) == [4, 2] for fold in range(10))
    groups = np.arange(60) // 5
    folds = assign_folds(y, groups, 4, generator)
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    assert all(list(np.bincount(y[folds == fold])) == [10, 5] for fold in range(4))


def test_cross_validation_does_not_see_the_case_or_its_group():
    generator, groups = np.random.default_rng(0), np.arange(120) // 2
    X, y = generator.normal(size=(60, 20))[groups], groups % 2
    leaky, method = fit_held_out(Nearest(0), X, y)
    honest = Nearest(0).fit_held_out(X, y, groups)
    assert method == "cv_10"
    assert np.mean(honest.argmax(axis=1) == y) < 0.7 < 0.85 < np.mean(leaky.argmax(axis=1) == y)


def test_cross_validation_survives_a_lone_class_and_a_lone_length():
    X = [*series.as_cases(np.arange(12).reshape(3, 4)), np.ones((1, 7))]
    probabilities, method = fit_held_out(Nearest(0), X, ["b", "b", "a", "b"])
    assert method == "cv_4"
    np.testing.assert_array_equal(probabilities[2], [0, 1])
