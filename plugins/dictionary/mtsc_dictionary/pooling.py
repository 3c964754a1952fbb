"""MrSEQL's last step: one multinomial logistic regression on the presence of every substring."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.sparse import csr_array, vstack
from sklearn.linear_model import LogisticRegression

from mtsc_host.arrays import Array, Floats, Ints
from mtsc_host.kit.threads import spans

_MOST_GRAM_CASES = 8000
_CHUNK_CELLS = 1 << 22


def fit_pooled(members: Array, copies: Ints, y: Ints) -> tuple[Floats, Floats]:
    """Weights of (substrings, classes) and intercepts, with C = 1 and balanced classes.

    `members` has each substring's cases as bits. One that several classes chose enters as that
    many `copies` would.
    """
    n_cases, roots = len(y), np.sqrt(copies)[:, None]

    def chunks() -> Iterator[Array]:
        for part in spans(len(members), 1 + _CHUNK_CELLS // n_cases):
            present = np.unpackbits(members[part].view(np.uint8), 1, n_cases, bitorder="little")
            yield present * roots[part].astype(np.float32)

    if not len(members):
        return np.zeros((0, y.max() + 1)), np.zeros(y.max() + 1)
    if n_cases > min(len(members), _MOST_GRAM_CASES):
        features = vstack([csr_array(chunk) for chunk in chunks()], dtype=np.float64)
        weights, intercepts = _regress(features.T.tocsr(), y)
        return weights * roots, intercepts

    # The penalty ignores rotations, so any square root of the Gram matrix gives the same model.
    gram = np.zeros((n_cases, n_cases))
    for chunk in chunks():
        gram += chunk.T @ chunk
    gram[np.diag_indices(n_cases)] += 1e-6 * gram.trace() / n_cases * np.sqrt(n_cases)
    root = cholesky(gram, lower=True, overwrite_a=True)
    weights, intercepts = _regress(root, y)
    per_case = solve_triangular(root, weights, lower=True, trans="T")
    return np.vstack([chunk @ per_case for chunk in chunks()]) * roots, intercepts


def _regress(features: Floats, y: Ints) -> tuple[Floats, Floats]:
    # scikit-learn fits two classes with one vector. That equals two opposed halves at twice the C.
    two = y.max() == 1
    model = LogisticRegression(C=1 + two, class_weight="balanced", solver="newton-cg")
    model.fit(features, y)
    if two:
        return model.coef_.T * [-0.5, 0.5], model.intercept_ * [-0.5, 0.5]
    return model.coef_.T, model.intercept_
