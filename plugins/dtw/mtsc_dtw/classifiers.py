"""The bake off's nearest-neighbour classifiers (Shokoohi-Yekta et al., 2017), as tsml runs them."""

from typing import Any, ClassVar

import numpy as np

from mtsc_dtw.packed import Packed
from mtsc_dtw.search import Index
from mtsc_dtw.tuning import learn_threshold, tune_window
from mtsc_host.arrays import Cases, Floats, Ints
from mtsc_host.base import BaseClassifier
from mtsc_host.errors import MtscError
from mtsc_host.held_out import held_out_units
from mtsc_host.kit.scaling import znormalise
from mtsc_host.parameters import check_choice, check_flag, check_float


class _NearestNeighbour(BaseClassifier):
    handles_unequal_lengths = True
    graded_probabilities = False
    _independent: ClassVar[bool] = False

    def __init__(
        self,
        window: float | str = 1.0,
        normalise: bool = False,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.window = window
        self.normalise = normalise
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def held_out_method(self) -> str | None:  # type: ignore[override]
        # The leave-one-out accuracy that chose a window would flatter it.
        return None if self.window == "cv" else "LOO"

    def _fit(self, X: Cases, y: Ints) -> None:
        check_flag("normalise", self.normalise)
        if isinstance(self.window, str) and self.window != "cv":
            raise MtscError(f"window must be a number from 0 to 1, or 'cv', not {self.window!r}")
        cases = self._pack(X)
        if np.may_share_memory(cases.values, X[0]):  # The caller may go on to change X.
            cases = cases._replace(values=cases.values.copy())
        self.index_, self.labels_ = Index.of(cases, self._independent), y
        if self.window == "cv":
            self.window_ = tune_window(self.index_, y, self._held_out_groups(), self.n_jobs)
        else:
            self.window_ = check_float("window", self.window, most=1)
        self.notes_ = {"window": self.window_}

    def _predict_proba(self, X: Cases) -> Floats:
        return self._vote(self.index_.nearest(self._pack(X), self.window_, self.n_jobs))

    def _fit_held_out(self, X: Cases, y: Ints) -> Floats:
        self._fit(X, y)
        return self._vote(self._leave_out(self.index_))

    def _pack(self, X: Cases) -> Packed:
        return Packed.of(znormalise(X) if self.normalise else X)

    def _vote(self, neighbours: Ints) -> Floats:
        return np.equal.outer(self.labels_[neighbours], range(len(self.classes_))).astype(float)

    def _held_out_groups(self) -> Ints:
        return held_out_units(len(self.labels_), self.groups_)

    def _leave_out(self, index: Index) -> Ints:
        groups = self._held_out_groups()
        return index.nearest(index.cases, self.window_, self.n_jobs, (groups, groups))


class DependentDTWClassifier(_NearestNeighbour):
    """1-NN under DTW_D, where all channels follow one warping path.

    `window` is the share of the length by which a path may leave the diagonal, or "cv" to choose it
    by leave-one-out accuracy. `normalise` z-normalises each channel of each case.
    """


class IndependentDTWClassifier(_NearestNeighbour):
    """1-NN under DTW_I, where each channel warps alone. The parameters are those of DTW_D."""

    _independent = True


class EuclideanClassifier(_NearestNeighbour):
    """1-NN under the Euclidean distance over all values. Unequal lengths are stretched."""

    handles_unequal_lengths = False
    window = 0.0

    def __init__(
        self, normalise: bool = False, random_state: Any = None, n_jobs: int | None = 1
    ) -> None:
        self.normalise = normalise
        self.random_state = random_state
        self.n_jobs = n_jobs


class AdaptiveDTWClassifier(_NearestNeighbour):
    """DTW_A: DTW_I answers if a case's score is above a learned threshold, and otherwise DTW_D.

    The score is the nearest DTW_D distance over the nearest DTW_I distance. `threshold` names how
    it is split: by tsml's count of "errors", or by the paper's information "gain". Both distances
    use one window, which "cv" tunes for DTW_D.
    """

    def __init__(
        self,
        window: float | str = 1.0,
        normalise: bool = False,
        threshold: str = "errors",
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        super().__init__(window, normalise, random_state, n_jobs)
        self.threshold = threshold

    def _fit(self, X: Cases, y: Ints) -> None:
        self._fit_threshold(X, y)

    def _predict_proba(self, X: Cases) -> Floats:
        queries = self._pack(X)
        by_d = self.index_.nearest(queries, self.window_, self.n_jobs)
        by_i = self.independent_index_.nearest(queries, self.window_, self.n_jobs)
        return self._vote(np.where(self._scores(queries, by_d, by_i) > self.threshold_, by_i, by_d))

    def _fit_held_out(self, X: Cases, y: Ints) -> Floats:
        by_d, by_i, scores = self._fit_threshold(X, y)
        groups, chosen = self._held_out_groups(), by_d.copy()
        disputed = np.flatnonzero(~np.isnan(scores))
        for group in np.unique(groups[disputed]):
            # A group has no say in the threshold that it is judged by.
            own = groups[disputed] == group
            threshold = self._learn_threshold(disputed[~own], by_d, by_i, scores)
            above = disputed[own & (scores[disputed] > threshold)]
            chosen[above] = by_i[above]
        return self._vote(chosen)

    def _fit_threshold(self, X: Cases, y: Ints) -> tuple[Ints, Ints, Floats]:
        """Fit. Return each training case's two held-out neighbours, and its score."""
        check_choice("threshold", self.threshold, ("errors", "gain"))
        super()._fit(X, y)
        cases = self.index_.cases
        self.independent_index_ = Index.of(cases, independent=True)
        # tsml adds 1e-9 to the divisor. It shrinks here with data in units so small that it counts.
        self.guard_ = 1e-9 * float(np.clip(np.ptp(cases.values), 1e-200, 1))
        by_d, by_i = self._leave_out(self.index_), self._leave_out(self.independent_index_)
        scores = self._scores(cases, by_d, by_i)
        self.threshold_ = self._learn_threshold(np.arange(len(y)), by_d, by_i, scores)
        self.notes_["threshold"] = self.threshold_
        return by_d, by_i, scores

    def _learn_threshold(self, cases: Ints, by_d: Ints, by_i: Ints, scores: Floats) -> float:
        y = self.labels_
        d_right, i_right = y[by_d[cases]] == y[cases], y[by_i[cases]] == y[cases]
        wins = scores[cases[d_right & ~i_right]], scores[cases[i_right & ~d_right]]
        return learn_threshold(*wins, self.threshold)

    def _scores(self, queries: Packed, by_d: Ints, by_i: Ints) -> Floats:
        """NaN where the two neighbours are of one class, since no score could change the answer."""
        scores = np.full(len(by_d), np.nan)
        disputed = np.flatnonzero(self.labels_[by_d] != self.labels_[by_i])
        d, i = (
            index.distances(queries.take(disputed), found[disputed], self.window_, self.n_jobs)
            for index, found in ((self.index_, by_d), (self.independent_index_, by_i))
        )
        scores[disputed] = d / (i + self.guard_)
        return scores
