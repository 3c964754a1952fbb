"""Put the `(timestamp,value)` readings of a `.ts` case in time order, and line its channels up."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from mtsc_host.data.labels import as_number

#: Filling in skipped steps may make a case at most this many times longer.
MAX_FILL = 100

_CHANNEL = re.compile(r"(?:\([^(),]*+,[^(),:]*+\)\s*+,?\s*+)++")
_READING = re.compile(r"\(([^,]*),([^)]*)\)")
_DURATION = re.compile(r"(?:(\d{1,6}) days? )?(\d\d?):(\d\d):(\d\d(?:\.\d+)?)", re.ASCII)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Stamps: TypeAlias = tuple[str, ...]


class Layout(NamedTuple):
    """For each channel, the reading at each time point, or -1 for a gap."""

    readings: list[list[int]]
    caveat: str | None


def strip_timestamps(text: str, sparse: bool, length: int | None) -> tuple[str, str | None]:
    """The case as plain values, and what that loses, if anything.

    In a `sparse` file a reading that is left out is a gap. `length` is the header's.
    """
    stamps, values = [], []
    for number, channel in enumerate(re.split(r"(?<=\))\s*:", text), 1):
        if not _CHANNEL.fullmatch(channel.strip()):
            raise ValueError(f"channel {number} is not a list of (timestamp,value) pairs")
        channel_stamps, channel_values = zip(*_READING.findall(channel), strict=True)
        stamps.append(channel_stamps)
        values.append((*channel_values, "?"))
    layout = _layout(tuple(stamps), sparse, length)
    channels = zip(values, layout.readings, strict=True)
    return ":".join(",".join([row[i] for i in order]) for row, order in channels), layout.caveat


@lru_cache(maxsize=1)  # Case after case usually has the same timestamps.
def _layout(stamps: tuple[Stamps, ...], sparse: bool, length: int | None) -> Layout:
    shared = len(set(stamps)) == 1
    time_of = {}
    for stamp in dict.fromkeys(stamp for channel in stamps for stamp in channel):
        if (time := _time(stamp.strip())) is None:
            cause = f"the timestamp {stamp[:40]!r} is neither a number nor a year-first date"
            if not shared or not re.search(r"\d", stamp):
                raise ValueError(cause)
            as_written = list(range(len(stamps[0])))
            return Layout([as_written] * len(stamps), f"{cause}, so readings stay as written")
        time_of[stamp] = time

    times = [[time_of[stamp] for stamp in channel] for channel in stamps]
    timeline = sorted(set(time_of.values()))
    repeats = any(len(set(channel)) < len(channel) for channel in times)
    complete = all(len(channel) == length for channel in times)
    slots = _grid(timeline, length, MAX_FILL * max(map(len, times)))
    uneven = "the timestamps are not evenly spaced, and only their order is kept"
    if not sparse or complete or (repeats and shared):
        even = slots is not None and slots[-1] - slots[0] + 1 == len(times[0]) and not repeats
        orders = [sorted(range(len(channel)), key=channel.__getitem__) for channel in times]
        return Layout(orders, None if even else uneven)

    if repeats:
        raise ValueError("a channel has two readings with one timestamp")
    if slots is None and len(timeline) > MAX_FILL * max(map(len, times)):
        raise ValueError("the channels share too few timestamps to be lined up")
    slot_of = dict(zip(timeline, slots or range(len(timeline)), strict=True))
    size = slot_of[timeline[-1]] + 1
    if slots and length and length <= MAX_FILL * len(timeline):
        size = max(size, length)
    orders = [[-1] * size for _ in times]
    for order, channel in zip(orders, times, strict=True):
        for reading, time in enumerate(channel):
            order[slot_of[time]] = reading
    return Layout(orders, None if slots else uneven)


def _grid(timeline: list[Decimal], length: int | None, limit: int) -> list[int] | None:
    """The position of each time on an even grid, if there is one of at most `limit` points."""
    first, last = timeline[0], timeline[-1]
    if length and 0 <= first <= last < min(length, limit) and all(t == int(t) for t in timeline):
        return [int(time) for time in timeline]
    step = min((later - earlier for earlier, later in pairwise(timeline)), default=Decimal(1))
    if last - first >= step * limit:
        return None
    positions = [float((time - first) / step) for time in timeline]
    slots = [round(position) for position in positions]
    # Times such as 0.30000000000000004 are on the grid.
    on_grid = all(abs(p - slot) < 0.01 for p, slot in zip(positions, slots, strict=True))
    return slots if on_grid else None


def _time(stamp: str) -> Decimal | None:
    if (number := as_number(stamp)) is not None:
        return number
    if duration := _DURATION.fullmatch(stamp):
        days, hours, minutes, seconds = map(Decimal, duration.groups("0"))
        return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    try:
        moment = datetime.fromisoformat(stamp.replace("/", "-"))
    except ValueError:
        return None
    since = moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH
    return Decimal(since // timedelta(microseconds=1)) / 10**6
