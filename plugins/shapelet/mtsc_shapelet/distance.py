"""The subsequence distance: from a shapelet to the nearest window of a series.

For the normalised distance a series is stored as its steps, and each window is summed up again from
its own first point. No level ever reaches float32, and a flat window is exactly flat.
"""

from typing import NamedTuple

import numpy as np

from mtsc_host.arrays import Array, Cases, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.scaling import Scaling
from mtsc_shapelet import fourier
from mtsc_shapelet.strips import LEAST_SQUARES, STRIP, TILE, match_one, match_tiles

#: A difference this small beside the values themselves is their rounding error, in any unit.
ROUNDING = 4 * np.finfo(np.float64).eps


class Rows(NamedTuple):
    """Univariate series end to end. Channel c of case i is row `i * n_channels + c`."""

    values: Floats32
    starts: Ints
    lengths: Ints


class Shapelets(NamedTuple):
    """Shapelets end to end, normalised if they are for the normalised distance."""

    values: Floats32
    starts: Ints
    lengths: Ints

    def one(self, index: int) -> Floats32:
        return self.values[self.starts[index] :][: self.lengths[index]]


def raw_scaling(X: Cases, per_channel: bool = True) -> Scaling:
    """Centred on the median: one wild value would move the mean, and cost the rest their digits."""
    channels = (
        np.concatenate([case[c] for case in X]) if isinstance(X, list) else X[:, c]
        for c in range(len(X[0]))
    )
    medians = np.array([np.median(values) for values in channels])
    return Scaling.fit(X, per_channel=per_channel)._replace(centre=medians)


def pack(X: Cases, longest: int, normalised: bool) -> Rows:
    """For shapelets of up to `longest` points. A shorter series stays at its last value."""
    parts = [case[None] for case in X] if isinstance(X, list) else [X]
    lengths = np.concatenate([np.full(p.shape[0] * p.shape[1], p.shape[2]) for p in parts])
    room = np.maximum(lengths, longest)
    starts = np.cumsum(room) - room
    # Lanes past a row's last window read on into the next row, and are then ignored.
    rows = Rows(np.zeros(room.sum() + longest + STRIP, np.float32), starts, lengths)
    first = 0
    for part in parts:
        series = part.reshape(-1, part.shape[2])
        _fill_rows(series, normalised, longest, rows.values, starts[first:])
        first += len(series)
    return rows


def cut(rows: Rows, sources: Ints, offsets: Ints, lengths: Ints, normalised: bool) -> Shapelets:
    """The windows at these offsets of these rows."""
    shapelets = Shapelets(
        np.empty(lengths.sum(), np.float32), np.cumsum(lengths) - lengths, lengths
    )
    _cut_all(rows.values, rows.starts[sources] + offsets, normalised, *shapelets)
    return shapelets


def nearest(
    rows: Rows, targets: Ints, shapelets: Shapelets, chosen: Ints, normalised: bool
) -> tuple[Floats32, Array]:
    """The distances and offsets of the best matches, as (shapelets `chosen`, rows `targets`).

    A raw distance is the sum of squares. A normalised one is their mean, from 0 to 4, and is
    quickest with `chosen` in order of length.
    """
    matches = np.empty((len(chosen), len(targets)), np.int64)
    if not normalised:
        for index, out in zip(chosen, matches, strict=True):
            match_one(*rows, targets, shapelets.one(index), False, out)
    elif rows.lengths[targets].max() < fourier.LEAST_SERIES:
        matches = _match_directly(rows, targets, shapelets, chosen)
    else:
        # The way is chosen from the pair's own lengths, so no result depends on the other rows.
        long = shapelets.lengths[chosen] >= fourier.LEAST_SHAPELET
        sizes = fourier.sizes(rows.lengths[targets], shapelets.lengths[chosen].max())
        matches[~long] = _match_directly(rows, targets, shapelets, chosen[~long])
        for size in np.unique(sizes):
            pairs = targets[sizes == size], shapelets, chosen[long]
            matches[np.ix_(long, sizes == size)] = (
                fourier.match(rows, *pairs, size) if size else _match_directly(rows, *pairs)
            )
    return (matches >> 32).astype(np.int32).view(np.float32), matches.astype(np.int32)


def _match_directly(rows: Rows, targets: Ints, shapelets: Shapelets, chosen: Ints) -> Ints:
    matches = np.empty((len(chosen) + TILE, len(targets)), np.int64)
    weights = np.empty(TILE * shapelets.lengths[chosen].max(initial=0), np.float32)
    match_tiles(*rows, targets, *shapelets, chosen, weights, matches.ravel())
    return matches[: len(chosen)]


@jit(allocates=False)
def cut_one(values: Floats32, at: int, normalised: bool, out: Floats32) -> None:
    if not normalised:
        for j in range(len(out)):
            out[j] = values[at + j]
        return
    level = sums = squares = 0.0
    for j in range(1, len(out)):
        level += values[at + j]
        sums += level
        squares += level * level
    squares -= sums * sums / len(out)
    scale = np.sqrt(len(out) / squares) if squares > LEAST_SQUARES else 0.0
    level = -sums / len(out)
    out[0] = level * scale
    for j in range(1, len(out)):
        level += values[at + j]
        out[j] = level * scale


@jit(allocates=False)
def _cut_all(
    values: Floats32, ats: Ints, normalised: bool, out: Floats32, starts: Ints, lengths: Ints
) -> None:
    for k in range(len(ats)):
        cut_one(values, ats[k], normalised, out[starts[k] : starts[k] + lengths[k]])


@jit(allocates=False)
def _fill_rows(series: Array, normalised: bool, longest: int, out: Floats32, starts: Ints) -> None:
    length = series.shape[1]
    for row in range(len(series)):
        x, at = series[row], starts[row]
        if not normalised:
            for t in range(max(length, longest)):
                out[at + t] = x[min(t, length - 1)]
            continue
        largest = 0.0
        for t in range(1, length):
            largest = max(largest, abs(x[t] - x[t - 1]))
        for t in range(1, length):
            step = x[t] - x[t - 1]
            out[at + t] = step / largest if abs(step) > ROUNDING * abs(x[t]) else 0
