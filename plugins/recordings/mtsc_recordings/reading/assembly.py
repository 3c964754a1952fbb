"""Sort rows into recordings, and give each its label and subject."""

import logging
import re
from itertools import pairwise
from typing import Any

import numpy as np

from mtsc_host.arrays import Array, Cases, Floats, Ints, Labels
from mtsc_host.data import labels
from mtsc_recordings.reading.cells import Coded
from mtsc_recordings.reading.recordings import Options, Reading, Recordings, listed
from mtsc_recordings.reading.rows import Rows
from mtsc_recordings.reading.suspects import check_channels
from mtsc_recordings.reading.timeline import Timeline, regularise
from mtsc_recordings.reading.windows import cut_windows

_VALUES_PER_TURN = 1 << 15


def natural_key(text: str) -> list[Any]:
    """Sorts r2 before r10."""
    parts = re.split(r"([0-9]+)", text)
    return [[int(part) if index % 2 else part for index, part in enumerate(parts)], text]


def assemble(rows: Rows, options: Options, ids: Coded, sort_ids: bool = True) -> Recordings:
    """Recordings come in the order of their ids, so the order of the rows changes nothing."""
    if (blank := ids.blank()).any():
        raise rows.error(int(blank.argmax()), "the row has no recording id")
    present = np.unique(ids.codes[np.r_[True, ids.codes[1:] != ids.codes[:-1]]]).tolist()
    if sort_ids:
        present.sort(key=lambda code: natural_key(ids.texts[code]))
    ranks = np.zeros(len(ids.texts), np.int32)
    ranks[present] = range(len(present))
    codes = ids.codes if present == list(range(len(present))) else ranks[ids.codes]
    ids = Coded(codes, [ids.texts[code] for code in present])

    label = _tidy_labels(rows.texts.get("label"), options)
    y = None if options.window else _per_recording(rows, ids, label, "label", options)
    subjects = _per_recording(rows, ids, rows.texts.get("group"), "subject", options)
    timeline = _sorted(rows, ids)
    check_channels(rows, timeline)
    if left_out := rows.roles.left_out:
        options.note(f"Left out the column{'s' * (len(left_out) > 1)} {listed(left_out)}.")
    if options.window and label is not None:
        timeline.labels = label.take(timeline.rows)
    del rows.values
    timeline, interval, interpolated = regularise(timeline, options, rows.error)

    names, origins = np.array(ids.texts), None
    if options.window:
        X, y, names, subjects, origins = cut_windows(timeline, subjects, options)
    else:
        X = _cases(rows, timeline)
    channels = rows.roles.channels if rows.sources[0].has_header else None
    return Recordings(
        X,
        y,
        () if y is None else labels.natural_order(y.tolist()),
        names,
        subjects,
        None if channels is None else tuple(channels),
        Reading(rows.roles.columns, channels, interval, options.window, options.step),
        tuple(options.notes),
        interpolated,
        origins,
    )


def _tidy_labels(label: Coded | None, options: Options) -> Coded | None:
    if label is None or label.blank().all():
        return None
    known = set(label.texts)
    whole = (re.sub(r"^(-?\d+)[.,]0+$", r"\1", text) for text in label.texts)
    label = label.renamed(
        short if short in known else text for short, text in zip(whole, label.texts, strict=True)
    )
    for a, b in pairwise(sorted(label.texts, key=str.casefold)):
        if a.casefold() == b.casefold():
            options.note(f"The labels {a!r} and {b!r} count as two classes.", logging.WARNING)
            break
    return label


def _per_recording(
    rows: Rows, ids: Coded, column: Coded | None, what: str, options: Options
) -> Labels | None:
    """Each recording's one text. It need not be repeated on every row."""
    if column is None or (blank := column.blank()).all():
        return None
    changes = (ids.codes[1:] != ids.codes[:-1]) | (column.codes[1:] != column.codes[:-1])
    heads = np.flatnonzero(np.r_[True, changes] & ~blank)
    owners, codes = ids.codes[heads], column.codes[heads]
    chosen = np.full(len(ids.texts), len(column.texts))
    seen, first = np.unique(owners, return_index=True)
    chosen[seen] = codes[first]
    if (clash := chosen[owners] != codes).any():
        row = int(heads[clash.argmax()])
        both = f"{column.texts[chosen[ids.codes[row]]]!r} and {column(row)!r}"
        advice = _id_advice(rows)
        if what == "label":
            advice += ". To cut a continuous recording, give --window"
        raise rows.error(row, f"the recording {ids(row)!r} has the {what}s {both}. {advice}")
    lacking = chosen == len(column.texts)
    if lacking.any() and not options.trained:
        row = int(lacking[ids.codes].argmax())
        raise rows.error(row, f"the recording {ids(row)!r} has no {what}")
    return np.array([*column.texts, ""]).take(chosen)


def _id_advice(rows: Rows) -> str:
    if not (names := rows.roles.columns.get("id")):
        return "Name the column that tells recordings apart with --id"
    others = [n for role in ("group", "label") for n in rows.roles.columns.get(role, [])]
    example = ",".join(dict.fromkeys([*(others or ["subject"]), *names]))
    return f"If several columns tell recordings apart, give them all, as in --id {example!r}"


def _sorted(rows: Rows, ids: Coded) -> Timeline:
    times = rows.times[0] if rows.times else None
    if times is not None and (missing := np.isnan(times)).any():
        raise rows.error(int(missing.argmax()), "the row has no time")
    order = _order(ids.codes, times)
    codes = ids.codes if order is None else ids.codes[order]
    bounds = np.searchsorted(codes, np.arange(len(ids.texts) + 1, dtype=codes.dtype))
    values = rows.values if order is None else rows.values.T.take(order, axis=0).T
    positions = (
        np.arange(bounds[-1], dtype=np.min_scalar_type(bounds[-1])) if order is None else order
    )
    timeline = Timeline(values, None, bounds, np.arange(len(ids.texts)), ids.texts, positions)
    if times is None:
        return timeline

    timeline.times = times if order is None else times[order]
    inner = timeline.inner()
    for other in rows.times[1:]:
        if (differs := (np.abs(np.diff((other - times)[positions])) > 1) & inner).any():
            cause = "the dates could be day first or month first; give --date-order dmy or mdy"
            raise rows.error(positions[differs.argmax() + 1], cause)
    if (repeats := (timeline.times[1:] == timeline.times[:-1]) & inner).any():
        row = positions[repeats.argmax() + 1]
        raise rows.error(
            row,
            f"the recording {ids(row)!r} has this time twice. {_id_advice(rows)}. "
            "To take the rows in their written order, give --time none",
        )
    return timeline


def _order(codes: Array, times: Floats | None) -> Ints | None:
    """By recording and then time, or None if the rows are so already."""
    order = None
    if (codes[1:] < codes[:-1]).any():
        # Keys of 16 bits get numpy's radix sort, which is linear.
        order = np.argsort(codes.astype(np.uint16), kind="stable")
        if codes.max() >> 16:
            order = order[np.argsort((codes[order] >> 16).astype(np.uint16), kind="stable")]
        codes, times = codes[order], None if times is None else times[order]
    if times is None or not (back := (times[1:] < times[:-1]) & (codes[1:] == codes[:-1])).any():
        return order
    order = np.arange(len(codes)) if order is None else order
    bounds = np.r_[0, np.bincount(codes).cumsum()].tolist()
    for code in np.flatnonzero(np.bincount(codes[1:][back])).tolist():
        part = slice(bounds[code], bounds[code + 1])
        order[part] = order[part][times[part].argsort()]
    return order


def _cases(rows: Rows, timeline: Timeline) -> Cases:
    values, lengths = timeline.values, np.diff(timeline.bounds)
    if lengths.max() == 1 and len(lengths) > 1:
        raise rows.sources[0].header_error(
            "every recording has one row, and a long table has a row per time. Name another "
            "column with --id. If each row is a label and then a whole series, give --format ucr"
        )
    # Each recording's values lie together already, so they are turned round where they are.
    table, n_channels = np.ascontiguousarray(values.T), len(values)
    is_even = lengths.min() == lengths.max()
    together = max(1, _VALUES_PER_TURN // (n_channels * lengths[0])) if is_even else 1
    cases = []
    for first in range(0, len(lengths), together):
        last = min(first + together, len(lengths))
        part = table[timeline.bounds[first] : timeline.bounds[last]]
        turned = part.reshape(last - first, n_channels, -1)
        turned[...] = part.reshape(last - first, -1, n_channels).swapaxes(1, 2)
        cases.append(turned[0])
    return table.reshape(len(lengths), n_channels, -1) if is_even else cases
