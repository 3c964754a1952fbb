"""Nested cross-validation: the accuracy of choosing among candidates, not the chosen one's."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from mtsc_host import BaseClassifier, progress
from mtsc_host.arrays import Cases, Ints
from mtsc_host.held_out import predict_fold


class Validation(NamedTuple):
    #: (candidates, cases): each candidate's class for each case, from a fit without its fold.
    by_candidate: Ints
    #: Each case's class from the candidate that won among the other folds alone.
    chosen: Ints
    #: The candidate that wins on all the folds. A tie goes to the earlier one.
    winner: int


def validate(
    candidates: Sequence[BaseClassifier], X: Cases, y: Ints, groups: Ints | None, folds: Ints
) -> Validation:
    """The inner folds are the outer ones, so one fit without two folds serves them both."""
    numbers = np.unique(folds).tolist()
    # With two folds, nothing is left to choose on.
    can_choose = len(candidates) > 1 and len(numbers) > 2
    n_fits = len(numbers) + can_choose * len(list(combinations(numbers, 2)))

    with progress.task("Cross-validating", n_fits * len(candidates)) as advance:

        @cache
        def without(left_out: frozenset[int]) -> Ints:
            """The predictions for the folds that are left out, and -1 for the other cases."""
            is_held = np.isin(folds, list(left_out))
            kept, held = np.flatnonzero(~is_held), np.flatnonzero(is_held)
            inner = groups if groups is not None and np.ptp(groups[kept]) else None
            predicted = np.full((len(candidates), len(y)), -1)
            for row, candidate in zip(predicted, candidates, strict=True):
                row[held] = predict_fold(candidate, X, y, inner, kept, held).argmax(axis=1)
                advance()
            return predicted

        by_candidate = np.max([without(frozenset([fold])) for fold in numbers], axis=0)
        chosen = by_candidate[0].copy()
        for fold in numbers if can_choose else ():
            own = folds == fold
            if (by_candidate[:, own] == chosen[own]).all():
                continue  # Whichever wins, the predictions are the same.
            right = sum(
                (without(frozenset([fold, other])) == y)[:, folds == other].sum(axis=1)
                for other in numbers
                if other != fold
            )
            chosen[own] = by_candidate[np.argmax(right), own]
    winner = int((by_candidate == y).sum(axis=1).argmax()) if can_choose else 0
    return Validation(by_candidate, chosen, winner)
