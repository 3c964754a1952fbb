"""Turn a column of dates, times of day or durations into seconds."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtsc_host.arrays import Floats
from mtsc_recordings.reading.cells import BadCell

_DAY = 86_400
_CLOCK = (
    r"(?i)^(?P<date>.*?)[ T,_]*(?:(?P<first>\d+):(?P<second>\d\d)(?::(?P<third>\d\d))?"
    r"(?:[.,:](?P<fraction>\d+))? ?(?P<half>[ap]m)? ?(?:z|utc|gmt)? ?"
    r"(?:(?P<sign>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?)?$"
)
_UNAMBIGUOUS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%Y%m%d")
_ORDERS = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y")}
_FAULT = "is not a number, a date or a time"


def is_clock(cell: str) -> bool:
    return bool(re.search(r"\d:\d\d|\d[-/.]\d+[-/.]\d|\d[ -][A-Za-z]{3,9}[ -]\d|\d, \d{4}", cell))


def seconds(column: Any, date_order: str | None) -> list[Floats]:
    """The readings of the column: two where day and month could be either way round."""
    if column.type == pa.string():
        for zone in (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                column[:16].cast(pa.timestamp("ns", zone))
                return seconds(column.cast(pa.timestamp("ns", zone)), None)
        column = pc.utf8_trim(column.combine_chunks(), ' \t"')
        return _spelled(pc.if_else(pc.equal(column, ""), None, column), date_order)
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("s"))
    elif pa.types.is_time(column.type):
        column = column.cast(pa.time64("ns"))
    ticks = column.cast(pa.int64())
    # Counted from the first time, since float64 cannot hold nanoseconds since 1970.
    since = pc.subtract(ticks, pc.min(ticks)).cast(pa.float64(), safe=False)
    return [since.to_numpy() / 1000 ** ("s", "ms", "us", "ns").index(column.type.unit)]


def _spelled(column: Any, date_order: str | None) -> list[Floats]:
    parts = pc.extract_regex(column.fill_null(""), _CLOCK)
    if parts.null_count:
        row = pc.index(parts.is_null(), True).as_py()
        raise BadCell(row, column[row], _FAULT)

    def number(name: str, prefix: str = "0") -> Floats:
        digits = pc.binary_join_element_wise(prefix, parts.field(name), "")
        return np.asarray(digits.cast(pa.float64()))

    def equals(name: str, text: str) -> Any:
        return np.asarray(pc.equal(pc.ascii_lower(parts.field(name)), text))

    first = number("first")
    hours = np.where(equals("half", ""), first, first % 12 + 12 * equals("half", "pm"))
    clock = 3600 * hours + 60 * number("second") + number("third")
    # A stopwatch shows minutes and seconds.
    clock[equals("third", "") & equals("date", "") & ~equals("fraction", "")] /= 60
    zone = 3600 * number("zone_hours") + 60 * number("zone_minutes")
    clock += number("fraction", "0.") - np.where(equals("sign", "-"), -zone, zone)
    missing = np.asarray(column.is_null())
    clock[missing] = np.nan

    dates = pc.if_else(column.is_null(), None, parts.field("date")).dictionary_encode()
    texts, codes = dates.dictionary.to_pylist(), np.asarray(dates.indices.fill_null(0))
    orders = [date_order] if date_order else list(_ORDERS)
    readings = [
        np.array([_day(text, _UNAMBIGUOUS + _ORDERS[order]) for text in texts]) for order in orders
    ]
    if whole := [days for days in readings if not np.isnan(days).any()]:
        return [clock + _DAY * (days - days.min())[codes] for days in whole]
    closest = min(readings, key=lambda days: np.isnan(days).sum())
    row = int((np.isnan(closest)[codes] & ~missing).argmax())
    raise BadCell(row, column[row], _FAULT)


def _day(text: str, formats: tuple[str, ...]) -> float:
    if elapsed := re.fullmatch(r"(?:(\d{1,6}) days?)?", text):
        return float(elapsed[1] or 0)
    for layout in formats:
        with suppress(ValueError):
            return datetime.strptime(re.sub(r"[-/., ]+", " ", text).strip(), layout).toordinal()
    return np.nan
