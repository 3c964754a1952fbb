"""The conformance suite: what every classifier promises, ours and third parties' alike."""

import pickle
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from mtsc_host.arrays import Floats, Labels
from mtsc_host.classifiers import make_classifier
from mtsc_host.state import impurities

LABELS = np.array(["walk", "Run", "sit down"])
N_CHANNELS = 2
LENGTH = 40
#: On a problem that any sound method solves. Chance is a third.
LEAST_ACCURACY = 0.75
#: A network's arithmetic may round differently in a batch of another size.
BATCH_TOLERANCE = 1e-5


def check_classifier(classifier: Any, *, skip: Collection[str] = ()) -> None:
    """Raise an AssertionError that lists every promise which `classifier` breaks.

    Pass an unfitted estimator or a name such as `"rocket(n_kernels=200)"`. It is fitted about
    thirty times on two dozen short cases. `skip` takes names from `CHECKS`.
    """
    if unknown := set(skip) - set(CHECKS):
        raise ValueError(f"cannot skip {sorted(unknown)}; the checks are {list(CHECKS)}")
    trial = _Trial(make_classifier(classifier) if isinstance(classifier, str) else classifier)
    failures: dict[str, Exception] = {}
    for name, check in CHECKS.items():
        try:
            if name not in skip:
                check(trial)
        except Exception as error:
            failures[name] = error
    if failures:
        lines = (f"\n  {name}: {type(e).__name__}: {e}" for name, e in failures.items())
        causes = ExceptionGroup("the failed checks", list(failures.values()))
        raise AssertionError(f"{classifier} fails these checks:{''.join(lines)}") from causes


def easy_problem(n_cases: int, seed: int, length: int = LENGTH) -> tuple[Floats, Labels]:
    """Three classes that differ in frequency and shape, in every channel."""
    generator = np.random.default_rng(seed)
    codes = generator.permutation(n_cases) % len(LABELS)
    cycles = np.array([1.5, 4, 9])[codes, None, None]
    phase = generator.uniform(-0.3, 0.3, (n_cases, 1, 1)) + np.arange(N_CHANNELS)[:, None]
    waves = np.sin(2 * np.pi * cycles * np.linspace(0, 1, length) + phase)
    return waves + generator.normal(0, 0.1, waves.shape), LABELS[codes]


class _Trial:
    """The classifier under test, the data, and one fit that many checks share."""

    def __init__(self, classifier: Any) -> None:
        self.classifier = classifier
        self.X, self.y = easy_problem(24, seed=0)
        self.test_X, self.test_y = easy_problem(21, seed=1)

    def fresh(self, **params: Any) -> Any:
        return clone(self.classifier).set_params(**{"random_state": 0, "n_jobs": 1} | params)

    @cached_property
    def model(self) -> Any:
        return self.fresh().fit(self.X.copy(), self.y)

    @cached_property
    def probabilities(self) -> Floats:
        return _probabilities(self.model, self.test_X.copy())

    def learns(self, X: Any, test_X: Any, what: str, y: Any = None) -> Any:
        model = self.fresh().fit(X, self.y if y is None else y)
        best = _probabilities(model, test_X).argmax(axis=1)
        _accurate(np.mean(model.classes_[best] == self.test_y), what)
        return model

    def repeats(self, model: Any, what: str) -> None:
        same = np.array_equal(model.predict_proba(self.test_X), self.probabilities)
        _expect(same, f"{what} changes the probabilities")


def _expect(holds: Any, complaint: str) -> None:
    if not holds:
        raise AssertionError(complaint)


def _accurate(accuracy: float, what: str) -> None:
    _expect(accuracy >= LEAST_ACCURACY, f"accuracy is {accuracy:.2f} {what}")


def _distributions(values: Floats, n_cases: int, model: Any) -> Floats:
    shape = (n_cases, len(model.classes_))
    _expect(values.shape == shape, f"probabilities have shape {values.shape}, not {shape}")
    sound = (values >= 0).all() and np.allclose(values.sum(axis=1), 1, rtol=0, atol=1e-6)
    _expect(sound, "probabilities are negative or NaN, or do not sum to 1")
    return values


def _probabilities(model: Any, X: Any) -> Floats:
    return _distributions(model.predict_proba(X), len(X), model)


@contextmanager
def _refused(what: str, *mentions: str, kind: type[Exception] = ValueError) -> Iterator[None]:
    try:
        yield
    except kind as error:
        for word in mentions:
            _expect(re.search(rf"\b{word}\b", str(error)), f"refusing {what} omits '{word}'")
    else:
        raise AssertionError(f"{what} is not refused")


#: Each check by name, in the order that they run.
CHECKS: dict[str, Callable[[_Trial], None]] = {}


def _check(function: Callable[[_Trial], None]) -> Callable[[_Trial], None]:
    CHECKS[function.__name__.lstrip("_")] = function
    return function


@_check
def _estimator(trial: _Trial) -> None:
    model, X, y = trial.fresh(), trial.X.copy(), trial.y.copy()
    _expect(is_classifier(model), "scikit-learn does not take it for a classifier")
    with _refused("predicting before fitting", kind=NotFittedError):
        model.predict(X)
    before = repr(model.get_params())
    _expect(model.fit(X, y) is model, "fit does not return self")
    model.predict(X)
    _expect(repr(model.get_params()) == before, "fit changes the parameters")
    _expect((X == trial.X).all() and (y == trial.y).all(), "the caller's data is changed")
    X[:] = 0
    trial.repeats(model, "fitting again, or changing the training array afterwards,")
    trial.repeats(pickle.loads(pickle.dumps(model)), "pickling")


@_check
def _scikit_learn(trial: _Trial) -> None:
    X, y = easy_problem(36, seed=2)
    pipeline = make_pipeline(FunctionTransformer(np.negative), trial.fresh())
    _accurate(cross_val_score(pipeline, X, y, cv=2, error_score="raise").mean(), "in a pipeline")
    search = GridSearchCV(trial.fresh(), {"random_state": [1]}, cv=2, error_score="raise")
    codes = 10 * np.unique(y, return_inverse=True)[1]
    _accurate(search.fit(X, codes).score(X, codes), "in a grid search with numbers for labels")


@_check
def _probabilities_and_labels(trial: _Trial) -> None:
    model = trial.model
    _expect(list(model.classes_) == sorted(LABELS), "classes_ is not the sorted labels")
    _accurate(model.score(trial.test_X, trial.test_y), "on an easy problem")
    # Noise and blends of two classes belong to no class clearly.
    noise = np.random.default_rng(3).normal(0, 0.7, trial.X.shape)
    unclear = np.concatenate([noise, (trial.X + trial.X[::-1]) / 2])
    values = _probabilities(model, unclear)
    best = model.classes_[values.argmax(axis=1)]
    _expect(np.array_equal(model.predict(unclear), best), "predict is not the argmax")
    if getattr(model, "graded_probabilities", True):
        _expect(((values > 0) & (values < 1)).any(), "probabilities are only ever 0 or 1")


@_check
def _seed(trial: _Trial) -> None:
    model = trial.fresh(n_jobs=2).fit(*easy_problem(6, seed=4, length=LENGTH // 2))
    trial.repeats(model.fit(trial.X, trial.y), "n_jobs=2, or an earlier fit,")


@_check
def _independence(trial: _Trial) -> None:
    X, expected = trial.test_X, trial.probabilities
    among_strangers = np.concatenate([100 * X[:5] + 7, X[::-1]])
    for values, reference in [
        (trial.model.predict_proba(among_strangers)[5:], expected[::-1]),
        *((trial.model.predict_proba(X[[case]]), expected[[case]]) for case in range(3)),
    ]:
        same = np.allclose(values, reference, rtol=0, atol=BATCH_TOLERANCE)
        _expect(same, "a case's probabilities depend on the other cases in the call")


@_check
def _input_forms(trial: _Trial) -> None:
    read_only = np.asfortranarray(trial.test_X)
    read_only.flags.writeable = False
    for form in (read_only, list(trial.test_X), trial.test_X.tolist()):
        same = np.array_equal(trial.model.predict_proba(form), trial.probabilities)
        _expect(same, "the same values in a list or another memory order give another result")
    whole = np.round(100 * trial.X[:, 0]).astype(np.int32)
    trial.learns(whole, 100 * trial.test_X[:, :1], "on (cases, time) integers")


@_check
def _lengths(trial: _Trial) -> None:
    def ragged(n_cases: int, seed: int, shortest: int) -> list[Floats]:
        sizes = shortest + np.arange(n_cases) % 5
        return [easy_problem(n_cases, seed, int(size))[0][i] for i, size in enumerate(sizes)]

    test_X = ragged(len(trial.test_y), 1, LENGTH - 1)
    model = trial.learns(ragged(len(trial.y), 0, LENGTH - 2), test_X, "on unequal lengths")
    extremes = [np.tile(test_X[1], 3), test_X[2][:, :1], test_X[0]]
    alone = [_probabilities(model, case[None])[0] for case in extremes]
    same = np.allclose(_probabilities(model, extremes), alone, rtol=0, atol=BATCH_TOLERANCE)
    _expect(same, "a case's probabilities depend on the other cases' lengths")


@_check
def _gaps(trial: _Trial) -> None:
    generator = np.random.default_rng(5)
    X, test_X = (
        np.where(generator.random(part.shape) < 0.03, np.nan, part)
        for part in (trial.X, trial.test_X)
    )
    X[0, 0] = test_X[0, 1] = X[1, :, 0] = test_X[1, :, -1] = np.nan
    trial.learns(X, test_X, "with gaps")


@_check
def _constant_channels(trial: _Trial) -> None:
    X, test_X = (np.insert(part, 1, 0.1, axis=1) for part in (trial.X, trial.test_X))
    model = trial.learns(X, test_X, "beside a constant channel")
    _probabilities(model, np.zeros_like(test_X))
    _probabilities(trial.fresh().fit(np.ones_like(X), trial.y), test_X)


@_check
def _short_series(trial: _Trial) -> None:
    for length in (1, 2, 5):
        model = trial.fresh().fit(trial.X[..., :length], trial.y)
        _probabilities(model, trial.test_X[..., :length])


@_check
def _rare_classes(trial: _Trial) -> None:
    X = np.concatenate([trial.X, np.random.default_rng(6).normal(size=trial.X[:1].shape)])
    model = trial.learns(X, trial.test_X, "beside a class of one", np.append(trial.y, "rare"))
    _expect("rare" in model.classes_, "a class with one case is missing from classes_")
    pair = [np.flatnonzero(trial.y == label)[0] for label in LABELS[:2]]
    _probabilities(trial.fresh().fit(trial.X[pair], trial.y[pair]), trial.test_X)


@_check
def _units(trial: _Trial) -> None:
    original = trial.model.score(trial.test_X, trial.test_y)
    for what, scale, shift in [
        ("times 1e-9", 1e-9, 0),
        ("times 1e9", 1e9, 0),
        ("plus 1e9", 1, 1e9),
    ]:
        model = trial.learns(trial.X * scale + shift, trial.test_X * scale + shift, f"on X {what}")
        accuracy = model.score(trial.test_X * scale + shift, trial.test_y)
        _expect(accuracy >= original - 0.1, f"accuracy falls to {accuracy:.2f} on X {what}")


@_check
def _refusals(trial: _Trial) -> None:
    infinite = trial.X.copy()
    infinite[3, 1, 7] = -np.inf
    with _refused("infinity in training", "infinity"):
        trial.fresh().fit(infinite, trial.y)
    with _refused("infinity in prediction", "infinity"):
        trial.model.predict(infinite)
    with _refused("one class", "class"):
        trial.fresh().fit(trial.X, np.full(len(trial.X), "walk"))
    with _refused("too few labels"):
        trial.fresh().fit(trial.X, trial.y[:-1])
    for count in (N_CHANNELS - 1, N_CHANNELS + 1):
        with _refused("another channel count", str(count), str(N_CHANNELS)):
            trial.model.predict(np.ones((4, count, LENGTH)))
    with _refused("another length", str(LENGTH - 3), str(LENGTH)):
        trial.model.predict(trial.test_X[..., :-3])


@_check
def _state(trial: _Trial) -> None:
    found = list(impurities(trial.model))
    _expect(not found, f"fitted state is not plain arrays and numbers: {', '.join(found[:5])}")


@_check
def _held_out(trial: _Trial) -> None:
    if getattr(trial.classifier, "held_out_method", None) is None:
        return
    model = trial.fresh()
    values = _distributions(model.fit_held_out(trial.X, trial.y), len(trial.y), model)
    _accurate(np.mean(model.classes_[values.argmax(axis=1)] == trial.y), "on held-out cases")
    trial.repeats(model, "asking for held-out probabilities")


@_check
def _groups(trial: _Trial) -> None:
    groups = [f"subject {case % 4}" for case in range(len(trial.y))]
    model = trial.fresh().fit(trial.X, trial.y, groups)
    _accurate(model.score(trial.test_X, trial.test_y), "when groups are given")
