"""A problem: a training set and a test set that agree on channels and classes."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from mtsc_host.arrays import Cases, Ints, Labels
from mtsc_host.data import labels
from mtsc_host.data.dataset import Dataset
from mtsc_host.data.loading import load
from mtsc_host.data.locate import locate
from mtsc_host.data.resampling import resample_indices
from mtsc_host.errors import MtscError
from mtsc_host.registry import Registry


@dataclass(frozen=True, eq=False)
class Problem:
    """Both sets get the same `classes`, and both hold lists if any two cases differ in length."""

    name: str
    train: Dataset
    test: Dataset

    def __post_init__(self) -> None:
        try:
            train, test = _share_classes(self.train, _match_channels(self.train, self.test))
        except MtscError as error:
            raise MtscError(f"{self.name}: {error}") from None
        if len({*train.lengths.tolist(), *test.lengths.tolist()}) > 1:
            train, test = replace(train, X=list(train.X)), replace(test, X=list(test.X))
        super().__setattr__("train", train)
        super().__setattr__("test", test)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.train.classes

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256((self.train.fingerprint + self.test.fingerprint).encode()).hexdigest()

    def indices(self, k: int, scheme: str = "tsml") -> tuple[Ints, Ints]:
        """Positions, in `train` followed by `test`, of the two sides of resample `k`."""
        return resample_indices(_labels(self.train), _labels(self.test), self.classes, k, scheme)

    def resample(self, k: int, scheme: str = "tsml") -> tuple[Dataset, Dataset]:
        """A new split with the same training cases per class. Resample 0 is the given split."""
        train_rows, test_rows = self.indices(k, scheme)
        if k == 0:
            return self.train, self.test
        return self._take(train_rows), self._take(test_rows)

    def _take(self, rows: Ints) -> Dataset:
        def pool(first: Labels | None, second: Labels | None) -> Labels | None:
            return None if first is None or second is None else np.append(first, second)[rows]

        train, test = self.train, self.test
        views = [*train.X, *test.X]
        X: Cases = [views[row] for row in rows]
        return replace(
            train,
            X=X if isinstance(train.X, list) else np.array(X),
            y=pool(train.y, test.y),
            ids=pool(train.ids, test.ids),
            groups=pool(train.groups, test.groups),
        )


def load_problem(
    name_or_path: str | PathLike[str],
    data_dir: str | PathLike[str] | None = None,
    *,
    registry: Registry | None = None,
) -> Problem:
    """Read a TRAIN and TEST pair from `data_dir`, from a path, or from the archive by name."""
    name, train, test = locate(name_or_path, None if data_dir is None else Path(data_dir))
    return Problem(name, load(train, registry=registry), load(test, registry=registry))


def _labels(data: Dataset) -> Labels:
    if data.y is None or not len(data):
        raise MtscError("TRAIN and TEST must both have labelled cases")
    return data.y


def _match_channels(train: Dataset, test: Dataset) -> Dataset:
    if train.n_channels != test.n_channels:
        raise MtscError(f"TRAIN has {train.n_channels} channels and TEST has {test.n_channels}")
    wanted, given = train.channel_names, test.channel_names
    if wanted is None or given is None or wanted == given:
        return test
    if set(wanted) != set(given) or len(set(given)) < len(given):
        raise MtscError(f"TRAIN has the channels {wanted} and TEST has {given}")
    order = [given.index(name) for name in wanted]
    X = [case[order] for case in test.X] if isinstance(test.X, list) else test.X[:, order]
    return replace(test, X=X, channel_names=wanted)


def _share_classes(train: Dataset, test: Dataset) -> tuple[Dataset, Dataset]:
    """TRAIN's spelling and order rule, since the resamples depend on the order."""
    forth = labels.match(test.classes, train.classes)
    back = labels.match(train.classes, test.classes)
    twins = {name: twin for name, twin in forth.items() if back.get(twin) == name}
    spelling = {name: twins.get(name, name) for name in test.classes}
    y_test = np.array([spelling[label] for label in _labels(test).tolist()])
    if set(_labels(train).tolist()).isdisjoint(y_test.tolist()):
        raise MtscError(f"TRAIN and TEST share no class: {train.classes} against {test.classes}")

    classes = tuple(dict.fromkeys([*train.classes, *spelling.values()]))
    if all(side.classes == labels.natural_order(side.classes) for side in (train, test)):
        classes = labels.natural_order(classes)
    return replace(train, classes=classes), replace(test, y=y_test, classes=classes)
