"""Combine the models' scores into calibrated probabilities, by their held-out log loss."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from mtsc_host.arrays import Floats, Ints
from mtsc_host.kit.ridge import fit_sharpness, signed_targets

# How many cases' worth of evidence the prior shares are, and the precision of a class's offset.
_PRIOR_CASES = 5
_OFFSET_PRIOR = 4
# The share of the targets' variance that scores must explain before they are unmasked.
_LEAST_SKILL = 0.1
_N_FACTORS = 20


def stack(held_out: Floats, y: Ints, prior_shares: Floats) -> tuple[Floats, Floats]:
    """Positive weights for (models, cases, classes) scores, and offsets, to go into a softmax."""
    n_models, n_cases, n_classes = held_out.shape
    # As in Platt scaling, a little doubt in the labels keeps a perfect fit short of certainty.
    doubt = 1 / (n_cases + 2)
    wanted = (1 - doubt) * np.eye(n_classes)[y] + doubt / n_classes

    def loss(point: Floats) -> tuple[float, Floats]:
        weights, offsets = np.exp(point[:n_models]), point[n_models:]
        shares = weights / weights.sum()
        logs = log_softmax(np.tensordot(weights, held_out, 1) + offsets, axis=1)
        excess = np.exp(logs) - wanted
        value = -(wanted * logs).sum() - _PRIOR_CASES * prior_shares @ np.log(shares)
        by_weight = weights * np.tensordot(held_out, excess, 2) + _PRIOR_CASES * (
            shares - prior_shares
        )
        by_offset = excess.sum(axis=0) + _OFFSET_PRIOR * offsets
        return value + _OFFSET_PRIOR * offsets @ offsets / 2, np.append(by_weight, by_offset)

    start = np.append(np.log(3 * prior_shares), np.zeros(n_classes))
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(-12, 5)] * len(start)).x
    return np.exp(best[:n_models]), best[n_models:]


def trust(held_out: Floats, y: Ints, prior_shares: Floats, folds: Ints) -> float:
    """A factor from 0 to 1 for the stack's scores. It changes probabilities, and no prediction.

    Among many models and few cases, some look good by luck. So the stack is cross-validated in its
    turn, and the factor is its posterior mean on those scores. Beforehand, they are as likely as
    not to be worthless, and otherwise any factor is as likely as another.
    """
    scores = np.empty(held_out.shape[1:])
    for held in (folds == fold for fold in np.unique(folds)):
        weights, offsets = stack(held_out[:, ~held], y[~held], prior_shares)
        scores[held] = np.tensordot(weights, held_out[:, held], 1) + offsets
    factors = np.linspace(0, 1, _N_FACTORS + 1)
    evidence = -np.array([_log_loss(factor * scores, y) for factor in factors])
    evidence[0] += np.log(_N_FACTORS)
    return float(softmax(evidence) @ factors)


def unmask(held_out: Floats, y: Ints) -> tuple[Floats, Floats] | None:
    """A matrix and offsets that turn a ridge's scores into linear discriminants, if that pays.

    A class that lies between two others, as a middle concentration does, never gets the largest
    score from least squares (Hastie, Tibshirani and Buja, 1994). Its place among the scores shows.
    """
    n_cases, n_classes = held_out.shape
    if n_classes == 2 or n_classes**2 > n_cases / 2:
        return None
    centring = np.eye(n_classes) - 1 / n_classes
    scores = held_out @ centring
    targets = signed_targets(y) @ centring
    # Leaving a case out lowers its own class's score by about 2 / n, which would give its label
    # away. So the scores must have skill as they are, and a floor hides differences of that size.
    if np.mean((scores - targets) ** 2) > (1 - _LEAST_SKILL) * targets.var(axis=0).mean():
        return None
    means = np.array([scores[y == label].mean(axis=0) for label in range(n_classes)])
    within = np.cov(scores - means[y], rowvar=False)
    within += (1e-3 * np.trace(within) + (20 / n_cases) ** 2) * np.eye(n_classes)
    matrix = np.linalg.solve(within, means.T)
    offsets = np.log(np.bincount(y)) - (means * matrix.T).sum(axis=1) / 2
    matrix, offsets = centring @ matrix @ centring, offsets @ centring
    unmasked = held_out @ matrix + offsets
    # As in Akaike's criterion, each new parameter must earn its place.
    before, after = (_log_loss(fit_sharpness(s, y) * s, y) for s in (scores, unmasked))
    if after + n_classes**2 >= before:
        return None
    size = scores.std() / unmasked.std()
    return size * matrix, size * offsets


def _log_loss(scores: Floats, y: Ints) -> float:
    return -float(log_softmax(scores, axis=1)[np.arange(len(y)), y].sum())
