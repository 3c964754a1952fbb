"""ROCKET: normalise, convolve with random kernels, pool, and fit a ridge."""

from typing import Any

import numpy as np

from mtsc_host.arrays import Cases, Floats32, Ints
from mtsc_host.parameters import check_int
from mtsc_rocket.base import (
    MOST_KERNELS,
    ConvolutionClassifier,
    Convolutions,
    ConvolutionTransformer,
    typical_length,
)
from mtsc_rocket.convolution import plan_mixed_blocks, transform_block
from mtsc_rocket.kernels import draw_kernels


class _Rocket(Convolutions):
    _scales_each_channel = True
    _shortest_shared = 1

    def __init__(
        self,
        n_kernels: int = 10_000,
        normalise: bool = True,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_kernels = n_kernels
        self.normalise = normalise
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _draw(self, X: Cases, generator: np.random.Generator) -> None:
        count = check_int("n_kernels", self.n_kernels, most=MOST_KERNELS)
        self.kernels_ = draw_kernels(count, len(X[0]), typical_length(X), generator)

    def _count_features(self) -> int:
        return 2 * len(self.kernels_.lengths)

    def _plan_blocks(self, lengths: Ints, n_channels: int) -> list[Ints]:
        return plan_mixed_blocks(lengths, n_channels)

    def _transform_block(self, cases: Cases, threads: int) -> Floats32:
        return transform_block(cases, self.kernels_, threads)


class RocketTransformer(_Rocket, ConvolutionTransformer):
    """Two features per kernel: the share of positive outputs, then the largest output.

    `normalise` gives each channel of each case mean 0 and sd 1. Without it, channels are scaled
    over the training set, so that a case keeps its level and size.
    """


class RocketClassifier(_Rocket, ConvolutionClassifier):
    """`RocketTransformer`'s features under a ridge whose penalty is chosen leave-one-out."""
