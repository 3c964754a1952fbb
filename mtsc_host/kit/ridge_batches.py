"""The ridge for any number of cases, in time and memory that grow linearly with them.

Past a limit, the weights are confined to the span of a sample of the cases, the landmarks (Williams
and Seeger, 2001). Every case still counts in the fit, but only its coordinates in that span are
kept. The result is an ordinary `Ridge`.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from mtsc_host import progress
from mtsc_host.arrays import Array, Floats, Floats32, Ints
from mtsc_host.kit.lapack import invert_cholesky_factor
from mtsc_host.kit.ridge import Ridge, fit_ridge, standardise
from mtsc_host.kit.ridge_solvers import gram_matrix, rounding_error
from mtsc_host.kit.threads import map_threads, serial_blas, spans

MOST_EXACT_CASES = 10_000
N_LANDMARKS = 4096
_BATCH = 2048
_TILE = 1024


def fit_ridge_in_batches(
    features_of: Callable[[Ints], Floats32],
    y: Ints,
    alphas: Floats,
    generator: np.random.Generator,
    *,
    groups: Ints | None = None,
    scale: bool | Array = True,
    n_jobs: int | None = 1,
    most_exact: int = MOST_EXACT_CASES,
    n_landmarks: int = N_LANDMARKS,
) -> tuple[Ridge, Floats, dict[str, int]]:
    """As `fit_ridge`, with notes for a results file.

    `features_of` returns a new (features, cases) array for the cases at the given positions. It is
    first asked for all cases or for the landmarks, so it may learn a scaling then.
    """
    everyone = np.arange(len(y))
    fit = partial(fit_ridge, y=y, alphas=alphas, groups=groups, n_jobs=n_jobs)
    if len(y) <= max(most_exact, n_landmarks):
        return *fit(features_of(everyone), scale=scale), {}

    landmarks = features_of(sample_cases(y, n_landmarks, generator))
    if len(landmarks) <= n_landmarks:  # The features themselves are the shorter description.
        return *fit(features_of(everyone), scale=scale), {}

    centre, factor = standardise(landmarks, scale, n_jobs)
    coordinates = np.empty((n_landmarks, len(y)), np.float32)
    with serial_blas(), progress.task("Cases", len(y)) as advance:
        basis = _orthonormalise(landmarks, n_jobs)
        basis *= factor[:, None]
        for batch in spans(len(y), _BATCH):
            features = features_of(everyone[batch])
            features -= centre[:, None]
            _multiply(basis.T, features, coordinates[:, batch], n_jobs)
            advance(features.shape[1])
        small, held_out = fit(coordinates, scale=False)
        intercept = small.intercept - small.centre.astype(np.float64) @ small.weights
        ridge = small._replace(centre=centre, weights=basis @ small.weights, intercept=intercept)
    return ridge, held_out, {"landmarks": n_landmarks}


def sample_cases(y: Ints, count: int, generator: np.random.Generator) -> Ints:
    """Up to `count` positions in order, with the classes in proportion and none left out."""
    shuffled = generator.permutation(len(y))
    by_class, sizes = shuffled[np.argsort(y[shuffled], kind="stable")], np.bincount(y)
    place_in_class = np.arange(len(y)) - (sizes.cumsum() - sizes)[y[by_class]]
    return np.sort(by_class[np.argsort(place_in_class / sizes[y[by_class]], kind="stable")[:count]])


def _orthonormalise(columns: Floats32, n_jobs: int | None) -> Floats32:
    """In place. Directions that are lost in rounding shrink to nothing."""
    gram = gram_matrix(columns, n_jobs)
    jitter = rounding_error(gram)
    while not invert_cholesky_factor(root := gram + jitter * np.eye(len(gram), dtype=np.float32)):
        jitter *= 10
    _multiply(columns, root, columns, n_jobs)
    return columns


def _multiply(left: Floats32, right: Floats32, out: Floats32, n_jobs: int | None) -> None:
    def fill(rows: slice) -> None:
        out[rows] = left[rows] @ right

    map_threads(fill, spans(len(left), _TILE), n_jobs)
