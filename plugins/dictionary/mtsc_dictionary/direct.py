"""DIRECT (Jones, Perttunen and Stuckman, 1993), with the tie rules of jMotif's SAX-VSM.

It searches the unit cube by dividing into thirds each box that could hold the least value.
Centres are exact fractions, so that rounding one to a whole number never hangs on its last bit.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction

Point = tuple[Fraction, ...]


@dataclass
class _Box:
    centre: Point
    value: float
    #: How many times each side has been cut to a third.
    depths: list[int]

    @property
    def size(self) -> float:
        return math.hypot(*(0.5 / 3**depth for depth in sorted(self.depths)))


def direct(function: Callable[[list[Point]], list[float]], n_axes: int) -> Iterator[None]:
    """Yield after the cube's centre and after each iteration. `function` scores several points."""
    centre = (Fraction(1, 2),) * n_axes
    boxes = [_Box(centre, function([centre])[0], [0] * n_axes)]
    yield
    while n_axes:
        chosen = _potentially_optimal(boxes)
        samples = [_samples(box) for box in chosen]
        values = iter(function([point for box in samples for _, point in box]))
        for box, points in zip(chosen, samples, strict=True):
            boxes += _divide(box, [(axis, point, next(values)) for axis, point in points])
        yield


def _potentially_optimal(boxes: list[_Box]) -> list[_Box]:
    """The boxes on the lower convex hull of value against size, by size and then age."""
    sizes = [box.size for box in boxes]
    least: dict[float, float] = {}
    for box, size in zip(boxes, sizes, strict=True):
        least[size] = min(box.value, least.get(size, math.inf))
    best = min(least.values())
    gap = max(1e-4 * abs(best), 1e-8)
    anchor = min(least, key=lambda size: (least[size] - best + gap) / size)

    hull: list[float] = []
    for size in sorted(size for size in least if size >= anchor):
        while len(hull) > 1:
            left, middle = hull[-2:]
            chord = least[left] + (least[size] - least[left]) * (middle - left) / (size - left)
            if least[middle] <= chord + 1e-12:
                break
            hull.pop()
        hull.append(size)
    return [
        box
        for size in hull
        for box, own in zip(boxes, sizes, strict=True)
        if own == size and box.value == least[size]
    ]


def _samples(box: _Box) -> list[tuple[int, Point]]:
    """A third of a side to either side of the centre, along each of the longest axes."""
    centre, step = box.centre, Fraction(1, 3 ** (min(box.depths) + 1))
    return [
        (axis, (*centre[:axis], centre[axis] + sign * step, *centre[axis + 1 :]))
        for axis, depth in enumerate(box.depths)
        if depth == min(box.depths)
        for sign in (1, -1)
    ]


def _divide(box: _Box, samples: list[tuple[int, Point, float]]) -> list[_Box]:
    """Cut first along the axis with the best sample, so that it gets the largest box."""
    pairs = zip(samples[::2], samples[1::2], strict=True)
    depths = {}
    for (axis, _, _), _ in sorted(pairs, key=lambda pair: min(pair[0][2], pair[1][2])):
        box.depths[axis] += 1
        depths[axis] = box.depths.copy()
    return [_Box(point, value, depths[axis].copy()) for axis, point, value in samples]
