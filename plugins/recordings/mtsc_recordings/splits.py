"""Which cases cross-validation uses, and which must stay on one side of every split."""

import hashlib
from typing import NamedTuple

import numpy as np

from mtsc_host import Dataset, MtscError
from mtsc_host.arrays import Array, Ints
from mtsc_recordings.reading.recordings import Reading, Recordings, listed

#: Cross-validation draws a sample of at most this many cases and values, unless that is too few.
MOST_CASES, MOST_VALUES, FEWEST_CASES = 3000, 5_000_000, 200
#: From this many cases or values, three folds cost a third of what five do, with the inner fits.
_MANY_CASES, _MANY_VALUES = 1000, 2_000_000
#: A class that is one unbroken stretch is cut into this many blocks.
_BLOCKS = 5


class Grouping(NamedTuple):
    #: A number per case, or None if the cases are independent.
    groups: Ints | None
    #: What a group is, in the plural.
    unit: str
    #: False for a window that reaches into another block, which cross-validation must not use.
    usable: Array
    warnings: list[str]


def group_cases(data: Dataset, y: Ints, classes: Array) -> Grouping:
    """By subject, or else, for windows, by the largest unit that every class has two of."""
    usable, warnings = np.ones(len(y), bool), []
    origins = data.origins if isinstance(data, Recordings) else None
    reading = data.reading if isinstance(data, Recordings) else Reading()
    # Without a column of subjects, the groups of windows are their stretches.
    if data.groups is not None and (origins is None or reading.columns.get("group")):
        subjects = _numbered(data.groups)
        if subjects.any():
            if len(lone := _in_one_group(y, subjects)):
                warnings.append(
                    f"Only one subject has the class {listed(classes[lone].tolist())}, so it "
                    "cannot be recognised in a new subject, and counts as wrong."
                )
            return Grouping(subjects, "subjects", usable, warnings)
        warnings.append("There is only one subject, so the accuracy says nothing about others.")
    if origins is None:
        return Grouping(None, "recordings", usable, warnings)

    recordings, stretches, starts = origins.T
    if not len(_in_one_group(y, recordings)):
        return Grouping(_numbered(recordings), "recordings", usable, warnings)
    lone, blocks = _in_one_group(y, stretches), np.zeros(len(y), np.int64)
    window = reading.window or 1
    for label in lone:
        own = np.flatnonzero(y == label)
        offsets = starts[own] - starts[own].min()
        span = offsets.max() + window
        count = np.clip(span // (2 * window), 1, _BLOCKS)
        blocks[own] = offsets * count // span
        usable[own] = (offsets + window - 1) * count // span == blocks[own]
    if len(lone):
        warnings.append(
            f"The class {listed(classes[lone].tolist())} is one unbroken stretch, so it is tested "
            "on other parts of that stretch. Expect less on a new recording."
        )
    return Grouping(_numbered(stretches * _BLOCKS + blocks), "stretches", usable, warnings)


def join_duplicates(data: Dataset, groups: Ints | None) -> Ints | None:
    """Give copies of one recording one group, so that none is tested on its twin."""
    if groups is not None:
        return groups
    twins = _numbered(np.array([hashlib.sha256(case.tobytes()).hexdigest() for case in data.X]))
    if twins.max() + 1 == len(data):
        return None
    if not twins.any():
        raise MtscError("all the recordings have the same values")
    return twins


def draw_sample(data: Dataset, y: Ints, cases: Ints, generator: np.random.Generator) -> Ints:
    """`cases`, or a sample of them in the classes' own proportions."""
    values_per_case = data.n_channels * data.lengths.mean()
    most = int(np.clip(MOST_VALUES // values_per_case, FEWEST_CASES, MOST_CASES))
    most = max(most, 10 * (int(y.max()) + 1))
    if len(cases) <= most:
        return cases
    shuffled = generator.permutation(cases)
    by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
    return np.sort(by_class[np.linspace(0, len(cases) - 1, most).astype(np.int64)])


def count_folds(data: Dataset, full: bool) -> int:
    is_large = len(data) >= _MANY_CASES or data.n_channels * data.lengths.sum() >= _MANY_VALUES
    return 3 if is_large and not full else 5


def _numbered(values: Array) -> Ints:
    return np.unique(values, return_inverse=True)[1].astype(np.int64)


def _in_one_group(y: Ints, groups: Ints) -> Ints:
    """The classes that lie in only one group."""
    return np.flatnonzero(np.bincount(np.unique(np.c_[y, groups], axis=0)[:, 0]) == 1)
