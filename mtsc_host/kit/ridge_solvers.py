"""Ridge regression at the penalty with the least leave-one-out error, without refitting.

With H the hat matrix, a left-out case's residual is its training residual over 1 - H[i, i], and a
left-out group's is found from its block of I - H. Features and targets are centred, and callers
hold `serial_blas()`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from mtsc_host.arrays import Array, Floats, Floats32, Ints
from mtsc_host.kit.lapack import invert_cholesky_factor
from mtsc_host.kit.threads import map_threads, spans, thread_count

# Up to this many cases, factorising in float64 costs little beside the transform.
_ALWAYS_FLOAT64 = 1000
# Penalties are tried side by side only while their factors fit in this many values.
_CONCURRENT_VALUES = 2**28
# Past this many values, the rotated features are kept in float32.
_FLOAT64_VALUES = 10**8


class Solution(NamedTuple):
    alpha: float
    #: A row per case from `solve_dual`, and a row per feature from `solve_primal`.
    coefficients: Floats
    #: Target minus held-out prediction.
    residuals: Floats
    training_error: float

    @property
    def error(self) -> float:
        return float(np.mean(self.residuals**2))


def gram_matrix(columns: Floats32, n_jobs: int | None = 1) -> Floats32:
    """`columns.T @ columns`, in tiles that do not depend on the number of threads."""
    size = columns.shape[1]
    gram = np.empty((size, size), np.float32)
    tiles = spans(size, min(1024, max(64, 16 * -(-size // 32))))

    def fill(pair: tuple[slice, slice]) -> None:
        tile = columns[:, pair[0]].T @ columns[:, pair[1]]
        gram[pair], gram[pair[::-1]] = tile, tile.T

    # The diagonal tiles take half as long, so they go last to even out the threads.
    pairs = [(a, b) for index, a in enumerate(tiles) for b in tiles[:index]]
    map_threads(fill, pairs + [(a, a) for a in tiles], n_jobs)
    return gram


def rounding_error(gram: Array) -> float:
    """The size below which a float32 Gram matrix's eigenvalues mean nothing."""
    return float(20 * float(np.finfo(np.float32).eps) * np.sqrt(len(gram)) * _typical(gram))


def solve_dual(
    gram: Array, targets: Floats, alphas: Floats, groups: Ints | None, n_jobs: int | None = 1
) -> Solution:
    """From the cases' Gram matrix. A few Cholesky factors cost less than one eigendecomposition."""
    n = len(gram)
    members = group_members(groups)
    typical, float32_error = _typical(gram), rounding_error(gram)

    def solve(alpha: float) -> Solution | None:
        dtype = np.float32 if n > _ALWAYS_FLOAT64 and alpha > float32_error else np.float64
        # Centring left the constant vector with eigenvalue 0. Lifting it to a typical size keeps
        # the matrix well conditioned, and its share of the inverse is taken out again below.
        root = np.add(gram, typical / n, dtype=dtype, order="C")
        root.flat[:: n + 1] += alpha
        if not invert_cholesky_factor(root):
            return None  # This penalty is lost in the Gram matrix's rounding error.
        constant = 1 / (n * (typical + alpha))
        dual = (root @ (root.T @ targets.astype(dtype))).astype(np.float64)
        # I - H is alpha * (root @ root.T - constant), and the training residual is alpha * dual.
        if members is None:
            residuals = dual / (np.einsum("ij,ij->i", root, root) - constant)[:, None]
        else:
            residuals = np.empty_like(dual)
            for g in members:
                residuals[g] = np.linalg.solve(_self_product(root[g]) - constant, dual[g])
        return Solution(alpha, dual, residuals, float(np.mean((alpha * dual) ** 2)))

    at_once = 1 if n < 128 else max(1, min(thread_count(n_jobs), _CONCURRENT_VALUES // n**2))
    return _best(solve, alphas, at_once)


def solve_primal(
    features: Floats32, targets: Floats, alphas: Floats, groups: Ints | None, n_jobs: int | None = 1
) -> Solution:
    """For more cases than features. One eigendecomposition serves every penalty."""
    n = features.shape[1]
    members = group_members(groups)
    values, vectors = eigh(gram_matrix(features.T, n_jobs).astype(np.float64), driver="evd")
    # Directions below the rounding error hold only noise.
    kept = values > 4 * np.finfo(np.float32).eps * values[-1]
    values, vectors = values[kept], vectors[:, kept]
    dtype = np.float64 if features.size <= _FLOAT64_VALUES else np.float32
    rotated, vectors = np.empty((n, len(values)), dtype), vectors.astype(dtype, copy=False)
    map_threads(
        lambda cases: np.matmul(features[:, cases].T, vectors, out=rotated[cases]),
        spans(n, 1024),
        n_jobs,
    )
    projected = rotated.T @ targets.astype(dtype)

    def solve(alpha: float) -> Solution:
        shrink = (1 / (values + alpha)).astype(dtype)
        coefficients = shrink[:, None] * projected
        errors = targets - rotated @ coefficients
        if members is None:
            leverage = 1 / n + np.einsum("ij,ij,j->i", rotated, rotated, shrink)
            residuals = errors / (1 - leverage)[:, None]
        else:
            residuals = np.empty_like(errors)
            for g in members:
                residuals[g] = _leave_out(rotated[g] * np.sqrt(shrink), errors[g], n)
        return Solution(alpha, vectors @ coefficients, residuals, float(np.mean(errors**2)))

    return _best(solve, alphas, thread_count(n_jobs) if members is None else 1)


def _leave_out(rows: Array, errors: Floats, n: int) -> Floats:
    """One group's held-out residuals, where its block of H is `rows @ rows.T + 1 / n`."""
    if len(rows) <= rows.shape[1]:
        block = np.eye(len(rows)) - 1 / n - _self_product(rows)
        return np.asarray(np.linalg.solve(block, errors), np.float64)
    # By Woodbury's identity, so that the cost is not cubic in the size of a large group.
    rows = np.column_stack([rows, np.full(len(rows), n**-0.5)])
    inner = np.eye(rows.shape[1]) - _self_product(rows.T)
    residuals: Floats = errors + rows @ np.linalg.solve(inner, rows.T @ errors)
    return residuals


def _best(solve: Callable[[float], Solution | None], alphas: Floats, at_once: int) -> Solution:
    ascending: list[float] = np.sort(alphas).tolist()
    solutions: list[Solution] = []
    for wave in spans(len(ascending), at_once):
        solutions += filter(None, map_threads(solve, ascending[wave], at_once))
        # Training error only grows with the penalty and is never above the held-out error, so from
        # here on no penalty can win.
        if solutions and solutions[-1].training_error > min(s.error for s in solutions):
            break
    if not solutions:
        raise FloatingPointError("the ridge's Gram matrix is not positive definite at any penalty")
    return min(solutions, key=lambda solution: solution.error)


def _typical(gram: Array) -> float:
    return float(np.trace(gram, dtype=np.float64)) / len(gram) or 1.0


def group_members(groups: Ints | None) -> list[Ints] | None:
    """Each group's cases, or None where leaving out single cases is all that can be done."""
    if groups is None or len(distinct := np.unique(groups)) in (1, len(groups)):
        return None
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.searchsorted(groups[order], distinct[1:]))


def _self_product(rows: Array) -> Floats:
    product: Floats = (rows @ rows.T).astype(np.float64)
    return product
