"""A Java classifier as one of ours."""

import logging
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from mtsc_host.arrays import Floats, Ints
from mtsc_host.base import BaseClassifier
from mtsc_host.errors import MtscError
from mtsc_host.held_out import cross_validate
from mtsc_host.parameters import check_choice, check_float, make_generator
from mtsc_host.run.recording import plain
from mtsc_host.run.stopwatch import untimed
from mtsc_tsml import names, settings
from mtsc_tsml.errors import JavaError
from mtsc_tsml.jvm import Remote

logger = logging.getLogger("mtsc")

_SEEDS = 2**31
_CASES_TO_TRY = 3
#: Java's arrays end a little before 2**31.
_MOST_VALUES = 2**31 - 16


class JavaClassifier(BaseClassifier):
    """A classifier of tsml or Weka, such as `JavaClassifier("CIF", num_trees=100)`.

    `name` is one of tsml's short names or a full class name. With `_I` after it, each channel gets
    its own copy, combined by `weighting`. `arguments` go to Java's constructor, and any parameter
    not listed here goes to the setter of that name. `time_limit` is tsml's training contract.

    `classpath`, `heap` and `timeout` default to the `MTSC_TSML_` variables of those names.
    Java runs on one thread, whatever `n_jobs` is.
    """

    graded_probabilities = False

    def __init__(
        self,
        name: str,
        *,
        arguments: Any = (),
        layout: str = "auto",
        weighting: str = "accuracy",
        time_limit: float | None = None,
        classpath: settings.Classpath | None = None,
        heap: str | None = None,
        timeout: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = 1,
        **setters: Any,
    ) -> None:
        self.name = name
        self.arguments = arguments
        self.layout = layout
        self.weighting = weighting
        self.time_limit = time_limit
        self.classpath = classpath
        self.heap = heap
        self.timeout = timeout
        self.random_state = random_state
        self.n_jobs = n_jobs
        self._setters = setters

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {**super().get_params(deep), **self._setters}

    def set_params(self, **params: Any) -> Self:
        own = super().get_params(deep=False)
        super().set_params(**{key: value for key, value in params.items() if key in own})
        self._setters = self._setters | {k: value for k, value in params.items() if k not in own}
        return self

    @property
    def held_out_method(self) -> str | None:  # type: ignore[override]
        if names.member_of(self.name):
            return "members"
        known = names.KNOWN.get(names.canonical(self.name))
        return known.held_out_method if known else None

    def _fit(self, X: Floats, y: Ints) -> None:
        if self._prepare_ensemble():
            self.notes_ = self.ensemble_.fit(X, y, self.groups_).notes_
        else:
            self._fit_in_java(X, y, estimate=False)

    def _fit_held_out(self, X: Floats, y: Ints) -> Floats:
        if self._prepare_ensemble():
            held_out: Floats = self.ensemble_.fit_held_out(X, y, self.groups_)
            self.notes_ = self.ensemble_.notes_
            return held_out
        self._fit_in_java(X, y, estimate=self.groups_ is None)
        if self.groups_ is None:
            return self._from_java(self._call("held_out"), len(X))
        # Java's own estimates know nothing of groups.
        held_out, self.notes_["held_out_method"] = cross_validate(self, X, y, self.groups_)
        return held_out

    def _predict_proba(self, X: Floats) -> Floats:
        if self.ensemble_ is not None:
            probabilities: Floats = self.ensemble_.predict_proba(X)
            return probabilities
        self._revive()
        return self._from_java(self._call("predict", *self._data(X)), len(X))

    def _prepare_ensemble(self) -> bool:
        if not self.name:
            raise MtscError("name a Java classifier after the colon, as in tsml:CIF")
        self.ensemble_: Any = None
        if member := names.member_of(self.name):
            from mtsc_host.kit.per_channel import PerChannelClassifier

            base = clone(self).set_params(name=member, time_limit=None)
            self.ensemble_ = PerChannelClassifier(
                base, self.weighting, self.time_limit, self.random_state
            )
        return self.ensemble_ is not None

    def _fit_in_java(self, X: Floats, y: Ints, estimate: bool) -> None:
        check_choice("layout", self.layout, ("auto", "relational", "flat"))
        generator, given = make_generator(self.random_state), self.random_state
        fits = isinstance(given, int | np.integer) and given < _SEEDS
        self.seed_ = int(given if fits else generator.integers(_SEEDS))
        self.java_classes_ = _java_class_numbers(y)
        # Kept so that the model can be built again, should its JVM go.
        self.X_, self.y_, self.estimated_ = X.copy(), y, estimate
        self.saved_: bytes | None = None
        self._build()

    def _build(self) -> None:
        parameters = plain(self._setters)
        if self.time_limit is not None:
            seconds = check_float("time_limit", self.time_limit, most=1e9)
            # To tsml, a limit of 0 is no limit.
            parameters["train_time_limit"] = max(round(seconds * 1e9), 1)
        if self.estimated_:
            parameters["estimate_own_performance"] = True
        with untimed():
            self.remote_: Remote | None = self._connect()
            name, arguments = names.canonical(self.name), plain(self.arguments)
            java_class, nests = self._call("create", name, self.seed_, arguments, parameters)
        self.relational_ = self._is_relational(java_class, nests)
        with self.remote_.jvm.lock:
            self._call("fit", *self._data(self.X_, self.y_))
            output = self.remote_.jvm.output

        # MUSE prints what went wrong in training and returns with no model.
        if "\tat " in output:
            try:
                self._call("predict", *self._data(self.X_[:_CASES_TO_TRY]))
            except JavaError:
                raise JavaError(f"{self.name} hid an error in training.", output) from None
        self.notes_ = self._call("notes")

    def _is_relational(self, java_class: str, nests: bool) -> bool:
        if self.layout != "auto":
            return self.layout == "relational"
        if java_class.startswith("weka."):
            return False
        if java_class.startswith("tsml.classifiers.multivariate."):
            return True
        if self.n_channels_ == 1:
            return False
        if known := names.KNOWN.get(names.canonical(java_class)):
            nests = known.multivariate
        if not nests and java_class.startswith("tsml."):
            raise MtscError(
                f"{self.name} takes one channel, and the data has {self.n_channels_}. "
                f"Use tsml:{self.name}{names.PER_CHANNEL} for a model per channel, "
                "or layout='flat' to join the channels end to end."
            )
        return nests

    def _data(self, X: Floats, y: Ints | None = None) -> tuple[Floats, Floats, int, bool]:
        if X.size > _MOST_VALUES:
            raise MtscError(f"X has {X.size:,} values, and Java takes at most {_MOST_VALUES:,}")
        labels = np.full(len(X), np.nan) if y is None else self.java_classes_[y].astype(np.float64)
        return X, labels, len(self.classes_), self.relational_

    def _from_java(self, values: Floats, n_cases: int) -> Floats:
        rows: Floats = values.reshape(n_cases, len(self.classes_))[:, self.java_classes_]
        if not (sound := (np.isfinite(rows) & (rows >= 0)).all(axis=1)).all():
            case = sound.argmin()
            raise JavaError(f"{self.name} gave case {case} the probabilities {rows[case].tolist()}")
        rows[~rows.any(axis=1)] = 1  # Weka's sign that it cannot tell.
        rows /= rows.sum(axis=1, keepdims=True)
        return rows

    def _connect(self) -> Remote:
        return Remote(settings.classpath_entries(self.classpath), settings.heap_size(self.heap))

    def _call(self, operation: str, *arguments: Any) -> Any:
        assert self.remote_
        timeout = settings.timeout_seconds(self.timeout)
        return self.remote_.call(operation, *arguments, timeout=timeout)

    def _revive(self) -> None:
        """Put the model back in a JVM, after pickling or the end of the one that held it."""
        if self.remote_ and self.remote_.jvm.alive:
            return
        try:
            if self.saved_ is None:
                logger.warning("fitting %s again: Java's model could not be kept", self.name)
                self._build()
            else:
                self.remote_ = self._connect()
                self._call("load", self.saved_)
        except BaseException:
            self.remote_ = None
            raise

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if remote := state.get("remote_"):
            state["remote_"] = None
            if remote.jvm.alive:
                state["saved_"] = self._call("save", *self._data(self.X_[:_CASES_TO_TRY]))
        return state


def _java_class_numbers(y: Ints) -> Ints:
    """The number under which Java gets each class, on which its random draws and ties can depend.

    A resample lists its cases class by class in the file header's order, which is the order that
    tsml would use. Data that is not grouped so keeps the sorted order.
    """
    runs = y[np.flatnonzero(np.diff(y, prepend=-1))]
    return np.argsort(runs) if len(runs) == y.max() + 1 else np.arange(y.max() + 1)
