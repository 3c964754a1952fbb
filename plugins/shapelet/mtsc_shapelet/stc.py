"""The shapelet transform (Hills et al., 2014; Bostrom and Bagnall, 2017) and its classifier."""

from typing import Any

import numpy as np

from mtsc_host import BaseTransformer, MtscError
from mtsc_host.arrays import Cases, Floats32, Ints
from mtsc_host.kit.deadline import Deadline
from mtsc_host.kit.per_channel import PerChannelEnsemble
from mtsc_host.kit.threads import map_threads, spans
from mtsc_host.parameters import check_int, make_generator
from mtsc_shapelet.distance import cut, nearest, pack
from mtsc_shapelet.rotation_forest import ForestOnTable
from mtsc_shapelet.search import draw_candidates, score_candidates, select
from mtsc_shapelet.showing import Found, Shapelet, ShowsShapelets

MOST_CANDIDATES = 20_000_000
_CASES_PER_TASK = 64
_SHAPELETS_PER_TASK = 256


class _Search:
    """The search and the transform, which the transformer and the classifier share."""

    handles_unequal_lengths = True

    n_candidates: int
    n_shapelets: int | None
    n_jobs: int | None
    length_: int

    def _search(
        self, X: Cases, y: Ints, generator: np.random.Generator, deadline: Deadline
    ) -> None:
        check_int("n_candidates", self.n_candidates, most=MOST_CANDIDATES)
        most = min(10 * len(y), 1000) if self.n_shapelets is None else self.n_shapelets
        check_int("n_shapelets", most)
        rows = pack(X, self.length_, normalised=True)
        candidates = draw_candidates(self.n_candidates, rows.lengths, y, self.length_, generator)
        gains, gaps = score_candidates(candidates, rows, y, deadline, self.n_jobs)
        best = select(candidates, gains, gaps, rows, y, most)
        kept = candidates.take(best)
        cases, channels = np.divmod(kept.rows, len(X[0]))
        self.shapelets_ = cut(rows, *kept, normalised=True)
        self.found_ = Found(channels, cases, kept.offsets, y[cases], gains[best], gaps[best])
        self.notes_: dict[str, Any] = {"shapelets": len(best)}
        if (scored := int(np.isfinite(gains).sum())) < len(gains):
            self.notes_["candidates_within_time_limit"] = scored

    def _table(self, X: Cases) -> Floats32:
        shapelets, channels = self.shapelets_, self.found_.channels
        table = np.empty((len(channels), len(X)), np.float32)
        order = np.lexsort((shapelets.lengths, channels))
        by_channel = np.split(order, np.flatnonzero(np.diff(channels[order])) + 1)
        sets = [same[part] for same in by_channel for part in spans(len(same), _SHAPELETS_PER_TASK)]
        rows, n_channels = pack(X, self.length_, normalised=True), len(X[0])

        def measure(task: tuple[Ints, slice]) -> None:
            chosen, cases = task
            targets = np.arange(cases.start, cases.stop) * n_channels + channels[chosen[0]]
            table[chosen, cases] = nearest(rows, targets, shapelets, chosen, normalised=True)[0]

        tasks = [(chosen, cases) for chosen in sets for cases in spans(len(X), _CASES_PER_TASK)]
        map_threads(measure, tasks, self.n_jobs)
        return table.T


class ShapeletTransformer(_Search, BaseTransformer):
    """A case's normalised distance to each of the best shapelets, with the best first.

    Each candidate comes from one random channel. `n_shapelets` defaults to ten per training case,
    and at most 1,000. After a fit, `found_` says where each shapelet came from and what it gained.
    """

    def __init__(
        self,
        n_candidates: int = 10_000,
        n_shapelets: int | None = None,
        time_limit: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_candidates = n_candidates
        self.n_shapelets = n_shapelets
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X: Cases, y: Ints | None) -> None:
        if y is None or not y.any():
            raise MtscError("shapelets are chosen by class, so y must hold at least two classes")
        self._search(X, y, make_generator(self.random_state), Deadline(self.time_limit))

    def _transform(self, X: Cases) -> Floats32:
        return self._table(X)


class ShapeletTransformClassifier(_Search, ShowsShapelets, ForestOnTable):
    """One search over all channels, as in `ShapeletTransformer`, and one rotation forest."""

    def __init__(
        self,
        n_candidates: int = 10_000,
        n_shapelets: int | None = None,
        n_trees: int = 200,
        time_limit: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_candidates = n_candidates
        self.n_shapelets = n_shapelets
        self.n_trees = n_trees
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit_table(
        self, X: Cases, y: Ints, generator: np.random.Generator, until: Deadline
    ) -> None:
        # The transform can take as long again, and the forest has the rest.
        self._search(X, y, generator, Deadline(until.share(0.4)))

    def _found(self) -> Found:
        return self.found_

    def _shapelet(self, index: int) -> Shapelet:
        return self._describe(index, self.shapelets_.one(index), normalised=True)


class STCClassifier(ShowsShapelets, PerChannelEnsemble):
    """A `ShapeletTransformClassifier` per channel, weighted by training accuracy.

    The counts are for each channel, and `time_limit` is for all together.
    """

    handles_unequal_lengths = True
    held_out_method = ForestOnTable.held_out_method

    def __init__(
        self,
        n_candidates: int = 10_000,
        n_shapelets: int | None = None,
        n_trees: int = 200,
        weighting: str = "accuracy",
        time_limit: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_candidates = n_candidates
        self.n_shapelets = n_shapelets
        self.n_trees = n_trees
        self.weighting = weighting
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _make_member(self, seed: int, time_limit: float | None) -> ShapeletTransformClassifier:
        return ShapeletTransformClassifier(
            self.n_candidates, self.n_shapelets, self.n_trees, time_limit, seed
        )

    def _found(self) -> Found:
        parts = [
            member.found_._replace(channels=member.found_.channels + channel)
            for channel, member in enumerate(self.members_)
            if member is not None
        ]
        return Found(*map(np.concatenate, zip(*parts, strict=True))) if parts else Found.none()

    def _shapelet(self, index: int) -> Shapelet:
        channels = self._found().channels
        first = int(np.searchsorted(channels, channels[index]))
        values = self.members_[channels[index]].shapelets_.one(index - first)
        return self._describe(index, values, normalised=True)
