"""From a map of credit to a ranked list of channels and ranges."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mtsc_host.arrays import Floats

_MOST_REGIONS = 10
#: Ranges that score less than this share of the best are noise.
_FLOOR = 0.1
#: Ranges join across this share of the length, if one has this share of the other's density.
_NEAR, _ALIKE = 0.05, 0.15


class Region(NamedTuple):
    #: The channel's name, or its position if it has none.
    channel: str | int
    channel_index: int
    #: The samples from `start` up to, but not including, `end`.
    start: int
    end: int
    #: How much of the probability of the predicted class the region accounts for.
    importance: float
    #: Importance over the square root of the width, for the region's best part.
    score: float


class _Range(NamedTuple):
    start: int
    end: int
    #: These two stay those of the best part, however many others join it.
    score: float
    density: float


def find_regions(density: Floats, names: Sequence[str] | None) -> list[Region]:
    """The best first."""
    strongest = np.argsort(-density.clip(0).sum(axis=1), kind="stable")[: 4 * _MOST_REGIONS]
    found = [
        Region(names[c] if names else c, c, start, end, float(density[c, start:end].sum()), score)
        for c in strongest.tolist()
        for start, end, score, _ in _joined(_best_ranges(density[c]), len(density[c]))
    ]
    found.sort(key=lambda region: -region.score)
    return [region for region in found[:_MOST_REGIONS] if region.score >= _FLOOR * found[0].score]


def _best_ranges(row: Floats) -> Iterator[_Range]:
    """Each overlaps no better one. The score is greatest at the true edges of a flat signal."""
    edges = np.r_[0, np.flatnonzero(np.diff(row)) + 1, len(row)]
    totals = np.r_[0, row.cumsum()][edges]
    sums, widths = totals - totals[:, None], edges - edges[:, None]
    scores = np.where(widths > 0, sums / np.sqrt(np.maximum(widths, 1)), 0)
    while (best := float(scores.max())) > 1e-12:
        first, last = np.unravel_index(scores.argmax(), scores.shape)
        start, end = int(edges[first]), int(edges[last])
        yield _Range(start, end, best, float(row[start:end].mean()))
        scores[:last, first + 1 :] = 0


def _joined(ranges: Iterable[_Range], length: int) -> list[_Range]:
    """A wave earns credit at its crests. Ranges that are close, and alike in strength, are one."""
    joined: list[_Range] = []
    for new in ranges:
        for place, old in enumerate(joined):
            gap = max(new.start - old.end, old.start - new.end)
            close = gap <= max(min(new.end - new.start, old.end - old.start), _NEAR * length)
            if gap < 0 or (close and new.density >= _ALIKE * old.density):
                joined[place] = old._replace(
                    start=min(old.start, new.start), end=max(old.end, new.end)
                )
                break
        else:
            joined.append(new)
    return joined
