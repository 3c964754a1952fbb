"""ROCKET: normalise, convolve with random kernels, pool, and fit a ridge."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mtsc_host import BaseClassifier, BaseTransformer, series
from mtsc_host.arrays import Cases, Floats, Floats32, Ints
from mtsc_host.kit.ridge import fit_ridge
from mtsc_host.kit.scaling import Scaling, znormalise
from mtsc_host.kit.threads import map_threads, thread_count
from mtsc_host.parameters import check_flag, check_int, make_generator
from mtsc_rocket.convolution import plan_blocks, transform_block
from mtsc_rocket.kernels import draw_kernels

MOST_KERNELS = 1_000_000
# The 2020 recipe gave each feature unit L2 norm. On standardised features that is n times this.
ALPHAS = np.logspace(-3, 3, 10)


class _Rocket:
    """The parameters and the transform, which the transformer and the classifier share."""

    handles_unequal_lengths = True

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

    def _draw(self, X: Cases) -> None:
        count = check_int("n_kernels", self.n_kernels, most=MOST_KERNELS)
        check_flag("normalise", self.normalise)
        self.scaling_ = None if self.normalise else Scaling.fit(X)
        length = int(np.median(series.lengths(X)))
        self.kernels_ = draw_kernels(count, len(X[0]), length, make_generator(self.random_state))

    def _by_block(self, X: Cases, use: Callable[[Ints, Floats32], None]) -> None:
        """Call `use` with the positions and the features of each block of cases."""

        def run(positions: Ints, threads: int = 1) -> None:
            cases = series.take(X, positions)
            cases = znormalise(cases) if self.scaling_ is None else self.scaling_.apply(cases)
            use(positions, transform_block(cases, self.kernels_, threads))

        blocks = plan_blocks(np.array(series.lengths(X)), len(X[0]))
        threads = thread_count(self.n_jobs)
        # Blocks too few to give each thread one share out their kernels instead.
        whole_rounds = len(blocks) - len(blocks) % threads
        map_threads(run, blocks[:whole_rounds], threads)
        for positions in blocks[whole_rounds:]:
            run(positions, threads)

    def _features(self, X: Cases) -> Floats32:
        features = np.empty((2 * len(self.kernels_.lengths), len(X)), np.float32)

        def keep(positions: Ints, block: Floats32) -> None:
            # Cases of one length stay in order, and a slice copies several times faster.
            columns = positions if isinstance(X, list) else slice(positions[0], positions[-1] + 1)
            features[:, columns] = block[:, : len(positions)]

        self._by_block(X, keep)
        return features


class RocketTransformer(_Rocket, BaseTransformer):
    """Two features per kernel: the share of positive outputs, then the largest output.

    `normalise` gives each channel of each case mean 0 and sd 1. Without it, channels are scaled
    over the training set, so that a case keeps its level and size.
    """

    def _fit(self, X: Cases, y: Ints | None) -> None:
        self._draw(X)

    def _transform(self, X: Cases) -> Floats32:
        return self._features(X).T


class RocketClassifier(_Rocket, BaseClassifier):
    """`RocketTransformer`'s features under a ridge whose penalty is chosen leave-one-out."""

    held_out_method = "LOO"

    def _fit(self, X: Cases, y: Ints) -> None:
        self._fit_held_out(X, y)

    def _fit_held_out(self, X: Cases, y: Ints) -> Floats:
        self._draw(X)
        self.ridge_, held_out = fit_ridge(
            self._features(X), y, len(y) * ALPHAS, groups=self.groups_, n_jobs=self.n_jobs
        )
        self.notes_ = {"alpha": self.ridge_.alpha}
        return held_out

    def _predict_proba(self, X: Cases) -> Floats:
        scores = np.empty((len(X), len(self.classes_)))

        def score(positions: Ints, block: Floats32) -> None:
            scores[positions] = self.ridge_.scores(block)[: len(positions)]

        self._by_block(X, score)
        return self.ridge_.probabilities(scores)
