"""Stratified resamples, index for index as Java tsml or Python tsml-eval draws them."""

from collections.abc import Sequence

import numpy as np

from mtsc_host.arrays import Ints, Labels
from mtsc_host.errors import MtscError

SCHEMES = ("tsml", "tsml-eval")


class JavaRandom:
    """`java.util.Random`, as the Java SE specification defines it."""

    _MULTIPLIER = 0x5DEECE66D

    def __init__(self, seed: int) -> None:
        self._state = seed ^ self._MULTIPLIER

    def next_int(self, bound: int) -> int:
        while True:
            self._state = (self._state * self._MULTIPLIER + 11) % 2**48
            bits = self._state >> 17
            if bound.bit_count() == 1:
                return bound * bits >> 31
            # The last, incomplete run of `bound` values would favour small draws.
            if bits - bits % bound + bound <= 2**31:
                return bits % bound

    def shuffle(self, items: list[int]) -> None:
        for last in range(len(items) - 1, 0, -1):
            other = self.next_int(last + 1)
            items[last], items[other] = items[other], items[last]


def resample_indices(
    y_train: Labels, y_test: Labels, classes: Sequence[str], k: int, scheme: str = "tsml"
) -> tuple[Ints, Ints]:
    """Positions, in TRAIN followed by TEST, of the training and test cases of resample `k`."""
    if scheme not in SCHEMES:
        raise MtscError(f"there is no resampling scheme {scheme!r}; use {' or '.join(SCHEMES)}")
    if not 0 <= k < 2**32:
        raise MtscError(f"a resample is numbered from 0 to {2**32 - 1}, not {k}")
    n_train, n_test = len(y_train), len(y_test)
    if k == 0:
        return np.arange(n_train), np.arange(n_train, n_train + n_test)

    members: dict[str, list[int]] = {label: [] for label in classes}
    for position, label in enumerate(y_train.tolist() + y_test.tolist()):
        members[label].append(position)
    if scheme == "tsml-eval":
        # Its reader puts labels in lower case before they are sorted.
        classes = sorted(classes, key=lambda label: (label.lower(), label))
    random = JavaRandom(int(k)) if scheme == "tsml" else np.random.RandomState(k)

    train: list[int] = []
    test: list[int] = []
    for label in classes:
        positions = members[label]
        quota = sum(position < n_train for position in positions)
        random.shuffle(positions)
        train += positions[:quota]
        test += positions[quota:]
    return np.array(train, dtype=np.int64), np.array(test, dtype=np.int64)
