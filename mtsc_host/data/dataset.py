"""Cases with their labels: what every loader returns."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from mtsc_host.arrays import Cases, Ints, Labels
from mtsc_host.errors import MtscError


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """`y`, `ids` and `groups` hold one text per case. `classes` defaults to the sorted labels."""

    X: Cases
    y: Labels | None = None
    classes: tuple[str, ...] = ()
    ids: Labels | None = None
    groups: Labels | None = None
    channel_names: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        settle = super().__setattr__
        settle("X", _as_cases(self.X))
        for name in ("y", "ids", "groups"):
            if (given := getattr(self, name)) is not None:
                texts = np.asarray(given).astype(str, copy=False)
                if texts.shape != (len(self),):
                    raise MtscError(f"there are {len(self)} cases, but {name} is {texts.shape}")
                settle(name, texts)

        labels = set() if self.y is None else set(self.y.tolist())
        settle("classes", tuple(map(str, self.classes)) or tuple(sorted(labels)))
        if len(set(self.classes)) < len(self.classes):
            raise MtscError(f"the classes {self.classes} hold a name twice")
        if strays := labels.difference(self.classes):
            raise MtscError(f"the label {min(strays)!r} is not among the classes {self.classes}")

        if self.channel_names is not None:
            settle("channel_names", tuple(map(str, self.channel_names)))
            if len(self) and len(self.channel_names) != self.n_channels:
                raise MtscError(f"{self.n_channels} channels have the names {self.channel_names}")

    def __len__(self) -> int:
        return len(self.X)

    def __repr__(self) -> str:
        return f"<Dataset: {len(self)} cases, {self.n_channels} channels, classes {self.classes}>"

    @property
    def n_channels(self) -> int:
        if isinstance(self.X, list):
            return len(self.X[0]) if self.X else 0
        return int(self.X.shape[1])

    @property
    def lengths(self) -> Ints:
        if isinstance(self.X, list):
            return np.array([case.shape[1] for case in self.X], dtype=np.int64)
        return np.full(len(self), self.X.shape[2], dtype=np.int64)

    def take(self, indices: Ints | Sequence[int]) -> Self:
        """The cases at `indices`, in that order, with all the classes."""
        rows = np.arange(len(self))[np.asarray(indices) if len(indices) else slice(0)]
        return replace(
            self,
            X=[self.X[row] for row in rows] if isinstance(self.X, list) else self.X[rows],
            y=None if self.y is None else self.y[rows],
            ids=None if self.ids is None else self.ids[rows],
            groups=None if self.groups is None else self.groups[rows],
        )

    @cached_property
    def fingerprint(self) -> str:
        """SHA-256 of the values, lengths, labels, class order and groups, as of the first call."""
        labels = None if self.y is None else self.y.tolist()
        outline = [self.n_channels, self.lengths.tolist(), labels, self.classes]
        outline += [] if self.groups is None else [self.groups.tolist()]
        digest = hashlib.sha256(json.dumps(outline).encode())
        for case in self.X:
            # Zero and NaN each have several bit patterns, and the file format decides which.
            values = np.add(case, 0.0, order="C").astype("<f8", copy=False)
            values[np.isnan(values)] = np.nan
            digest.update(values.data)
        return digest.hexdigest()


def _as_cases(X: Cases) -> Cases:
    if isinstance(X, list):
        cases = [np.atleast_2d(np.asarray(case, dtype=np.float64)) for case in X]
        for number, case in enumerate(cases):
            if case.ndim != 2 or len(case) != len(cases[0]):
                raise MtscError(
                    f"each case must be ({len(cases[0])} channels, time), "
                    f"but case {number} is {case.shape}"
                )
        return cases
    array = np.asarray(X, dtype=np.float64)
    if array.ndim not in (2, 3):
        raise MtscError(f"X must be (cases, channels, time) or (cases, time), not {array.shape}")
    return array if array.ndim == 3 else array[:, np.newaxis]
