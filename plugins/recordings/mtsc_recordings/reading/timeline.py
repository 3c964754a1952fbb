"""Rows in time order, and their interpolation onto one step."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from mtsc_host import InputError
from mtsc_host.arrays import Array, Floats, Ints
from mtsc_host.data.timestamps import MAX_FILL
from mtsc_recordings.reading.cells import Coded
from mtsc_recordings.reading.recordings import MOST_VALUES, Options
from mtsc_recordings.reading.threads import in_chunks

#: A step this close to the median is the median, as a share of it.
_TOLERANCE = 0.01
#: No window spans a pause of more than this many steps.
_PAUSE = 10
_CHUNK = 1 << 15


@dataclass
class Timeline:
    """Pieces end to end. A piece is a recording or, for windows, its part between two pauses."""

    #: (channels, samples)
    values: Floats
    times: Floats | None
    #: Where each piece starts, and where the last one ends.
    bounds: Ints
    #: Each piece's position in `ids`.
    owners: Ints
    ids: list[str]
    #: The row that each sample came from, or None if they are in the rows' order.
    order: Ints | None = None
    labels: Coded | None = None

    def row(self, sample: int) -> int:
        return int(sample if self.order is None else self.order[sample])

    @cached_property
    def inner(self) -> Array:
        """Whether each sample but the last is followed by one of its own piece."""
        inner = np.ones(self.bounds[-1] - 1, bool)
        inner[self.bounds[1:-1] - 1] = False
        return inner


def regularise(
    timeline: Timeline, options: Options, error: Callable[[int, str], InputError]
) -> tuple[Timeline, float | None, bool]:
    """The timeline on one step, that step, and whether any piece had to be interpolated."""
    times, inner = timeline.times, timeline.inner
    if times is None or not inner.any():
        return timeline, None, False
    if (only := _only_step(times, inner)) and options.interval in (None, only):
        return timeline, only, False
    steps = np.diff(times)
    median = float(f"{np.quantile(steps[inner], 0.5, method='lower', overwrite_input=True):.9g}")
    interval = options.interval or median
    if not 1 / MAX_FILL <= median / interval <= MAX_FILL:
        raise error(
            timeline.row(1),
            f"the times step by {median:g}, and the step wanted is {interval:g}. If they are in "
            "another unit, give the wanted step in that unit with --interval",
        )
    slack = _TOLERANCE * interval + 2 * np.spacing(max(times.max(), -times.min()))
    uneven = ((steps < interval - slack) | (steps > interval + slack)) & inner
    if not uneven.any():
        return timeline, interval, False

    if options.window:
        timeline = _split_at_pauses(timeline, steps, options)
        uneven &= timeline.inner
    bounds = timeline.bounds
    odd = np.logical_or.reduceat(np.r_[uneven, False], bounds[:-1])
    if not odd.any():
        return timeline, interval, False
    lengths = np.diff(bounds)
    spans = times[bounds[1:] - 1] - times[bounds[:-1]]
    wanted = np.where(odd, np.floor(spans / interval + _TOLERANCE) + 1, lengths)
    too_many = wanted.sum() * len(timeline.values) > max(MOST_VALUES, 2 * timeline.values.size)
    if too_many or (wanted > MAX_FILL * lengths).any():
        piece = (wanted / lengths).argmax()
        jump = bounds[piece] + steps[bounds[piece] : bounds[piece + 1] - 1].argmax()
        raise error(
            timeline.row(jump + 1),
            f"the time jumps by {steps[jump]:g}. At a step of {interval:g}, the {lengths[piece]:,} "
            f"rows of {timeline.ids[timeline.owners[piece]]!r} would become {wanted[piece]:,.0f}. "
            "Correct the time, or give a larger --interval, or --time none",
        )
    whose = "training data's" if options.trained else "given" if options.interval else "median"
    options.note(
        f"Interpolated {len(set(timeline.owners[odd].tolist())):,} of {len(timeline.ids):,} "
        f"recordings onto the {whose} step of {interval:g}: their times are irregular, "
        "or at another rate.",
        logging.WARNING,
    )
    return _interpolate(timeline, times, odd, wanted.astype(np.int64), interval), interval, True


def _only_step(times: Floats, inner: Array) -> float | None:
    """The step, if there is just one. That is usual, and seeing it takes no large array."""
    found: set[str] = set()
    for start in range(0, len(inner), _CHUNK):
        if len(steps := np.diff(times[start : start + _CHUNK + 1])[inner[start : start + _CHUNK]]):
            found |= {f"{steps.min():.9g}", f"{steps.max():.9g}"}
        if len(found) > 1:
            return None
    return float(found.pop())


def _split_at_pauses(timeline: Timeline, steps: Floats, options: Options) -> Timeline:
    usual = np.empty(len(steps) + 1)
    for start, end in zip(timeline.bounds[:-1], timeline.bounds[1:], strict=True):
        usual[start:end] = np.median(steps[start : end - 1]) if end - start > 1 else np.inf
    pauses = np.flatnonzero((steps > _PAUSE * usual[:-1]) & timeline.inner) + 1
    if len(pauses):
        options.note(f"No window spans a pause in the times, of which there are {len(pauses):,}.")
    bounds = np.union1d(timeline.bounds, pauses)
    pieces = np.searchsorted(timeline.bounds, bounds[:-1], side="right") - 1
    return replace(timeline, bounds=bounds, owners=timeline.owners[pieces])


def _interpolate(old: Timeline, times: Floats, odd: Array, lengths: Ints, step: float) -> Timeline:
    """The pieces that are not `odd` are copied."""
    bounds, table = np.r_[0, lengths.cumsum()], old.values.T
    values = np.empty((bounds[-1], table.shape[1]))
    counting = np.arange(max(lengths.max(), np.diff(old.bounds).max()), dtype=np.float64)
    sources = [slice(*pair) for pair in pairwise(old.bounds.tolist())]
    targets = [slice(*pair) for pair in pairwise(bounds.tolist())]

    def clocks(piece: int) -> tuple[Floats, Floats]:
        """The piece's times, and those that are wanted, from its start."""
        at = times[sources[piece]] - times[sources[piece].start]
        return at, np.minimum(counting[: lengths[piece]] * step, at[-1]) if odd[piece] else at

    # Each new sample's place among its piece's old ones serves all the channels.
    places, starts = np.empty(bounds[-1]), old.bounds[:-1].repeat(lengths)
    for piece, target in enumerate(targets):
        at, grid = clocks(piece)
        places[target] = np.interp(grid, at, counting[: len(at)])
    is_gap = np.zeros(len(values), bool)

    def fill(some: slice) -> None:
        whole = places[some].astype(np.int64)
        left, share = starts[some] + whole, places[some] - whole
        out, rise = table.take(left, 0, values[some], "clip"), table.take(left + (share > 0), 0)
        rise -= out
        rise *= share[:, None]
        out += rise
        if np.isnan(out.min()):
            is_gap[some] = np.isnan(out).any(axis=1)

    in_chunks(fill, *values.shape)
    for piece in np.flatnonzero(odd & np.logical_or.reduceat(is_gap, bounds[:-1])).tolist():
        _bridge_gaps(*clocks(piece), table[sources[piece]], values[targets[piece]])
    labels = None
    if old.labels is not None:
        # A sample takes the label of the last row that is not clearly later.
        grids = map(clocks, range(len(odd)))
        before = [
            np.searchsorted(at, grid + is_odd * _TOLERANCE * step, "right") - 1
            for (at, grid), is_odd in zip(grids, odd, strict=True)
        ]
        labels = old.labels.take(starts + np.concatenate(before))
    return Timeline(values.T, None, bounds, old.owners, old.ids, None, labels)


def _bridge_gaps(at: Floats, grid: Floats, readings: Floats, out: Floats) -> None:
    """A channel with gaps is interpolated between the readings that it has."""
    for channel in np.flatnonzero(np.isnan(out).any(axis=0)):
        if (known := ~np.isnan(readings[:, channel])).any():
            out[:, channel] = np.interp(grid, at[known], readings[known, channel], np.nan, np.nan)
