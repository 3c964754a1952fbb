"""Probabilities for training cases from models that did not see them."""

from typing import Any

import numpy as np
from sklearn.base import clone

from mtsc_host import series
from mtsc_host.arrays import Floats, Ints
from mtsc_host.base import encode
from mtsc_host.errors import MtscError
from mtsc_host.parameters import make_generator

N_FOLDS = 10


def fit_held_out(model: Any, X: Any, y: Any, groups: Any = None) -> tuple[Floats, str]:
    """Fit `model`. Return its held-out probabilities and the name of the method that made them.

    A classifier's own estimate is used if it has one, and otherwise ten-fold cross-validation.
    """
    if method := getattr(model, "held_out_method", None):
        return model.fit_held_out(X, y, groups), method
    return cross_validate(_fit(model, X, y, groups), X, y, groups)


def cross_validate(model: Any, X: Any, y: Any, groups: Any = None) -> tuple[Floats, str]:
    """As `fit_held_out`, but always by ten folds, and fitting only copies of `model`."""
    cases = series.as_cases(X)
    classes, codes = encode(y, len(cases), "y")
    group_codes = None if groups is None else encode(groups, len(cases), "groups")[1]
    folds = assign_folds(codes, group_codes, N_FOLDS, make_generator(model.random_state))
    probabilities = np.zeros((len(codes), len(classes)))
    for fold in np.unique(folds):
        held, kept = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        probabilities[held] = predict_fold(model, cases, codes, group_codes, kept, held)
    return probabilities, f"cv_{folds.max() + 1}"


def predict_fold(
    model: Any, X: Any, y: Ints, groups: Ints | None, kept: Ints, held: Ints
) -> Floats:
    """Probabilities of every class for the `held` cases, from a copy fitted on the `kept` ones."""
    probabilities = np.zeros((len(held), y.max() + 1))
    present = np.unique(y[kept])
    if len(present) == 1:
        probabilities[:, present] = 1
        return probabilities
    train, test = series.take(X, kept), series.take(X, held)
    if len(lengths := set(series.lengths(train))) == 1:
        # The only cases of another length can all fall in one fold.
        length = lengths.pop()
        if set(series.lengths(test)) != {length}:
            test = series.stretch(test, length)
    copy = _fit(clone(model), train, y[kept], None if groups is None else groups[kept])
    probabilities[:, present] = copy.predict_proba(test)
    return probabilities


def held_out_units(n_cases: int, groups: Ints | None) -> Ints:
    """Number, from 0, what is left out together: each group, or each case if there are none."""
    if groups is None:
        return np.arange(n_cases)
    distinct, units = np.unique(groups, return_inverse=True)
    if len(distinct) < 2:
        raise MtscError("all cases are in one group, so none can be held out")
    return units


def assign_folds(
    y: Ints, groups: Ints | None, n_folds: int, generator: np.random.Generator
) -> Ints:
    """Each case's fold, with the classes spread evenly and each group whole.

    There are fewer folds if there are fewer cases or groups, and none is empty.
    """
    if groups is None:
        shuffled = generator.permutation(len(y))
        folds = np.empty(len(y), np.int64)
        folds[shuffled[np.argsort(y[shuffled], kind="stable")]] = np.arange(len(y)) % n_folds
        return folds

    groups = held_out_units(len(y), groups)
    shares = np.zeros((groups.max() + 1, y.max() + 1))
    np.add.at(shares, (groups, y), 1 / np.bincount(y)[y])
    filled = np.zeros((min(n_folds, len(shares)), shares.shape[1]))
    fold_of_group = np.empty(len(shares), np.int64)
    shuffled = generator.permutation(len(shares))
    # Largest group first, each to the fold that has least of its classes, and then least in all.
    for group in shuffled[np.argsort(-np.bincount(groups)[shuffled], kind="stable")]:
        fold = np.lexsort((filled.sum(axis=1), filled @ shares[group]))[0]
        fold_of_group[group] = fold
        filled[fold] += shares[group]
    return fold_of_group[groups]


def _fit(model: Any, X: Any, y: Any, groups: Any) -> Any:
    return model.fit(X, y) if groups is None else model.fit(X, y, groups)
