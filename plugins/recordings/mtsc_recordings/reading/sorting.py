"""Put rows in order: by recording, and then by time."""

import numpy as np

from mtsc_host.arrays import Array, Floats, Ints
from mtsc_recordings.reading.cells import Coded
from mtsc_recordings.reading.rows import Rows
from mtsc_recordings.reading.threads import in_chunks
from mtsc_recordings.reading.timeline import Timeline


def sort_rows(rows: Rows, ids: Coded) -> Timeline:
    """`ids` has each run's recording. Rows that are in order already are not copied."""
    if rows.times and np.isnan(rows.times[0].min()):
        raise rows.error(int(np.isnan(rows.times[0]).argmax()), "the row has no time")
    is_by_row, count = len(rows.heads) == rows.offsets[-1], len(ids.texts)
    lengths, order = None if is_by_row else rows.run_lengths, _by_recording(ids)
    if order is not None and lengths is not None:
        order = _rows_of(rows.heads.take(order), lengths.take(order))
    bounds = np.r_[0, np.bincount(ids.codes, lengths, count).astype(np.int64).cumsum()]
    timeline = Timeline(rows.values, None, bounds, np.arange(count), ids.texts, order)
    if rows.times:
        timeline.times = times = rows.times[0] if order is None else rows.times[0].take(order)
        if was_unsorted := _stalls(timeline, times).any():
            timeline.times = times = _by_time(timeline, times)
        _check_date_order(rows, timeline)
        if was_unsorted and (repeats := _stalls(timeline, times)).any():
            sample = int(repeats.argmax()) + 1
            name = ids.texts[np.searchsorted(bounds, sample, side="right") - 1]
            raise rows.error(
                timeline.row(sample),
                f"the recording {name!r} has this time twice. {id_advice(rows)}. "
                "To take the rows in their written order, give --time none",
            )
    if timeline.order is not None:
        timeline.values = _take(rows.values.T, timeline.order).T
    return timeline


def id_advice(rows: Rows) -> str:
    if not (names := rows.roles.columns.get("id")):
        return "Name the column that tells recordings apart with --id"
    others = [n for role in ("group", "label") for n in rows.roles.columns.get(role, [])]
    example = ",".join(dict.fromkeys([*(others or ["subject"]), *names]))
    return f"If several columns tell recordings apart, give them all, as in --id {example!r}"


def _by_recording(ids: Coded) -> Ints | None:
    """The runs' order, or None if it is the written one."""
    if (ids.codes[1:] >= ids.codes[:-1]).all():
        return None
    # Keys of 16 bits get numpy's radix sort, which is linear.
    runs = np.argsort(ids.codes.astype(np.uint16), kind="stable")
    if len(ids.texts) >> 16:
        runs = runs[np.argsort((ids.codes[runs] >> 16).astype(np.uint16), kind="stable")]
    return runs


def _rows_of(heads: Ints, lengths: Ints) -> Ints:
    """Each row follows the one before it, except at the head of a run."""
    steps = np.ones(lengths.sum(), np.int64)
    steps[0] = heads[0]
    steps[lengths[:-1].cumsum()] = heads[1:] - (heads + lengths - 1)[:-1]
    return steps.cumsum(out=steps)


def _stalls(timeline: Timeline, times: Floats) -> Array:
    """Whether each sample is followed, in its recording, by one that is no later."""
    return np.asarray((times[1:] <= times[:-1]) & timeline.inner)


def _by_time(timeline: Timeline, times: Floats) -> Floats:
    """Sort the recordings that need it, in `timeline.order` and in the times that are returned."""
    unsorted = np.logical_or.reduceat(np.r_[_stalls(timeline, times), False], timeline.bounds[:-1])
    if timeline.order is None:
        timeline.order, times = np.arange(len(times)), times.copy()
    order, bounds = timeline.order, timeline.bounds.tolist()
    for recording in np.flatnonzero(unsorted).tolist():
        part = slice(bounds[recording], bounds[recording + 1])
        own = times[part].argsort()
        order[part], times[part] = order[part].take(own), times[part].take(own)
    return times


def _check_date_order(rows: Rows, timeline: Timeline) -> None:
    for other in rows.times[1:]:
        shifts = other - rows.times[0]
        shifts = shifts if timeline.order is None else shifts[timeline.order]
        if (differs := (np.abs(np.diff(shifts)) > 1) & timeline.inner).any():
            cause = "the dates could be day first or month first; give --date-order dmy or mdy"
            raise rows.error(timeline.row(int(differs.argmax()) + 1), cause)


def _take(table: Floats, order: Ints) -> Floats:
    out = np.empty_like(table)
    # In its default mode, `take` would fill a copy first.
    in_chunks(lambda some: table.take(order[some], 0, out[some], "clip"), *table.shape)
    return out
