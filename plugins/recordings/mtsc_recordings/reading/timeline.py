"""Rows in time order, and their interpolation onto one step."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mtsc_host import InputError
from mtsc_host.arrays import Array, Floats, Ints
from mtsc_host.data.timestamps import MAX_FILL
from mtsc_recordings.reading.cells import Coded
from mtsc_recordings.reading.recordings import MOST_VALUES, Options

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
    #: The row that each sample came from, or follows.
    rows: Array
    labels: Coded | None = None

    def inner(self) -> Array:
        """Whether each sample but the last is followed by one of its own piece."""
        inner = np.ones(self.bounds[-1] - 1, bool)
        inner[self.bounds[1:-1] - 1] = False
        return inner


def regularise(
    timeline: Timeline, options: Options, error: Callable[[int, str], InputError]
) -> tuple[Timeline, float | None, bool]:
    """The timeline on one step, that step, and whether any piece had to be interpolated."""
    times, inner = timeline.times, timeline.inner()
    if times is None or not inner.any():
        return timeline, None, False
    if (only := _only_step(times, inner)) and options.interval in (None, only):
        return timeline, only, False
    steps = np.diff(times)
    median = float(f"{np.quantile(steps[inner], 0.5, method='lower', overwrite_input=True):.9g}")
    interval = options.interval or median
    if not 1 / MAX_FILL <= median / interval <= MAX_FILL:
        raise error(
            timeline.rows[1],
            f"the times step by {median:g}, and the step wanted is {interval:g}. If they are in "
            "another unit, give the wanted step in that unit with --interval",
        )
    slack = _TOLERANCE * interval + 2 * np.spacing(max(times.max(), -times.min()))
    uneven = ((steps < interval - slack) | (steps > interval + slack)) & inner
    if not uneven.any():
        return timeline, interval, False

    if options.window:
        timeline = _split_at_pauses(timeline, steps, options)
        uneven &= timeline.inner()
    bounds = timeline.bounds
    odd = np.add.reduceat(np.r_[uneven, False], bounds[:-1]) > 0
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
            timeline.rows[jump + 1],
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
    pauses = np.flatnonzero((steps > _PAUSE * usual[:-1]) & timeline.inner()) + 1
    if len(pauses):
        options.note(f"No window spans a pause in the times, of which there are {len(pauses):,}.")
    bounds = np.union1d(timeline.bounds, pauses)
    pieces = np.searchsorted(timeline.bounds, bounds[:-1], side="right") - 1
    return replace(timeline, bounds=bounds, owners=timeline.owners[pieces])


def _interpolate(old: Timeline, times: Floats, odd: Array, lengths: Ints, step: float) -> Timeline:
    bounds = np.r_[0, lengths.cumsum()]
    values = np.empty((bounds[-1], len(old.values))).T
    before = np.empty(bounds[-1], np.int64)
    for piece, is_odd in enumerate(odd.tolist()):
        source, target = slice(*old.bounds[piece : piece + 2]), slice(*bounds[piece : piece + 2])
        if not is_odd:
            values[:, target] = old.values[:, source]
            before[target] = np.arange(source.start, source.stop)
            continue
        at = times[source] - times[source.start]
        grid = np.minimum(np.arange(lengths[piece]) * step, at[-1])
        before[target] = source.start + np.searchsorted(at, grid + _TOLERANCE * step, "right") - 1
        for channel, readings in enumerate(old.values[:, source]):
            if (known := ~np.isnan(readings)).all():
                values[channel, target] = np.interp(grid, at, readings)
                continue
            values[channel, target] = (
                np.interp(grid, at[known], readings[known], np.nan, np.nan)
                if known.any()
                else np.nan
            )
    labels = None if old.labels is None else old.labels.take(before)
    return Timeline(values, None, bounds, old.owners, old.ids, old.rows[before], labels)
