"""MrSEQL's last step: one multinomial logistic regression on the presence of every substring."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize
from scipy.special import log_softmax

from mtsc_host.arrays import Array, Floats, Ints
from mtsc_host.kit.threads import spans

#: The most cells of features, or of their Gram matrix, that are held at once.
_MOST_CELLS = 1 << 27
_CHUNK_CELLS = 1 << 22
#: On the length of the gradient, per case.
_TOLERANCE = 3e-4

Product = Callable[[Floats], Floats]


def fit_pooled(members: Array, copies: Ints, y: Ints) -> tuple[Floats, Floats]:
    """Weights of (substrings, classes) and intercepts, with C = 1 and balanced classes.

    `members` has each substring's cases as bits. One that several classes chose enters as that
    many `copies` would.
    """
    n_cases, roots = len(y), np.sqrt(copies)[:, None]

    def chunks(size: int = 1 + _CHUNK_CELLS // n_cases) -> Iterator[tuple[slice, Array]]:
        for part in spans(len(members), size):
            present = np.unpackbits(members[part].view(np.uint8), 1, n_cases, bitorder="little")
            yield part, present * roots[part].astype(np.float32)

    def to_features(per_case: Floats) -> Floats:
        return np.vstack([chunk @ per_case for _, chunk in chunks()])

    def to_cases(weights: Floats) -> Floats:
        return np.asarray(sum(chunk.T @ weights[part] for part, chunk in chunks()))

    if not len(members):
        return np.zeros((0, y.max() + 1)), np.zeros(y.max() + 1)
    if n_cases * min(n_cases, len(members)) > _MOST_CELLS:
        weights, intercepts = _regress(to_cases, to_features, len(members), y)
    elif len(members) <= n_cases:
        features = np.vstack([chunk for _, chunk in chunks()], dtype=np.float64)
        weights, intercepts = _regress(features.T.dot, features.dot, len(members), y)
    else:
        # The penalty ignores rotations, so any square root of the Gram matrix gives the same model.
        gram = np.zeros((n_cases, n_cases))
        for _, chunk in chunks(max(n_cases, _CHUNK_CELLS // n_cases)):
            gram += chunk.T @ chunk
        gram[np.diag_indices(n_cases)] += 1e-6 * gram.trace() / np.sqrt(n_cases)
        root = cholesky(gram.T, lower=True, overwrite_a=True)
        weights, intercepts = _regress(root.dot, root.T.dot, n_cases, y)
        weights = to_features(solve_triangular(root, weights, lower=True, trans="T"))
    return weights * roots, intercepts


def _regress(
    to_cases: Product, to_features: Product, n_features: int, y: Ints
) -> tuple[Floats, Floats]:
    """Newton's method, given products with (cases, features) and with its transpose.

    The unknowns are (features + 1, classes), with the intercepts last.
    """
    sizes = np.bincount(y)
    truth, balance = np.eye(len(sizes))[y], (len(y) / len(sizes) / sizes[y])[:, None]

    def scores(flat: Floats) -> Floats:
        unknowns = flat.reshape(-1, len(sizes))
        return np.asarray(to_cases(unknowns[:-1]) + unknowns[-1])

    def gradient(flat: Floats, per_case: Floats) -> Floats:
        penalised = to_features(balance * per_case).ravel() + flat[: -len(sizes)]
        return np.append(penalised, (balance * per_case).sum(axis=0))

    @lru_cache(2)  # The point, and the one being tried.
    def logs(point: bytes) -> Floats:
        return np.asarray(log_softmax(scores(np.frombuffer(point)), axis=1))

    def objective(flat: Floats) -> tuple[float, Floats]:
        own, weights = logs(flat.tobytes()), flat[: -len(sizes)]
        loss = weights @ weights / 2 - np.sum(balance * truth * own)
        return float(loss), gradient(flat, np.exp(own) - truth)

    def curvature(flat: Floats, direction: Floats) -> Floats:
        chances, moved = np.exp(logs(flat.tobytes())), scores(direction)
        return gradient(direction, chances * (moved - (chances * moved).sum(1, keepdims=True)))

    start, options = np.zeros((n_features + 1) * len(sizes)), {"gtol": _TOLERANCE * len(y)}
    found = minimize(objective, start, (), "trust-ncg", True, hessp=curvature, options=options)
    unknowns = found.x.reshape(-1, len(sizes))
    return unknowns[:-1], unknowns[-1]
