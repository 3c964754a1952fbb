"""Catch an id, a time or a subject that has an unusual name, before it becomes a channel."""

import numpy as np

from mtsc_host.arrays import Array, Floats
from mtsc_recordings.reading.roles import ADVICE
from mtsc_recordings.reading.rows import Rows
from mtsc_recordings.reading.timeline import Timeline

#: Nearly every real channel is cleared by this many rows.
_GLANCE = 1000
#: Fewer steps than this could follow a pattern by chance.
_EVIDENCE = 20


def check_channels(rows: Rows, timeline: Timeline) -> None:
    inner, guessed = timeline.inner, set(rows.roles.guessed)
    if np.count_nonzero(inner) < _EVIDENCE:
        return
    for channel, name in enumerate(rows.roles.channels):
        if name not in guessed:
            continue
        values, written = timeline.values[channel], rows.values[channel]
        if _is_constant_within(values, inner):
            sign = "is constant within each recording, like an id, a label or a subject"
        elif "id" not in rows.texts and _is_numbered_in_runs(values, inner):
            sign = "holds one whole number after another, like an id, a label or a subject"
        elif timeline.times is None and _is_time_like(values, inner, timeline):
            sign = "advances through each recording, like a time"
        elif len(timeline.ids) > 1 and len(written) > 2 * _EVIDENCE and _counts(written):
            sign = "counts the rows"
        else:
            continue
        raise rows.sources[0].header_error(f"the column {name!r} {sign}; {ADVICE}")


def _is_constant_within(values: Floats, inner: Array) -> bool:
    for count in (_GLANCE, len(values)):
        if (np.diff(values[: count + 1])[inner[:count]] != 0).any():
            return False
    return bool(values.min() < values.max())


def _is_numbered_in_runs(values: Floats, inner: Array) -> bool:
    """Whole numbers in long runs, none of which comes back within a recording."""
    if (values[:_GLANCE] % 1 != 0).any():
        return False
    heads = np.flatnonzero(np.r_[True, (np.diff(values) != 0) | ~inner])
    recordings = np.r_[True, ~inner][heads].cumsum()
    if not recordings[-1] < len(heads) <= len(values) / _EVIDENCE:
        return False
    return len(np.unique(np.c_[recordings, values[heads]], axis=0)) == len(heads)


def _is_time_like(values: Floats, inner: Array, timeline: Timeline) -> bool:
    """Rising everywhere or, since the rows may be shuffled, evenly spaced in a recording."""
    if all((np.diff(values[: n + 1])[inner[:n]] > 0).all() for n in (_GLANCE, len(values))):
        return True
    longest = np.diff(timeline.bounds).argmax()
    steps = np.diff(np.sort(values[timeline.bounds[longest] : timeline.bounds[longest + 1]]))
    return bool(len(steps) > 8 and steps.min() > 0.99 * steps.max())


def _counts(values: Floats) -> bool:
    return all((np.diff(values[:count]) == 1).all() for count in (_GLANCE, len(values)))
