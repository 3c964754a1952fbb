"""Cut continuous recordings into windows."""

import logging
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mtsc_host import MtscError
from mtsc_host.arrays import Cases, Ints, Labels
from mtsc_recordings.reading.recordings import MOST_VALUES, Options, listed
from mtsc_recordings.reading.timeline import Timeline


class Windows(NamedTuple):
    X: Cases
    y: Labels | None
    ids: Labels
    groups: Labels
    origins: Ints


def cut_windows(timeline: Timeline, subjects: Labels | None, options: Options) -> Windows:
    """For training, a window lies inside one stretch of one label.

    For a model's predictions the labels must not place the windows, so one that spans two labels
    is kept, and has none.
    """
    window, step, label = options.window or 1, options.step or 1, timeline.labels
    changes = np.flatnonzero(np.diff(label.codes)) + 1 if label else np.empty(0, np.int64)
    edges = timeline.bounds if options.trained else np.union1d(timeline.bounds, changes)
    lengths = np.diff(edges)
    if label and not options.trained:
        lengths[label.take(edges[:-1]).blank()] = 0
    counts = np.maximum((lengths - window) // step + 1, 0)
    total = int(counts.sum())
    if not total:
        raise MtscError(
            f"no window of {window:,} samples fits: the longest stretch has {lengths.max():,}"
        )
    if total * window * len(timeline.values) > max(MOST_VALUES, timeline.values.size):
        raise MtscError(
            f"{total:,} windows of {window:,} samples are past the limit of {MOST_VALUES:,} "
            "values; give a larger --step"
        )
    stretches = np.repeat(np.arange(len(counts)), counts)
    starts = edges[stretches] + step * (np.arange(total) - (counts.cumsum() - counts)[stretches])
    owners = timeline.owners[np.searchsorted(timeline.bounds, starts, side="right") - 1]
    offsets = starts - timeline.bounds[np.searchsorted(timeline.owners, owners)]

    if short := int(((lengths > 0) & (counts == 0)).sum()):
        options.note(f"Left out {short:,} stretches shorter than a window.", logging.WARNING)
    y = None
    if label:
        y = np.array(label.texts)[label.codes[starts]]
        spanned = np.searchsorted(changes, [starts, starts + window - 1], side="right")
        y[spanned[0] != spanned[1]] = ""
        stretches = np.searchsorted(np.union1d(edges, changes), starts, side="right") - 1
        if lost := sorted(set(label.texts) - {"", *y.tolist()}):
            options.note(f"No whole window has the label {listed(lost)}.", logging.WARNING)

    names = [timeline.ids[owner] for owner in owners.tolist()]
    ids = [f"{name}[{at}:{at + window}]" for name, at in zip(names, offsets.tolist(), strict=True)]
    # Labelled windows overlap only within a stretch, so any split by these groups keeps them apart.
    by_stretch = [f"{name}#{n + 1}" for name, n in zip(names, stretches.tolist(), strict=True)]
    groups = np.array(by_stretch) if subjects is None else subjects[owners]
    views = sliding_window_view(timeline.values, window, axis=1).swapaxes(0, 1)
    origins = np.column_stack([owners, stretches, offsets])
    return Windows(np.ascontiguousarray(views[starts]), y, np.array(ids), groups, origins)
