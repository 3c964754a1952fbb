"""The `auto` estimator."""

from typing import Any

import numpy as np
from scipy.special import softmax

from mtsc_ensemble.auto.training import Training
from mtsc_ensemble.auto.views import Region
from mtsc_host import BaseClassifier
from mtsc_host.arrays import Floats, Ints
from mtsc_host.explanation import Explanation
from mtsc_host.kit.deadline import Deadline
from mtsc_host.kit.threads import map_threads, serial_blas, spans
from mtsc_host.parameters import check_int, make_generator

MOST_KERNELS = 100_000
MOST_TREES = 100_000
_FEATURES_AT_ONCE = 2**22


class AutoClassifier(BaseClassifier):
    """Many representations of the series, weighted by their held-out error on the training data.

    `n_kernels` sets the size of the convolutional ones, and `n_trees` that of each forest.
    `time_limit` is in seconds.

    After a fit, `representations_` maps each one's name to its share of the weight, largest first.
    `channel_scores_` says how well each channel alone follows the labels. `regions_` holds the
    `channels`, `start` and `stop` of the best channels and the best interval, if any stood out.
    """

    def __init__(
        self,
        n_kernels: int = 4000,
        n_trees: int = 250,
        time_limit: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_kernels = n_kernels
        self.n_trees = n_trees
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X: Floats, y: Ints) -> None:
        training = Training(
            X,
            y,
            self.groups_,
            check_int("n_kernels", self.n_kernels, most=MOST_KERNELS),
            check_int("n_trees", self.n_trees, most=MOST_TREES),
            Deadline(self.time_limit),
            make_generator(self.random_state),
            self.n_jobs,
        )
        with serial_blas():
            (self.members_, shares, self.offsets_), focus = training.run()
        self.channel_scores_, self.regions_ = focus
        self.representations_ = {
            self.members_[index].view.recipe.name: float(shares[index])
            for index in np.argsort(-shares, kind="stable")
        }
        self.notes_ = {
            "representations": {name: round(s, 3) for name, s in self.representations_.items()},
            **{name.replace(" ", "_"): _describe(region) for name, region in self.regions_.items()},
            **training.notes,
        }

    def _predict_proba(self, X: Floats) -> Floats:
        def score(cases: Floats) -> Floats:
            parts = map_threads(lambda member: member.scores(cases), self.members_, self.n_jobs)
            return np.asarray(sum(parts) + self.offsets_, order="C")

        widest = max(len(member.view.kept) for member in self.members_)
        with serial_blas():
            batches = spans(len(X), 16 * max(_FEATURES_AT_ONCE // (16 * widest), 1))
            return np.asarray(softmax(np.concatenate([score(X[b]) for b in batches]), axis=1))

    def explain(self, X: Any) -> Explanation:
        self._prepare(X)
        names, shares = zip(*list(self.representations_.items())[::-1], strict=True)

        def draw(axes: Any) -> None:
            axes.barh(names, shares)
            axes.set_xlabel("Share of the weight")

        regions = "".join(f" The {name}: {_describe(r)}." for name, r in self.regions_.items())
        caption = f"Each bar is one representation's share of the model's weight.{regions}"
        return Explanation("Representations", caption, draw)


def _describe(region: Region) -> str:
    channels = " ".join(map(str, region.channels))
    return f"channels {channels} at times {region.start} to {region.stop - 1}"
