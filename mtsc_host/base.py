"""The estimator contract. Public methods check input once and call the author's private method."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.exceptions import NotFittedError

from mtsc_host import parameters, series
from mtsc_host.arrays import Array, Cases, Floats, Ints
from mtsc_host.errors import MtscError


class _SeriesEstimator(BaseEstimator, ABC):  # type: ignore[misc]
    """One rule for gaps and lengths, so that an algorithm sees finite float64 of one length.

    Gaps are interpolated. Unequal lengths are stretched to the longest training case, or to twice
    the mean length if that is less, so that one long recording cannot multiply the data's size.
    """

    #: Whether the private methods take a list of (channels, time) arrays when lengths differ.
    handles_unequal_lengths: ClassVar[bool] = False
    #: Shorter series are stretched to this length.
    min_length: ClassVar[int] = 1

    n_jobs: int | None

    @contextmanager
    def _fitting(self, X: Any) -> Iterator[Cases]:
        """Yield the prepared cases. A fit that fails leaves the estimator unfitted."""
        self._forget()
        try:
            parameters.check_n_jobs(self.n_jobs)
            cases = series.as_cases(X)
            lengths = series.lengths(cases)
            self.n_channels_ = len(cases[0])
            self.fixed_length_ = None if isinstance(cases, list) else lengths[0]
            common = min(max(lengths), 2 * sum(lengths) // len(lengths))
            self.length_ = max(common, self.min_length)
            gaps = series.has_gaps(cases)
            self.channel_means_ = series.channel_means(cases)
            yield self._regular(cases, gaps)
        except BaseException:
            self._forget()
            raise

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)

    def _prepare(self, X: Any) -> Cases:
        """Check new cases against the training data, and treat them as it was treated."""
        if not hasattr(self, "n_channels_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted; call fit first")
        cases = series.as_cases(X)
        if len(cases[0]) != self.n_channels_:
            raise MtscError(
                f"the model was fitted on {self.n_channels_} channels, and X has {len(cases[0])}"
            )
        if self.fixed_length_ and (others := set(series.lengths(cases)) - {self.fixed_length_}):
            raise MtscError(
                f"the model was fitted on series of length {self.fixed_length_}, "
                f"and X has length {min(others)}"
            )
        return self._regular(cases, series.has_gaps(cases))

    def _regular(self, cases: Cases, gaps: bool) -> Cases:
        if gaps:
            cases = series.fill_gaps(cases, self.channel_means_)
        if self.fixed_length_ or not self.handles_unequal_lengths:
            return series.stretch(cases, self.length_)
        if min(series.lengths(cases)) >= self.min_length:
            return cases
        return [series.stretch(c[None], max(c.shape[1], self.min_length))[0] for c in cases]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags


class BaseClassifier(ClassifierMixin, _SeriesEstimator):  # type: ignore[misc]
    """Write `__init__`, which only stores its arguments, then `_fit` and `_predict_proba`.

    The private methods get float64 (cases, channels, time), which they must not change, and labels
    as positions in `classes_`. Learned state goes in attributes that end in an underscore.

    Optional parts:

    - `_fit_held_out`, with `held_out_method`, where a fit can estimate its own accuracy for less
      than the cost of ten more fits.
    - `explain(X) -> Explanation`, for the family's own view of a prediction.
    - `notes_`, a dictionary of facts about the fit that belong in a results file.
    """

    #: Names the estimate that `_fit_held_out` makes, such as "OOB". None if there is none.
    held_out_method: ClassVar[str | None] = None
    #: False for a classifier, such as 1-NN, whose probabilities are only ever 0 or 1.
    graded_probabilities: ClassVar[bool] = True

    random_state: Any

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Cases that share a value in `groups` stay together in any validation inside the fit."""
        with self._fitting(X) as cases:
            self._fit(cases, self._learn_labels(y, groups, len(cases)))
        return self

    def fit_held_out(self, X: Any, y: Any, groups: Any = None) -> Floats:
        """Fit, and return each training case's probabilities from models that did not see it."""
        if self.held_out_method is None:
            from mtsc_host.held_out import fit_held_out

            return fit_held_out(self, X, y, groups)[0]
        with self._fitting(X) as cases:
            return self._fit_held_out(cases, self._learn_labels(y, groups, len(cases)))

    def predict_proba(self, X: Any) -> Floats:
        """A row per case, with a column per entry of `classes_`."""
        return np.asarray(self._predict_proba(self._prepare(X)), np.float64)

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        labels: Array = self.classes_[best]
        return labels

    @abstractmethod
    def _fit(self, X: Any, y: Ints) -> None: ...

    @abstractmethod
    def _predict_proba(self, X: Any) -> Array: ...

    def _fit_held_out(self, X: Any, y: Ints) -> Floats:
        raise NotImplementedError(f"{type(self).__name__} names a held_out_method but has none")

    def _learn_labels(self, y: Any, groups: Any, n_cases: int) -> Ints:
        if y is None:
            raise MtscError("the data has no labels, and a classifier needs them to fit")
        self.classes_, codes = encode(y, n_cases, "y")
        if len(self.classes_) < 2:
            raise MtscError(f"y has only one class, '{self.classes_[0]}'; at least two are needed")
        #: Each training case's group as a number, or None.
        self.groups_ = None if groups is None else encode(groups, n_cases, "groups")[1]
        return codes


class BaseTransformer(TransformerMixin, _SeriesEstimator):  # type: ignore[misc]
    """As `BaseClassifier`, with `_fit` and `_transform`. `y` is None when no labels are given."""

    def fit(self, X: Any, y: Any = None) -> Self:
        with self._fitting(X) as cases:
            self._fit(cases, None if y is None else encode(y, len(cases), "y")[1])
        return self

    def transform(self, X: Any) -> Any:
        return self._transform(self._prepare(X))

    @abstractmethod
    def _fit(self, X: Any, y: Ints | None) -> None: ...

    @abstractmethod
    def _transform(self, X: Any) -> Any: ...


def encode(values: Any, n_cases: int, name: str) -> tuple[Array, Ints]:
    """The distinct values in sorted order, and each case's position among them."""
    array = np.asarray(values)
    if array.shape not in ((n_cases,), (n_cases, 1)):
        raise MtscError(f"{name} has shape {array.shape}, and X has {n_cases} cases")
    if array.dtype.kind in "OfU" and not (
        isinstance(values, np.ndarray) and array.dtype.kind == "U"
    ):
        # Looked at one by one, since numpy turns a NaN among text into the label "nan".
        items = np.asarray(values, dtype=object).ravel()
        for index, item in enumerate(items):
            if not isinstance(item, str) and (item is None or str(item) in ("nan", "<NA>", "NaT")):
                raise MtscError(f"{name} has no value for case {index}")
        array = np.array(items.tolist())
    distinct, codes = np.unique(array.ravel(), return_inverse=True)
    return distinct, codes.astype(np.int64)
