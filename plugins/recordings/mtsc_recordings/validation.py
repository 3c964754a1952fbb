"""Nested cross-validation: the accuracy of choosing among candidates, not the chosen one's."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from mtsc_host import BaseClassifier, progress
from mtsc_host.arrays import Array, Cases, Ints
from mtsc_host.held_out import predict_fold

#: A candidate that is this many standard errors behind the best is out of the running.
_DECISIVE = 2.5
#: Candidates that differ on no more than this share of a fold are not worth choosing between.
_TRIFLE = 0.01


class Validation(NamedTuple):
    #: (candidates, cases): each candidate's class for each case, from a fit without its fold.
    by_candidate: Ints
    #: Each case's class from the candidate that won among the other folds alone.
    chosen: Ints
    #: The candidate that wins on all the folds. A tie goes to the earlier one.
    winner: int


def validate(
    candidates: Sequence[BaseClassifier],
    X: Cases,
    y: Ints,
    groups: Ints | None,
    folds: Ints,
    together: Ints | None = None,
) -> Validation:
    """The inner folds are the outer ones, so one fit without two folds serves them both.

    The fits get `groups`. Cases with one number in `together` are one piece of evidence.
    """
    numbers = np.unique(folds).tolist()
    # With two folds, nothing is left to choose on.
    can_choose = len(candidates) > 1 and len(numbers) > 2
    n_fits = len(numbers) + can_choose * math.comb(len(numbers), 2)
    units = np.arange(len(y)) if together is None else together

    with progress.task("Cross-validating", n_fits * len(candidates)) as advance:

        @cache
        def without(candidate: int, left_out: frozenset[int]) -> Ints:
            """The predictions for the folds that are left out, and -1 for the other cases."""
            is_held = np.isin(folds, list(left_out))
            kept, held = np.flatnonzero(~is_held), np.flatnonzero(is_held)
            inner = groups if groups is not None and np.ptp(groups[kept]) else None
            predicted = np.full(len(y), -1)
            predicted[held] = predict_fold(candidates[candidate], X, y, inner, kept, held).argmax(1)
            advance()
            return predicted

        def inner_score(candidate: int, fold: int) -> int:
            return sum(
                int((without(candidate, frozenset([fold, other])) == y)[folds == other].sum())
                for other in numbers
                if other != fold
            )

        def choose(fold: int) -> int:
            own = folds == fold
            running = _in_the_running(right[:, ~own], units[~own])
            answers = by_candidate[np.ix_(running, own)]
            if (answers != answers[0]).any(axis=0).mean() <= _TRIFLE:
                # The worst of them cannot flatter the result, and takes no fit to find.
                return min(running, key=lambda candidate: right[candidate, own].sum())
            return max(running, key=lambda candidate: inner_score(candidate, fold))

        by_candidate = np.array(
            [
                np.max([without(candidate, frozenset([fold])) for fold in numbers], axis=0)
                for candidate in range(len(candidates))
            ]
        )
        right, chosen = by_candidate == y, by_candidate[0].copy()
        for fold in numbers if can_choose else ():
            chosen[folds == fold] = by_candidate[choose(fold), folds == fold]
    return Validation(by_candidate, chosen, int(right.sum(axis=1).argmax()) if can_choose else 0)


def _in_the_running(right: Array, units: Ints) -> list[int]:
    """The candidates that a paired test, with a term per unit, does not put behind the best."""
    behind = right[right.sum(axis=1).argmax()].astype(np.int64) - right
    terms = np.array([np.bincount(units, row) for row in behind])
    return np.flatnonzero(terms.sum(axis=1) <= _DECISIVE * np.linalg.norm(terms, axis=1)).tolist()
