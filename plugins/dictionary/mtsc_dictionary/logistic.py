"""Many two-class logistic regressions on one matrix X, solved together.

The steps and stopping rules are those of liblinear's Newton method (Galli and Lin, 2021). Every
vector in that method is X.T times a coefficient per case, so only those coefficients are held: a
few hundred numbers per problem in place of millions.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from mtsc_host.arrays import Floats

#: Multiplies (cases, problems) by X @ X.T.
Product = Callable[[Floats], Floats]

_MOST_NEWTON_STEPS = 100
_MOST_CG_STEPS = 200
_MOST_HALVINGS = 20


def fit_logistic(product: Product, signs: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """Minimise |w|^2 / 2 plus the log loss, for each column of `signs`: +1, -1, or 0 if held out.

    Returns A, where the weights are X.T @ A, and every case's score.
    """
    coefficients, scores = np.zeros((2, *signs.shape))
    rarer = np.minimum((signs > 0).sum(axis=0), (signs < 0).sum(axis=0))
    enough = tolerance * np.maximum(rarer, 1) / np.abs(signs).sum(axis=0)
    active = np.arange(signs.shape[1])
    for step in range(_MOST_NEWTON_STEPS):
        a, z, y = coefficients[:, active], scores[:, active], signs[:, active]
        wrong = expit(-y * z)
        descent = y * wrong - a
        image = product(descent)
        slope = np.sqrt(np.maximum(_dot(descent, image), 0))
        if step == 0:
            enough *= slope
        if not (going := slope > enough[active]).any():
            break
        active = active[going]
        a, z, y, wrong, descent, image = (v[:, going] for v in (a, z, y, wrong, descent, image))
        move, change = _newton_direction(product, descent, image, y * y * wrong * (1 - wrong))
        size = _backtrack(a, z, y, move, change, _dot(descent, change))
        coefficients[:, active], scores[:, active] = a + size * move, z + size * change
        if not len(active := active[size > 0]):
            break
    return coefficients, scores


def _newton_direction(
    product: Product, residual: Floats, image: Floats, curvature: Floats
) -> tuple[Floats, Floats]:
    """Conjugate gradients, until a step adds little. An image is its vector times X @ X.T."""
    move, change = np.zeros((2, *residual.shape))
    direction, direction_image = residual, image
    length = _dot(residual, image)
    tolerance, gained = np.minimum(0.5, length**0.25), np.zeros(len(length))
    active = np.arange(len(length))
    for step in range(1, _MOST_CG_STEPS + 1):
        bent = direction + curvature * direction_image
        size = length / _dot(bent, direction_image)
        move[:, active] += size * direction
        change[:, active] += size * direction_image
        gain = size * length / 2
        gained[active] += gain
        if not (going := step * gain > tolerance[active] * gained[active]).any():
            break
        residual, image = residual - size * bent, image.copy()
        image[:, going] -= size[going] * product(bent[:, going])
        before, length = length, _dot(residual, image)
        # What is left of a residual that has vanished is rounding error.
        if not (going := going & (length > 1e-14 * before)).any():
            break
        direction = residual + length / before * direction
        direction_image = image + length / before * direction_image
        active, length = active[going], length[going]
        residual, image, direction, direction_image, curvature = (
            v[:, going] for v in (residual, image, direction, direction_image, curvature)
        )
    return move, change


def _backtrack(
    a: Floats, z: Floats, y: Floats, move: Floats, change: Floats, fall: Floats
) -> Floats:
    """Halve each step until the objective falls by a hundredth of what its slope promises."""

    def objective(size: Floats) -> Floats:
        scores = z + size * change
        margins = y * scores
        losses = np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)
        return _dot(a + size * move, scores) / 2 + _dot(y * y, losses)

    size = np.ones(len(fall))
    before = objective(np.zeros(len(fall)))
    for _ in range(_MOST_HALVINGS):
        if (good := objective(size) <= before - 0.01 * size * fall).all():
            break
        size[~good] /= 2
    return np.where(good, size, 0)


def _dot(left: Floats, right: Floats) -> Floats:
    columns: Floats = np.einsum("ij,ij->j", left, right)
    return columns
