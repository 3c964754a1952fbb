"""Make recordings of rows, and give each its label and subject."""

import logging
import re
from itertools import pairwise
from typing import Any

import numpy as np

from mtsc_host.arrays import Cases, Labels
from mtsc_host.data import labels
from mtsc_recordings.reading.cells import Coded
from mtsc_recordings.reading.recordings import Options, Reading, Recordings, listed
from mtsc_recordings.reading.rows import Rows
from mtsc_recordings.reading.sorting import id_advice, sort_rows
from mtsc_recordings.reading.suspects import check_channels
from mtsc_recordings.reading.threads import in_chunks
from mtsc_recordings.reading.timeline import Timeline, regularise
from mtsc_recordings.reading.windows import cut_windows


def natural_key(text: str) -> list[Any]:
    """Sorts r2 before r10."""
    parts = re.split(r"([0-9]+)", text)
    return [[int(part) if index % 2 else part for index, part in enumerate(parts)], text]


def assemble(rows: Rows, options: Options, ids: Coded, sort_ids: bool = True) -> Recordings:
    """`ids` has each run's. Recordings come in their order, so the rows' order changes nothing."""
    if (blank := ids.blank()).any():
        raise rows.error(rows.heads[blank.argmax()], "the row has no recording id")
    present = np.flatnonzero(np.bincount(ids.codes)).tolist()
    if sort_ids:
        present.sort(key=lambda code: natural_key(ids.texts[code]))
    ranks = np.zeros(len(ids.texts), np.int32)
    ranks[present] = range(len(present))
    ids = Coded(ranks.take(ids.codes), [ids.texts[code] for code in present])

    label = _tidy_labels(rows.texts.get("label"), options)
    y = None if options.window else _per_recording(rows, ids, label, "label", options)
    subjects = _per_recording(rows, ids, rows.texts.get("group"), "subject", options)
    timeline = sort_rows(rows, ids)
    check_channels(rows, timeline)
    if left_out := rows.roles.left_out:
        options.note(f"Left out the column{'s' * (len(left_out) > 1)} {listed(left_out)}.")
    if options.window and label is not None:
        by_row = Coded(label.codes.repeat(rows.run_lengths), label.texts)
        timeline.labels = by_row if timeline.order is None else by_row.take(timeline.order)
    del rows.values, rows.times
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
    runs = np.flatnonzero(~blank) if blank.any() else slice(None)
    chosen = np.full(len(ids.texts), len(column.texts), column.codes.dtype)
    # Backwards, so that a recording's first text is the one that stays.
    chosen[ids.codes[runs][::-1]] = column.codes[runs][::-1]
    if (clash := (chosen.take(ids.codes) != column.codes) & ~blank).any():
        run = int(clash.argmax())
        both = f"{column.texts[chosen[ids.codes[run]]]!r} and {column(run)!r}"
        advice = id_advice(rows)
        if what == "label":
            advice += ". To cut a continuous recording, give --window"
        cause = f"the recording {ids(run)!r} has the {what}s {both}. {advice}"
        raise rows.error(rows.heads[run], cause)
    lacking = chosen == len(column.texts)
    if lacking.any() and not options.trained:
        run = int(lacking[ids.codes].argmax())
        raise rows.error(rows.heads[run], f"the recording {ids(run)!r} has no {what}")
    return np.array([*column.texts, ""]).take(chosen)


def _cases(rows: Rows, timeline: Timeline) -> Cases:
    values, lengths = timeline.values, np.diff(timeline.bounds)
    if lengths.max() == 1 and len(lengths) > 1:
        raise rows.sources[0].header_error(
            "every recording has one row, and a long table has a row per time. Name another "
            "column with --id. If each row is a label and then a whole series, give --format ucr"
        )
    # Each recording's values lie together already, so they are turned round where they are.
    table, n_channels = np.ascontiguousarray(values.T), len(values)
    if lengths.min() < lengths.max():
        parts = np.split(table, timeline.bounds[1:-1])
        for part in parts:
            part.reshape(n_channels, -1)[...] = part.T
        return [part.reshape(n_channels, -1) for part in parts]
    written = table.reshape(len(lengths), -1, n_channels).swapaxes(1, 2)
    cases = table.reshape(written.shape)
    in_chunks(lambda some: np.copyto(cases[some], written[some]), len(cases), cases[0].size)
    return cases
