"""MiniRocket (Dempster, Schmidt and Webb, 2021) and MultiRocket (Tan and others, 2022)."""

from typing import Any

import numpy as np

from mtsc_host.arrays import Cases, Floats32
from mtsc_host.kit.vector import aligned_zeros
from mtsc_host.parameters import check_int
from mtsc_rocket.base import (
    MOST_KERNELS,
    ConvolutionClassifier,
    Convolutions,
    ConvolutionTransformer,
    typical_length,
)
from mtsc_rocket.blocks import BLOCK, TAPS, differences
from mtsc_rocket.fixed_kernels import MOST_DILATIONS, N_KERNELS, fit_kernels
from mtsc_rocket.pooling import count_biases, pool_block


class _MiniRocket(Convolutions):
    min_length = TAPS
    _n_poolings = 1

    def __init__(
        self,
        n_kernels: int = 10_000,
        normalise: bool = False,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_kernels = n_kernels
        self.normalise = normalise
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _representations(self, cases: Cases) -> list[Cases]:
        return [cases]

    def _draw(self, X: Cases, generator: np.random.Generator) -> None:
        count = check_int("n_kernels", self.n_kernels, most=MOST_KERNELS)
        # No more cases than this can be asked for a bias, so no more are scaled.
        examples = self._scaled(X, generator.permutation(len(X))[: N_KERNELS * MOST_DILATIONS])
        self.kernels_ = [
            fit_kernels(cases, typical_length(X) - order, count, generator)
            for order, cases in enumerate(self._representations(examples))
        ]

    def _count_features(self) -> int:
        return self._n_poolings * sum(map(count_biases, self.kernels_))

    def _transform_block(self, cases: Cases, threads: int) -> Floats32:
        shape = (len(self.kernels_), count_biases(self.kernels_[0]), self._n_poolings, BLOCK)
        features = aligned_zeros(shape)
        for part in zip(self._representations(cases), self.kernels_, features, strict=True):
            pool_block(*part, threads)
        return features.reshape(-1, BLOCK)


class MultiRocket(_MiniRocket):
    min_length = TAPS + 1
    _n_poolings = 4

    def __init__(
        self,
        n_kernels: int = 6250,
        normalise: bool = False,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        super().__init__(n_kernels, normalise, random_state, n_jobs)

    def _representations(self, cases: Cases) -> list[Cases]:
        return [cases, differences(cases)]


class MiniRocketTransformer(_MiniRocket, ConvolutionTransformer):
    """For each of `n_kernels` biases, rounded down to a multiple of 84, the share of outputs above.

    `normalise` gives each channel of each case mean 0 and sd 1. Without it, cases keep their level
    and size, and channels their relative sizes.
    """


class MiniRocketClassifier(_MiniRocket, ConvolutionClassifier):
    """`MiniRocketTransformer`'s features under a ridge whose penalty is chosen leave-one-out."""


class MultiRocketTransformer(MultiRocket, ConvolutionTransformer):
    """MiniRocket on the series and then on its differences, with four features per bias.

    They describe the outputs above the bias: their share, their longest run, their mean height
    above it (or 0), and their mean position (or -1).
    """


class MultiRocketClassifier(MultiRocket, ConvolutionClassifier):
    """`MultiRocketTransformer`'s features under a ridge whose penalty is chosen leave-one-out."""
