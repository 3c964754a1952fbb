"""Weigh the views' Gram matrices so that one ridge on their sum has the least held-out error.

A prior pulls the weights towards equality. Its hold weakens as the cases grow in number, so a small
training set gets nearly the plain average, where a choice would mostly follow noise.
"""

import numpy as np
from scipy.optimize import minimize

from mtsc_host.arrays import Floats, Floats32, Ints
from mtsc_host.kit.deadline import Deadline
from mtsc_host.kit.lapack import invert_cholesky_factor
from mtsc_host.kit.ridge_solvers import gram_matrix, group_members

# The prior's precision for the logarithm of a view's weight, and of the penalty.
_VIEW_PRIOR, _PENALTY_PRIOR = 0.5, 0.1
_FIRST_PENALTY = 0.03
_MOST_STEPS = 10


def unit_gram(features: Floats32) -> tuple[Floats32, float]:
    """The centred Gram matrix with a mean diagonal of 1, and the number it was divided by."""
    gram = gram_matrix(features)
    gram -= gram.mean(axis=0, dtype=np.float64)
    gram -= gram.mean(axis=1, dtype=np.float64, keepdims=True)
    size = float(np.trace(gram, dtype=np.float64)) / len(gram) or 1.0
    return gram / np.float32(size), size


def blend(
    grams: list[Floats32], targets: Floats, groups: Ints | None, deadline: Deadline
) -> Floats:
    """Weights that sum to 1."""
    stacked, members = np.array(grams), group_members(groups)
    first = np.append(np.full(len(grams), 1 / len(grams)), _FIRST_PENALTY)
    prior = np.append(np.full(len(grams), _VIEW_PRIOR), _PENALTY_PRIOR)

    def loss(logs: Floats) -> tuple[float, Floats]:
        weights = first * np.exp(logs)
        error, slopes = held_out_error(stacked, weights, targets, members)
        # As if each case gave one normal residual, whose variance is estimated.
        scale = len(targets) / 2
        value = scale * np.log(error) + prior @ logs**2 / 2
        return value, scale * weights * slopes / error + prior * logs

    def stop_if_late(_: Floats) -> None:
        if deadline.passed:
            raise StopIteration

    logs = minimize(
        loss,
        np.zeros(len(first)),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-6, 6)] * len(first),
        callback=stop_if_late,
        options={"maxiter": _MOST_STEPS, "maxfun": 2 * _MOST_STEPS},
    ).x
    weights: Floats = np.exp(logs[:-1])
    return weights / np.sum(weights)


def held_out_error(
    grams: Floats32, weights: Floats, targets: Floats, members: list[Ints] | None
) -> tuple[float, Floats]:
    """The held-out squared error, and its slope in each weight. The last weight is the penalty."""
    n = len(targets)
    root = np.tensordot(weights[:-1].astype(np.float32), grams, 1) + np.float64(1 / n)
    # The floor keeps the matrix positive definite whatever the float32 rounding.
    root.flat[:: n + 1] += weights[-1] + 1e-4 * weights[:-1].sum()
    if not invert_cholesky_factor(root):
        return np.inf, np.zeros(len(weights))
    inverse = root @ root.T
    sums = inverse.sum(axis=0)
    inverse -= np.outer(sums, sums) / sums.sum()  # The intercept has no penalty.
    dual = inverse @ targets

    if members is None:
        residuals = dual / np.diag(inverse)[:, None]
        pulls = residuals / np.diag(inverse)[:, None]
        through_blocks = inverse * (pulls * residuals).sum(axis=1)
    else:
        (residuals, pulls), through_blocks = np.empty((2, *dual.shape)), np.empty((n, n))
        for g in members:
            block = np.linalg.inv(inverse[np.ix_(g, g)])
            residuals[g] = block @ dual[g]
            pulls[g] = block @ residuals[g]
            through_blocks[:, g] = inverse[:, g] @ pulls[g] @ residuals[g].T
    slope = 2 * (through_blocks @ inverse - inverse @ pulls @ dual.T)
    slopes = np.tensordot(grams, slope.astype(np.float32), 2) + 1e-4 * np.trace(slope)
    return float((residuals**2).sum()) + 1e-12, np.append(slopes, np.trace(slope))
