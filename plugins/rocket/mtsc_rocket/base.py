"""What the family shares: scale the cases, transform them a block at a time, and fit a ridge."""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import numpy as np

from mtsc_host import BaseClassifier, BaseTransformer, series
from mtsc_host.arrays import Array, Cases, Floats, Floats32, Ints
from mtsc_host.kit.ridge_batches import fit_ridge_in_batches
from mtsc_host.kit.scaling import Scaling, znormalise
from mtsc_host.kit.threads import map_threads, share_threads
from mtsc_host.parameters import check_flag, make_generator
from mtsc_rocket.blocks import place_columns, plan_blocks

MOST_KERNELS = 1_000_000
# The 2020 recipe gave each feature unit L2 norm. On standardised features that is n times this.
ALPHAS = np.logspace(-3, 3, 10)


class Convolutions:
    """A method's parameters and transform, which its transformer and its classifier share."""

    handles_unequal_lengths = True
    #: Whether channels that are not normalised get a scale each, or keep their relative sizes.
    _scales_each_channel: ClassVar[bool] = False
    #: A block of shorter series is done before threads could share out its kernels.
    _shortest_shared: ClassVar[int] = 512

    normalise: bool
    random_state: Any
    n_jobs: int | None

    @abstractmethod
    def _draw(self, X: Cases, generator: np.random.Generator) -> None:
        """Choose the kernels."""

    @abstractmethod
    def _count_features(self) -> int: ...

    @abstractmethod
    def _transform_block(self, cases: Cases, threads: int) -> Floats32:
        """(features, lanes) for a block of scaled cases."""

    def _plan_blocks(self, lengths: Ints, n_channels: int) -> list[Ints]:
        return plan_blocks(lengths)

    def _fit_kernels(self, X: Cases, generator: np.random.Generator) -> None:
        check_flag("normalise", self.normalise)
        self.scaling_ = (
            None if self.normalise else Scaling.fit(X, per_channel=self._scales_each_channel)
        )
        self._draw(X, generator)

    def _scaled(self, X: Cases, positions: Ints) -> Cases:
        cases = series.take(X, positions)
        return znormalise(cases) if self.scaling_ is None else self.scaling_.apply(cases)

    def _by_block(self, X: Cases, use: Callable[[Ints, Floats32], None]) -> None:
        """Call `use` with the positions and the features of each block of cases."""

        def run(positions: Ints, threads: int = 1) -> None:
            use(positions, self._transform_block(self._scaled(X, positions), threads))

        lengths = np.array(series.lengths(X))
        blocks = self._plan_blocks(lengths, len(X[0]))
        if lengths.max() >= self._shortest_shared:
            share_threads(run, blocks, self.n_jobs)
        else:
            map_threads(run, blocks, self.n_jobs)

    def _features(self, X: Cases) -> Floats32:
        features = np.empty((self._count_features(), len(X)), np.float32)
        self._by_block(X, partial(place_columns, features))
        return features


def typical_length(X: Cases) -> int:
    """The length that dilations are chosen for."""
    return int(np.median(series.lengths(X)))


class ConvolutionTransformer(Convolutions, BaseTransformer):
    def _fit(self, X: Cases, y: Ints | None) -> None:
        self._fit_kernels(X, make_generator(self.random_state))

    def _transform(self, X: Cases) -> Floats32:
        return self._features(X).T


class ConvolutionClassifier(Convolutions, BaseClassifier):
    held_out_method = "LOO"

    def _fit(self, X: Cases, y: Ints) -> None:
        self._fit_held_out(X, y)

    def _fit_held_out(self, X: Cases, y: Ints) -> Floats:
        generator = make_generator(self.random_state)
        self._fit_kernels(X, generator)
        self.ridge_, held_out, notes = fit_ridge_in_batches(
            lambda cases: self._training_features(series.take(X, cases)),
            y,
            len(y) * ALPHAS,
            generator,
            groups=self.groups_,
            scale=self._standardised(),
            n_jobs=self.n_jobs,
        )
        self.notes_ = {"alpha": self.ridge_.alpha} | notes
        return held_out

    def _predict_proba(self, X: Cases) -> Floats:
        scores = np.empty((len(X), len(self.classes_)))

        def score(positions: Ints, block: Floats32) -> None:
            scores[positions] = self.ridge_.scores(self._for_ridge(block))[: len(positions)]

        self._by_block(X, score)
        return self.ridge_.probabilities(scores)

    # Hydra overrides these three, because it scales its features in a way of its own.

    def _training_features(self, X: Cases) -> Floats32:
        return self._features(X)

    def _for_ridge(self, features: Floats32) -> Floats32:
        return features

    def _standardised(self) -> bool | Array:
        return True
