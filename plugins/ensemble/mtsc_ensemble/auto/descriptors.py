"""Small transforms that see what convolutions and quantiles miss. They expect scaled series."""

from typing import Any

import numpy as np
from scipy.fft import rfft
from scipy.linalg import eigh

from mtsc_dtw import pairwise_distances
from mtsc_host import BaseTransformer
from mtsc_host.arrays import Array, Cases, Floats, Floats32, Ints
from mtsc_host.parameters import make_generator
from mtsc_rocket import RocketTransformer

# Added before a logarithm. The series have sd 1, so this is below any real power.
_FAINT = 1e-10
_MOST_COMPONENTS = 12
_MOST_PROTOTYPES = 300
_WINDOW = 0.3
_LAGS = 3


def polynomial_terms(values: Array, count: int) -> Array:
    """Coordinates along the last axis in a basis of orthonormal polynomials.

    Smooth variation stays in the first few, so standardising them uncovers faint detail.
    """
    length = values.shape[-1]
    powers = np.polynomial.legendre.legvander(np.linspace(-1, 1, length), min(count, length) - 1)
    terms: Array = values @ np.linalg.qr(powers)[0].astype(values.dtype)
    return terms


def band_powers(values: Array, count: int) -> Array:
    """Log power along the last axis, in up to `count` bands that widen with the frequency."""
    # Differences and a taper keep a large drift from leaking into every band.
    steps = np.diff(values)
    steps *= np.hanning(steps.shape[-1] + 2)[1:-1].astype(values.dtype) ** 0.5
    power = np.abs(rfft(steps)) ** 2
    starts = np.unique(
        (np.linspace(0, 1, count, endpoint=False) ** 2 * power.shape[-1]).astype(int)
    )
    logs: Array = np.log(np.add.reduceat(power, starts, axis=-1) + _FAINT)
    return logs


def _principal_axes(X: Floats) -> Floats:
    """(components, channels): the mixtures of channels that vary most."""
    scatter = sum(case @ case.T for case in X)
    size = X.shape[1]
    axes: Floats = eigh(scatter, subset_by_index=(max(size - _MOST_COMPONENTS, 0), size - 1))[1]
    return axes.T.copy()


class Peaks(RocketTransformer):
    """ROCKET's maxima alone. A rare event in a long series moves them, and none of the shares."""

    def _transform(self, X: Cases) -> Floats32:
        return super()._transform(X)[:, 1::2]


class _Descriptor(BaseTransformer):
    def __init__(self, random_state: Any = None, n_jobs: int | None = 1) -> None:
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X: Floats, y: Ints | None) -> None:
        pass


class Values(_Descriptor):
    """The series as they are, for a signal that is linear and locked in time."""

    def _transform(self, X: Floats) -> Floats:
        return X.reshape(len(X), -1).copy()


class Polynomials(_Descriptor):
    def _transform(self, X: Floats) -> Floats:
        return polynomial_terms(X, 16).reshape(len(X), -1)


class Spectrum(_Descriptor):
    min_length = 2

    def _transform(self, X: Floats) -> Floats:
        return np.hstack([band_powers(X, count).reshape(len(X), -1) for count in (12, 48)])


class Covariances(_Descriptor):
    """How channels move together, at once and a step or two apart.

    The features are the matrix logarithm of a case's covariance, relative to the mean covariance
    (Barachant and others, 2012).
    """

    min_length = _LAGS + 1

    def _fit(self, X: Floats, y: Ints | None) -> None:
        self.axes_ = _principal_axes(X)
        values, vectors = np.linalg.eigh(self._covariances(X).mean(axis=0))
        self.whitening_ = vectors / np.sqrt(values)

    def _transform(self, X: Floats) -> Floats:
        values, vectors = np.linalg.eigh(self.whitening_.T @ self._covariances(X) @ self.whitening_)
        logs: Floats = vectors * np.log(np.maximum(values, _FAINT))[:, None] @ vectors.mT
        return logs.reshape(len(X), -1)

    def _covariances(self, X: Floats) -> Floats:
        mixed, length = self.axes_ @ X, X.shape[2] - _LAGS + 1
        lagged = np.hstack([mixed[..., lag : lag + length] for lag in range(_LAGS)])
        lagged -= lagged.mean(axis=2, keepdims=True)
        return np.asarray(lagged @ lagged.mT / length + 1e-3 * np.eye(lagged.shape[1]))


class Warping(_Descriptor):
    """Features whose inner products approximate exp(-DTW distance), through some prototypes."""

    def _fit(self, X: Floats, y: Ints | None) -> None:
        self.axes_ = _principal_axes(X)
        chosen = make_generator(self.random_state).permutation(len(X))[:_MOST_PROTOTYPES]
        self.prototypes_ = self.axes_ @ X[chosen]
        distances = pairwise_distances(self.prototypes_, window=_WINDOW)
        self.reach_ = float(np.median(distances)) / 2 or 1.0
        # DTW is no metric, so some eigenvalues are negative, and the small ones are not trusted.
        values, vectors = np.linalg.eigh(np.exp(-distances / self.reach_))
        self.whitening_ = (vectors / np.sqrt(np.maximum(np.abs(values), 0.1))).astype(np.float32)

    def _transform(self, X: Floats) -> Floats:
        distances = pairwise_distances(self.axes_ @ X, self.prototypes_, window=_WINDOW)
        return np.asarray(np.exp(-distances / self.reach_) @ self.whitening_)
