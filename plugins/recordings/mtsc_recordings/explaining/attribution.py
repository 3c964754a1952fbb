"""Credit for boxes of channels and times, by walking from a case to one of another class.

A walk swaps the boxes over in a random order, and credits each with the fall in the probability of
the case's class. Unlike hiding one box at a time, this credits evidence that is repeated, and works
where probabilities are only 0 or 1. A box that earns much is split, and its parts take its place in
the order, so no prediction is made twice. The mean over walks estimates Owen's (1977) value, which
is Shapley's for players that come in groups.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np

from mtsc_host.arrays import Floats
from mtsc_recordings.model import Model

_MOST_BOXES, _PARTS = 54, 4
#: A box is split if it earns, or loses, this share of all that changed hands in its walk.
_WORTH_SPLITTING = 0.06
#: A map shows a box's parts if it earns this share of all the credit.
_WORTH_SHOWING = 0.04
#: A range is cut no finer than this share of the length.
_FINEST = 1 / 32
_VALUES_PER_BATCH = 1 << 23


class Box(NamedTuple):
    channels: slice
    times: slice


class Walk:
    """From `case` to `contrast`, over the first `length` times. At first it is a single step."""

    def __init__(self, case: Floats, contrast: Floats, target: int, length: int) -> None:
        self.case, self.contrast, self.target = case, contrast, target
        self.shape = len(case), length
        #: In the order in which they are swapped.
        self.boxes = [_whole(self.shape)]
        #: The probability of `target` before each box and after the last, or NaN until it is known.
        self.levels = np.full(2, np.nan)

    @property
    def credit(self) -> Floats:
        return -np.diff(self.levels)

    def unknown_cases(self) -> Iterator[Floats]:
        """The case as it stands at each level that is not known yet."""
        case = self.case.copy()
        shared = min(case.shape[1], self.contrast.shape[1])
        for level, box in zip(self.levels, [*self.boxes, None], strict=True):
            if np.isnan(level):
                yield case.copy()
            if box:  # Past the contrast's end, the case keeps its own values.
                case[:, :shared][box] = self.contrast[:, :shared][box]

    def refine(self, generator: np.random.Generator) -> bool:
        """Split the boxes that matter most, and say whether there were any."""
        sizes = np.abs(self.credit)
        worthy = [
            place
            for place in np.argsort(-sizes, kind="stable").tolist()
            if sizes[place] > _WORTH_SPLITTING * sizes.sum()
            and len(_split(self.boxes[place], self.shape)) > 1
        ][: (_MOST_BOXES - len(self.boxes)) // (_PARTS - 1)]
        for place in sorted(worthy, reverse=True):
            parts = _split(self.boxes[place], self.shape)
            self.boxes[place : place + 1] = [parts[n] for n in generator.permutation(len(parts))]
            self.levels = np.insert(self.levels, place + 1, np.full(len(parts) - 1, np.nan))
        return bool(worthy)


def take_walks(
    model: Model,
    walks: list[Walk],
    generator: np.random.Generator,
    advance: Callable[[float], None],
) -> None:
    """All go side by side, so that predictions come in large batches. `advance` counts walks."""
    size = max(1, _VALUES_PER_BATCH // max(walk.case.size for walk in walks))
    remaining = float(len(walks))
    while walks:
        cases = (case for walk in walks for case in walk.unknown_cases())
        rows = chain(*(model.probabilities(batch) for batch in _batches(cases, size)))
        for walk in walks:
            for place in np.flatnonzero(np.isnan(walk.levels)):
                walk.levels[place] = next(rows)[walk.target]
        walks = [walk for walk in walks if walk.refine(generator)]
        advance(done := remaining / 4 if walks else remaining)
        remaining -= done


def credit_map(walks: Sequence[Walk]) -> Floats:
    """The mean credit per (channel, time). It sums to the mean fall in probability."""
    density = np.zeros(shape := walks[0].shape)
    for walk in walks:
        for box, credit in zip(walk.boxes, walk.credit, strict=True):
            density[box] += credit / density[box].size
    # Where few walks found anything, the detail is their luck.
    least, pending = _WORTH_SHOWING * density.clip(0).sum(), _split(_whole(shape), shape)
    while pending:
        box = pending.pop()
        if density[box].sum() > least and len(parts := _split(box, shape)) > 1:
            pending += parts
        else:
            density[box] = density[box].mean()
    return density / len(walks)


def _whole(shape: tuple[int, int]) -> Box:
    return Box(slice(0, shape[0]), slice(0, shape[1]))


def _batches(cases: Iterator[Floats], size: int) -> Iterator[list[Floats]]:
    return iter(lambda: list(islice(cases, size)), [])


def _split(box: Box, shape: tuple[int, int]) -> list[Box]:
    """By channel until one is left, and then by time."""

    def parts(span: slice, least: int) -> list[slice]:
        width = span.stop - span.start
        count = min(max(width // least, 1), _PARTS)
        edges = [span.start + round(n * width / count) for n in range(count + 1)]
        return [slice(start, stop) for start, stop in pairwise(edges)]

    if len(channels := parts(box.channels, 1)) > 1:
        return [Box(part, box.times) for part in channels]
    finest = max(2, int(shape[1] * _FINEST))
    return [Box(box.channels, part) for part in parts(box.times, finest)]
