"""Hydra (Dempster, Schmidt and Webb, 2023), alone and beside MultiRocket."""

from typing import Any, NamedTuple

import numpy as np

from mtsc_host.arrays import Array, Cases, Floats32
from mtsc_host.errors import MtscError
from mtsc_host.parameters import check_int
from mtsc_rocket.base import (
    ConvolutionClassifier,
    Convolutions,
    ConvolutionTransformer,
    typical_length,
)
from mtsc_rocket.blocks import TAPS
from mtsc_rocket.competition import Groups, compete_block, draw_groups
from mtsc_rocket.minirocket import MultiRocket

MOST_GROUPS = 10_000


class SparseScaling(NamedTuple):
    """Standardises square roots, but leaves zeros alone and damps features that are mostly zero."""

    centre: Floats32
    spread: Floats32

    @classmethod
    def fit(cls, features: Floats32) -> "SparseScaling":
        roots = np.sqrt(np.maximum(features, 0))
        zeros = np.mean(roots == 0, axis=1, keepdims=True, dtype=np.float32)
        spread = roots.std(axis=1, ddof=1, keepdims=True) + zeros**4
        centre = roots.mean(axis=1, keepdims=True)
        # A feature that is constant but for rounding says nothing.
        return cls(centre, np.where(spread > 1e-5 * centre, spread, np.inf))

    def apply(self, features: Floats32) -> None:
        """In place."""
        present = features > 0
        np.sqrt(np.maximum(features, 0, out=features), out=features)
        features -= self.centre
        features /= self.spread
        features *= present


def _draw_groups(n_groups: Any, X: Cases, generator: np.random.Generator) -> Groups:
    if check_int("n_groups", n_groups, least=2, most=MOST_GROUPS) % 2:
        raise MtscError(f"n_groups must be even, since half read differences, not {n_groups}")
    return draw_groups(n_groups, len(X[0]), typical_length(X), generator)


class _Hydra(Convolutions):
    min_length = TAPS

    def __init__(
        self,
        n_groups: int = 64,
        normalise: bool = False,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_groups = n_groups
        self.normalise = normalise
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _draw(self, X: Cases, generator: np.random.Generator) -> None:
        self.kernel_groups_ = _draw_groups(self.n_groups, X, generator)

    def _count_features(self) -> int:
        return self.kernel_groups_.n_features

    def _transform_block(self, cases: Cases, threads: int) -> Floats32:
        return compete_block(cases, self.kernel_groups_, threads)


class HydraTransformer(_Hydra, ConvolutionTransformer):
    """At each dilation, `n_groups` groups of 8 kernels compete at every time point.

    A kernel's two features are the sum of its outputs where it was its group's largest, and how
    often it was the least. They are not scaled. `normalise` is as in `MiniRocketTransformer`.
    """


class _SparselyScaled(ConvolutionClassifier):
    """A classifier whose first features are Hydra's."""

    kernel_groups_: Groups

    def _training_features(self, X: Cases) -> Floats32:
        features = self._features(X)
        if not hasattr(self, "sparse_scaling_"):  # The first batch stands for all.
            self.sparse_scaling_ = SparseScaling.fit(features[: self.kernel_groups_.n_features])
        return self._for_ridge(features)

    def _for_ridge(self, features: Floats32) -> Floats32:
        self.sparse_scaling_.apply(features[: self.kernel_groups_.n_features])
        return features

    def _standardised(self) -> Array:
        return np.arange(self._count_features()) >= self.kernel_groups_.n_features


class HydraClassifier(_Hydra, _SparselyScaled):
    """`HydraTransformer`'s features, scaled, under a ridge with a leave-one-out penalty."""


class _MultiRocketHydra(MultiRocket):
    def __init__(
        self,
        n_kernels: int = 6250,
        n_groups: int = 64,
        normalise: bool = False,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        super().__init__(n_kernels, normalise, random_state, n_jobs)
        self.n_groups = n_groups

    def _draw(self, X: Cases, generator: np.random.Generator) -> None:
        self.kernel_groups_ = _draw_groups(self.n_groups, X, generator)
        super()._draw(X, generator)

    def _count_features(self) -> int:
        return self.kernel_groups_.n_features + super()._count_features()

    def _transform_block(self, cases: Cases, threads: int) -> Floats32:
        hydra = compete_block(cases, self.kernel_groups_, threads)
        return np.concatenate([hydra, super()._transform_block(cases, threads)])


class MultiRocketHydraTransformer(_MultiRocketHydra, ConvolutionTransformer):
    """`HydraTransformer`'s features, then `MultiRocketTransformer`'s."""


class MultiRocketHydraClassifier(_MultiRocketHydra, _SparselyScaled):
    """Hydra's and MultiRocket's features under one ridge."""
