"""Shapley values of boxes of channels and times, by walking from a case to one of another class.

A walk swaps the boxes over in a random order, and credits each with the fall in the probability of
the case's class. Unlike hiding one box at a time, this credits evidence that is repeated, and works
where probabilities are only 0 or 1. Boxes that earn much are split, and the walks are repeated.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from mtsc_host.arrays import Floats
from mtsc_recordings.model import Model

_FIRST_BOXES, _MOST_BOXES, _PARTS = 12, 54, 4
MOST_ROUNDS = 8
#: A box is split if it earns this share of all the credit.
_WORTH_SPLITTING = 0.04
#: A range is cut no finer than this share of the length.
_FINEST = 1 / 32
_VALUES_PER_BATCH = 1 << 23


class Box(NamedTuple):
    channels: slice
    times: slice


class Walk(NamedTuple):
    case: Floats
    #: A case of another class. Past its end, `case` keeps its own values.
    contrast: Floats
    target: int


class Attribution(NamedTuple):
    boxes: list[Box]
    #: (walks, boxes)
    credit: Floats
    shape: tuple[int, int]

    def map(self, walks: slice | Sequence[int] = slice(None)) -> Floats:
        """The mean credit per (channel, time). It sums to the mean fall in probability."""
        density = np.zeros(self.shape)
        for box, credit in zip(self.boxes, self.credit[walks].mean(axis=0), strict=True):
            density[box] = credit / density[box].size
        return density


def attribute(
    model: Model,
    walks: list[Walk],
    generator: np.random.Generator,
    advance: Callable[[float], None],
) -> Attribution:
    """`advance` is told each share of the work, and they sum to 1."""
    shape = len(walks[0].case), max(walk.case.shape[1] for walk in walks)
    finest = max(2, int(shape[1] * _FINEST))
    boxes = [Box(slice(0, shape[0]), slice(0, shape[1]))]
    while len(boxes) < _FIRST_BOXES:
        if (finer := [part for box in boxes for part in _split(box, finest)]) == boxes:
            break
        boxes = finer

    for done in range(1, MOST_ROUNDS + 1):
        credit = _walk(model, walks, boxes, generator)
        advance(1 / MOST_ROUNDS)
        earned = credit.mean(axis=0)
        room = (_MOST_BOXES - len(boxes)) // (_PARTS - 1)
        worthy = [
            place
            for place in np.argsort(-earned, kind="stable").tolist()
            if earned[place] > _WORTH_SPLITTING * earned.clip(0).sum()
            and len(_split(boxes[place], finest)) > 1
        ][:room]
        if not worthy or done == MOST_ROUNDS:
            break
        boxes = [
            part
            for place, box in enumerate(boxes)
            for part in (_split(box, finest) if place in worthy else [box])
        ]
    advance(1 - done / MOST_ROUNDS)
    return Attribution(boxes, credit, shape)


def _split(box: Box, finest: int) -> list[Box]:
    """By channel until one is left, and then by time."""

    def parts(span: slice, least: int) -> list[slice]:
        count = np.clip((span.stop - span.start) // least, 1, _PARTS)
        edges = np.linspace(span.start, span.stop, count + 1).round().astype(int).tolist()
        return [slice(start, stop) for start, stop in pairwise(edges)]

    if len(channels := parts(box.channels, 1)) > 1:
        return [Box(part, box.times) for part in channels]
    return [Box(box.channels, part) for part in parts(box.times, finest)]


def _walk(
    model: Model, walks: list[Walk], boxes: list[Box], generator: np.random.Generator
) -> Floats:
    orders = np.array([generator.permutation(len(boxes)) for _ in walks])

    def steps() -> Iterator[Floats]:
        for (case, contrast, _), order in zip(walks, orders, strict=True):
            goal = case.copy()
            goal[:, : contrast.shape[1]] = contrast[:, : case.shape[1]]
            yield case
            for place in order:
                case = case.copy()
                case[boxes[place]] = goal[boxes[place]]
                yield case

    size, pending = max(1, _VALUES_PER_BATCH // max(walk.case.size for walk in walks)), steps()
    batches = iter(lambda: list(islice(pending, size)), [])
    probabilities = np.concatenate([model.probabilities(batch) for batch in batches])
    by_walk = probabilities.reshape(len(walks), len(boxes) + 1, -1)
    own = by_walk[np.arange(len(walks)), :, [walk.target for walk in walks]]
    credit = np.empty(orders.shape)
    np.put_along_axis(credit, orders, -np.diff(own), axis=1)
    return credit
