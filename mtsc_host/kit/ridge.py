"""The ridge classifier that follows a transform, with graded probabilities.

Targets are +1 and -1, one class against the rest. The intercept is not penalised, and one penalty
serves all classes: the one with the least leave-one-out squared error.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from mtsc_host.arrays import Array, Floats, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.ridge_solvers import gram_matrix, solve_dual, solve_primal
from mtsc_host.kit.rows import LANES
from mtsc_host.kit.threads import map_threads, serial_blas, spans
from mtsc_host.kit.vector import aligned_zeros, fma, load, store

_FEATURES_PER_TASK = 2048
# A feature whose spread is this small beside its mean varies only by float32 rounding.
_ROUNDING = 4 * float(np.finfo(np.float32).eps)


class Ridge(NamedTuple):
    """A fitted model. Features are always float32 (features, cases): a case per column."""

    centre: Floats32
    #: (features, classes), with the features' scale folded in.
    weights: Floats32
    intercept: Floats
    alpha: float
    #: Multiplies the scores before the softmax.
    sharpness: float

    def scores(self, features: Floats32) -> Floats:
        """(cases, classes). Not by BLAS, whose rounding would depend on the other cases."""
        n_cases = features.shape[1]
        if n_cases % LANES or not features.flags.c_contiguous:
            padded = aligned_zeros((len(features), n_cases + -n_cases % LANES))
            padded[:, :n_cases] = features
            features = padded
        sums = aligned_zeros((len(self.intercept), features.shape[1]))
        _add_products(features, self.centre, self.weights, sums)
        scores: Floats = sums.T[:n_cases] + self.intercept
        return scores

    def probabilities(self, scores: Floats) -> Floats:
        # In rows, so that a case's sum runs in one order however many cases there are.
        probabilities: Floats = softmax(np.multiply(scores, self.sharpness, order="C"), axis=1)
        return probabilities


def fit_ridge(
    features: Floats32,
    y: Ints,
    alphas: Floats,
    *,
    groups: Ints | None = None,
    scale: bool | Array = True,
    n_jobs: int | None = 1,
) -> tuple[Ridge, Floats]:
    """The model and its held-out probabilities. `features` is standardised in place.

    With `groups`, a whole group is left out at a time. Without `scale`, features are only centred;
    it may also be a flag per feature.
    """
    centre, factor = standardise(features, scale, n_jobs)
    targets = signed_targets(y)
    intercept = targets.mean(axis=0)
    with serial_blas():
        if features.shape[1] <= len(features):
            gram = gram_matrix(features, n_jobs)
            solution = solve_dual(gram, targets - intercept, alphas, groups, n_jobs)
            weights = features @ solution.coefficients.astype(np.float32)
        else:
            solution = solve_primal(features, targets - intercept, alphas, groups, n_jobs)
            weights = solution.coefficients.astype(np.float32)
    held_out = targets - solution.residuals
    weights *= factor[:, None]
    ridge = Ridge(centre, weights, intercept, solution.alpha, fit_sharpness(held_out, y))
    return ridge, ridge.probabilities(held_out)


def signed_targets(y: Ints) -> Floats:
    return np.where(y[:, None] == np.arange(y.max() + 1), 1.0, -1.0)


def standardise(
    features: Floats32, scale: bool | Array = True, n_jobs: int | None = 1
) -> tuple[Floats32, Floats32]:
    """In place. Returns each feature's mean and the factor applied, which is 0 for a constant."""
    centre, factor = np.empty((2, len(features)), np.float32)
    flags = np.full(len(features), scale, bool)
    map_threads(
        lambda rows: _standardise(features[rows], flags[rows], centre[rows], factor[rows]),
        spans(len(features), _FEATURES_PER_TASK),
        n_jobs,
    )
    return centre, factor


def fit_sharpness(held_out_scores: Floats, y: Ints) -> float:
    """The positive factor with which a softmax of the scores has the least log loss."""
    gaps = held_out_scores - held_out_scores.max(axis=1, keepdims=True)
    # As in Platt scaling, a little doubt in the labels keeps a perfect fit short of certainty.
    doubt = 2 / (len(y) + 2)
    expected = (1 - doubt) * gaps[np.arange(len(y)), y].mean() + doubt * gaps.mean()

    def loss(log_sharpness: float) -> float:
        sharpness = np.exp(log_sharpness)
        return float(np.log(np.exp(sharpness * gaps).sum(axis=1)).mean() - sharpness * expected)

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 4), options={"xatol": 1e-3}).x))


@jit(reorder=True)
def _standardise(features: Floats32, scale: Array, centre: Floats32, factor: Floats32) -> None:
    n_cases = features.shape[1]
    for f in range(len(features)):
        first, shift, squares = np.float64(features[f, 0]), 0.0, 0.0
        for i in range(n_cases):
            gap = features[f, i] - first
            shift += gap
            squares += gap * gap
        shift /= n_cases
        sd = np.sqrt(squares / n_cases - shift * shift)
        mean = np.float32(first + shift)
        varies = sd > _ROUNDING * abs(mean)
        multiplier = np.float32((1 / sd if scale[f] else 1.0) if varies else 0.0)
        centre[f], factor[f] = mean, multiplier
        for i in range(n_cases):
            features[f, i] = (features[f, i] - mean) * multiplier


@jit
def _add_products(features: Floats32, centre: Floats32, weights: Floats32, sums: Array) -> None:
    n_cases = features.shape[1]
    for f in range(len(features)):
        for first in range(0, n_cases, LANES):
            values = load(features, f * n_cases + first, LANES) - centre[f]
            for label in range(len(sums)):
                at = label * n_cases + first
                store(sums, at, fma(values, weights[f, label], load(sums, at, LANES)))
